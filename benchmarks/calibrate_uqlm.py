"""UQLM's side of calibrate.py, which runs this in UQLM's own environment.

Each black-box scorer is calibrated by UQLM's Platt scaling on the training questions. The one with
the lowest Brier score there is kept.
"""

import json
import sys
from pathlib import Path

import numpy as np
from uqlm import BlackBoxUQ
from uqlm.calibration import ScoreCalibrator
from uqlm.utils.results import UQResult

folder, nli, scorers = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
rows = list(map(json.loads, (folder / "uqlm-input.jsonl").read_bytes().splitlines()))
judge = BlackBoxUQ(scorers=scorers or None, use_best=False, nli_model_name=nli)
names = scorers or judge.default_black_box_names

path = folder / "uqlm-scores.json"
saved = json.loads(path.read_text()) if path.exists() else {}
for row in rows:
    key = json.dumps([names, nli, row["reply"], row["samples"]])
    if key not in saved:
        data = judge.score([row["reply"]], [row["samples"]], show_progress_bars=False).data
        saved[key] = {name: float(data[name][0]) for name in names}
        path.with_suffix(".new").write_text(json.dumps(saved))
        path.with_suffix(".new").replace(path)
    row |= saved[key]

train, test = ([row for row in rows if row["split"] == split] for split in ("train", "test"))
fitted, tested = (
    UQResult({"data": {name: [row[name] for row in part] for name in names}, "metadata": {}})
    for part in (train, test)
)
correct = np.array([row["correct"] for row in train])
calibrator = ScoreCalibrator(method="platt")
calibrator.fit_transform(fitted, correct)
calibrator.transform(tested)
best = min(names, key=lambda name: np.mean((fitted.data[f"calibrated_{name}"] - correct) ** 2))
scores = zip(test, tested.data[f"calibrated_{best}"], strict=True)
result = {"name": f"UQLM {best}", "scores": {row["id"]: float(score) for row, score in scores}}
(folder / "uqlm.json").write_text(json.dumps(result))
