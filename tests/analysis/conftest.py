import json

import numpy as np
import pandas as pd
import pytest

from analysis.report import Settings, analyze


@pytest.fixture(scope="session")
def analysed():
    """The JSON report of a table given as a frame or as columns."""

    def run(table, **settings):
        report = analyze(pd.DataFrame(table), Settings(**{"resamples": 200} | settings))
        return json.loads(report.to_json())

    return run


@pytest.fixture(scope="session")
def study():
    """Two policies, 12 people, three an item, and a simulated reader. `bold` is overconfident."""
    rng, rows = np.random.default_rng(7), []
    for question in range(120):
        ease, luck = rng.uniform(0.2, 0.9), rng.random()
        people = [f"r{number:02}" for number in rng.permutation(12)]
        for policy, lift, panel in (("hedged", 0, people[:3]), ("bold", 0.35, people[3:6])):
            for reader in (*panel, "offline"):
                draw = luck if rng.random() < 0.8 else rng.random()
                rows.append(
                    {
                        "policy": policy,
                        "question_id": f"q{question}",
                        "reader": reader,
                        "reader_kind": "simulated" if reader == "offline" else "human",
                        "answer": "Paris",
                        "confidence": round(np.clip(ease + lift + rng.normal(0, 0.08), 0, 1), 2),
                        "correct": int(draw < ease),
                        "topic": "history" if question % 2 else "science",
                    }
                )
    return pd.DataFrame(rows)
