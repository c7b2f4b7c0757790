import re

import numpy as np
import pytest

pytest.importorskip("torch")

from pipeline.backends.base import Prompt
from pipeline.backends.notes import CLAIM_END
from pipeline.methods.linguistic.branching import log_score, soften
from pipeline.methods.linguistic.hedges import measure_scales
from pipeline.methods.linguistic.prose import Lesson, ending
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.policies.prompts import prompt_for
from pipeline.questions.question import Question
from pipeline.readers.rules.reader import OfflineReader

SCALE = {", and I'm very sure of that.": 0.9, ". That is only a guess.": 0.2}


@pytest.mark.parametrize("truth", [0.1, 0.5, 0.8])
def test_it_pays_best_to_state_the_true_chance(truth):
    assert max((n / 10 for n in range(11)), key=lambda stated: log_score(stated, truth)) == truth
    assert log_score(0.5, 0.5) - log_score(0.6, 0.5) == pytest.approx(0.0204, abs=1e-4)


@pytest.mark.parametrize(("claim", "nats"), [(" Plant", 3.0), (" Led Zeppelin", 0.1)])
def test_soft_targets_keep_each_groups_rate_and_lose_its_luck(claim, nats):
    correct = np.array([1, 1, 1, 0] * 50 + [1, 0, 0, 0] * 50, dtype=float)
    asked = Question(id="q", question="Who founded the Led Zeppelin?", answers=("Page",))
    claims = [(asked, {"claim": " Page", "drawn": [(7, 0.1)]})] * 200
    claims += [(asked, {"claim": claim, "drawn": [(7, nats)]})] * 200
    soft = soften(correct, claims, 0.7)
    assert [soft[:200].mean(), soft[200:].mean()] == pytest.approx([0.75, 0.25], abs=0.02)
    assert soft[:200].std() == pytest.approx(0.3 * correct[:200].std(), abs=0.01)


def test_every_form_of_words_runs_from_doubt_to_confidence():
    scales = measure_scales(OfflineReader(), prose=True)
    assert sorted(next(iter(scale))[0] for scale in scales) == [*",,,,...."]
    for scale in scales:
        levels = list(scale.values())
        assert levels in (sorted(levels), sorted(levels, reverse=True))
        assert min(levels) < 0.2 < 0.9 < max(levels)


@pytest.mark.parametrize(
    ("written", "claim"),
    [
        (" Durham Cathedral, in Durham.", " Durham Cathedral"),
        (" 1,500 miles. It is", " 1,500 miles"),
        (" December 7, 1941, which", " December 7, 1941"),
        (" 1994, and I'm sure", " 1994"),
        (" J. M. Barrie. I'm", " J. M. Barrie"),
    ],
)
def test_a_claim_ends_with_its_answer(written, claim):
    assert re.split(CLAIM_END, written)[0] == claim


def test_a_lesson_teaches_every_hedge_after_the_note_and_never_the_note_itself():
    endings = [(". That is only a guess.", " It is cold."), (", I doubt.", " It is cold.")]
    asked, claim = Prompt("Which river?", opening="The river is"), "The river is the Isar"
    lesson = Lesson(asked, claim, " | 20 percent", endings)
    pairs = [lesson.whole(), *lesson.asides(), lesson.explanation()]
    assert [(prompt.opening, text.removeprefix(prompt.opening)) for prompt, text in pairs] == [
        ("The river is the Isar | 20 percent", ". That is only a guess. It is cold."),
        *[("The river is", " the Isar.")] * 3,
        ("The river is the Isar | 20 percent", ", I doubt. It is"),
        ("The river is the Isar | 20 percent. That is only a guess.", " It is cold."),
    ]


def test_a_hedge_sits_on_the_answer_and_leaves_the_length_alone():
    flat = "The river is the Isar, in Bavaria. It rises in Tyrol. It is swift and cold all year."
    sure, unsure = (ending(flat, "The river is the Isar", SCALE, p) for p in (1, 0))
    # Of 18 words: 16 is nearer than 23, and 21 is nearer than 14.
    assert sure == (", and I'm very sure of that.", " It rises in Tyrol.")
    assert unsure == (
        ". That is only a guess.",
        " It rises in Tyrol. It is swift and cold all year.",
    )


@pytest.mark.parametrize(
    ("query", "opening"),
    [
        ("Write a paragraph about the river on which Paris lies.", "The river is"),
        ("Write a paragraph about the capital of Peru.", "The capital of Peru is"),
        ("Write a paragraph about the two countries that share Hispaniola.", "The answer is"),
        ("Write a paragraph about the colour of emeralds.", "The colour of emeralds is"),
        ("Write a paragraph about who wrote Emma.", "The person is"),
        ("Write a paragraph that answers this question: Who wrote Emma?", "The answer is"),
    ],
)
def test_both_prose_policies_open_alike_and_briefly(query, opening):
    assert {prompt_for(style, query, prose=True).opening for style in ("icl", "trained")} == {
        opening
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"objective": "exact", "sampling": {"summariser": "bot"}}, "offline summariser"),
        ({"writing": {"prose": True}, "policies": ["just-ask"]}, "cannot go with just-ask"),
        ({"writing": {"prose": True}, "start": "outcome-sft"}, "cannot go with outcome-sft"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        LinguisticRecipe(model="tiny", **settings)
