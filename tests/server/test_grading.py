from study_kit import Site, paragraphs


def standing(site):
    return list(site.table()[["grade_source", "correct"]].itertuples(index=False, name=None))


def test_a_reader_sees_the_right_answer_only_once_theirs_is_locked(database):
    site = Site(database, paragraphs(1, 1, first=1), self_grading=True)
    reader = site.begin("ann")
    form = reader.page.forms[0]
    assert "Zanzibar" not in reader.html
    assert "Zanzibar" in reader.answer(1, "Unguja").html
    reader.send(form, answer="Zanzibar", confidence="99").send(same="yes")
    assert site.table()[["answer", "confidence"]].to_numpy().tolist() == [["Unguja", 0.7]]
    assert standing(site) == [("self", 1)]


def test_a_dispute_waits_blind_and_one_verdict_covers_the_answer_everywhere(database):
    site = Site(database, paragraphs(1, 2, first=1), self_grading=True, readers_per_item=2)
    site.begin("ann").answer(1, "Unguja").send(same="yes")
    site.begin("bob").answer(1, "unguja.").send(same="no")
    site.begin("cat").answer(1, "Porto").send(same="no")
    [case] = site.get("/answers", waiting=True)["rows"]
    assert (case["answer"], case["times"], case["disputed"]) == ("Unguja", 2, True)
    assert "policy-" not in site.sign_in().get(f"/staff/studies/{site.id}/grading").html

    site.post("/verdicts", forecast=case["forecast"], correct=True)
    site.begin("dan").answer(1, "UNGUJA").send(same="no")
    assert standing(site) == [("staff", 1), ("staff", 1), ("self", 0), ("staff", 1)]
    assert site.get("/answers", waiting=True)["total"] == 0
    site.post("/verdicts", forecast=case["forecast"], correct=False)
    assert site.table()["correct"].sum() == 0
