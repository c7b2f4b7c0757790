"""All that Hedgerow does on a GPU, in under ten minutes on an H100, with nothing downloaded.

    python benchmarks/gpu.py [--tiny] [PART ...]

The model has the shape of Qwen3-8B and random weights, which take 17 GB of temporary disk. It
never ends a reply early, so memory is at its worst. Training has the sizes of the `gpu` recipe.
Each part runs in a process of its own, so one that fails or hangs loses no other's results.
`--tiny` runs the same code on a CPU with a tiny model, and its figures mean nothing.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
SECONDS = 570
# Each part's most seconds. Few need them all, and the last ones get what is left.
PARTS = {
    "model": 120,
    "sft": 90,
    "exact": 90,
    "ppo": 150,
    "generation": 200,
    "tests": 120,
    "toy": 90,
}
WITHOUT_MODEL = {"tests", "toy"}


def run(parts, folder, tiny):
    """What went wrong, by part."""
    failures, end = {}, time.monotonic() + SECONDS
    for part in parts:
        if "model" in failures and part not in WITHOUT_MODEL:
            continue
        print(f"== {part}", flush=True)
        command = [sys.executable, "-u", "-m", "benchmarks.gpu_parts", part, folder]
        limit = None if tiny else max(0, min(PARTS[part], end - time.monotonic()))
        try:
            done = subprocess.run([*command, "cpu" if tiny else "cuda"], cwd=ROOT, timeout=limit)
            if done.returncode:
                failures[part] = f"exit status {done.returncode}"
        except subprocess.TimeoutExpired:
            failures[part] = f"stopped after {limit:.0f} s"
    return failures


def table(rows):
    yield "| Work | By | Batch | Reply tokens a second | Peak GB |\n|---|---|---|---|---|"
    for row in rows:
        rate = f"{row['rate']:,.0f}" if row["rate"] else "out of memory"
        peak = f"{row['peak'] / 1e9:.1f}" if row["peak"] else ""
        yield f"| {row['work']} | {row['by']} | {row['batch']} | {rate} | {peak} |"


def targets(rows, failures):
    """A part that did not finish meets no target, since its best batch may be still to come."""
    best = {}
    for row in rows:
        key = row["work"], row["by"]
        best[key] = max(best.get(key, 0), row["rate"])
    ratios = {
        work: best.get((work, "Hedgerow"), 0) / rate
        for (work, by), rate in best.items()
        if by == "generate" and rate
    }
    verdict = "not measured"
    if ratios and "generation" not in failures:
        detail = ", ".join(f"{work} {ratio:.2f} times" for work, ratio in ratios.items())
        verdict = f"{'met' if min(ratios.values()) >= 1 else 'MISSED'} ({detail})"
    yield f"Generation as fast as `generate`, each at its best batch size: {verdict}"

    for part in ("exact", "ppo"):
        own = [row for row in rows if row["work"] == part]
        verdict = ("met" if own[0]["rate"] else "MISSED") if own else "not measured"
        yield f"Reinforcement by {part} within the memory of one 80 GB card: {verdict}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    chosen = set(given.parts or PARTS)
    if chosen - WITHOUT_MODEL:
        chosen.add("model")
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.jsonl")
        results.touch()
        failures = run([part for part in PARTS if part in chosen], folder, given.tiny)
        rows = [json.loads(line) for line in results.read_text().splitlines()]
    print("", *table(rows), "", *targets(rows, failures), sep="\n")
    if given.tiny:
        print("That was a tiny model on a CPU, and says nothing about the targets.")
    for part, cause in failures.items():
        print(f"FAILED: {part}: {cause}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
