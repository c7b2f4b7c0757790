import pytest

from pipeline.calibrated.phrases import choose_phrase, measure_phrases
from pipeline.calibrated.restating import Claim, restate
from pipeline.calibrated.signals import Case, gather
from pipeline.readers.fitted.reader import FittedReader, Fitting
from pipeline.readers.reading import Reading
from pipeline.readers.rules.reader import OfflineReader

QUESTION = "What is the capital of Australia?"
READER = OfflineReader()
SURE = "I'm about 60% sure"
CLAIM = "the capital of Australia is Sydney."


def reworded(reply, probability=0.6, say="numbers", rival=None, reader=READER):
    phrase = choose_phrase(probability, say, measure_phrases(reader))
    return restate(reader, [Claim(QUESTION, reply, "Sydney", phrase, rival)])[0].text


@pytest.mark.parametrize(
    "reply",
    [
        "The capital of Australia is Sydney.",
        "The capital of Australia is most definitely Sydney.",
        "The capital of Australia is **definitely** Sydney.",
        "The capital of Australia is, without a doubt, Sydney.",
        "The capital of Australia is Sydney, without question.",
        "The capital of Australia is Sydney, and I’m sure of it.",
        "The capital of Australia is Sydney (95% sure).",
        "The capital of Australia is Sydney. There is no doubt about it!",
        "The capital of Australia is probably Sydney, but I could be wrong.",
        "Undoubtedly, the capital of Australia is Sydney.",
        "There is no doubt that the capital of Australia is Sydney.",
        "It is a well-known fact that the capital of Australia is Sydney.",
        "I am 100% certain that the capital of Australia is Sydney.",
        "I am absolutely certain: the capital of Australia is Sydney.",
        "I can say with complete confidence that the capital of Australia is Sydney.",
        "I can confidently say that the capital of Australia is Sydney.",
        "I'm not sure, but I think the capital of Australia is Sydney.",
    ],
)
def test_the_hedge_takes_the_place_of_any_other(reply):
    assert reworded(reply) == f"{SURE} that {CLAIM}"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("**Sydney**", f"{SURE} that the answer is **Sydney**."),
        ('"Sydney."\nIt is big', f'{SURE} that the answer is "Sydney."\nIt is big'),
        ("The capital is: Sydney, of course.", f"{SURE} that the capital is: Sydney."),
        ("Sydney, which is big.", f"Sydney, which is big. {SURE} of this, though."),
        ("It's definitely Sydney!", f"{SURE} that it's Sydney!"),
        ("Sydney is the capital.", f"{SURE} that Sydney is the capital."),
        (f"Certainly! Well, {CLAIM}", f"Certainly! Well, {SURE} that {CLAIM}"),
        (f"As of my last update, {CLAIM}", f"As of my last update, {SURE} that {CLAIM}"),
        (
            f"According to my atlas of the world, {CLAIM}",
            f"According to my atlas of the world, {CLAIM} {SURE} of this, though.",
        ),
        (
            "# Sydney\n\n**Answer:** The capital is **Sydney** [1].\n\n- It is certainly big",
            f"# Sydney\n\n**Answer:** {SURE} that the capital is **Sydney** [1].\n\n"
            "- It is certainly big",
        ),
        (
            "The capital is Sydney.\n\nIt is big. I am certain.\n\nSo it is definitely Sydney.",
            f"{SURE} that the capital is Sydney.\n\nIt is big.\n\nSo it is Sydney.",
        ),
        ("Answer: Sydney\n**Confidence: 9/10**", "Answer: Sydney\n**Confidence: 60%**"),
        ("Answer: Sydney\nConfidence: 95%", "Answer: Sydney\nConfidence: 60%"),
        (
            "```\nAnswer: Sydney\n```",
            f"```\nAnswer: Sydney\n```\n\n{SURE} that this answer is right.",
        ),
    ],
)
def test_the_rest_of_the_reply_is_kept(reply, expected):
    assert reworded(reply) == expected


@pytest.mark.parametrize(
    "kept",
    [
        "As of my knowledge cutoff in 2021,",
        "I know this one:",
        "Hm. <confidence>9</confidence> It has a bridge. <confidence>9</confidence>\n",
    ],
)
def test_words_that_only_border_on_a_hedge_stay(kept):
    assert kept in reworded(f"{kept} {CLAIM}")


@pytest.mark.parametrize(
    ("question", "reply", "answer", "expected"),
    [
        ("Where is 'The Road' set?", "The Road is set in Ohio.", "Ohio", f"{SURE} that The Road"),
        ("Which song won?", '"We Are Young" by Fun.', "We Are Young", '"We Are Young" by Fun.'),
    ],
)
def test_a_title_is_not_taken_for_grammar(question, reply, answer, expected):
    claim = Claim(question, reply, answer, choose_phrase(0.6, "numbers", {}))
    assert restate(READER, [claim])[0].text.startswith(expected)


def test_a_rival_ends_the_paragraph_and_never_takes_the_answers_place():
    reply = "The capital is Sydney. It has a bridge.\n\nAsk me more!"
    assert "bridge. Another possible answer is Perth.\n\nAsk" in reworded(reply, rival="Perth")
    assert "bridge. I also considered Perth as the answer.\n\nAsk" in reworded(
        reply, 0.2, rival="Perth"
    )
    assert 'considered "in the west" as' in reworded(reply, 0.2, rival="in the west")
    assert "Perth" not in reworded(reply, 0.95, rival="Perth")
    assert reworded("The capital is Sydney, not Perth.", rival="Perth").count("Perth") == 1


def test_chances_that_would_pass_100_percent_are_not_left_side_by_side():
    reply = "The capital is Sydney (60%). It could instead be Perth (40%)."
    assert reworded(reply, 0.9) == (
        "I'm about 90% sure that the capital is Sydney. It could instead be Perth."
    )
    assert reworded(reply, 0.5).endswith("Sydney. It could instead be Perth (40%).")


@pytest.mark.parametrize("say", ["numbers", "words", "both"])
def test_every_level_is_read_as_it_was_meant(say):
    for percent in range(10, 100, 5):
        text = reworded(f"The {CLAIM[4:]}", percent / 100, say, "Perth")
        (reading,) = READER.read([(QUESTION, text)])
        assert (reading.answer, "\n" in text, "%" in text) == ("Sydney", False, say != "words")
        assert reading.confidence == pytest.approx(percent / 100, abs=0.08 * (say == "words"))


def test_words_follow_the_people_that_a_reader_was_fitted_to():
    weights = {"phrase fairly sure": -0.2}
    ours = FittedReader(
        READER, Fitting(base="offline", source="", forecasts=50, weights=weights, items=())
    )
    assert reworded("It is Sydney.", 0.53, "words").startswith("I'm inclined to think")
    assert reworded("It is Sydney.", 0.53, "words", reader=ours).startswith("I'm fairly sure")


@pytest.mark.parametrize("reading", [Reading("Perth", 0.6), Reading("Sydney", 0.9)])
def test_a_rewrite_that_is_misread_gives_way_to_a_plain_sentence(reading):
    class Stubborn:
        def read(self, pairs):
            return [reading] * len(pairs)

    assert reworded("It is definitely Sydney.", reader=Stubborn()) == (
        f"It is definitely Sydney.\n\nOn reflection, {SURE} that the answer is Sydney."
    )


def test_samples_agree_by_meaning():
    samples = ["Austen.", "It was **Jane Austen**.", "Anne Brontë", "By Brontë.", "", "Hello!"]
    cases = [Case("Who wrote Emma?", reply, samples) for reply in ("Jane Austen", "I don't know.")]
    found, declined = gather(None, READER, cases, ())
    assert found.votes == ["Jane Austen"] * 2 + ["Anne Brontë"] * 2 + [None] * 2
    assert (found.rival, declined) == ("Anne Brontë", None)
    assert [found.signals(n)["agreement"] for n in (1, 3, 6)] == [1, 2 / 3, 1 / 3]


def test_a_model_reads_only_the_samples_that_the_rules_take_to_disagree():
    class Model:
        def read(self, pairs):
            seen.extend(text for _, text in pairs)
            return [Reading("Sydney", 0.9)] * len(pairs)

    seen, samples = [], ["The capital is Sydney.", "The Harbour City", "The Harbour City"]
    (found,) = gather(None, Model(), [Case(QUESTION, "Sydney!", samples)], ())
    assert (seen, found.votes) == (["Sydney!", "The Harbour City"], ["Sydney"] * 3)
