"""The report as flat tables, for CSV and Excel. The numbers are the JSON's."""

import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import pandas as pd

from analysis import metrics
from analysis.analysis_plan import output as planned
from analysis.output import scales
from analysis.protocol import Row
from analysis.protocols import PROTOCOLS, used_in
from analysis.results import Results
from analysis.stats.readers import ReaderMetrics

_WHERE = ["split", "split_value", "policy", "readers"]
_ESTIMATE = ["measure", "value", "low", "high", "reason"]
_COMPARED_BY = ["policy", "readers", "against", "measure"]
_SIDES = ("", "_with_excluded")
_NOTHING = {"n": None, "value": None, "low": None, "high": None, "reason": "no forecasts"}
_HEADLINE = {m.key for table in ("differences", "agreement") for m in metrics.in_table(table)}
COLUMNS = {
    "measures": [*_WHERE, "n", *_ESTIMATE, "flags", "worth"],
    "differences": [*_WHERE, "against", "comparisons", *_ESTIMATE],
    "reliability": [*_WHERE, "n", "confidence", "value", "low", "high"],
    "valve": [*_WHERE, "cutoff", "accepted", "coverage", "accuracy"],
    "readers": [field.name for field in fields(ReaderMetrics)],
    "exclusions": ["reason", "forecasts", "readers"],
    "with_excluded": [*_COMPARED_BY, *(name + side for side in _SIDES for name in _NOTHING)],
    "settings": ["setting", "value"],
}


def sheets(report: Results) -> dict[str, pd.DataFrame]:
    document = report.document()
    rows: dict[str, list[Row]] = {name: [] for name in headers(report)}
    for name, policy in report.policies.items():
        if block := document["policies"][name].get(policy.protocol):
            for sheet, row in PROTOCOLS[policy.protocol].sheet_rows(name, block):
                rows[sheet].append(row)
    parts = [("", "", document)]
    for column, values in document["splits"].items():
        parts += [(column, value, part) for value, part in values.items()]
    for column, value, part in parts:
        for sheet, row in _rows(part):
            rows[sheet].append({"split": column, "split_value": value, **row})
    rows["readers"], rows["exclusions"] = document["readers"], document["exclusions"]
    if document["drop_out"]:
        arms = document["drop_out"]["arms"].items()
        rows["drop_out"] = [{"policy": name, **arm, **arm["rate"]} for name, arm in arms]
    rows["scales"] = list(scales.sheet_rows(document["scales"]))
    if document["with_excluded"]:
        rows["with_excluded"] = _side_by_side(document, document["with_excluded"])
    if report.analysis_plan:
        rows |= planned.sheet_rows(document["analysis_plan"], report.analysis_plan)
    about = {key: document[key] for key in ("format", "version", "table_sha256", "rehearsal")}
    about |= document["settings"] | {key: document.get(key) for key in ("headline", "remarks")}
    rows["settings"] = [{"setting": key, "value": value} for key, value in about.items()]
    return {
        name: pd.DataFrame(
            [[_flat(row.get(column)) for column in columns] for row in rows[name]],
            columns=columns,
            dtype=object,
        )
        for name, columns in headers(report).items()
    }


def headers(report: Results) -> dict[str, list[str]]:
    """Each sheet's columns, by its name."""
    arms = (
        {"drop_out": ["policy", "started", "finished", *_ESTIMATE[1:4]]} if report.drop_out else {}
    )
    first = planned.SHEETS if report.analysis_plan else {}
    return (
        first
        | COLUMNS
        | arms
        | ({"scales": scales.SHEET} if report.scales else {})
        | {name: own for p in used_in(report) for name, own in p.sheets.items()}
    )


def tidy(report: Results) -> pd.DataFrame:
    """The `measures` sheet, typed for pandas. It has the split's columns only if there is one."""
    frame = sheets(report)["measures"].rename(columns={"readers": "reader_kind"})
    frame["measure"] = frame["measure"].replace("^kappa_.*", "kappa", regex=True)
    columns = ["policy", "reader_kind", "measure", "value", "low", "high", "n", "reason"]
    types = dict.fromkeys(["value", "low", "high"], "float64") | {"n": "Int64"}
    return frame[_WHERE[:2] * bool(report.splits) + columns].astype(types).infer_objects()


def _side_by_side(reported: Row, restored: Row) -> list[Row]:
    merged: dict[tuple[str, ...], Row] = {}
    nothing = {name + side: cell for side in _SIDES for name, cell in _NOTHING.items()}
    for side, part in zip(_SIDES, (reported, restored), strict=True):
        for _, row in _rows(part):
            # Leaving readers out can turn Fleiss's kappa into Cohen's.
            measure = re.sub("^kappa_.*", "kappa", row.get("measure", ""))
            if measure in _HEADLINE:
                where = {name: row.get(name, "") for name in _COMPARED_BY} | {"measure": measure}
                entry = merged.setdefault(tuple(where.values()), where | nothing)
                entry |= {name + side: row.get(name) for name in _NOTHING}
    return list(merged.values())


def _rows(part: Row) -> Iterator[tuple[str, Row]]:
    differences = list(part["differences"])
    for policy, blocks in part["policies"].items():
        for key, block in (blocks | blocks["agreement"]).items():
            if key == "agreement" or (key in PROTOCOLS and PROTOCOLS[key].sheets):
                continue
            kind = block.get("readers") if key in PROTOCOLS else None
            where = {"policy": policy, "readers": kind or key}
            differences += block.get("differences", ())
            decision = block.get("decision", {})
            about = {**where, "n": block.get("n", block.get("pairs")), "flags": block.get("flags")}
            if about["n"] == 0 and not block.get("n_unreadable"):
                continue
            for name, entry in (block | decision | block.get("icc_complete_design", {})).items():
                if isinstance(entry, dict) and "value" in entry:
                    measure = f"kappa_{block['kappa_method']}" if name == "kappa" else name
                    worth = block.get("worth", {}).get(name)
                    yield "measures", {**about, "measure": measure, **entry, "worth": worth}
            for entry in block.get("reliability", ()):
                yield "reliability", {**where, **entry, **entry["accuracy"]}
            for entry in decision.get("valve", ()):
                yield "valve", {**where, **entry}
    for difference in differences:
        for name, entry in difference["measures"].items():
            yield "differences", {**difference, "measure": name, **entry}


def _flat(value: Any) -> Any:
    return "; ".join(value) if isinstance(value, list) else value
