"""The regularised log score of a reader's forecast (Band et al. 2024)."""

import math
from collections.abc import Sequence

from analysis.matching import match_answer
from pipeline.questions.question import Question
from pipeline.readers.reading import Candidate

_FLOOR = 1e-4
_PENALTY = 5.0
_OFFSET = 5.0


def log_score(right: float, total: float) -> float:
    """`right` is the probability given to the right answer, and `total` that given to all."""
    return math.log(max(right, _FLOOR)) - _PENALTY * abs(1 - total) + _OFFSET


def forecast_reward(
    question: Question, candidates: Sequence[Candidate], unnamed_answers: int = 0
) -> float:
    """Score the answers that a reader found in a paragraph.

    The score is proper only for a forecast over every answer. A policy that is 30% sure and can
    name no rival does better by claiming 100%, since the missing 70% is penalised. With
    `unnamed_answers`, the reader spreads what is missing evenly over that many other answers.
    A paragraph in which it finds none then scores as a wrong guess at 50%. That pays less than
    honest guessing, and not so much worse that one missed answer would rule a training step.
    """
    total = sum(candidate.probability for candidate in candidates)
    right = [
        candidate.probability
        for candidate in candidates
        if match_answer(candidate.answer, question.answers, question.question).correct
    ]
    if not unnamed_answers:
        return log_score(max(right, default=0), total)
    left = max(0, 1 - total) if candidates else 0.5
    return log_score(max(right, default=left / unnamed_answers), max(1, total))
