"""A policy's training curves, and the style of the charts in a run's report."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.output.charts import COLOURS
from pipeline.core import processes
from pipeline.core.files import Row, replacing

GREY = "#555555"
_CURVES = {
    "reward": "Mean reward",
    "kl": "KL from the start (nats a reply)",
    "entropy": "Entropy (nats)",
    "gradient_norm": "Gradient norm, before clipping",
    "confidence_spread": "Spread of stated confidences (SD)",
    "validation_reward": "Validation reward",
    "validation_brier": "Validation Brier score",
    "validation_auroc": "Validation AUROC",
    "validation_accuracy": "Validation accuracy",
}


def draw_curves(history: Sequence[Row], kept: int | None, path: Path) -> None:
    """A panel for each curve in `history`, and for its loss if it has no reward."""
    found = {key for row in history for key, value in row.items() if value is not None}
    panels = {key: title for key, title in _CURVES.items() if key in found}
    if "reward" not in panels:
        panels = {"loss": "Loss (nats a token)"} | panels
    columns, rows = min(3, len(panels)), math.ceil(len(panels) / 3)
    figure = Figure(figsize=(1.6 + 2.8 * columns, 0.5 + 2.5 * rows), layout="constrained")
    note = "" if kept is None else f": step {kept} was kept (dashed line)"
    figure.suptitle(f"{path.parent.name}{note}", x=0.01, ha="left")
    for number, (key, title) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xlabel="Step")
        points = [(row["step"], row[key]) for row in history if row.get(key) is not None]
        marker = "o" if len(points) <= 30 else ""
        axes.plot(*zip(*points, strict=True), color=COLOURS[0], marker=marker, ms=3, lw=1.2)
        if kept is not None:
            axes.axvline(kept, color=GREY, linewidth=0.8, linestyle="--")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6, min_n_ticks=1))
        style_axes(axes, title)
    save_chart(figure, path)


def style_axes(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=10)
    axes.grid(color="#e2e2e2", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def save_chart(figure: Figure, path: Path) -> None:
    def save() -> None:
        with replacing(path) as draft:
            figure.savefig(draft, format="png", dpi=130)

    processes.on_first(save)
