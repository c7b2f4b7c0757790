"""Grading keeps the meaning of signs, brackets, units and markup, and knows when it is sure."""

import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from analysis.matching import match_answer, normalize
from analysis.matching.markup import boxed


def cases(table):
    """Rows of "answer ~ accepted answer ~ question", the question being optional."""
    rows = [[cell.strip() for cell in line.split(" ~ ")] for line in table.strip().splitlines()]
    return [pytest.param(*[*row, ""][:3], id=f"{row[0]}~{row[1]}") for row in rows]


SURELY_RIGHT = cases(r"""
    yes ~ True
    No, it is a moon. ~ False
    (B) ~ B
    The answer is B. ~ b
    B) Paris ~ B
    1e3 ~ 1000
    3 x 10^8 m/s ~ 300,000 km/s
    6.02e23 ~ 6.02 × 10²³
    10⁻⁵ ~ 10^{-5}
    10² ~ 100
    3x + 8 ~ 3x+8
    8+3x ~ 3x+8
    The answer is $3x + 8$. ~ 3x+8
    x**2 − 1 ~ x^{2}-1
    x² ~ x^2
    (x+1)(x-1) ~ (x-1)(x+1)
    7/12 ~ \frac{7}{12}
    $\dfrac{7}{12}$ ~ 7/12
    \(\frac12\) ~ 0.5
    ½ ~ \frac{1}{2}
    -1/2 ~ -\frac{1}{2}
    1.5 ~ 1\frac{1}{2}
    (a+b)/c ~ \frac{a+b}{c}
    2√2 ~ 2\sqrt{2}
    sqrt(3)/2 ~ \frac{\sqrt{3}}{2}
    2 ~ \sqrt[3]{8}
    π/2 ~ \frac{\pi}{2}
    So 24 - 5 leaves \boxed{19}. ~ 19
    \boxed{\text{Lima}} ~ Lima
    **Lima** ~ Lima
    `42` ~ 42
    x = 5 ~ 5
    5 ~ x=5
    3 < x ~ x > 3
    x >= 3 ~ x \geq 3
    y = 1 - x ~ x + y = 1
    (1, 6] ~ \left(1,6\right]
    (-∞, 3] ~ (-\infty,3]
    {2, 1} ~ \{1,2\}
    90° ~ 90^\circ
    10000 ~ 10{,}000
    18 ~ \$18
    −3 ~ -3
    +5 ~ 5
    $-7 ~ -$7
    40 dollars ~ $40
    USD 40 ~ $40
    40 pounds ~ £40
    50 cents ~ $0.50
    50% ~ 0.5
    1/4 ~ 25\%
    5 km² ~ 5 square kilometres
    60 km/h ~ 60 kph
    F sharp minor ~ F♯ minor
    F# minor ~ F-sharp minor
    Bb major ~ B♭ major
    C sharp ~ C#
    H₂O ~ H2O
    Fe³⁺ ~ Fe3+
    α-helix ~ alpha helix
    Ｌｉｍａ ~ Lima
    7:00 p.m. ~ 7 pm
    19:00 ~ 7pm
    noon ~ 12 pm
    1 hour 30 minutes ~ 90 minutes
    y = 3, x = 2 ~ x = 2, y = 3
    1914-18 ~ 1914–1918
    Romeo + Juliet ~ Romeo and Juliet
    AC-DC ~ AC/DC
    50-50 ~ 50/50
""")

SURELY_WRONG = cases(r"""
    no ~ True
    Yes, it is. ~ no
    C ~ B
    The answer is (A). ~ B
    3x-8 ~ 3x+8
    The answer is 3x - 8 ~ 3x+8
    3x ~ 3x+8
    8 ~ 3x+8
    4-3i ~ 4+3i
    x/y ~ x-y
    xy ~ x-y
    y-x ~ x-y
    -x ~ x
    2x ~ 2
    √2 ~ 2
    2π ~ 2
    |x| ~ x
    5 ~ 5!
    3 ~ ±3
    2x+1 ~ 2(x+1)
    a+b/c ~ \frac{a+b}{c}
    x < 3 ~ x > 3
    x < 3 ~ x ≤ 3
    x = 3 ~ x ≠ 3
    [1,6) ~ (1,6]
    (1,6) ~ [1,6]
    (2, 1) ~ (1, 2)
    12/7 ~ \frac{7}{12}
    1/2 ~ -\frac{1}{2}
    \boxed{24} ~ 19
    −3 ~ 3
    -5km ~ 5km
    -$7 ~ $7
    £40 ~ $40
    ¥500 ~ ₹500
    €5 million ~ $5 million
    $5 billion ~ $5 million
    C$40 ~ US$40
    £5 ~ 5 lb
    $19.99 ~ $19.98
    10^-5 ~ 10^5
    102 ~ 10²
    x³ ~ x²
    12345678901234568 ~ 12345678901234567
    5% ~ 50%
    5 km ~ 5 km²
    5 m ~ 5 m/s
    5 MB ~ 5 GB
    5 mW ~ 5 MW
    100 °F ~ 100 °C
    F minor ~ F♯ minor
    F sharp ~ F
    B major ~ B-flat major
    E♭ ~ E♯
    C ~ C++
    C# ~ C++
    O- ~ O+
    AB ~ AB-
    Fe²⁺ ~ Fe³⁺
    7 pm ~ 7 am
    7:30 p.m. ~ 07:30
    3:34 ~ 3:43
    1968 ~ 1969
    It was in 1968. ~ 1969
    1969 or 1970 ~ 1969
    21 July 1969 ~ 20 July 1969
    44 AD ~ 44 BC
    Henry VII ~ Henry VIII
    2:1 ~ 1:2
    iron(II) oxide ~ iron(III) oxide
    6/8 ~ 3/4 ~ What is a waltz's time signature?
    3x ~ 3x+8 ~ What is 8 more than 3x?
    x = 3, y = 2 ~ x = 2, y = 3
    BRCA2 ~ BRCA1
""")

UNDECIDED = cases(r"""
    Cusco ~ Lima
    Samuel Clemens ~ Mark Twain
    Twain ~ Mark Twain
    A pair, as in every year since 1990 ~ 2
    212 °F ~ 100 °C
    365 days ~ 1 year
    67.2 million ~ 67 million
    1969 ~ 20 July 1969
    1965 ~ the 1960s
    4/7/1776 ~ July 4, 1776
    September 11 ~ 9/11
    seven twelfths ~ 7/12
    not 1968 ~ 1969
    0.583 ~ 7/12
""")


@pytest.mark.parametrize(("answer", "accepted", "question"), SURELY_RIGHT)
def test_surely_right(answer, accepted, question):
    match = match_answer(answer, [accepted], question)
    assert (match.correct, match.sure) == (True, True), match


@pytest.mark.parametrize(("answer", "accepted", "question"), SURELY_WRONG)
def test_surely_wrong(answer, accepted, question):
    match = match_answer(answer, [accepted], question)
    assert (match.correct, match.sure) == (False, True), match


@pytest.mark.parametrize(("answer", "accepted", "question"), UNDECIDED)
def test_what_takes_knowledge_or_judgement_is_left_undecided(answer, accepted, question):
    assert not match_answer(answer, [accepted], question).sure


@pytest.mark.parametrize(
    ("answer", "accepted", "question"),
    cases(r"""
        After simplifying we get 3x - 8, as expected ~ 3x+8
        3x+8 or 3x-8 ~ 3x+8
        not 3x+8 ~ 3x+8
        The domain works out as [1, 6) here ~ (1,6]
        It was written in C by Ritchie ~ C++
        The piece is in F sharp minor throughout ~ F minor
        minor ~ A minor
        The ticket cost £40 at the door ~ $40
        2^5 ~ 32 ~ What is 2^5?
        0.5% ~ 0.5 ~ What is the probability?
        2-0 ~ 3-1
        arctan(2x) ~ arctan(x)
        == ~ ===
        45°N ~ 45°S
        0.5 ~ 50% ~ What percentage voted?
        II only ~ I and II only
        6'' ~ 6'
        B or C ~ B
        yes or no ~ yes
        O(n) ~ O(n^2)
        > 42 ~ 42
    """),
)
def test_meaning_is_kept_within_sentences_and_guesses(answer, accepted, question):
    assert not match_answer(answer, [accepted], question).correct


@pytest.mark.parametrize(
    ("answer", "accepted", "question"),
    cases(r"""
        After simplifying we get 3x + 8, as expected ~ 3x+8
        The domain works out as (1, 6] here ~ (1,6]
        I would write it in C++ myself ~ C++
        It costs between $5 and $10 ~ between $5 and $10
        12 ~ 12% ~ What percentage voted?
        3.14 ~ \pi
        u-2 ~ U2
        k-9 ~ K-9
        24/7 ~ 24-7
        66.7% ~ 2/3
        7 ~ 7 pm ~ What time does it open?
        about 3/4 of a cup ~ 3/4
    """),
)
def test_the_same_meaning_passes_among_other_words(answer, accepted, question):
    assert match_answer(answer, [accepted], question).correct


def test_one_accepted_answer_that_comes_close_leaves_the_verdict_open():
    assert match_answer("1944", ["1945", "the end of the war"]).sure
    assert not match_answer("1944", ["1945", "D-Day, 1944, in Normandy"]).sure


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKD"])
def test_every_unicode_form_gets_the_same_verdict(form):
    for answer in ("Émile Zola", "It was Émile Zola, I think", "Zola", "É", "Dvořák", "서울"):
        written = unicodedata.normalize(form, answer)
        for accepted in (["Émile Zola"], [answer]):
            assert match_answer(written, accepted, "Who?") == match_answer(answer, accepted, "Who?")


def test_normalizing_keeps_symbols_apart():
    different = "3x+8 3x-8 [1,6) (1,6] [1,6] (1,6) £5 $5 -$5 5 5% 10² 102 F♯ F♭ F x<3 x>3 x≠3 x=3"
    assert len(set(map(normalize, different.split()))) == len(different.split())


def test_boxes_are_read_to_their_own_closing_brace():
    assert boxed(r"\boxed{\frac{1}{2}} or $\boxed{\{1\}}$, $\boxed 3$, \boxed{4") == [
        *(r"\frac{1}{2}", r"\{1\}", "3")
    ]


def test_a_long_list_of_accepted_answers_is_searched_whole():
    accepted = [f"Town number {n}" for n in range(300)] + ["forty-two", "Australia"]
    assert match_answer("42", accepted).correct
    assert match_answer("Austrlia", accepted).correct
    assert not match_answer("Austria", accepted).correct


PIECES = r"x 2 10 99 .5 e + - * / ^ ! ( ) [ ] { } | , = < √ ∞ % $ \frac \sqrt \boxed \ ² ln pm :"
FORMULAS = st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=10).map("".join)


@settings(max_examples=100, deadline=None)
@given(FORMULAS, FORMULAS)
@example("∞²2", "")
def test_any_string_of_symbols_gets_a_verdict_and_matches_itself(answer, accepted):
    assert match_answer(answer, [accepted]).rule
    itself = match_answer(answer, [answer])
    assert itself.correct or itself.rule == "empty" or boxed(answer)
