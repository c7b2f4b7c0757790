import subprocess
import sys

import pytest

from benchmarks import gpu


def row(work, by, rate):
    return {"work": work, "by": by, "batch": 64, "rate": rate, "peak": 2e10}


def test_each_way_is_judged_at_its_best_and_nothing_unfinished_is_met():
    rates = [("generate", 100), ("generate", 400), ("generate", 0), ("Hedgerow", 300)]
    rows = [*(row("chat", *pair) for pair in rates), row("ppo", "Hedgerow", 0)]

    def verdicts(failures=()):
        return [line.rpartition(": ")[2] for line in gpu.targets(rows, failures)]

    assert verdicts() == ["MISSED (chat 0.75 times)", "not measured", "MISSED"]
    rows += [row("chat", "Hedgerow", 500), row("exact", "Hedgerow", 9)]
    assert verdicts() == ["met (chat 1.25 times)", "met", "MISSED"]
    assert verdicts(["generation"])[0] == "not measured"


def test_a_part_that_fails_or_hangs_stops_no_other(monkeypatch):
    def child(command, timeout, **_):
        if "ppo" in command:
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, int("toy" in command or "sft" in command))

    monkeypatch.setattr(gpu.subprocess, "run", child)
    assert list(gpu.run(gpu.PARTS, "folder", tiny=False)) == ["sft", "ppo", "toy"]


@pytest.mark.slow
def test_every_part_runs_on_a_tiny_model():
    pytest.importorskip("torch")
    command = [sys.executable, gpu.__file__, "--tiny"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    measured = [line.split(" | ")[0][2:] for line in lines if "| Hedgerow |" in line]
    assert measured == ["sft", "exact", "ppo", *["chat replies", "8 samples after 5 examples"] * 2]
    assert "not measured" not in result.stdout
    assert "Brier score went" in result.stdout
