import pandas as pd
import pytest

from pipeline.runs.validation import auroc_within_topics, collapse, validation_metrics


def test_a_paragraph_with_no_answer_cannot_help_a_checkpoint():
    found = validation_metrics([(0.8, True), (0.4, False), (None, True)])
    assert found["validation_brier"] == pytest.approx((0.04 + 0.16 + 1) / 3)
    assert (found["validation_accuracy"], found["validation_auroc"]) == (pytest.approx(1 / 3), 1)
    assert found["confidence_spread"] == pytest.approx(0.2)


def test_collapsed_confidence_is_named():
    assert "40% sure in 298 of 300" in collapse([0.4] * 298 + [0.5, 0.3, None])
    assert collapse([0.4] * 200 + [0.9] * 100) is None
    assert collapse([0.4] * 5) is None


def test_auroc_within_topics_compares_no_answers_across_topics():
    forecasts = pd.DataFrame(
        [("a", 0.9, 1), ("a", 0.8, 0), ("a", 0.9, 0), ("b", 0.1, 1), ("b", 0.2, 0), ("c", 0.5, 1)],
        columns=["topic", "confidence", "correct"],
    )
    assert auroc_within_topics(forecasts) == pytest.approx((1 + 0.5 + 0) / 3)
