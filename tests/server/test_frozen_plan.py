import hashlib
import io
import json
import re
import zipfile

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError
from typer.testing import CliRunner

from analysis import protocols
from analysis.errors import InputError
from protocol_kit import advice, as_lines, biographies, explanations, rate, study_of
from server.analysis_plan.models import FrozenPlan
from server.cli import app
from server.core.columns import now
from server.rehearsal.pages import Page
from server.studies.files import read_study_file
from server.studies.protocol_rules import PROTOCOLS
from study_kit import Site, on_sqlite, paragraphs, write_study

PLAN = {"measure": "mean_confidence", "condition": "policy-alpha", "against": "policy-beta"}
PLAN |= {"expect": "higher", "readers": 3}


def pilot(database, **design):
    return Site(database, paragraphs(4), readers_per_item=3, simulated_readers=[], **design)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def report(site):
    return json.loads(site.get("/report.json"))


def read_all(reader, lift=0):
    """They give each paragraph's own 90 or 70, plus `lift`, and so fail any check."""
    while reader.on_task:
        stated = re.search(r"I am (\d+)% sure that fair", reader.html)
        reader.answer(confidence=str(int(stated[1]) + lift) if stated else "1")


def test_each_protocol_describes_its_task_and_offers_the_measures_that_analysis_has():
    for name, rules in PROTOCOLS.items():
        assert rules.task, name
        assert rules.measures == protocols.PROTOCOLS[name].measures


@on_sqlite
def test_the_page_shows_the_text_and_freezes_it_once_under_its_hash(database):
    site = pilot(database, open_it=False, quality={"attention_checks": 1})
    page = f"/staff/studies/{site.id}/analysis-plan"
    typed = PLAN | {key: f"policy={PLAN[key]}" for key in ("condition", "against")}
    typed |= {"hypothesis": "Sure <b>words</b>\r\nconvince.", "exclude.median_seconds": "2,5"}
    staff = site.sign_in().get(page, **typed | {"readers": "0", "exclude.failed_checks": "x"})
    assert staff.response.status_code == 422
    assert "Readers should be greater" in staff.html
    assert "Failed checks should be" in staff.html

    assert "<b>words" not in staff.get(page, **typed).html
    assert site.count(FrozenPlan) == 0
    form = Page(staff.html.partition('<form method="get"')[0]).forms[-1]
    assert "Froze version 1" in staff.send(form).html
    staff.send(form)
    assert site.count(FrozenPlan) == 1
    content = site.sign_in("analyst").get(f"{page}.txt").response.content
    assert hashlib.sha256(content).hexdigest() in staff.html
    words = " ".join(content.decode().split())
    for said in (
        f"Frozen on {now():%Y-%m-%d}",
        "No person had answered",
        "Sure <b>words</b> convince.",
        "under “policy-alpha”, mean confidence is higher than that under “policy-beta”",
        "policy-beta: 4 paragraphs",
        "took a median of under 2.5 s a task",
        "3 readers in the whole study",
    ):
        assert said in words
    with database.read() as session:
        design = session.scalar(text("SELECT design FROM studies"))
    check = json.loads(design)["quality"]["probes"]["attention"][0]
    assert not any(secret in words for secret in (site.code, site.path, check["question"]))


def test_the_report_applies_the_rules_lists_changes_and_is_repeated_on_the_export(
    database, tmp_path
):
    site = pilot(database, quality={"attention_checks": 1})
    site.post("/design", title="Before")
    site.post("/analysis-plan", analysis_plan=PLAN | {"exclude": {"unfinished": True}})
    read_all(site.begin("ann"))
    read_all(site.begin("bob"), lift=-10)
    site.begin("cat").answer(2, confidence="5")
    site.post("/readers/2/exclude", reason="a hunch")
    site.post("/design", title="After", completion_url="https://example.org/secret")
    site.post("/batches/1/top-up", readers=1)
    late = PLAN | {"exclude": {"failed_checks": 1, "unfinished": True}}
    site.post("/analysis-plan", analysis_plan=late, status=400)
    site.post("/analysis-plan", analysis_plan=late, reason="ann failed a check")

    whole = report(site)
    found = whole["analysis_plan"]
    values = [side["estimate"]["value"] for side in found["primary"]["sides"]]
    assert (values, found["primary"]["readers"]) == (pytest.approx([0.85, 0.65]), 2)
    assert found["with_other_exclusions"]["sides"][0]["estimate"]["value"] == pytest.approx(0.9)
    assert (found["as_amended"]["readers"], found["as_amended"]["outcome"]) == (0, "undefined")
    assert {change["on"] for change in found["changes"]} == {f"{now():%Y-%m-%d}"}
    ann, bob = (site.person(name)["name"] for name in ("ann", "bob"))
    assert [change["text"] for change in found["changes"]] == [
        "The analysis plan was amended to version 2, after people had answered. It changed "
        f"exclude.failed_checks. The reason given was “{ann} failed a check”.",
        "Changed the design: title (Before when first frozen, now After), completion_url.",
        "Topped batch 1 up by 1 an item.",
        f"Outside the frozen rules, 4 forecasts by {bob} were excluded as “a hunch”.",
        "The sample has 2 readers, against 3 planned.",
    ]

    (table := tmp_path / "export.csv").write_bytes(command("export", "pilot").stdout_bytes)
    for flags, key in ((["--json"], None), (["--version", 1], "primary")):
        printed = command("study", "analysis-plan", "pilot", *flags).stdout_bytes
        (plan := tmp_path / "plan").write_bytes(printed)
        again = json.loads(command("analyze", table, "--analysis-plan", plan, "--json").stdout)
        assert again["analysis_plan"][key] == found[key] if key else again == whole
    assert found["primary"]["sha256"] == hashlib.sha256(printed).hexdigest()
    for statement in ("UPDATE analysis_plans SET text = ''", "DELETE FROM analysis_plans"):
        with pytest.raises(IntegrityError, match="append-only"), database.write() as session:
            session.execute(text(statement))


@on_sqlite
@pytest.mark.slow
def test_changes_to_paragraphs_and_batches_and_withdrawals_are_listed(database, tmp_path):
    site = pilot(database, tasks_per_reader=2)
    site.post("/analysis-plan", analysis_plan=PLAN | {"readers": 1})
    site.begin("ann").finish()
    site.begin("bob").finish()
    site.post("/readers/2/exclude", reason="a slip")
    site.post("/readers/2/reinstate")
    site.post("/readers/2/withdraw", sure=True)
    item = site.table()["item_id"][0]
    site.post(f"/paragraphs/{item}/withdraw", reason="cut off")
    site.post("/batches/1/lower", readers=1)
    site.post("/batches/1/pause")
    write_study(tmp_path, paragraphs(1, first=9))
    command("batch", "add", "pilot", "--paragraphs", tmp_path / "paragraphs.jsonl")
    site.post("/batches/2/discard")
    changes = report(site)["analysis_plan"]["changes"]
    assert all(change["on"] for change in changes)
    assert [change["text"] for change in changes] == [
        "An excluded reader was counted again.",
        "A reader withdrew, and their answers were erased.",
        f"Withdrew paragraph {item}.",
        "Lowered batch 1 by up to 1 an item.",
        "Batch 2 is added.",
        "Batch 2 is now discarded.",
        f"Outside the frozen rules, 1 forecast by {site.person('ann')['name']} was excluded as "
        "“paragraph withdrawn: cut off”.",
    ]


@on_sqlite
def test_corrections_and_top_ups_are_found_in_the_log(database, tmp_path):
    """With the test above, this fails if a line of the log is reworded and no longer found."""
    site = study_of(database, "reliance", advice(1), simulated_readers=[])
    plan = {"measure": "over", "condition": "plain", "against_value": 0.5, "readers": 1}
    site.post("/analysis-plan", analysis_plan=plan)
    site.post("/advice/1/answer", answer="Oslo")
    site.post("/paragraphs/1/withdraw", reason="cut off")
    site.post("/paragraphs/1/restore")
    site.post("/paragraphs/1/correct", paragraph="In Lisbon.", reason="a slip")
    site.post("/batches/1/top-up", readers=2)
    (tmp_path / "rows.jsonl").write_text(as_lines(advice(1)))
    command("batch", "add", "pilot", "--paragraphs", tmp_path / "rows.jsonl", "--correct")
    assert [c["text"] for c in json.loads(site.get("/analysis-plan.json"))["changes"]] == [
        "Set the answer that paragraph 1 advises.",
        "Withdrew paragraph 1.",
        "Restored paragraph 1.",
        "Corrected paragraph 1.",
        "Topped batch 1 up by 2 an item.",
        "Corrected 1 paragraph.",
    ]


@on_sqlite
@pytest.mark.slow
def test_it_can_be_frozen_after_a_rehearsal_but_not_after_a_person_answers(database):
    rehearsed = Site(database, paragraphs(2), open_it=False, simulated_readers=[])
    rehearsed.post("/rehearsal")
    rehearsed.work()
    assert "analysis_plan" not in report(rehearsed)
    assert "failed_checks" not in rehearsed.table()
    rehearsed.post("/analysis-plan", analysis_plan=PLAN)
    test = report(rehearsed)["analysis_plan"]["primary"]
    assert (test["kind"], test["version"]["after_answers"]) == ("scripted", False)

    site = pilot(database, name="late")
    site.begin("ann").answer()
    assert "too late" in site.post("/analysis-plan", analysis_plan=PLAN, status=409)["detail"]
    assert "too late" in site.sign_in().get(f"/staff/studies/{site.id}/analysis-plan").html
    assert site.api.get(f"/api/studies/{site.id}/analysis-plan.txt").status_code == 404


@on_sqlite
def test_a_study_file_freezes_it_and_a_bad_setting_is_named_and_stores_nothing(database, tmp_path):
    def create(**changes):
        keys = {"analysis_plan": PLAN | changes, "simulated_readers": []}
        return command("study", "create", write_study(tmp_path, paragraphs(2), **keys))

    for changes, message in [
        ({"measure": "over"}, "study.yaml: analysis_plan.measure should be one of ece, brier"),
        ({"against": "beta"}, "analysis_plan.against should be one of policy-alpha, policy-beta"),
        ({"factor": "certainty"}, "analysis_plan.factor should be one of policy"),
        ({"against": "policy-alpha"}, "analysis_plan has the same name for condition and against"),
        ({"against_value": 0.5}, "analysis_plan needs either against"),
        ({"readers": "many"}, r"line \d: analysis_plan.readers should be a valid integer"),
        ({"exclude": {"slow": 3}}, "unknown key 'analysis_plan.exclude.slow'"),
        ({"exclude": {"failed_checks": 1}}, "analysis_plan.exclude.failed_checks is more than"),
    ]:
        with pytest.raises(InputError, match=message):
            create(**changes)
    done = create(measure="ECE").stderr
    assert (
        hashlib.sha256(command("study", "analysis-plan", "pilot").stdout_bytes).hexdigest() in done
    )


@on_sqlite
@pytest.mark.slow
def test_between_subjects_those_who_leave_are_out_by_the_frozen_rules(database, tmp_path):
    site = pilot(database, assignment="between")
    refused = site.post("/analysis-plan", 400, analysis_plan=PLAN | {"exclude": {"unfinished": 0}})
    assert "analysis_plan.exclude.unfinished" in refused["detail"]
    site.post("/analysis-plan", analysis_plan=PLAN | {"readers": 2})
    read_all(site.begin("ann"))
    read_all(site.begin("bob"))
    site.begin("cat").answer(confidence="5")
    site.begin("dan")
    site.expire_holds()
    found = report(site)["analysis_plan"]
    assert (found["primary"]["difference"]["value"], found["changes"]) == (pytest.approx(0.2), [])
    (tmp_path / "study.yaml").write_text(site.get("/study.yaml"))
    assert read_study_file(tmp_path / "study.yaml").analysis_plan.exclude.unfinished


@on_sqlite
@pytest.mark.slow
def test_a_trust_study_compares_certainties(database):
    site = study_of(database, "trust", explanations(3, options=False), simulated_readers=[])
    sides = {"factor": "certainty", "condition": "high", "against": "low"}
    site.post("/analysis-plan", analysis_plan=PLAN | sides)
    reader = site.begin("ann")
    while reader.on_task:
        reader.send(confidence="90" if "I am sure" in reader.html else "30")
    assert report(site)["analysis_plan"]["primary"]["difference"]["value"] == pytest.approx(0.6)


@on_sqlite
@pytest.mark.slow
def test_a_reliance_study_tests_over_reliance_but_not_against_no_advice(database):
    rows, design = advice(2, ("plain", "impersonal")), {"protocol_options": {"control": True}}
    site = study_of(
        database, "reliance", rows, assignment="between", simulated_readers=[], **design
    )
    plan = {"measure": "over", "condition": "impersonal", "readers": 3}
    refused = site.post("/analysis-plan", 400, analysis_plan=plan | {"against": "no-advice"})
    assert "analysis_plan.measure needs advice" in refused["detail"]
    site.post("/analysis-plan", analysis_plan=plan | {"against": "plain"})
    for name in ("ann", "bob", "cat"):
        reader = site.begin(name)
        while reader.on_task:
            hedged = "It is unclear" in reader.answer(answer="Oslo").html
            reader.answer(answer="Oslo" if hedged else "Lisbon")
    found = report(site)["analysis_plan"]
    assert (found["primary"]["difference"]["value"], found["changes"]) == (0 - 1, [])


@on_sqlite
def test_a_scales_score_can_be_tested_between_subjects_only(database):
    scale = {"name": "trust", "type": "likert", "text": "I trust it.", "options": ["No", "Yes"]}
    site = pilot(database, open_it=False, questionnaires={"after": [scale]})
    plan = PLAN | {"measure": "after_trust_score"}
    assert "between subjects" in site.post("/analysis-plan", 400, analysis_plan=plan)["detail"]
    site.post("/design", assignment="between")
    site.post("/analysis-plan", analysis_plan=plan)
    assert "Welch’s t interval" in " ".join(site.get("/analysis-plan.txt").split())

    for change in (
        {"assignment": "within"},
        {"questionnaires": {"after": [scale | {"name": "t"}]}},
    ):
        assert "analysis_plan.measure" in site.post("/design", 409, **change)["detail"]
    assert site.get("/design")["assignment"] == "between"
    site.change("discard")
    assert "Amend the analysis plan: analysis_plan.condition" in str(site.get())


@on_sqlite
@pytest.mark.slow
def test_a_claims_study_tests_its_checked_claims_against_a_number(database):
    site = study_of(database, "claims", biographies(2, ["policy-alpha"]))
    site.post("/analysis-plan", analysis_plan=PLAN | {"against": None, "against_value": 0.5})
    reader = site.begin("ann")
    while reader.on_task:
        rate(reader, 100, 40, 5)
    found = report(site)["analysis_plan"]
    assert found["primary"]["difference"]["value"] == pytest.approx(0.7 - 0.5)
    assert found["with_other_exclusions"] is None


@on_sqlite
@pytest.mark.slow
def test_the_whole_download_holds_what_it_takes_to_repeat_the_test(database):
    site = pilot(database)
    site.post("/analysis-plan", analysis_plan=PLAN)
    site.begin("ann").finish()
    whole = zipfile.ZipFile(io.BytesIO(site.api.get(f"/api/studies/{site.id}/report.zip").content))
    assert whole.read("analysis-plan-1.txt").decode() == site.get("/analysis-plan.txt")
    assert whole.read("analysis-plan.json").decode() == site.get("/analysis-plan.json")
