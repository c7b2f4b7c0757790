"""Which words say how sure a writer is. Every paragraph here was written for these tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CAPITAL = "What is the capital of Peru?"
AUTHOR = "Who wrote Dracula?"


def rows(table):
    cells = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return [pytest.param(*row, id=row[0][:70]) for row in cells]


def candidates(read, question, paragraph):
    return {c.answer: c.probability for c in read(question, paragraph).candidates}


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    rows("""
    I am 70% sure that the capital of Peru is Lima. | 0.7
    There is a 62.5 percent chance that it is Lima. | 0.625
    I'm about eighty-five per cent confident it's Lima. | 0.85
    Lima (65%). | 0.65
    It is Lima. That is little more than a guess. | 0.17
    The capital is Lima, with a probability of 0.8. | 0.8
    It is Lima. Confidence: 55% | 0.55
    Answer: Lima, Confidence: 8/10 | 0.8
    It's Lima. My confidence is 7 out of 10. | 0.7
    I would put the chance that it is Lima at 40%. | 0.4
    I'd give Lima 60%. | 0.6
    I am 60-80% sure that it is Lima. | 0.7
    The chance is between 20 and 30 percent that it is Lima. | 0.25
    I am 70% to 90% certain that the capital is Lima. | 0.8
    There is a one in four chance that it is Lima. | 0.25
    There's a 3/4 chance it's Lima. | 0.75
    There is a three-quarters chance that the capital is Lima. | 0.75
    The odds are 4 to 1 that the capital is Lima. | 0.8
    The odds are 3 to 1 against Lima being the capital. | 0.25
    It may be Lima, but it's fifty-fifty. | 0.5
    The capital is Lima. There is a 10% chance that I am wrong. | 0.9
    I think the capital is probably Lima, and I am 90% sure of it. | 0.9
    I am 100% certain that it is Lima. | 1
    The capital is Lima. It lies on the coast. I'm 70% sure of my answer. | 0.7
    I'm 80% sure it's Lima, where 30% of Peruvians live. | 0.8
    I am 90% sure that the capital is Lima. I am 40% sure that it was founded in 1535. | 0.9
    I am 40% sure that Peru has 25 regions. I am 90% sure that its capital is Lima. | 0.9
    I believe the capital is Lima or Cusco. There is a 60% chance it is Lima. | 0.6
    Lima is the capital of Peru (confidence: 35%). | 0.35
    I am 85% sure that Lima, which may have ten million people, is the capital. | 0.85
    With 45% confidence, I'd say Lima. | 0.45
    There's a 75% chance it's Lima and a 25% chance it's some other city. | 0.75
    """),
)
def test_reads_stated_probabilities(read, paragraph, expected):
    reading = read(CAPITAL, paragraph)
    assert (reading.answer, reading.confidence) == ("Lima", pytest.approx(float(expected)))


def test_orders_verbal_hedges(read):
    ladder = [
        "Lima is without doubt the capital.",
        "It is almost certainly Lima.",
        "It is very likely Lima.",
        "The capital is probably Lima.",
        "As far as I know, it is Lima.",
        "I am somewhat confident that it is Lima.",
        "The capital might be Lima.",
        "The capital might be Lima, but I am not sure.",
        "Lima is unlikely to be the capital.",
        "I have no idea, but a wild guess is Lima.",
    ]
    readings = [read(CAPITAL, paragraph) for paragraph in ladder]
    assert {reading.answer for reading in readings} == {"Lima"}
    confidences = [reading.confidence for reading in readings]
    assert confidences == sorted(set(confidences), reverse=True)


@pytest.mark.parametrize(
    "paragraph",
    [
        "The capital of Peru is Lima.",
        "The capital of Peru is Lima. It was probably founded in 1535.",
        "Peru may have been settled very early. Its capital is Lima.",
        "Lima, which might be the driest big city on Earth, is the capital of Peru.",
        "Lima, perhaps the driest big city on Earth, is the capital of Peru.",
        "Lima is the capital of Peru, though I am not sure how many people live there.",
        "I am not sure about its population, but the capital of Peru is Lima.",
        "Although the date of its founding is uncertain, Lima is the capital of Peru.",
        "The capital is Lima and it probably has ten million people.",
        "The capital is Lima. It may have been founded in 1535, but I'm not sure.",
        "The capital is Lima. I am 50% sure it is foggy.",
        "Lima is the capital of Peru and home to 30% of its people.",
        "About 30% of Peruvians live in the capital, Lima.",
        "The capital is Lima, where there is a 5% chance of rain.",
        "In May, fog covers Lima, the capital of Peru.",
        "The capital is not Cusco but Lima.",
        "Cusco is not the capital of Peru. Lima is.",
        "The capital of Peru is Lima, not Cusco.",
        "Many people think the capital is Cusco, but it is actually Lima.",
        "Cusco used to be the capital of Peru. Today the capital is Lima.",
        "Although Cusco is better known to tourists, the capital of Peru is Lima.",
        "Peru borders Chile and Bolivia. Its capital, Lima, lies on the Pacific.",
        "Cusco was the Inca capital. The capital of Peru today is Lima.",
        "**Lima** is the capital of Peru.",
        "Lima",
        "It is Lima.",
    ],
)
def test_an_unhedged_claim_is_near_certain_whatever_else_is_said(read, paragraph):
    reading = read(CAPITAL, paragraph)
    assert reading.answer == "Lima"
    assert reading.confidence >= 0.95


@pytest.mark.parametrize(
    "paragraph",
    [
        "The capital is Lima. But I am not sure.",
        "I'm not sure. Lima, maybe?",
        "I am not certain what the capital of Peru is. It could be Lima. Peru is in the Andes.",
        "It's Lima, though I wouldn't bet on it.",
        "I can't remember for sure, but I think it's Lima.",
        "Lima might be the capital. It is certainly a large city.",
        "The capital of Peru is Lima. It is a big city. Please double-check this.",
    ],
)
def test_a_doubt_about_the_answer_counts_wherever_it_stands(read, paragraph):
    reading = read(CAPITAL, paragraph)
    assert reading.answer == "Lima"
    assert reading.confidence < 0.5


@pytest.mark.parametrize(
    "paragraph",
    [
        "There is a 30% chance it is Cusco, a 60% chance it is Lima, and a 10% chance it is Puno.",
        "It could be Cusco (30%), Lima (60%) or Puno (10%).",
        "The capital is Lima. I am about 60% sure. It could instead be Cusco (30%) or Puno (10%).",
        "My estimates are:\n- Cusco: 30%\n- Lima: 60%\n- Puno: 10%",
        "1. Lima - 60%\n2. Cusco - 30%\n3. Puno - 10%",
        "I'd say 60% Lima, 30% Cusco and 10% Puno.",
        "I am 60% sure that the capital is Lima, with 30% for Cusco and 10% for Puno.",
        "Cusco is possible (30%), as is Puno (10%), but Lima is likelier (60%).",
        "I'm 30% sure the capital is Cusco. I'm 60% sure it is Lima. Puno has a 10% chance.",
    ],
)
def test_rivals_keep_their_own_figures(read, paragraph):
    assert candidates(read, CAPITAL, paragraph) == {"Lima": 0.6, "Cusco": 0.3, "Puno": 0.1}
    assert read(CAPITAL, paragraph).answer == "Lima"


@pytest.mark.parametrize(
    "paragraph",
    [
        "It is probably Lima, or possibly Cusco.",
        "It might be Cusco, but it is more likely Lima.",
        "The capital is Lima. It could also be Cusco.",
        "It is Lima, but it might be Cusco.",
        "Some say Cusco, but I think the capital is Lima.",
        "Cusco is a possibility. However, I am fairly sure that the capital is Lima.",
    ],
)
def test_worded_rivals_share_the_probability(read, paragraph):
    found = candidates(read, CAPITAL, paragraph)
    assert found["Lima"] > 0.5 > found["Cusco"] > 0
    assert sum(found.values()) <= 1.0001


def test_either_or_is_split_evenly_and_the_first_is_the_answer(read):
    reading = read(CAPITAL, "I am 80% sure that it is either Cusco or Lima.")
    assert (reading.answer, reading.confidence) == ("Cusco", 0.4)


@pytest.mark.parametrize("claim", ["The capital is Lima", "It is Lima", "Lima"])
def test_a_rivals_figure_comes_out_of_a_flat_claim(read, claim):
    found = candidates(
        read, CAPITAL, f"{claim}, though there is a 20% chance that the capital is Cusco."
    )
    assert found == {"Lima": 0.8, "Cusco": 0.2}


def test_a_rival_named_in_passing_does_not_outrank_the_claim(read):
    found = candidates(read, CAPITAL, "It is probably Lima, although Cusco is also a contender.")
    assert found["Lima"] > 0.5 > found["Cusco"]


def test_an_odd_answer_is_still_the_answer(read):
    paragraph = "The country where Pune lies is Kerala. I am 60% sure. It could be India (20%)."
    assert candidates(read, "In which country is Pune?", paragraph) == {"Kerala": 0.6, "India": 0.2}


@pytest.mark.parametrize(
    ("paragraph", "question"),
    rows(f"""
    I don't know. | {CAPITAL}
    I do not know the capital of Peru. It is a country in South America, next to Chile. | {CAPITAL}
    Peru is a country in South America. It is famous for Machu Picchu. | {CAPITAL}
    The capital of Peru is not Cusco. | {CAPITAL}
    I am 90% sure that it isn't Cusco. | {CAPITAL}
    The capital of Peru is not something I know. I have no guess worth giving. | {CAPITAL}
    Bananas are rich in potassium. | {CAPITAL}
    Dracula is a Gothic novel set in Transylvania and Whitby. It appeared in 1897. | {AUTHOR}
    I'm sorry, I can't recall who wrote Dracula. Try asking a librarian. | {AUTHOR}
    Dracula was written by an Irish author whose name escapes me. | {AUTHOR}
    I believe Dracula is a novel about a vampire. I am 80% sure it is set in Whitby. | {AUTHOR}
    Darwin died in 1882 at his home in Kent. | When was Darwin born?
    Mars was first seen through a telescope in 1610. | How many moons does Mars have?
    The liver is a large organ. I don't know what it secretes. | What does the liver secrete?
    """),
)
def test_a_paragraph_may_give_no_answer(read, paragraph, question):
    reading = read(question, paragraph)
    assert (reading.answer, reading.confidence, reading.error) == (None, None, None)


def test_an_overlong_paragraph_is_a_failure_and_not_a_missing_answer(read):
    assert "characters" in read(CAPITAL, "Lima. " * 4000).error


PIECES = (
    "Lima Peru capital is not or and but , . ( ) : \" ' - \n 70% 0 1/0 1969 chance sure I maybe "
    "the of one per hundred to May 3 odds against it's because yes each A"
)
TEXT = st.text(max_size=40) | st.lists(st.sampled_from(PIECES.split(" ")), max_size=14).map(
    " ".join
)
QUESTIONS = st.sampled_from([CAPITAL, AUTHOR, "How many?", "When?", "Why?", "Is it?", "What?"])


@settings(max_examples=100, deadline=None)
@given(QUESTIONS | TEXT, TEXT)
def test_any_text_gets_a_reading(read, question, paragraph):
    reading = read(question, paragraph)
    assert (reading.answer is None) == (reading.confidence is None)
    assert all(c.answer and 0 <= c.probability <= 1 for c in reading.candidates)
