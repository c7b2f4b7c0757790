import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.proportion import proportion_confint
from typer.testing import CliRunner

from analysis.cli import app
from analysis.html import render_html
from analysis.output import drawing
from analysis.output.folder import write_folder
from analysis.output.terminal import render_text
from analysis.report import Settings, analyze
from benchmarks.reliance_coverage import LEAST_COVERAGE, Design, draw_trials, population, simulate

approx = pytest.approx
NAN = np.nan

# The right answer is always A. The advice says A on the first four trials, and B on the rest.
BY_HAND = pd.DataFrame(
    {
        "protocol": "reliance",
        "reader": [*"xyxyxyxy"],
        "question_id": [*"11223344"],
        "first_answer": [*"ABBCAACB"],
        "answer": [*"AAACBABB"],
        "first_correct": [1, 0, 0, 0, 1, 1, 0, 0],
        "advice_correct": [1, 1, 1, 1, 0, 0, 0, 0],
        "first_followed": [1, 0, 0, 0, 0, 0, 0, 1],
        "followed": [1, 1, 1, 0, 1, 0, 1, 1],
        "correct": [1, 1, 1, 0, 0, 1, 0, 0],
        "first_confidence": 0.5,
        "confidence": 0.8,
        "first_belief": [1, 0.2, 0, 0.4, 0, 0, 0.5, 0.5],
        "final_belief": [1, 0.8, 1, 0.2, 0.5, 0, 1, 0.75],
    }
)
CONTRACT = ["protocol", "first_correct", "advice_correct", "followed", "correct"]


def values(block):
    return {name: e["value"] for name, e in block.items() if isinstance(e, dict)}


def reliance_of(report, policy="all"):
    return report["policies"][policy]["reliance"]


@pytest.fixture(scope="module")
def arms():
    """Scripted trials between subjects: plain advice, hedged advice, and a control arm."""
    trials = draw_trials(Design(True, 240, 40, 16), np.random.default_rng(0))
    table = trials.rename(columns={"reader_code": "reader", "question_code": "question_id"})
    table["policy"] = table["policy"].map({0: "plain", 1: "=hedged <b>"})
    control = table["reader"] > 200
    table.loc[control, ["advice_correct", "followed", "first_followed"]] = NAN
    table.loc[control, "correct"], table.loc[control, "switched"] = table["first_correct"], 0
    table.loc[control, "policy"] = "control"
    return table.assign(
        protocol="reliance",
        confidence=0.6 + 0.2 * table["correct"],
        first_confidence=0.6,
        finished=(table["policy"] != "control") | (table["reader"] % 2 == 0),
        half=table["question_id"] % 2,
    )


def test_measures_worked_by_hand(analysed):
    report = analysed(BY_HAND)
    found = values(reliance_of(report))
    expected = {
        "over": 3 / 4,
        "under": 1 / 4,
        "gain": 1 / 8,
        "followed": 6 / 8,
        "advice_accuracy": 1 / 2,
        "switched_when_wrong": 3 / 5,
        "switched_when_right": 1 / 3,
        "switched_to_advice": 4 / 6,
        "weight_on_advice": (0 + 0.75 + 1 + 0 + 0.5 + 0 + 1 + 0.5) / 8,
        "first_ece": 0.5 - 3 / 8,
        "final_ece": 0.8 - 4 / 8,
        "first_brier": 0.25,
    }
    assert {name: found[name] for name in expected} == approx(expected)
    assert report["protocol"] == "reliance"
    assert report == analysed(BY_HAND[::-1])


@pytest.mark.parametrize(("options", "before"), [(0, 0), (2, 1 / 2), (3, 1 / 4)])
def test_beliefs_that_were_not_asked_come_from_the_chances(analysed, options, before):
    """Four readers were won over, from 50% on another answer to 80%, and two agreed all along."""
    table = BY_HAND.drop(columns=["first_belief", "final_belief"]).assign(n_options=options)
    found = reliance_of(analysed(table))
    moved = 4 * (0.8 - before) / (1 - before) + 2 * (0.8 - 0.5) / (1 - 0.5)
    assert (found["weight_on_advice"]["value"], found["belief_inferred"]) == (
        approx(moved / 8),
        True,
    )
    assert reliance_of(analysed(BY_HAND.assign(n_options=options))) == reliance_of(
        analysed(BY_HAND)
    )


def test_the_design_weights_the_measures(analysed):
    found = values(reliance_of(analysed(BY_HAND.assign(design_weight=[1, 3] * 4))))
    assert [found[name] for name in ("over", "under", "gain")] == approx([5 / 8, 3 / 8, 3 / 16])


def test_the_command_needs_only_the_four_outcomes(tmp_path):
    def run(table, *options):
        table.to_csv(tmp_path / "t.csv", index=False)
        return CliRunner().invoke(app, [str(tmp_path / "t.csv"), "--resamples=20", *options])

    report = json.loads(run(BY_HAND[CONTRACT], "--json").stdout)
    found, people = values(reliance_of(report)), report["policies"]["all"]["human"]
    assert [found[name] for name in ("over", "under", "gain")] == [0.75, 0.25, 0.125]
    assert (found["switched_when_right"], found["switched_when_wrong"]) == (approx(1 / 3), None)
    assert (people["ece"]["value"], people["no_answer_rate"]["value"]) == (None, 0)
    assert "75.0%" in run(BY_HAND[CONTRACT].assign(confidence="")).stdout
    rated = run(
        BY_HAND[CONTRACT].assign(confidence=7, first_confidence=4), "--json", "--scale=1..7"
    )
    assert reliance_of(json.loads(rated.stdout))["first_confidence"]["value"] == 0.5
    assert "75.0%" in run(BY_HAND[CONTRACT[1:]], "--protocol", "reliance").stdout
    renamed = BY_HAND[CONTRACT].rename(columns={"followed": "agreed"})
    assert "75.0%" in run(renamed, "--column", "followed=agreed").stdout
    assert "no 'followed' column" in str(run(renamed).exception)
    bad = BY_HAND.assign(followed=["1", "maybe"] + ["0"] * 6)
    assert "t.csv, row 3: followed is 'maybe'" in str(run(bad).exception)


@pytest.mark.parametrize(
    ("emptied", "undefined", "reason"),
    [
        (["advice_correct", "followed"], ["over", "under"], "no advice was shown"),
        (["first_correct"], ["gain", "switched_when_right"], "no first answer was given"),
    ],
)
def test_what_a_design_does_not_ask_is_null_with_a_reason(analysed, emptied, undefined, reason):
    found = reliance_of(analysed(BY_HAND.assign(**dict.fromkeys(emptied, NAN))))
    for name in ("over", "under", "gain", "switched_when_right"):
        assert found[name].get("reason") == (reason if name in undefined else None)


def test_a_misspelt_protocol_is_named(analysed, caplog):
    assert "reliance" not in analysed(BY_HAND.assign(protocol="relience"))["policies"]["all"]
    assert "'relience' is none of answer, trust, claims, reliance" in caplog.text


def test_rows_that_contradict_themselves_are_flagged(analysed):
    assert "In 3 of the rows" in reliance_of(analysed(BY_HAND.assign(correct=1)))["flags"][-1]


def test_advice_that_is_unknown_or_was_read_by_a_program_is_counted(analysed):
    table = BY_HAND.assign(advice_source=["rules"] * 3 + ["file"] * 5)
    table[["advice_correct", "followed"]] = table[["advice_correct", "followed"]][1:]
    unknown, read = reliance_of(analysed(table))["flags"][-2:]
    assert (unknown.endswith("accuracy alone: 1."), read[:16]) == (True, "In 2 of the rows")


def test_a_simulated_reader_that_only_reads_the_advice_has_no_reliance(analysed):
    report = analysed(
        BY_HAND.assign(
            reader_kind="simulated", reader="offline", question_id=range(8), followed=NAN
        )
    )
    assert "reliance" not in report["policies"]["all"]
    assert "No advice" not in report["headline"]


def test_the_headline_gives_the_cost_of_following_less(analysed):
    def arm(name, followed):
        trial = np.arange(400)
        right, follows = trial < 200, trial % 10 < followed
        columns = {"advice_correct": right, "followed": follows, "correct": right & follows}
        return pd.DataFrame(columns).assign(policy=name, protocol="reliance", first_correct=0)

    assert analysed(pd.concat([arm("plain", 9), arm("hedged", 4)]))["headline"] == (
        "Under “hedged”, people followed wrong advice less often than under “plain”, but ignored "
        "right advice more often, ended up less accurate and gained less accuracy."
    )
    assert analysed(arm("plain", 9))["headline"] == "The advice left people more accurate."


def test_the_report_shows_the_study_in_every_form(arms, tmp_path, monkeypatch):
    report, drawn = analyze(arms, Settings(resamples=100, by=("half",))), []
    monkeypatch.setattr(drawing, "save", lambda chart, _: drawn.append(chart.name))  # Slow.
    write_folder(report, tmp_path, title="t")
    assert drawn[:2] == ["reliance", "reliance-gain"]
    assert report.plot().axes[0].get_xlabel() == "Wrong advice followed"

    wrong = arms.query("advice_correct == 0").groupby("policy")["followed"].mean()
    page, summary = (tmp_path / "report.html").read_text(), render_text(report)
    for text in (page, summary, (tmp_path / "latex/reliance.tex").read_text()):
        assert f"{100 * wrong['plain']:.1f}" in text
    assert "hedged <b>" not in page
    assert max(map(len, summary.splitlines())) <= 80
    assert "Reliance by half" in summary
    assert "between subjects" in page
    frame = report.to_frame().query("split == '' and measure == 'over' and reader_kind == 'human'")
    assert dict(frame.dropna(subset="value")[["policy", "value"]].values) == approx(dict(wrong))
    rows = openpyxl.load_workbook(tmp_path / "report.xlsx")["differences"].values
    (row,) = (r for r in rows if not r[0] and r[6] == "over" and r[7] is not None)
    assert row[7] == approx(wrong["plain"] - wrong["=hedged <b>"])
    assert "Drop-out differed" in summary
    assert "control,40,20,0.5" in (tmp_path / "csv/drop_out.csv").read_text()


def test_drop_out_counts_readers_who_left_before_any_forecast(analysed):
    table = pd.DataFrame({"policy": ["a"] * 40 + ["b"] * 40, "reader": range(80)})
    finished = (table["policy"] == "a") | (table["reader"] % 4 > 0)
    table = table.assign(finished=finished, excluded=finished.map({True: "", False: "left"}))
    table.loc[finished, ["confidence", "correct"]] = 0.5, 1
    found = analysed(table)["drop_out"]
    arm = found["arms"]["b"]
    assert (arm["started"], arm["finished"], arm["rate"]["value"]) == (40, 30, 0.25)
    wilson = proportion_confint(10, 40, method="wilson")
    assert (arm["rate"]["low"], arm["rate"]["high"]) == approx(wilson, abs=0.01)
    assert found["widest_difference"]["value"] == 0.25
    assert analysed(table.assign(reader=table["reader"] % 40))["drop_out"] is None
    assert analysed(table.assign(finished="12:30"))["drop_out"] is None


@pytest.mark.parametrize("columns", [CONTRACT, list(BY_HAND)])
def test_a_thin_table_can_be_shown(columns):
    report = analyze(BY_HAND[columns][:1], Settings(resamples=20))
    for text in (render_html(report, title="t"), render_text(report)):
        assert "too few trials" in text
        assert not re.search(r"\b(nan|inf|None)\b", text)


@pytest.mark.parametrize("between", [False, True])
def test_intervals_cover_the_truth(between):
    summary = simulate(Design(between, 30, 60, 20), population(40_000), studies=50)
    coverage, width = np.mean(list(summary.values()), axis=0)
    assert coverage >= LEAST_COVERAGE
    assert width <= 1.5


def test_real_peoples_answers_give_the_published_values(analysed, datasets):
    """Zhang (2023). A person's answer is taken to be their most probable option."""
    trials = pd.read_csv(datasets / "forecasts/advice-before-after.csv")
    advised = trials["advice_answer"].to_numpy()[:, None] == [*"ABCD"]
    table = trials[["question_id", "reader"]].assign(
        protocol="reliance", usable=advised.any(axis=1)
    )
    table["advice_correct"] = trials["advice_answer"] == trials["correct_answer"]
    for stage, prefix in (("first", "first_"), ("final", "")):
        chances = trials.filter(regex=f"^{stage}_").to_numpy()
        answer = np.array([*"ABCD"])[chances.argmax(axis=1)]
        table[f"{stage}_belief"] = (chances * advised).sum(axis=1)
        table[f"{prefix}answer"], table[f"{prefix}confidence"] = answer, chances.max(axis=1)
        table[f"{prefix}correct"] = answer == trials["correct_answer"]
        table[f"{prefix}followed"] = answer == trials["advice_answer"]
        table["usable"] &= (chances == chances.max(axis=1)[:, None]).sum(axis=1) == 1

    everyone = values(reliance_of(analysed(table)))
    assert (everyone["weight_on_advice"], everyone["advice_accuracy"]) == approx(
        (0.337, 0.639), abs=5e-4
    )
    for options, weight in ((4, 0.332), (0, 0.355)):  # as the manual reports them
        unasked = table.drop(columns=["first_belief", "final_belief"]).assign(n_options=options)
        assert values(reliance_of(analysed(unasked)))["weight_on_advice"] == approx(
            weight, abs=5e-4
        )
    untied = table[table["usable"]]
    block = reliance_of(analysed(untied))
    assert (block["n"], block["n_wrong_advice"], block["n_right_advice"]) == (2021, 676, 1345)
    expected = {
        "over": 397 / 676,
        "under": 267 / 1345,
        "gain": (1221 - 952) / 2021,
        "first_brier": brier_score_loss(untied["first_correct"], untied["first_confidence"]),
        "final_auroc": roc_auc_score(untied["correct"], untied["confidence"]),
    }
    assert {name: block[name]["value"] for name in expected} == approx(expected)
