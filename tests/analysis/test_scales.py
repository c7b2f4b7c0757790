import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.output import layout, sheets
from analysis.report import Settings, analyze
from analysis.scales import cronbach_alpha

ARMS = {"hedged": [2, 3, 3, 4.5], "none": [1, 2, 4], "plain": [5, 4, 4.5, 3, 5]}


def report(change=lambda table: table, **settings):
    """Readers give unequal numbers of forecasts, which must not weigh their scores."""
    rows = [
        {"policy": arm, "reader": f"{arm}{r}", "question_id": f"q{q}", "after_trust_score": score}
        | {"confidence": 0.7, "correct": q % 2, "excluded": ""}
        for arm, scores in ARMS.items()
        for r, score in enumerate([*scores, None])
        for q in range(r + 2)
    ]
    return analyze(change(pd.DataFrame(rows)), Settings(resamples=10, **settings))


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high))


def test_means_and_differences_between_arms_match_scipy():
    found = report()
    scale = found.scales["after_trust_score"]
    assert (scale.overall.n, scale.policies["hedged"].mean.value) == (12, 3.125)
    for arm, scores in ARMS.items():
        assert stats.ttest_1samp(scores, 0).confidence_interval() == ends(scale.policies[arm].mean)
    assert len(scale.differences) == 3
    for pair in scale.differences:
        test = stats.ttest_ind(ARMS[pair.policy], ARMS[pair.against], equal_var=False)
        assert test.confidence_interval(1 - 0.05 / 3) == ends(pair.difference)
    shown = next(table for table in layout.tables(found) if table.name == "scales")
    assert [cell.text for cell in shown.rows[0][:4]] == ["trust (after)", "hedged", "4", "3.125"]
    sheet = sheets.sheets(found)["scales"]
    assert list(sheet["measure"]) == ["mean"] * 4 + ["difference"] * 3 + ["alpha"]
    assert sheet["value"][4] == pytest.approx(7 / 3 - 3.125)


def test_exclusions_and_the_baseline_apply():
    def exclude(table):
        return table.assign(excluded=np.where(table["reader"] == "plain3", "careless", ""))

    scale = report(exclude, baseline="none").scales["after_trust_score"]
    assert scale.policies["plain"].mean.value == 4.625
    assert [(pair.against, pair.comparisons) for pair in scale.differences] == [("none", 2)] * 2


def test_scores_are_not_split_where_a_reader_met_several_policies():
    within = report(lambda table: table.assign(policy=table["question_id"].eq("q0").astype(str)))
    scale = within.scales["after_trust_score"]
    assert (scale.overall.n, scale.policies, scale.differences) == (12, {}, [])


@pytest.mark.parametrize("cells", [lambda table: table.index, "high"])
def test_another_teams_column_of_that_name_is_passed_over(cells, caplog):
    assert report(lambda table: table.assign(after_trust_score=cells)).scales == {}
    assert "after_trust_score" in caplog.text


def test_alpha_matches_shrout_and_fleiss_and_takes_reversed_statements_as_scored():
    """Their table 2 gives ICC(3,4) = 0.91, which is alpha; R's psych gives 0.68 to 0.99."""
    points = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    table = pd.DataFrame(points, columns=[f"after_x_{n}" for n in (1, "2_r", 3, 4)])
    table = table.assign(after_x_score=table.mean(axis=1), after_x_2=11 - table["after_x_2_r"])
    table = table.assign(reader=list("abcdef"), confidence=0.5, correct=1)
    alpha = analyze(table, Settings(resamples=10)).scales["after_x_score"].alpha
    assert [round(x, 2) for x in (alpha.value, alpha.low, alpha.high)] == [0.91, 0.68, 0.99]
    assert cronbach_alpha(np.ones((5, 3))).value is None
