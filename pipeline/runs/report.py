"""What a run leaves for people: `report.md`, and each trained policy's curves and model card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from analysis.output import wording
from pipeline.catalog.models import TrainedPolicy
from pipeline.core.config import read_config
from pipeline.core.files import read_rows, write_text
from pipeline.core.progress import say
from pipeline.core.yaml_files import yaml_text
from pipeline.runs.charts import draw_curves
from pipeline.runs.folder import CURVES, HISTORY, POLICY, REPORT
from pipeline.runs.markdown import escaped, markdown_table
from pipeline.runs.recipe import Recipe
from pipeline.runs.run import Run
from pipeline.runs.scores import Scores, scores_table
from pipeline.runs.validation import CRITERION, collapse


@dataclass(frozen=True)
class Results:
    """What a method's scoring hands to the report.

    `introduction` says what was measured and by whom, in the report and in each model card.
    `hedging` names the policies whose confidence is meant to vary. With a `failure`, the run leaves
    its files and then ends in that error.
    """

    forecasts: pd.DataFrame
    scores: Mapping[str, Scores]
    introduction: str
    sections: Sequence[str] = ()
    hedging: Sequence[str] = ()
    failure: str | None = None


def write_report(
    run: Run[Recipe], title: str, results: Results, trained: Mapping[str, str | None]
) -> None:
    """`trained` has the policy that each trained one started from."""
    warnings = {}
    for name in results.hedging:
        if finding := collapse(list(results.scores[name].counted["confidence"])):
            say(f"Warning: {name} {finding}")
            warnings[name] = f"**Collapsed:** `{name}` {finding}"
    files = ", ".join(escaped(Path(source).name) for source in run.sources)
    introduction = (
        f"Made by Hedgerow {version('hedgerow')} from {files}, with seed {run.recipe.seed}. "
        f"{results.introduction}"
    )
    settings = yaml_text(_without_paths(run.recipe.model_dump(mode="json")))
    recipe = f"## Recipe\n\n```yaml\n{settings}```"

    lines = {name: _training(run.out / name, start) for name, start in trained.items()}
    _write(
        run.out / REPORT,
        f"# {title}\n\n{introduction}",
        scores_table(results.scores) if results.scores else "",
        *warnings.values(),
        *results.sections,
        *_training_section(lines, {name: f"{name}/{CURVES}" for name in lines}),
        recipe,
    )
    for name, line in lines.items():
        scored = name in results.scores
        _write(
            run.out / name / "README.md",
            _card_opening(read_config(run.out / name / POLICY, TrainedPolicy)),
            f"## Results\n\n{introduction}",
            scores_table({name: results.scores[name]}) if scored else "This policy was not scored.",
            warnings.get(name, ""),
            *_training_section({name: line}, {name: CURVES}),
            recipe,
        )
    say(f"Wrote {run.out / REPORT}.")


def _training(folder: Path, start: str | None) -> list[str]:
    """Draw a policy's curves, and return its cells in the table of training."""
    history = read_rows(folder / HISTORY)
    best = next((row for row in reversed(history) if "best_so_far" in row), {})
    kept, last = best.get("step"), history[-1]["step"]
    if not (folder / CURVES).exists():  # Training with other inputs starts in a new folder.
        draw_curves(history, kept, folder / CURVES)
    brier = wording.decimal(best[CRITERION]) if best else ""
    return [start or "the base model", f"{best.get('step', last)} of {last}", brier]


def _training_section(lines: Mapping[str, list[str]], curves: Mapping[str, str]) -> list[str]:
    if not lines:
        return []
    return [
        "## Training\n\nWhere there is validation, the step kept had the lowest Brier score, "
        "with a missing answer or confidence counted as wrong at confidence 1. Step 0 is the "
        "start, unchanged. The intervals above leave out the variation between training runs.",
        markdown_table(
            ["Policy", "Started from", "Step kept", "Validation Brier"],
            ([name, *cells] for name, cells in lines.items()),
        ),
        *(f"![The training curves of {name}]({path})" for name, path in curves.items()),
    ]


def _card_opening(policy: TrainedPolicy) -> str:
    kind = "A LoRA adapter for" if policy.adapter else "A fully tuned copy of"
    task = f"was scored at temperature {policy.temperature}"
    if policy.noted:
        task += ". After its answer, it expects a hidden note of that answer's probability"
    if policy.rates:
        task = "only rates, from 0 to 10, an answer that the untuned model gave"
    return f"""# {policy.name}

{policy.description}. {kind} `{_without_paths(policy.base.model)}` (weights' SHA-256 \
`{policy.base.weights_sha256}`).

## Use

`hedgerow policies add FOLDER` makes it available to studies. It expects Hedgerow's prompt, and \
{task}.

It is for research, and is often wrong. Any confidence that it states was learnt on one question \
set and may not hold on another. The licences of the base model and of those questions apply."""


def _without_paths(value: object) -> object:
    """Reports and cards are shared, so a folder on this machine goes by its name alone."""
    if isinstance(value, dict):
        return {key: _without_paths(inner) for key, inner in value.items()}
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _write(path: Path, *sections: str) -> None:
    write_text(path, "\n\n".join(filter(None, sections)) + "\n")
