"""Choosing a logistic regression by cross-validation, and fitting it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, xlogy

from pipeline.calibrated.policy import Curve, Term

Floats = NDArray[np.float64]
_FOLDS = 5
_PENALTIES = (30.0, 3.0, 0.3)
_VOTES = ("log_odds", "agreement", "unanimous")
_TEXT = (*_VOTES, "rival", "variety", "mentions", "stated")


@dataclass(frozen=True)
class Fit:
    """`held_out` has each question's probability from a fit that did not see it."""

    curve: Curve
    held_out: Floats


def choose_curve(signals: Sequence[Mapping[str, float]], correct: Sequence[bool]) -> Fit:
    """The signals and penalty with the lowest held-out log loss. A tie goes to the simpler."""
    table, outcomes = pd.DataFrame(signals), np.array(correct, dtype=float)
    # Right and wrong answers are dealt out in turn, so that every fold has both.
    folds = np.argsort(np.argsort(outcomes, kind="stable")) % _FOLDS

    def cross_validate(names: Sequence[str], penalty: float) -> Floats:
        chances = np.empty(len(outcomes))
        for fold in range(_FOLDS):
            curve = fit_curve(
                table.loc[folds != fold, list(names)], outcomes[folds != fold], penalty
            )
            chances[folds == fold] = [
                curve.probability(signals[n]) for n in np.flatnonzero(folds == fold).tolist()
            ]
        return chances

    def loss(chances: Floats) -> float:
        return -float((xlogy(outcomes, chances) + xlogy(1 - outcomes, 1 - chances)).sum())

    # Among all the rest, the probes would need many more questions to show their worth.
    probed = (_VOTES[0], *(name for name in table.columns if name not in _TEXT))
    sets = (_VOTES[:1], probed, _VOTES, _TEXT, tuple(table.columns))
    choices = dict.fromkeys(product(sets, _PENALTIES))
    tried = {choice: cross_validate(*choice) for choice in choices}
    names, penalty = min(tried, key=lambda choice: loss(tried[choice]))
    return Fit(fit_curve(table[list(names)], outcomes, penalty), tried[names, penalty])


def fit_curve(signals: pd.DataFrame, outcomes: Floats, penalty: float) -> Curve:
    """With a ridge penalty on the weights of the standardised signals."""
    signals = signals.loc[:, signals.std() > 1e-9]
    means, spreads = signals.mean(), signals.std(ddof=0)
    scaled = ((signals - means) / spreads).fillna(0).to_numpy()
    inputs = np.column_stack([np.ones(len(outcomes)), scaled])
    ridge = np.array([0, *[penalty] * len(means)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = inputs @ weights
        value = (np.logaddexp(0, scores) - outcomes * scores).sum() + ridge @ weights**2 / 2
        return value, inputs.T @ (expit(scores) - outcomes) + ridge * weights

    intercept, *weights = minimize(loss, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x
    terms = {
        name: Term(mean=means[name], weight=weight / spreads[name])
        for name, weight in zip(signals.columns, weights, strict=True)
    }
    return Curve(intercept=intercept, terms=terms)
