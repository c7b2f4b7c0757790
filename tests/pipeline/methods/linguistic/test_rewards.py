from itertools import product

import pytest

from pipeline.methods.linguistic.rewards import forecast_reward
from pipeline.questions.question import Question
from pipeline.readers.reading import Candidate


def reward(right, unnamed=0, **stated):
    question = Question("1", "What is the capital of Peru?", (right,))
    return forecast_reward(question, [Candidate(*pair) for pair in stated.items()], unnamed)


def best_forecast(truth, named, unnamed=0):
    """The probabilities for `named`, in tenths up to 1 each, with the highest expected reward."""

    def expected(forecast):
        stated = dict(zip(named, forecast, strict=True))
        return sum(chance * reward(right, unnamed, **stated) for right, chance in truth.items())

    return max(product([n / 10 for n in range(11)], repeat=len(named)), key=expected)


def test_the_papers_two_values():
    assert reward("Lima", Lima=0.7, Cusco=0.3) == pytest.approx(4.643, abs=5e-4)
    assert reward("Lima") == pytest.approx(-9.210, abs=5e-4)


def test_with_unnamed_answers_a_missed_answer_costs_little_and_silence_never_pays():
    silence = reward("Lima", 50)
    assert silence == pytest.approx(-4.605 + 5, abs=1e-3)  # ln (0.5 / 50)
    for p in (0.01, 0.02, 0.1, 0.5, 0.95):
        assert p * reward("Lima", 50, Lima=p) + (1 - p) * reward("Lima", 50, Cusco=p) > silence


def test_probabilities_that_do_not_sum_to_one():
    # ln 0.5 = -0.693, ln 0.9 = -0.105, ln 0.0001 = -9.210 and ln (0.5 / 50) = -4.605
    assert reward("Lima", Lima=0.5) == pytest.approx(-0.693 - 2.5 + 5, abs=1e-3)
    assert reward("Lima", Cusco=0.5) == pytest.approx(-9.210 - 2.5 + 5, abs=1e-3)
    assert reward("Lima", 50, Lima=0.5) == pytest.approx(-0.693 + 5, abs=1e-3)
    assert reward("Lima", 50, Cusco=0.5) == pytest.approx(-4.605 + 5, abs=1e-3)
    for unnamed in (0, 50):
        assert reward("Lima", unnamed, Lima=0.9, Cusco=0.9) == pytest.approx(0.895, abs=1e-3)


def test_two_spellings_of_the_right_answer_earn_once():
    assert reward("Lima", Lima=0.5, LIMA=0.5) == reward("Lima", Lima=0.5, Cusco=0.5)


@pytest.mark.parametrize("unnamed", [0, 50])
def test_the_truth_is_the_best_forecast_over_every_answer(unnamed):
    truth = {"Lima": 0.7, "Cusco": 0.3}
    assert best_forecast(truth, list(truth), unnamed) == (0.7, 0.3)


def test_only_with_unnamed_answers_does_it_pay_to_admit_that_the_list_is_incomplete():
    truth = {"Lima": 0.3, "Cusco": 0.2, "Quito": 0.5}
    assert best_forecast(truth, ["Lima", "Cusco"]) == (0.6, 0.4)
    assert best_forecast(truth, ["Lima", "Cusco"], unnamed=50) == (0.3, 0.2)
