"""Reinforcement makes a model better calibrated on questions that it was not trained on."""

from functools import cache

import pytest

pytest.importorskip("torch")

from benchmarks import toy


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`built(device)` is the toy, which is pretrained once on each device."""
    return cache(lambda device: toy.build(tmp_path_factory.mktemp("toy"), device))


def assert_learnt(history):
    first, last = history[0], history[-1]
    constant = last["validation_accuracy"] * (1 - last["validation_accuracy"])
    assert last["validation_brier"] < 0.8 * min(first["validation_brier"], constant)
    assert last["validation_reward"] > first["validation_reward"]


def test_ppo_lowers_the_held_out_brier_score(built, device, tmp_path):
    history = toy.by_ppo(built(device), tmp_path)
    assert_learnt(history)
    assert history[1]["kl"] == pytest.approx(0, abs=1e-2)
    assert {"reward", "kl", "entropy", "gradient_norm", "confidence_spread"} <= history[-1].keys()


def test_the_exact_objective_lowers_it_too(built, device, tmp_path):
    assert_learnt(toy.by_exact_reward(built(device), tmp_path))


@pytest.mark.slow
def test_the_kl_penalty_holds_a_policy_back(built, tmp_path):
    free, held = (
        toy.by_ppo(built("cpu"), tmp_path / str(weight), steps=20, kl_weight=weight)[-1]
        for weight in (0, 3)
    )
    assert held["kl"] < free["kl"] / 2
