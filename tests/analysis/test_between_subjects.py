"""Differences between policies where each reader saw only one."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from benchmarks.between_subjects import LEAST_COVERAGE, Design, population, simulate


def trials(readers, tasks):
    """Readers differ widely in how often they are right. No two share a question."""
    rng, reader = np.random.default_rng(0), np.repeat(np.arange(readers), tasks)
    correct = rng.random(len(reader)) < rng.uniform(0.1, 0.9, readers)[reader]
    policy = np.array(["a", "b"])[reader % 2]
    return pd.DataFrame({"policy": policy, "reader": reader, "correct": correct * 1}).assign(
        confidence=rng.random(len(reader)).round(2)
    )


def test_a_difference_has_the_interval_of_a_regression_clustered_by_reader(analysed):
    rows = trials(200, 20)
    [pair] = analysed(rows)["differences"]
    fitted = smf.ols("correct ~ policy", rows).fit(
        cov_type="cluster", cov_kwds={"groups": rows["reader"]}, use_t=True
    )
    accuracy = pair["measures"]["accuracy"]
    expected = fitted.conf_int().iloc[1].tolist()
    assert [accuracy["low"], accuracy["high"]] == pytest.approx(expected, abs=0.002)


def test_an_arm_of_one_reader_gives_a_difference_but_no_interval(analysed):
    rows = trials(2, 150)
    [pair] = analysed(rows)["differences"]
    accuracy, (a, b) = pair["measures"]["accuracy"], rows.groupby("policy")["correct"].mean()
    assert (accuracy["value"], accuracy["low"]) == (pytest.approx(b - a), None)
    assert "an arm has one reader" in accuracy["reason"]
    for compared in (rows.assign(reader=0), rows.assign(reader_kind="simulated", reader="m")):
        [pair] = analysed(compared)["differences"]
        assert pair["measures"]["accuracy"]["low"] is not None


def test_many_readings_of_two_wrong_answers_do_not_prove_an_auroc(analysed):
    """Two wrong answers leave an unseen share of 3.84 / (2 + 3.84)."""
    question = np.tile(np.arange(8), 100)
    rows = {"question_id": question, "reader": np.arange(800) // 8, "correct": 1 * (question > 1)}
    found = analysed(rows | {"confidence": (question + 1) / 10})["policies"]["all"]["human"]
    assert (found["auroc"]["value"], found["auroc"]["low"]) == pytest.approx((1, 0.342), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["answer", "trust", "claims"])
def test_intervals_cover_the_truth(protocol):
    design = Design(protocol, 10, 100, 20)
    summary = simulate(design, population(design, 100_000), studies=40)
    coverage, width = np.mean(list(summary.values()), axis=0)
    assert coverage >= LEAST_COVERAGE
    assert width <= 1.7
