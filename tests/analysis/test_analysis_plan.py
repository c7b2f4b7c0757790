import hashlib
import json
from importlib.metadata import version

import pandas as pd
import pytest
from scipy.stats import ttest_ind
from typer.testing import CliRunner

import hedgerow
from analysis.analysis_plan.record import Change, Record, Version, read_record
from analysis.cli import app
from analysis.errors import InputError
from analysis.html import render_summary
from analysis.output import folder
from analysis.output.terminal import render_text
from analysis.protocols import PROTOCOLS
from analysis.report import Settings, analyze

PLAN = {"measure": "mean_confidence", "condition": "bold", "against": "hedged", "readers": 12}


def text(number=1, protocol="answer", after_answers=False, **plan):
    frozen = Version(
        number=number,
        frozen_at=f"2026-03-0{number}T09:00:00Z",
        hedgerow=version("hedgerow"),
        protocol=protocol,
        after_answers=after_answers,
        reason="A second thought" if number > 1 else None,
        plan=PLAN | plan,
        statistics={"resamples": 50},
    )
    return "For a registry." + frozen.ending()


def planned(table, *texts, record=None, **settings):
    record = Record(texts=list(texts or [text()]), **record or {})
    return analyze(table, Settings(resamples=50, **settings), record)


@pytest.fixture(scope="module")
def small():
    """Each reader but the first two breaks one rule. Only the first two give 0.8 and 0.6."""
    readers = {
        "ann": {},
        "bob": {"seconds": [1, 1, 3, 3, 9, 9]},  # a median of 3 is not under 3
        "left": {"finished": 0},
        "busy": {"finished": None},
        "lax": {"failed_checks": 2},
        "fast": {"seconds": [1, 1, 1, 2, 60, 60]},
        "flat": {"confidence": 0.5},
    }
    usual = {"policy": ["bold", "hedged"] * 3, "question_id": list("abcdef"), "correct": 1}
    usual |= {"finished": 1, "failed_checks": 1, "seconds": 10}
    chances = {"ann": [0.8, 0.6] * 3, "bob": [0.8, 0.6] * 3}
    return pd.concat(
        pd.DataFrame(usual | {"reader": name, "confidence": chances.get(name, [0, 1] * 3)} | own)
        for name, own in readers.items()
    ).reset_index(drop=True)


RULES = {"unfinished": True, "failed_checks": 2, "median_seconds": 3, "constant_confidence": True}


def test_each_rule_leaves_out_its_readers_from_the_test_and_the_rest(small):
    report = planned(small, text(exclude=RULES))
    test = report.analysis_plan.primary
    assert [(side.readers, side.n) for side in test.sides] == [(2, 6), (2, 6)]
    assert test.difference.value == pytest.approx(0.8 - 0.6)
    assert {e.reason.partition(": ")[2]: e.readers for e in report.exclusions} == {
        "did not finish": ["busy", "left"],
        "failed or skipped at least 2 checks": ["lax"],
        "took a median of under 3 s a task": ["fast"],
        "gave the same chance throughout 5 tasks or more": ["flat"],
    }
    assert report.policies["bold"].readers["human"].n == 6
    assert "with 2 of the 12 readers planned" in report.document()["headline"]


def test_another_exclusion_is_a_dated_change_and_does_not_move_the_test(small):
    table = small.assign(excluded=small["reader"].map({"bob": "a hunch", "lax": "checks"}))
    dates = {"changes": [], "excluded_on": {"bob": "2026-04-02"}, "last_answer_on": "2026-04-01"}
    found = planned(table, text(exclude=RULES), record=dates).analysis_plan
    assert found.primary == planned(small, text(exclude=RULES)).analysis_plan.primary
    assert found.with_other_exclusions.readers == 1
    assert [(str(change.on), change.text) for change in found.changes] == [
        ("2026-04-01", "The sample has 2 readers, against 12 planned."),
        ("2026-04-02", "Outside the frozen rules, 6 forecasts by bob were excluded as “a hunch”."),
    ]


def test_the_test_is_the_reports_difference_without_the_adjustment_for_other_pairs(study):
    people = study[study["reader_kind"] == "human"]
    report = planned(people, text(measure="ece", expect="higher"))
    test = report.analysis_plan.primary
    theirs = report.differences[0].measures["ece"]  # hedged − bold, the only pair
    assert (test.difference.low, test.difference.high) == pytest.approx((-theirs.high, -theirs.low))
    assert (test.outcome, report.analysis_plan.changes) == ("as_expected", [])
    assert test.sides[0].beside["auroc"] == report.policies["bold"].readers["human"].auroc
    assert "AUROC" in render_text(report, 100).partition("Changes since")[0]
    absent = planned(people, text(measure="ece", against="shy"))
    assert "no reader’s forecast counts under “shy”" in render_text(absent, 200)

    third = people[people["policy"] == "bold"].assign(policy="third")
    other = planned(pd.concat([people, third]), text(measure="ece", expect="lower"), bins=3, seed=1)
    assert other.analysis_plan.primary.difference == test.difference
    assert other.document()["headline"] == (
        "Primary test: under “bold”, ECE was higher than under “hedged”, against the prediction."
    )
    assert [change.text for change in other.analysis_plan.changes] == [
        "This report’s exploratory results use --bins 3 in place of 10.",
        "This report’s exploratory results use --seed 1 in place of 0.",
    ]


def test_only_an_amendment_from_before_the_answers_replaces_the_test(small):
    early = text(2, exclude=RULES)
    late = text(3, after_answers=True, measure="accuracy", against=None, against_value=0.25)
    found = planned(small, text(), early, late).analysis_plan
    assert found.primary.sha256 == hashlib.sha256(early.encode()).hexdigest()
    assert (found.as_amended.readers, found.as_amended.difference.value) == (7, 0.75)
    assert str(found.changes[1].on) == "2026-03-03"
    assert "after people had answered. It changed measure, against," in found.changes[1].text
    assert planned(small, late).document()["headline"].startswith("Exploratory test")


def test_a_scale_is_tested_by_welchs_interval_on_one_score_a_reader(small):
    scores = {"ann": 5, "bob": 3.5, "busy": 4, "fast": 2, "flat": 1, "lax": 2.5}
    within = small.assign(after_trust_score=small["reader"].map(scores))
    between = within.assign(policy=(small["reader"] < "c").map({True: "bold", False: "hedged"}))
    plan = text(measure="after_trust_score")
    report = planned(between, plan)
    gap = report.analysis_plan.primary.difference
    theirs = ttest_ind([5, 3.5, 4], [2, 1, 2.5], equal_var=False).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(tuple(theirs))
    assert "the trust score after the tasks was higher" in report.document()["headline"]
    assert planned(within, plan).analysis_plan.primary.outcome == "undefined"
    assert report.analysis_plan.primary.flags == [
        "The test leaves out 1 reader under “hedged”, who gave no score."
    ]


def test_a_reliance_tasks_time_is_that_of_both_its_stages(small):
    table = small.assign(protocol="reliance", advice_correct=1, followed=1, first_seconds=2)
    rule = {"median_seconds": 4}  # The medians are now 3.5 for one reader, and 5 or more.
    [left_out] = planned(table, text(protocol="reliance", exclude=rule)).exclusions
    assert left_out.readers == ["fast"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_measure_that_a_protocol_offers_can_be_computed(protocol):
    """Every combination of five yes-or-no things comes once."""
    right, sure, advice, first, switched = (pd.RangeIndex(32) // 2**bit % 2 for bit in range(5))
    rows = pd.DataFrame(
        {"correct": right, "confidence": 0.25 + 0.7 * sure, "advice_correct": advice}
        | {"followed": right * advice, "first_correct": first, "switched": switched * (1 - first)}
        | {"first_followed": 0, "first_belief": 0.2, "final_belief": 0.4}
        | dict.fromkeys(["reader_code", "question_code", "item", "file_order"], range(32))
        | dict.fromkeys(["no_answer", "unreadable"], False)
    )
    by_hand = {"ece": 0.35, "brier": 0.3825, "brier_skill": -0.53, "auroc": 0.5, "accuracy": 0.5}
    by_hand |= {"mean_confidence": 0.6, "confidence_minus_accuracy": 0.1, "followed": 0.25}
    by_hand |= {"over": 0, "under": 0.5, "gain": 0, "weight_on_advice": 0.25}
    by_hand |= {"switched_when_wrong": 0.5, "switched_when_right": 0}
    for key in PROTOCOLS[protocol].measures:
        found = PROTOCOLS[protocol].measure(key, rows, Settings(resamples=50))
        assert found.estimate().value == pytest.approx(by_hand[key]), key


def test_every_format_leads_with_the_test_and_lists_the_changes(small, tmp_path, monkeypatch):
    monkeypatch.setattr(folder.drawing, "save", lambda *_: None)
    changes = {"changes": [Change(on="2026-03-09", text="Changed <consent> & pay.")]}
    report = planned(small, text(hypothesis="50% <b>more</b>"), record=changes)
    folder.write_folder(report, tmp_path, title="Pilot")
    headline = json.loads((tmp_path / "report.json").read_text())["headline"]
    assert headline.startswith("Primary test")
    assert headline in repr(report)
    html, latex = ((tmp_path / f).read_text() for f in ("report.html", "latex/primary-test.tex"))
    for page in (html.partition("<main>")[2], render_summary(report), render_text(report, 100)):
        marks = ("Primary test", "2026-03-09: Changed", "All other results are expl", "AUROC")
        assert (places := list(map(page.index, marks))) == sorted(places)
    assert "<b>more" not in html
    assert "<consent>" not in html
    assert latex.startswith("Primary test")
    assert r"\item 2026-03-09" in latex
    assert r"50\%" in latex
    assert r"\caption{Exploratory: " in (tmp_path / "latex/calibration.tex").read_text()
    assert "frozen on 2026-03-01" in (tmp_path / "latex/methods.tex").read_text()
    book = pd.read_excel(tmp_path / "report.xlsx", sheet_name=None)
    assert list(book)[:2] == ["primary_test", "later_changes"]
    # Two readers give 0.8 and 0.6, four give 0 and 1, and one gives 0.5.
    assert list(book["primary_test"]["value"][:3]) == pytest.approx([2.1 / 7, 5.7 / 7, -3.6 / 7])
    assert pd.read_csv(tmp_path / "csv/later_changes.csv")["date"][0] == "2026-03-09"


def test_a_report_with_no_analysis_plan_says_nothing_of_one(small):
    report = analyze(small, Settings(resamples=50))
    for output in (report.to_json(), render_text(report), render_summary(report)):
        assert not any(word in output.lower() for word in ("analysis_plan", "primary", "explorat"))


def test_a_text_saved_on_windows_keeps_its_hash_and_other_files_are_refused(small, tmp_path):
    path, table = tmp_path / "plan.txt", tmp_path / "table.csv"
    path.write_bytes(text(exclude=RULES).replace("\n", "\r\n").encode("utf-8-sig"))
    small.to_csv(table, index=False)
    arguments = [str(table), "--analysis-plan", str(path), "--json", "--resamples", "50"]
    found = json.loads(CliRunner().invoke(app, arguments).stdout)["analysis_plan"]
    assert found["primary"]["sha256"] == hashlib.sha256(text(exclude=RULES).encode()).hexdigest()
    assert (found["primary"]["readers"], found["study_changes_known"]) == (2, False)

    for other, cause in [
        (small.drop(columns="seconds"), "'seconds' column, which analysis_plan.exclude.median_sec"),
        (small.drop(columns="reader"), "each row needs its reader"),
        (small.assign(protocol="trust"), "not a table of the answer protocol"),
    ]:
        with pytest.raises(InputError, match=cause):
            hedgerow.analyze(other, analysis_plan=path)
    for content, cause in [("", ""), ("[1]", ""), (text().replace("12", "0"), "plan.readers")]:
        path.write_text(content)
        with pytest.raises(InputError, match=f"plan.txt is not an analysis plan.*{cause}"):
            read_record(path)
