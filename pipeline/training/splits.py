"""Training and test questions that share no question and no query."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.errors import InputError
from analysis.matching import normalize
from pipeline.questions.loading import load_questions
from pipeline.questions.question import Question
from pipeline.training.stages import fingerprint

_TEST_SHARE = 0.2
_VALIDATION = {"validation", "valid", "val", "dev"}


@dataclass(frozen=True)
class Splits:
    train: list[Question]
    test: list[Question]
    repeats: int
    """Training questions left out because a test question has their wording or their query."""


def split_questions(questions: Sequence[Question], *, seed: int) -> Splits:
    """Follow the questions' own `split`. If none is `test`, hold a fifth out by seed.

    Both lists come in a seeded order, so the first n of either are a random sample.
    """
    ordered = sorted(questions, key=lambda q: fingerprint(seed, _wordings(q), q.id))
    test = [q for q in ordered if _label(q) == "test"]
    rest = [q for q in ordered if _label(q) != "test"]
    train = [q for q in rest if _label(q) not in _VALIDATION] or rest
    if not test:
        held_out = max(1, round(len(train) * _TEST_SHARE))
        test, train = train[:held_out], train[held_out:]
    taken = {wording for q in test for wording in _wordings(q)}
    clean = [q for q in train if taken.isdisjoint(_wordings(q))]
    return Splits(clean, test, len(train) - len(clean))


def select_questions(source: str, *, split: str | None, limit: int | None) -> list[Question]:
    questions = load_questions(source)
    if split is None:
        return questions[:limit]
    chosen = [q for q in questions if _label(q) == split.lower()]
    if not chosen:
        known = ", ".join(sorted({_label(q) for q in questions} - {""})) or "none"
        raise InputError(f"{source}: no question has the split {split!r} (splits: {known})")
    return chosen[:limit]


def _label(question: Question) -> str:
    return (question.split or "").strip().lower()


def _wordings(question: Question) -> list[str]:
    return [normalize(text) for text in (question.question, question.query) if text]
