"""Whether differences between arms cover the truth, and have the power that the planner says.

    python benchmarks/between_subjects.py [coverage] [power] [--studies 400]

Each reader sees one policy, and both arms read the same questions. A cell of `coverage` is the
coverage in per cent, then the interval's mean width divided by the central 95% range of the
estimate itself. The target is a coverage of at least 92. reliance_coverage.py has the measures of
a reliance study.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.options import Options
from analysis.planning.assumptions import DEFAULTS, Size
from analysis.planning.pilot import measured
from analysis.planning.power import predict
from analysis.stats import scores
from analysis.stats.by_reader import aurocs, contrast, means
from analysis.stats.calibration import calibration
from analysis.stats.estimates import difference
from analysis.stats.forecasts import Forecasts

LEAST_COVERAGE = 0.92
CLAIMS = 6  # in a biography


@dataclass(frozen=True)
class Design:
    protocol: str
    readers: int  # In each arm.
    questions: int
    tasks: int  # For each reader.
    effect: float = 0.08  # How much less often the second policy is right, at the same confidence.

    @property
    def name(self):
        return f"{self.protocol} | {self.readers} | {self.questions} | {self.tasks}"


SIZES = ((3, 120, 40), (10, 200, 20), (30, 40, 40), (100, 8, 8))
DESIGNS = [Design(protocol, *size) for protocol in ("answer", "trust", "claims") for size in SIZES]
PLANNED = [
    (measure, Design("answer", *size))
    for measure, sizes in (
        ("accuracy", ((10, 800, 80), (40, 800, 20), (60, 400, 20))),
        ("brier", ((150, 3000, 20),)),
        ("ece", ((40, 800, 20),)),
    )
    for size in sizes
]


def draw_arms(design, rng):
    """Each arm's forecasts, with readers taking the questions in turn, as a study deals them.

    Readers differ in confidence and in how closely they follow the hedging. Under `answer` they
    differ in skill too; under `trust` and `claims` the outcome is the model's, shared by all who
    read it. Half the questions share their luck between arms, as do a biography's claims.
    """
    parts = CLAIMS if design.protocol == "claims" else 1
    task = np.repeat(np.arange(design.readers * design.tasks), parts)
    reader, question = task // design.tasks, task % design.questions
    item = question * parts + np.arange(len(task)) % parts
    items = design.questions * parts

    def mixed(luck, kept):
        return np.where(rng.random(len(luck)) < kept, luck, rng.random(len(luck)))

    def of_readers(spread):
        return rng.normal(0, spread, design.readers)[reader]

    hedging = rng.uniform(0.3, 0.95, items)
    shared_luck = mixed(np.repeat(rng.random(design.questions), parts), 0.6)
    for arm in range(2):
        luck, worded = mixed(shared_luck, 0.7)[item], hedging + rng.normal(0, 0.05, items)
        belief = 0.65 + of_readers(0.08) + (1 + of_readers(0.3)) * (worded[item] - 0.65)
        confidence = np.round(20 * (belief + rng.normal(0, 0.1, len(item)))).clip(0, 20) / 20
        chance = hedging[item] - 0.08 - design.effect * arm
        if design.protocol == "answer":
            chance, luck = chance + of_readers(0.06), mixed(luck, 0.9)
        codes = 1 + reader + arm * design.readers, question, item, np.arange(len(item))
        yield Forecasts(confidence, (luck < chance) * 1.0, *codes)


def fits(rows, options):
    return {
        "accuracy": scores.accuracy(rows),
        "ece": calibration(rows, options).ece,
        "brier": scores.brier(rows),
        "brier_skill": scores.brier_skill(rows),
        "auroc": scores.auroc(rows),
    }


def differences(design, rng, resamples=400):
    options = Options(resamples=resamples, seed=int(rng.integers(2**32)))
    first, second = arms = list(draw_arms(design, rng))
    one, other = (fits(rows, options) for rows in arms)
    found = {name: difference(other[name], one[name]) for name in one}
    if design.protocol == "trust":
        found["confidence by reader"] = contrast(means(second), means(first)).difference
        found["auroc by reader"] = contrast(aurocs(second), aurocs(first)).difference
    return found


def population(design, forecasts=400_000):
    tasks = design.tasks
    readers = forecasts // tasks // (CLAIMS if design.protocol == "claims" else 1)
    large = replace(design, readers=readers, questions=readers * tasks)
    return {name: e.value for name, e in differences(large, np.random.default_rng(0), 1).items()}


def simulate(design, truth, studies, seed=1):
    """For each measure: its coverage, and its mean width over the estimate's central 95% range."""
    rng, seen, summary = np.random.default_rng(seed), defaultdict(list), {}
    for _ in range(studies):
        for name, e in differences(design, rng).items():
            if e.low is not None:
                seen[name].append((e.value, e.low, e.high))
    for name, found in seen.items():
        value, low, high = np.array(found).T
        covered = np.mean((low <= truth[name]) & (truth[name] <= high))
        summary[name] = covered, np.mean(high - low) / np.ptp(np.quantile(value, [0.025, 0.975]))
    return summary


def coverage(studies, seed):
    truths = {design.protocol: design for design in DESIGNS if design.tasks == 40}
    truths = {protocol: population(design) for protocol, design in truths.items()}
    names = list(truths["trust"])
    print(f"| Protocol | Readers an arm | Questions | Tasks each | Δ {' | Δ '.join(names)} |")
    print("|---" * (4 + len(names)) + "|")
    for number, design in enumerate(DESIGNS):
        cells = dict.fromkeys(names, "")
        summary = simulate(design, truths[design.protocol], studies, seed + number)
        for name, (covered, width) in summary.items():
            mark = "**" * bool(covered < LEAST_COVERAGE)
            cells[name] = f"{mark}{100 * covered:.1f}{mark} / {width:.2f}"
        print(f"| {design.name} | {' | '.join(cells.values())} |", flush=True)


def power(studies, seed):
    """Assumptions are measured on one large pilot, so this tests the formulas and not its luck."""
    rng = np.random.default_rng(seed)
    pilot = pd.concat(
        pd.DataFrame({n: getattr(rows, n) for n in ("confidence", "correct", "reader")}).assign(
            policy=arm, question_id=rows.question
        )
        for arm, rows in enumerate(draw_arms(Design("answer", 1000, 20_000, 40), rng))
    )
    truth = population(PLANNED[0][1])
    print("| Measure | Readers an arm | Questions | Tasks each | Power: planned | Found |")
    print("|---" * 6 + "|")
    for measure, design in PLANNED:
        assumed = replace(DEFAULTS[measure], **measured(pilot, measure)[1]).possible()
        each = design.readers * design.tasks // design.questions
        size = Size(design.questions, 2, design.tasks, each, between_subjects=True)
        planned = predict(size, assumed, measure, abs(truth[measure])).power
        gaps = [differences(design, rng)[measure] for _ in range(studies)]
        found = np.mean([gap.low > 0 if truth[measure] > 0 else gap.high < 0 for gap in gaps])
        sizes = design.name.removeprefix("answer ")
        print(f"| {measure} {sizes} | {100 * planned:.0f} | {100 * found:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["coverage", "power"])
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2026)
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"coverage": coverage, "power": power}[part](arguments.studies, arguments.seed)
        print()
    print(f"{arguments.studies} studies a row; {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
