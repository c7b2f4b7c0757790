"""The tables of questionnaire scales."""

from collections.abc import Iterator

from analysis.output.table import Column, Table
from analysis.output.wording import change, whole
from analysis.protocol import Row
from analysis.results import Results

ALL = "All readers"
SHEET = ["scale", "policy", "against", "n", "sd", "measure", "value", "low", "high", "reason"]


def tables(report: Results) -> list[Table]:
    caption = (
        "A reader’s score is the mean of a scale’s statements, after reversing. Scores are split "
        "by policy only where each reader met one. Brackets hold 95% intervals."
    )
    columns = [
        Column("Readers", "n", whole),
        Column("Mean", "mean", terminal="interval"),
        Column("SD", "sd"),
    ]
    means = Table.of("scales", "Questionnaire scales", caption, ["Scale", "Policy"], columns)
    caption = (
        "The first policy’s mean minus the second’s. Brackets hold Welch’s 95% intervals, adjusted "
        "for the number of pairs within each scale (Bonferroni)."
    )
    columns = [Column("Difference", "difference", change, "interval")]
    labels = ["Scale", "Policy", "Against"]
    differences = Table.of("scale-differences", "Differences in scales", caption, labels, columns)
    caption = "How closely each scale’s statements agree, with Feldt’s 95% interval."
    columns = [Column("Cronbach’s alpha", "alpha")]
    alphas = Table.of("scale-alpha", "Reliability of scales", caption, ["Scale"], columns, "detail")
    for column, scale in report.scales.items():
        part, _, name = column.removesuffix("_score").partition("_")
        label = f"{name} ({part})"
        for policy, found in (*scale.policies.items(), (ALL, scale.overall)):
            means.add([label, policy], found)
        for pair in scale.differences:
            differences.add([label, pair.policy, pair.against], pair)
        alphas.add([label], scale)
    return [means, differences, alphas]


def sheet_rows(scales: Row) -> Iterator[Row]:
    """From the JSON's `scales`."""
    for name, scale in scales.items():
        for policy, found in (*scale["policies"].items(), (ALL, scale["overall"])):
            yield {"scale": name, "policy": policy, "measure": "mean", **found, **found["mean"]}
        for pair in scale["differences"]:
            yield {"scale": name, "measure": "difference", **pair, **pair["difference"]}
        yield {"scale": name, "policy": ALL, "measure": "alpha", **scale["alpha"]}
