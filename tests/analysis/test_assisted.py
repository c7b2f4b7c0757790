import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from analysis.cli import app
from analysis.errors import InputError

MEASURES = ("accuracy", "ece", "brier", "brier_skill", "auroc")


def table(seed=0, *, items=1000, read=200, tracking=0.8, bias=0.0, policies=("a",)):
    """People read the first `read` items, which are as random as any."""
    rng, parts = np.random.default_rng(seed), []
    for policy in policies:
        ease, luck = rng.uniform(0.2, 1, items).round(2), rng.random(items)
        drawn = np.where(rng.random(items) < tracking, luck, rng.random(items))
        both = pd.DataFrame({"policy": policy, "question_id": range(items), "confidence": ease})
        people = both.assign(reader=np.arange(items) % 20, correct=luck < ease - 0.15)[:read]
        simulated = both.assign(reader="sim", correct=drawn < ease - 0.15 + bias)
        parts += [people.assign(reader_kind="human"), simulated.assign(reader_kind="simulated")]
    return pd.concat(parts, ignore_index=True).astype({"correct": int, "reader": str})


def kinds(rows):
    return rows[rows["reader_kind"] == "human"], rows[rows["reader_kind"] == "simulated"]


def width(estimate):
    return estimate["high"] - estimate["low"]


def test_accuracy_follows_the_published_estimator(analysed):
    """PPI++ for a mean, with the unlabelled items as the second sample."""
    rows = table(bias=0.2).assign(reader=lambda t: t["reader"].where(t["reader"] == "sim", ""))
    people, simulated = (side["correct"].to_numpy() for side in kinds(rows))
    labelled, unlabelled = simulated[:200], simulated[200:]
    weight = np.cov(people, labelled)[0, 1] / (1 + 200 / 800) / simulated.var()
    expected = weight * unlabelled.mean() + (people - weight * labelled).mean()
    variance = weight**2 * unlabelled.var() / 800 + (people - weight * labelled).var() / 200
    found = analysed(rows, assisted=True)["policies"]["a"]["assisted"]
    assert found["accuracy"]["value"] == pytest.approx(expected, abs=0.002)
    assert width(found["accuracy"]) == pytest.approx(2 * 1.96 * variance**0.5, rel=0.05)
    assert (found["n"], found["items"], found["reader"]) == (200, 1000, "sim")


def test_a_perfect_simulated_reader_gives_the_figures_of_every_item(analysed):
    rows = table(tracking=1)
    found = analysed(rows, assisted=True)["policies"]["a"]
    for name in MEASURES:
        whole = found["simulated"][name]["value"]
        assert found["assisted"][name]["value"] == pytest.approx(whole, abs=0.008), name
        assert found["assisted"]["worth"][name] > 500, name
    _, simulated = kinds(rows)
    auroc = roc_auc_score(simulated["correct"], simulated["confidence"])
    assert found["assisted"]["auroc"]["value"] == pytest.approx(auroc, abs=0.005)


@pytest.mark.parametrize("binning", ["width", "mass", "reference"])
def test_with_nothing_unread_the_figures_are_peoples_own(analysed, binning):
    rows = table(items=200, policies="ab")
    report = analysed(rows, assisted=True, binning=binning)
    found, differences = report["policies"]["a"], report["differences"]
    assert [d["readers"] for d in differences] == ["human", "assisted", "simulated"]
    for name in MEASURES:
        if binning == "width" or name != "ece":
            assert found["assisted"][name] == pytest.approx(found["human"][name], abs=1e-6)
        assert found["assisted"][name]["value"] == pytest.approx(
            found["human"][name]["value"], abs=0.005
        )
    assert differences[0]["measures"]["brier"] == differences[1]["measures"]["brier"]


def test_a_simulated_reader_that_never_varies_changes_nothing(analysed):
    rows = table()
    rows.loc[rows["reader"] == "sim", ["confidence", "correct"]] = 0.5, 1
    found = analysed(rows, assisted=True)["policies"]["a"]
    for name in MEASURES:
        assert found["assisted"][name] == pytest.approx(found["human"][name], abs=1e-6)
        assert found["assisted"]["worth"][name] == 200


def test_differences_between_readers_are_not_explained_away(analysed):
    rows = table(tracking=1)
    careless = rows["reader"].isin(map(str, range(8)))
    rows.loc[careless, "correct"] = 0
    found = analysed(rows, assisted=True)["policies"]["a"]
    assert width(found["assisted"]["accuracy"]) > 0.8 * width(found["human"]["accuracy"]) > 0.15


def test_a_difference_that_pairing_makes_exact_is_not_blurred(analysed):
    first, second = table(), table(seed=1).assign(policy="b")
    rows = pd.concat([first, kinds(first)[0].assign(policy="b"), kinds(second)[1]])
    alone, helped, _ = (d["measures"] for d in analysed(rows, assisted=True)["differences"])
    assert helped["accuracy"] == alone["accuracy"]


def test_no_answer_missing_readings_and_row_order(analysed):
    rows = table(policies="ab").assign(no_answer=lambda t: t["question_id"] % 9 == 0)
    rows = rows[(rows["reader"] != "sim") | (rows["question_id"] % 7 > 0)]
    report = analysed(rows, assisted=True)
    assert report == analysed(rows.sample(frac=1, random_state=0), assisted=True)
    found = report["policies"]["b"]["assisted"]
    assert found["n"] == 200
    assert all(found[name]["low"] < found[name]["value"] < found[name]["high"] for name in MEASURES)


def only_the_doubtful(rows):
    _, simulated = kinds(rows)
    return pd.concat([simulated, simulated.nsmallest(200, "confidence").assign(reader_kind="")])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (only_the_doubtful, "differ from the rest in the simulated reader’s confidence"),
        (lambda t: t.assign(batch=t["question_id"] // 500), "how many are from batch 0"),
        (lambda t: t.assign(inclusion_probability=(t["question_id"] < 200) * 1.0), "no chance"),
        (lambda t: t.assign(inclusion_probability=t["confidence"]), "run from 0.2 to 1"),
        (lambda t: t.assign(fitted_on=t["reader"] == "sim"), "was fitted to"),
        (lambda t: t[t["reader"] == "sim"], "no forecasts from people"),
        (lambda t: t.replace({"human": "scripted"}), "no forecasts from people"),
        (lambda t: t[t["reader"] != "sim"], "no forecasts from a simulated reader"),
        (lambda t: t[t["question_id"] > 194], "fewer than 10 questions"),
        (lambda t: pd.concat([t, t[-1:]]), "several forecasts for one item"),
    ],
)
def test_refusals(analysed, change, reason):
    found = analysed(change(table()), assisted=True)["policies"]["a"]["assisted"]
    assert reason in found["refused"]
    assert found["ece"] == {"value": None, "low": None, "high": None, "reason": found["refused"]}


def test_unopened_batches_and_fitted_readers_are_passed_over(analysed):
    rows = table()
    rows["inclusion_probability"] = np.where(rows["question_id"] < 800, 0.25, np.nan)
    fitted = kinds(rows)[1].assign(reader="fitted", fitted_on=1)
    found = analysed(pd.concat([rows, fitted]), assisted=True)["policies"]["a"]["assisted"]
    assert (found["items"], found["reader"]) == (800, "sim")


def test_the_command(tmp_path):
    def run(rows, *options):
        rows.to_csv(tmp_path / "t.csv", index=False)
        return CliRunner().invoke(app, [str(tmp_path / "t.csv"), "--resamples", "100", *options])

    rows = table(policies="ab")
    assert "assisted" not in json.loads(run(rows, "--json").stdout)["policies"]["a"]
    text = " ".join(run(rows, "--assisted").stdout.split())
    assert "400 human forecasts are worth as much as" in text
    assert "People, assisted" in text
    for bad, cause in (
        (only_the_doubtful(table()), "did not read a random share"),
        (rows.assign(inclusion_probability=10), "t.csv, row 2"),
    ):
        error = run(bad, "--assisted").exception
        assert isinstance(error, InputError)
        assert cause in str(error)
