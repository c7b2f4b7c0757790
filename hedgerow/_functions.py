"""The functions that `import hedgerow` offers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

import analysis.report
from analysis.analysis_plan.record import read_record
from analysis.errors import InputError
from analysis.forecast_table import read_forecasts
from analysis.report import Report, Settings
from analysis.stats.calibration import binned_ece
from analysis.stats.forecasts import Forecasts
from analysis.tables import Source
from pipeline.catalog.models import load_catalog
from pipeline.catalog.readers import default_reader, load_grader, load_reader
from pipeline.methods.endpoint import method as endpoint
from pipeline.policies.specs import PolicySpec
from pipeline.readers.functions import FunctionGrader, FunctionReader, Grading, Reads
from pipeline.readers.rows import Row, rows_to_grade, rows_to_read, with_forecasts, with_grades
from pipeline.runs.generation import generate_rows
from pipeline.runs.splits import select_questions

Policy = str | Callable[[str], str]


def generate(
    questions: Source,
    policy: Policy | Sequence[Policy] | Mapping[str, Policy],
    *,
    system: str = "",
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A paragraph row for each policy and question.

    A policy is the name of a policy, the name of a model to chat with, or a function from a prompt
    to its reply. Give several in a list, or in a dict that names them. `system` is the system
    prompt of models and functions. A reply that fails gets no row, and is named on stderr.
    """
    several = [policy] if isinstance(policy, str) or callable(policy) else policy
    named = several if isinstance(several, Mapping) else {_name(each): each for each in several}
    if len(named) < len(several):
        raise InputError("Two policies have the same name. Give a dict, with a name for each.")
    catalog = load_catalog()
    for name, each in named.items():
        if callable(each):
            catalog.include_function(name, each)
        elif each not in catalog.models or each in catalog.policies:
            catalog.policies[name] = catalog.policy(each)
            if system:
                raise InputError(f"The policy {each!r} has its own prompt. Name a model instead.")
            continue
        model = name if callable(each) else each
        catalog.policies[name] = PolicySpec(method="chat", model=model, system=system)
    chosen = select_questions(questions, split=split, limit=limit)
    return pd.DataFrame(generate_rows(catalog, list(named), chosen, seed=seed))


def calibrate(
    policy: Policy, questions: Source, out: str | Path, **settings: Any
) -> endpoint.Calibration:
    """Make a policy, or a function from a prompt to its reply, sound as sure as it should.

    The keywords are the command's options, such as `samples`. Call the result with a question for
    a calibrated reply. Its `forecasts` are the test questions', and its `report` is a path.
    """
    return endpoint.calibrate(policy, questions, out, **settings)


def read(
    paragraphs: Source,
    reader: str | Reads | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Each row (`question`, `paragraph`) with a simulated reader's `answer` and `confidence`.

    `reader` is a name, or a function of the question and the paragraph that returns an answer and
    a confidence from 0 to 1, or None where the paragraph gives no answer.
    """
    loaded = rows_to_read(paragraphs, columns or {})
    reader = reader or default_reader()
    reads = FunctionReader(reader) if callable(reader) else load_reader(reader)
    return _frame(with_forecasts(loaded, reads, _name(reader)), paragraphs)


def grade(
    answers: Source,
    grader: str | Grading | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Each row (`question`, `answers`, `answer`) with `correct` as 0 or 1.

    `grader` is a name, or a function of the question, the accepted answers and the answer that
    returns whether it is right.
    """
    loaded = rows_to_grade(answers, columns or {})
    grader = grader or default_reader()
    grades = FunctionGrader(grader) if callable(grader) else load_grader(grader)
    return _frame(with_grades(loaded, grades, _name(grader)), answers)


def analyze(
    forecasts: Source,
    *,
    columns: Mapping[str, str] | None = None,
    scale: float | tuple[float, float] | None = None,
    sheet: str | None = None,
    skip_incomplete: bool = False,
    by: str | Sequence[str] = (),
    analysis_plan: str | Path | None = None,
    **settings: Any,
) -> Report:
    """Report on a forecast table. The keywords are the command's options, such as `resamples`."""
    by = (by,) if isinstance(by, str) else tuple(by)
    chosen = Settings(by=by, **settings)
    table = read_forecasts(
        forecasts,
        columns=columns,
        scale=scale,
        sheet=sheet,
        skip_incomplete=skip_incomplete,
        by=by,
        protocol=chosen.protocol,
    )
    record = read_record(Path(analysis_plan)) if analysis_plan else None
    return analysis.report.analyze(table, chosen, record)


def ece(
    confidence: Source | ArrayLike,
    correct: ArrayLike | None = None,
    *,
    bins: int = 10,
    binning: Literal["width", "mass"] = "width",
) -> float:
    """The expected calibration error of two arrays, or of a whole forecast table.

    `analyze` gives it by policy, with an interval and the measures that should stand beside it.
    """
    settings = Settings(bins=bins, binning=binning)
    rows = read_forecasts(_as_table(confidence, correct))
    rows = rows[(rows["excluded"] == "") & ~rows["surplus"] & rows["confidence"].notna()]
    if rows.empty:
        raise InputError("No forecast has a confidence.")
    codes = dict.fromkeys(("reader_code", "question_code", "item", "file_order"), range(len(rows)))
    estimate = binned_ece(Forecasts.of(rows.assign(**codes)), settings.bins, settings.binning)
    return float(estimate.value or 0)


def _as_table(confidence: Any, correct: Any) -> Any:
    if correct is None:
        return confidence
    if len(confidence) != len(correct):
        raise InputError(f"There are {len(confidence)} confidences and {len(correct)} outcomes.")
    return pd.DataFrame({"confidence": list(confidence), "correct": list(correct)})


def _name(named: str | Callable[..., Any]) -> str:
    if isinstance(named, str):
        return named
    return str(getattr(named, "__name__", type(named).__name__)).strip("<>")


def _frame(rows: Iterable[Row], source: Source) -> pd.DataFrame:
    """A frame keeps its index, and its missing cells stay missing."""
    result = pd.DataFrame(rows)
    if not isinstance(source, pd.DataFrame):
        return result
    result = result.set_axis(source.index)
    for column in result.columns.intersection(source.columns).difference(["answer"]):
        blank = source[column].isna().to_numpy() & (result[column] == "").to_numpy()
        result[column] = result[column].mask(blank).infer_objects()
    return result
