from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import NormalIndPower

from analysis.errors import InputError
from analysis.planning.assumptions import DEFAULTS, Assumptions, Size
from analysis.planning.pilot import measured
from analysis.planning.power import fewest_questions, predict

INDEPENDENT = Assumptions(0.5, 0, 0, 0, 0, 0)


@pytest.mark.parametrize(("policies", "alpha"), [(2, 0.05), (3, 0.05 / 3)])
def test_independent_forecasts_need_the_textbook_number(policies, alpha):
    def surplus(questions):
        return predict(Size(questions, policies, 1), INDEPENDENT, "accuracy", 0.05).power - 0.8

    textbook = NormalIndPower().solve_power(0.1, power=0.8, alpha=alpha)
    assert fewest_questions(surplus, 10**6) == pytest.approx(textbook, rel=0.03)
    assert fewest_questions(surplus, 500) is None


@pytest.mark.parametrize(
    ("changes", "size", "effect"),
    [
        ({"same_item": 0.8}, Size(3000, 1, 1, 3), 1 + 2 * 0.8),
        ({"same_reader": 0.1}, Size(9000, 1, 21), 1 + 20 * 0.1),
        ({"same_item": 0.8, "simulated": 0.7}, Size(9000, 1, 1, human_share=0.1), 1 - 0.49 * 0.9),
    ],
)
def test_widths_follow_the_design_effect(changes, size, effect):
    width = predict(size, replace(INDEPENDENT, **changes), "accuracy").width
    assert width == pytest.approx(2 * 1.96 * 0.5 * (effect / 9000) ** 0.5, rel=0.02)


def test_only_between_subjects_do_readers_differences_cost_power():
    """Arms are then clusters of 21 forecasts, with a design effect of 1 + 20 × 0.1."""
    alike = replace(INDEPENDENT, same_reader=0.1, reader_across=0.1)
    size = Size(4200, 2, 21, between_subjects=True)
    textbook = NormalIndPower().power(0.1, nobs1=4200 / 3, alpha=0.05)
    assert predict(size, alike, "accuracy", 0.05).power == pytest.approx(textbook, abs=0.015)
    assert predict(replace(size, between_subjects=False), alike, "accuracy", 0.05).power > 0.99


@pytest.mark.parametrize("measure", list(DEFAULTS))
@pytest.mark.parametrize("questions", [1, 2, 5])
def test_no_interval_is_wider_than_its_measures_range(measure, questions):
    assert 0.2 < predict(Size(questions, 2, 20), DEFAULTS[measure], measure).width <= 1


def test_a_small_studys_accuracy_has_the_width_that_its_report_will_give(analysed):
    found = analysed({"confidence": 0.5, "correct": [0, 1] * 6})["policies"]["all"]["human"]
    width = found["accuracy"]["high"] - found["accuracy"]["low"]
    assert predict(Size(12, 1, 1), INDEPENDENT, "accuracy").width == pytest.approx(width, rel=0.05)


def test_a_small_ece_is_harder_to_tell_apart_than_a_large_one():
    def power(ece):
        return predict(Size(600, 2, 20), replace(DEFAULTS["ece"], ece=ece), "ece", 0.05).power

    assert power(0.01) < power(0.2) - 0.1


def test_a_pilot_gives_back_the_correlations_that_made_it():
    """Everyone is wrong, so the Brier score is the squared confidence: a sum of known parts."""
    rng = np.random.default_rng(0)
    question, policy = np.repeat(np.arange(3000), 4), np.tile([0, 0, 1, 1], 3000)
    reader = np.concatenate([rng.choice(400, 4, replace=False) for _ in range(3000)])
    shares = {0.3: question, 0.35: 2 * question + policy, 0.1: reader, 0.05: 2 * reader + policy}
    shares[0.2] = np.arange(12_000)
    score = sum(s**0.5 * rng.normal(size=12_000)[codes] for s, codes in shares.items())
    rows = pd.DataFrame({"policy": policy, "question_id": question, "reader": reader, "correct": 0})
    source, found = measured(rows.assign(confidence=np.sqrt(0.5 + 0.1 * score)), "brier")
    expected = {"same_item": 0.65, "same_question": 0.3, "same_reader": 0.15, "reader_across": 0.1}
    assert (source, found) == ("people", pytest.approx(expected | {"sd": 0.1}, abs=0.03))


def test_a_simulated_run_tells_nothing_about_people(study):
    source, found = measured(study[study["reader_kind"] == "simulated"], "ece")
    assert (source, set(found)) == ("simulated run", {"sd", "same_question", "ece"})
    assert 0.4 < measured(study, "accuracy")[1]["simulated"] < 0.8
    with pytest.raises(InputError, match="needs 30 forecasts"):
        measured(study.assign(reader_kind="scripted"), "accuracy")
    with pytest.raises(InputError, match="no variation"):
        measured(study.assign(correct=1), "accuracy")
