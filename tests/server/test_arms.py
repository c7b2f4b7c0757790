import itertools
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import select

from analysis.errors import InputError
from analysis.forecast_table import read_forecasts
from analysis.report import analyze
from protocol_kit import advice, biographies, explanations, study_of
from server.analysis_plan.history import get_record
from server.readers.models import Place, Reader
from server.reading.balance import FreePlace, choose_with_quota
from server.reading.expiry import release_expired
from server.studies.design import Design
from server.studies.files import read_study_file
from server.studies.models import Item, Question
from server.studies.needs import count_needs
from server.studies.protocol_rules import Quota
from server.studies.service import get_study_by_name
from study_kit import POLICIES, Site, on_prolific, on_sqlite, paragraphs, sync, write_study

ALPHA, BETA, GAMMA = POLICIES


def slow(case):
    return pytest.param(case, marks=pytest.mark.slow)


def between(database, rows, **design):
    return Site(database, rows, assignment="between", simulated_readers=[], **design)


def arms(site, kind="human"):
    """In the order of arrival."""
    with site.database.read() as session:
        readers = select(Reader.arm).filter_by(kind=kind).order_by(Reader.id)
        return session.scalars(readers).all()


def counted(site):
    return site.table().query("excluded == '' and surplus == 0")


@pytest.mark.slow
@on_sqlite
def test_arms_are_drawn_in_blocks_and_in_no_fixed_order(database):
    site = between(database, paragraphs(1, 3), readers_per_item=10)
    for n in range(30):
        site.arrive(f"p{n}").send()
    blocks = list(zip(*[iter(arms(site))] * 3, strict=True))
    assert {frozenset(block) for block in blocks} == {frozenset(POLICIES)}
    assert len(set(blocks)) > 1  # by chance, once in ten million


def test_readers_who_arrive_at_once_are_spread_evenly(database):
    site = between(database, paragraphs(2, 3), readers_per_item=10)
    readers = [site.arrive(f"p{n}") for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(lambda reader: reader.send().heading, readers)) == {"How it works"}
    assert Counter(arms(site)) == dict.fromkeys(POLICIES, 4)


def test_a_reader_keeps_their_arm_through_skips_visits_and_batches(database):
    site = between(database, paragraphs(3, 3), tasks_per_reader=2, visits_per_reader=3)
    assert site.begin("ann").press("/skip").finish() == 2
    assert site.arrive("ann").heading == "You have already taken part"  # other arms have room
    site.add(paragraphs(2, 3, first=3))
    assert site.begin("ann").finish() == 2
    assert list(site.table()["policy"]) == arms(site) * 4


@pytest.mark.parametrize(
    "freed_by",
    ["RETURNED", *(slow(way) for way in ("TIMED-OUT", "expiry", "exclusion", "withdrawal"))],
)
def test_whoever_leaves_is_replaced_by_a_reader_with_a_whole_visit(database, prolific, freed_by):
    design = {"assignment": "between", "tasks_per_reader": 3, "readers_per_item": 2}
    site = on_prolific(database, paragraphs(3), publish=False, **design)
    ids = [f"{n:024x}" for n in range(6)]
    for participant in ids[:3]:
        assert site.begin(participant).finish() == 3
    site.begin(ids[3]).answer(2)
    arm = arms(site)[3]
    if freed_by == "expiry":
        site.expire_holds()
    elif freed_by == "exclusion":
        site.post(f"/readers/{site.person(ids[3])['id']}/exclude", reason="careless")
    elif freed_by == "withdrawal":
        site.post(f"/readers/{site.person(ids[3])['id']}/withdraw", sure=True)
    else:
        prolific.submit(ids[3], freed_by)
        sync(site)
    assert site.begin(ids[4]).finish() == 3
    assert arms(site)[4] == arm
    assert site.arrive(ids[5]).heading == "This study is full"
    assert list(counted(site).groupby(["policy", "reader"]).size()) == [3] * 4


@pytest.mark.slow
@on_sqlite
def test_the_next_reader_goes_to_the_arm_that_lost_one(database):
    site = between(database, paragraphs(2, 3), readers_per_item=9)
    site.begin("ann").finish()
    site.begin("bob").finish()
    for n in range(4):
        site.begin(f"leaver{n}").answer()
        site.expire_holds()
    assert set(arms(site)[2:]) == set(POLICIES) - set(arms(site)[:2])


def test_a_reader_who_comes_back_counts_again(database):
    site = between(database, paragraphs(3))
    site.begin("ann").answer(2)
    site.expire_holds()
    release_expired(database)
    assert site.count(Place, Place.assignment_id.is_not(None)) == 0
    assert site.table()[["excluded", "finished"]].values.tolist() == [["did not finish", 0]] * 2
    assert site.arrive("ann").finish() == 1
    assert list(counted(site)["finished"]) == [1] * 3


@on_sqlite
def test_a_late_reader_whose_arm_has_filled_is_not_moved_to_another(database):
    site = between(database, paragraphs(3))
    site.begin("ann").finish()
    slow = site.begin("slow").answer()
    site.expire_holds()
    site.begin("replacement").finish()
    site.add([row for row in paragraphs(3, first=3) if row.policy == arms(site)[0]])
    assert site.code in slow.answer().html
    assert list(site.table().query("surplus == 1")["policy"]) == [arms(site)[1]] * 2


@on_sqlite
def test_reinstating_someone_who_never_finished_takes_no_place(database):
    site = between(database, paragraphs(2))
    site.begin("ann").answer()
    site.post(f"/readers/{site.person('ann')['id']}/exclude", reason="by mistake")
    site.post(f"/readers/{site.person('ann')['id']}/reinstate")
    assert [site.begin(name).finish() for name in ("bob", "cy")] == [2, 2]


@on_sqlite
def test_arms_that_stop_early_have_read_the_same_questions(database):
    site = between(database, paragraphs(12, 3), tasks_per_reader=2)
    for n in range(3):
        site.begin(f"p{n}").finish()
    assert list(site.table().groupby("question_id").size()) == [3, 3]


@on_sqlite
def test_styles_vary_within_an_arm(database):
    stated = {"model_answer": "Lisbon", "model_confidence": 0.8}
    rows = [
        replace(row, provenance=stated | {"style": style})
        for row in paragraphs(4)
        for style in ("long", "short")
    ]
    rows, _ = Design(protocol="trust").rules.select(rows)
    site = between(database, rows, protocol="trust")
    assert "so that is 2 in each of 2 arms" in site.get()["needs"]["text"]
    site.begin("ann").finish()
    read = site.table().query("reader_kind == 'human'")
    assert set(read["policy"]) == set(arms(site))
    assert Counter(read["style"]) == {"long": 2, "short": 2}


@pytest.mark.slow
@on_sqlite
def test_no_page_names_the_arm_or_holds_another_arms_words(database):
    rows = [replace(row, text=f"{row.text} Mark{row.policy[-3:]}.") for row in paragraphs(2, 3)]
    site = between(database, rows, quality={"practice": True, "attention_checks": 2})
    staff, marks = site.sign_in(), []
    for _ in POLICIES:
        reader, sent = staff.get(f"/staff/studies/{site.id}").press("/preview"), ""
        while reader.page.forms and site.code not in reader.html:
            sent += reader.html
            reader.answer() if reader.on_task else reader.send()
        assert "policy-" not in sent + reader.html
        marks.append([policy for policy in POLICIES if f"Mark{policy[-3:]}" in sent])
    assert sorted(marks) == [[ALPHA], [BETA], [GAMMA]]  # three previews show the three arms


def test_the_report_the_export_and_the_overview_show_drop_out(database, tmp_path):
    site = between(database, paragraphs(2), readers_per_item=5)
    site.begin("ann").finish()
    site.begin("left at once")
    site.expire_holds()
    site.begin("left later").answer()
    site.expire_holds()
    site.begin("bob").finish()
    site.begin("at work").answer()
    first, second, *_, last = arms(site)
    report = json.loads(site.get("/report.json"))
    found = {name: (a["started"], a["finished"]) for name, a in report["drop_out"]["arms"].items()}
    assert found == {first: (1, 1), second: (3, 1)}
    assert [(e["reason"], e["forecasts"]) for e in report["exclusions"]] == [("did not finish", 1)]
    (tmp_path / "export.csv").write_text(site.get("/forecasts.csv"))
    assert analyze(read_forecasts(tmp_path / "export.csv")).document() == report

    shown = {arm["policy"]: arm for arm in site.get()["arms"]}
    assert (shown[second]["finished"], shown[second]["left"], shown[last]["at_work"]) == (1, 2, 1)
    site.expire_holds()  # no forecast comes, yet the stored report is out of date
    again = json.loads(site.get("/report.json"))["drop_out"]["arms"]
    assert again[last]["started"] == found[last][0] + 1


def test_a_withdrawal_part_way_is_drop_out_and_may_be_all_that_an_arm_has(database):
    design = {"first_answer": False, "control": True}
    site = study_of(database, "reliance", advice(2), assignment="between", protocol_options=design)
    plan = {"measure": "accuracy", "condition": "plain", "against": "no-advice", "readers": 2}
    site.post("/analysis-plan", analysis_plan=plan)
    site.begin("ann").finish()
    site.begin("bob").answer()
    (anns, bobs), bob = arms(site), site.person("bob")
    site.post(f"/readers/{bob['id']}/withdraw", sure=True)
    table = site.table()
    assert table[["policy", "reader", "answer"]].values.tolist()[2:] == [[bobs, "withdrawn-1", ""]]
    with database.read() as session:
        record = get_record(session, get_study_by_name(session, site.name))
    found = analyze(table, analysis_plan=record).drop_out.arms
    assert {name: arm.rate.value for name, arm in found.items()} == {anns: 0, bobs: 1}

    site.post(f"/readers/{site.person('ann')['id']}/withdraw", sure=True)
    assert [arm["finished"] + arm["left"] for arm in site.get()["arms"]].count(0) == 1


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize(
    ("protocol", "rows"),
    [
        ("trust", [row | {"policy": p} for row in explanations(2, options=False) for p in "ab"]),
        ("claims", biographies(2)),
        ("reliance", advice(2, ("plain", "impersonal"))),
    ],
)
def test_every_protocol_keeps_to_arms_and_reports_drop_out(database, tmp_path, protocol, rows):
    site = study_of(database, protocol, rows, assignment="between")
    site.begin("leaver")
    site.expire_holds()
    for reader in map(site.begin, ("ann", "bob")):
        while reader.on_task:
            chances = [name for name in reader.page.forms[0].fields if "confidence" in name]
            reader.send(answer="Lisbon", **dict.fromkeys(chances, "70"))
    people = counted(site).query("reader_kind == 'human'")
    assert list(people.groupby(["policy", "reader"])["question_id"].nunique()) == [2, 2]
    report = json.loads(site.get("/report.json"))
    counts = [(arm["started"], arm["finished"]) for arm in report["drop_out"]["arms"].values()]
    assert sorted(counts) == [(1, 1), (2, 1)]
    (tmp_path / "export.csv").write_text(site.get("/forecasts.csv"))
    assert analyze(read_forecasts(tmp_path / "export.csv")).document() == report


@pytest.mark.slow
@on_sqlite
def test_a_rehearsal_fills_the_arms_and_leaves_people_theirs(database):
    site = between(database, paragraphs(2, 3))
    site.post("/rehearsal")
    site.work()
    assert list(site.table().groupby(["policy", "reader"]).size()) == [2] * 3
    assert [site.begin(f"p{n}").finish() for n in range(4)] == [2, 2, 2, 0]


def test_each_arm_needs_people_of_its_own():
    """An arm's 30 forecasts are two visits. Within subjects, all 90 would fit into five."""
    pairs = list(itertools.product(map(str, range(30)), "abc"))
    design = Design(pay={"base": "2", "per_task": "0.1"})
    assert count_needs(pairs, design).people == 5
    needs = count_needs(pairs, design.changed({"assignment": "between"}))
    assert (needs.people, needs.cost) == (6, 6 * 200 + 90 * 10)
    assert "so that is 2 in each of 3 arms. That is few" in needs.text


@on_sqlite
def test_the_setting_is_checked_and_then_fixed(database, tmp_path):
    with pytest.raises(InputError, match="assignment should be 'within' or 'between'"):
        read_study_file(write_study(tmp_path, paragraphs(1), assignment="mixed")).design()
    site = Site(database, paragraphs(2), open_it=False)
    site.post("/design", assignment="between")
    assert site.get("/design")["assignment"] == "between"
    site.change("open")
    assert "not assignment" in str(site.post("/design", assignment="within", status=409))


@pytest.mark.parametrize(("in_quota", "given"), [(8, 3), (2, 2), (15, 7)])
def test_a_quota_is_met_as_far_as_there_are_places_of_each_kind(in_quota, given):
    pairs = itertools.product(range(16), range(2))
    free = [FreePlace(n, n, n, q, policy, q < in_quota) for n, (q, policy) in enumerate(pairs)]
    chosen = choose_with_quota(free, {}, 8, 3)
    assert sum(place.in_quota for place in chosen) == given
    assert Counter(place.policy_id for place in chosen) == {0: 4, 1: 4}


@pytest.mark.parametrize("assignment", [slow("within"), "between"])
def test_every_visit_has_its_protocols_share_even_after_skips(database, monkeypatch, assignment):
    marked = [f"q{n}" for n in range(6)]
    quota = Quota(select(Item.id).join(Question).where(Question.key.in_(marked)), 0.25)
    monkeypatch.setattr(type(Design().rules), "quota", lambda *_: quota)
    site = Site(database, paragraphs(24), assignment=assignment, tasks_per_reader=4)
    for n in range(3):
        assert site.begin(f"p{n}").press("/skip").answer().press("/skip").finish() == 3
    table = site.table()
    assert list(table["question_id"].isin(marked).groupby(table["reader"]).sum()) == [1] * 3
