"""The forecast table: reading one from a file, and checking one from anywhere."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import protocols
from analysis.cells import Column, Scale, column_name, lookalikes
from analysis.columns import column_advice, listing, source_columns, with_columns
from analysis.csv_rows import unguard
from analysis.errors import InputError
from analysis.layouts import evals, reference, surveys
from analysis.question_ids import note_repeats, question_ids, refuse_restarts
from analysis.tables import Source, read_table, source_name, table_from_frame

KINDS = ("human", "scripted", "simulated", "model")
_LABELS = (
    "policy",
    "question_id",
    "item_id",
    "reader",
    "reader_kind",
    "protocol",
    "grade_source",
    "grader",
)
_SWITCHES = ("no_answer", "unreadable", "surplus", "doubtful")
_NUMBERS = ("reader_order", "design_weight")
COLUMNS = (*_LABELS, "answer", "confidence", "correct", *_SWITCHES, "excluded", *_NUMBERS)
UNREADABLE = "the reader could not read the paragraph"
READER_FAILED = "the reader failed: "  # How `hedgerow read` begins the cause, in `excluded`.
# Read only for assisted estimates.
SAMPLING = ("inclusion_probability", "fitted_on", "batch")
_OPTIONAL = (
    *SAMPLING,
    *protocols.COLUMNS,
    "finished",
    "topic",
    "dataset",
    "question",
    "question_set",
)
_SHAPE = "one row for each forecast, with columns such as reader, question_id, confidence, correct"
_log = logging.getLogger(__name__)


def read_forecasts(
    path: Source,
    *,
    columns: Mapping[str, str] | None = None,
    scale: Scale | None = None,
    skip_incomplete: bool = False,
    sheet: str | None = None,
    by: Sequence[str] = (),
    protocol: str | None = None,
) -> pd.DataFrame:
    """Read and check a forecast table, or a results file or folder of Band et al.'s code.

    A frame goes through the same checks as a file, and messages name its rows by their index.
    `columns` maps our column names to the file's, or to paths such as `result.confidence`. `scale`
    is the confidence that means certainty, or a pair: those that mean no chance and certainty.
    `skip_incomplete` marks rows without a confidence or an outcome as excluded, not as errors.
    `by` holds the columns that the report will be split by, and `protocol` replaces the
    table's own column. What is assumed is logged.
    """
    if scale is not None:
        low, high = scale if isinstance(scale, Sequence) else (0, scale)
        scale = (low, high)
        if not -np.inf < low < high < np.inf:
            raise InputError(
                f"--scale must rise from its bottom to its top, not {low:g}..{high:g}."
            )
    renames = {column_name(ours): theirs for ours, theirs in (columns or {}).items()}
    for ours in renames:
        if ours not in (names := (*COLUMNS, *_OPTIONAL)):
            raise InputError(f"--column {ours}=...: our columns are {', '.join(names)}.")
    source = source_name(path)
    table = _load(path, renames, sheet)
    usual = {
        ours: theirs for ours, theirs in evals.usual_columns(table).items() if ours not in table
    }
    table = with_columns(table, usual | renames, source)
    if protocol:
        table["protocol"] = protocol
    table = surveys.with_previews_excluded(evals.with_epochs_apart(table))
    if "confidence" in table and "correct" in table:
        if table.empty:
            raise InputError(f"{source} has a header but no forecasts.")
        named = column_name(renames.get("confidence", ""))
        table = surveys.one_row_a_forecast(
            table, source, confidence_from=named, scale_given=scale is not None
        )
    by = [column_name(name) for name in by]
    checked = check(table, source, keep=by, scale=scale, skip_incomplete=skip_incomplete)
    _note_doubts(checked, table, source)
    others = table.drop(columns=list(COLUMNS), errors="ignore")
    whole = pd.concat([checked[list(COLUMNS)], others], axis=1)
    # For `analyze`, which reads further columns on a given scale, and reports the one used here.
    whole.attrs = {**checked.attrs, "source": source, "scale": scale}
    return whole


def check(
    table: pd.DataFrame,
    source: str = "The forecast table",
    *,
    keep: Sequence[str] = (),
    scale: Scale | None = 1,
    skip_incomplete: bool = False,
) -> pd.DataFrame:
    """Our columns, typed and with defaults filled in, and the columns in `keep` as text."""
    needed = {"confidence": "no confidence given", "correct": "not graded"}
    if _goes_without_confidence(table):
        del needed["confidence"]
    for name in needed:
        if name not in table:
            raise _no_column(table, source, name)
    for name in keep:
        if name not in table:
            raise InputError(f"There is no column {name!r} to split by. {listing(table)}")

    column = partial(Column.of, table, source=source)
    rows = pd.DataFrame({name: column(name).labels() for name in _LABELS})
    rows["policy"] = column(_policy_column(table)).labels().replace("", "all")
    rows["question_id"] = question_ids(rows, table, source)
    rows["reader_kind"] = rows["reader_kind"].str.lower().replace("", "human")
    rows["protocol"] = rows["protocol"].str.lower()
    if (unknown := ~rows["reader_kind"].isin(KINDS).to_numpy()).any():
        raise column("reader_kind").error(unknown, f"but must be one of {', '.join(KINDS)}.")
    rows["answer"] = column("answer").text()
    for name in _SWITCHES:
        rows[name] = column(name).outcomes() == 1
    rows["no_answer"] &= ~rows["unreadable"]
    no_answer, unreadable = rows["no_answer"].to_numpy(), rows["unreadable"].to_numpy()
    stated = column("confidence")
    scale = scale or _assumed_scale(stated, rows["policy"])
    confidence, correct = stated.probabilities(scale), column("correct").outcomes()
    rows["confidence"] = np.where(no_answer | unreadable, np.nan, confidence)
    rows["correct"] = np.select([unreadable, no_answer], [np.nan, 0.0], correct)
    rows["reader_order"] = column("reader_order").numbers()
    weights = column("design_weight").numbers()
    if (bad := weights <= 0).any():
        raise column("design_weight").error(bad, "but must be above 0.")
    rows["design_weight"] = np.nan_to_num(weights, nan=1)
    reasons = _exclusions(column("excluded").text().str.strip())
    no_other_reason = (reasons == "") | reasons.str.startswith(READER_FAILED)
    rows["excluded"] = reasons.mask(unreadable & no_other_reason, UNREADABLE)
    for name, reason in needed.items():
        empty = (rows[name].isna() & ~rows["no_answer"] & (rows["excluded"] == "")).to_numpy()
        if empty.any() and not skip_incomplete:
            raise column(name).error(
                empty,
                "and the row is not marked no_answer. Fill it in, or pass --skip-incomplete to "
                "leave such rows out and count them.",
            )
        rows["excluded"] = rows["excluded"].mask(empty, reason)
    extra = {name: column(name).labels() for name in keep if name not in COLUMNS}
    refuse_restarts(rows, table, source, list(extra))
    rows = pd.concat([rows[list(COLUMNS)], pd.DataFrame(extra, index=rows.index)], axis=1)
    rows.attrs["confidence_scale"] = scale if isinstance(scale, tuple) else (0, scale)
    return rows


def sampling(table: pd.DataFrame, source: str = "The forecast table") -> pd.DataFrame:
    """The columns that say how people's items were chosen."""
    chance = Column.of(table, "inclusion_probability", source)
    chances = chance.numbers()
    if (outside := (chances < 0) | (chances > 1)).any():
        raise chance.error(outside, "but must be from 0 to 1.")
    return pd.DataFrame(
        {
            "inclusion_probability": chances,
            "fitted_on": Column.of(table, "fitted_on", source).outcomes() == 1,
            "batch": Column.of(table, "batch", source).labels(),
        },
        index=table.index,
    )


def _load(path: Source, renames: Mapping[str, str], sheet: str | None) -> pd.DataFrame:
    expect = {*COLUMNS, *source_columns(renames), *reference.COLUMNS, *evals.COLUMNS}
    if isinstance(path, pd.DataFrame):
        table = table_from_frame(path, expect=expect)
    elif (path := Path(path)).is_dir():
        table = reference.read_folder(path)
    else:
        table = read_table(path, expect=expect, sheet=sheet, exact=True)
        if not renames and reference.is_results(table):
            table = reference.convert(path, table)
    for name, cells in table.items():
        if isinstance(cells.dtype, pd.StringDtype) and cells.str.startswith("'").any():
            table[name] = cells.map(unguard)
    return table


def _goes_without_confidence(table: pd.DataFrame) -> bool:
    """Whether the table has no confidence at all, under a protocol that can do without."""
    names = {name.lower() for name in Column.of(table, "protocol", "").labels().unique()} - {""}
    able = {name for name, protocol in protocols.PROTOCOLS.items() if not protocol.needs_confidence}
    return bool(names) and names <= able and not Column.of(table, "confidence", "").filled().any()


def _no_column(table: pd.DataFrame, source: str, name: str) -> InputError:
    numbered = Counter(re.sub(r"\d+", "#", str(title)) for title in table.columns)
    if max(numbered.values(), default=0) > 1 or sum(name[:4] in title for title in numbered) > 1:
        shape = (
            f"If the table is wide, with columns for each question, reshape it to {_SHAPE} "
            "(pandas.melt, or pivot_longer in R)."
        )
    else:
        shape = f"A forecast table has {_SHAPE}."
    advice = column_advice(table, name)
    return InputError(f"{source} has no {name!r} column. {listing(table)} {advice} {shape}")


def _assumed_scale(confidence: Column, policies: "pd.Series[str]") -> float:
    """Ratings under one policy must not pass for percentages because another policy gives those."""
    scale = confidence.scale()
    values = pd.Series(confidence.numbers()).groupby(policies.to_numpy())
    highest = values.transform("max")
    rated = (highest > 1) & (highest <= 10) & (values.transform("count") >= 4)
    if rated.any():
        raise confidence.error(
            rated.to_numpy(),
            "and none under its policy is above 10, while other policies have percentages. "
            "Put them on one scale, or pass --scale 100.",
        )
    return scale


def _note_doubts(rows: pd.DataFrame, table: pd.DataFrame, source: str) -> None:
    for name in ("policy", "reader"):
        for names in lookalikes(rows[name].unique())[:5]:
            _log.warning(
                "%s: the %s names %s look alike, but are counted apart. If they are one, "
                "spell them the same.",
                *(source, name, " and ".join(map(repr, names))),
            )
    for name in ("condition", "model") if _policy_column(table) not in table else ():
        if Column.of(table, name, source).labels().nunique() > 1:
            advice = f"To compare by {name}, pass --column policy={name}."
            _log.warning("%s: all rows are pooled. %s", source, advice)
    note_repeats(rows, table, source)


def _policy_column(table: pd.DataFrame) -> str:
    """`condition` and `model` mean many things, but in paragraph rows they name the policy."""
    names = ("condition", "system", "model") if "paragraph" in table else ("system",)
    return next((name for name in ("policy", *names) if name in table), "policy")


def _exclusions(reasons: "pd.Series[str]") -> "pd.Series[str]":
    """The column holds a reason, but other teams' tables hold a yes or a no."""
    lowered = reasons.str.lower()
    reasons = reasons.mask(lowered.isin(["0", "0.0", "false", "no", "na", "nan", "null"]), "")
    return reasons.mask(lowered.isin(["1", "1.0", "true", "yes"]), "no reason given")
