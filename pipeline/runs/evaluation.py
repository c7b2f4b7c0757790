"""Scoring policies: paragraphs for each question, then a simulated reader and a grader."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.errors import HedgerowError
from analysis.matching import Match
from pipeline.catalog.models import Catalog
from pipeline.catalog.readers import default_reader, load_grader, load_reader
from pipeline.core.files import Row, write_rows, write_table
from pipeline.core.progress import say
from pipeline.policies.writing import asked_of_all, write_paragraphs
from pipeline.questions.question import Question
from pipeline.readers.labels import with_options
from pipeline.readers.reading import GRADER_FAILED, Grader, Reader
from pipeline.runs.folder import FORECASTS, PARAGRAPHS, refuse_overwriting
from pipeline.runs.identity import grader_key, policy_key, reader_key
from pipeline.runs.recipe import Recipe
from pipeline.runs.run import Run
from pipeline.runs.splits import Parts
from pipeline.runs.validation import collapse

Case = tuple[str, Sequence[str], str | None]
"""A question, its accepted answers, and the answer to grade, if there is one."""


def evaluate(
    catalog: Catalog,
    policies: Sequence[str],
    questions: Sequence[Question],
    out: Path,
    *,
    seed: int = 0,
    reader: str | None = None,
    grader: str | None = None,
    sources: Sequence[str] = (),
) -> pd.DataFrame:
    """Leave `paragraphs.jsonl` and the forecast table in `out`, and return that table."""
    reader, grader = reader or default_reader(catalog), grader or default_reader(catalog)
    questions = asked_of_all(catalog, policies, questions)
    load_reader(reader, catalog), load_grader(grader, catalog)
    refuse_overwriting(out, [PARAGRAPHS, FORECASTS], sources)
    run = Run(catalog, Recipe(seed=seed), Parts(test=questions), out, list(dict.fromkeys(policies)))
    forecasts = score_policies(run, reader, grader)
    write_table(out / FORECASTS, forecasts)
    if forecasts["correct"].isna().all():
        raise HedgerowError(f"every question failed. {out / FORECASTS} has the causes.")
    for policy, rows in forecasts.groupby("policy", sort=False):
        if finding := collapse(list(rows["confidence"])):
            say(f"Note: {policy} {finding}")
    return forecasts


def score_policies(run: Run[Recipe], reader: str, grader: str) -> pd.DataFrame:
    """The forecast table of the run's policies on its test questions. Leaves `paragraphs.jsonl`.

    A question that a policy or the reader failed on keeps its row, which is marked `unreadable`.
    """
    paragraphs: list[Row] = []
    for name in run.policies:
        paragraphs += paragraphs_by(run, name, run.questions.test)
        run.catalog.unload()
    return score_paragraphs(run, paragraphs, reader, grader)


def score_paragraphs(
    run: Run[Recipe], paragraphs: Sequence[Row], reader: str, grader: str
) -> pd.DataFrame:
    """As `score_policies`, for paragraph rows that are written already."""
    written = [row for row in paragraphs if not row.get("error")]
    write_rows(run.out / PARAGRAPHS, written)
    pairs = [(with_options(r["question"], r.get("options")), r["paragraph"]) for r in written]
    readings = readings_by(run, reader, pairs)
    cases = [
        (row["question"], row["answers"], reading["answer"])
        for row, reading in zip(written, readings, strict=True)
    ]
    forecasts = map(_forecast, readings, grades_by(run, grader, cases))
    table = pd.DataFrame(
        {
            "policy": row["policy"],
            "question_id": row["question_id"],
            "reader": reader,
            "reader_kind": "simulated",
            **(_unread(f"no paragraph: {row['error']}") if row.get("error") else next(forecasts)),
            "topic": row["topic"] or "",
            "grader": grader,
        }
        for row in paragraphs
    ).astype({"confidence": float, "correct": "Int64"})
    for policy, rows in table.groupby("policy", sort=False):
        for cause, count in Counter(filter(None, rows["error"])).most_common():
            say(f"Warning: {policy}: {count} of {len(rows)} questions are in no metric ({cause}).")
    return table


def paragraphs_by(
    run: Run[Recipe],
    policy: str,
    questions: Sequence[Question],
    *,
    stage: str | None = None,
    seed: int | None = None,
) -> list[Row]:
    """A paragraph row for each question. One that the policy failed on has an `error`."""
    own_seed = run.recipe.seed if seed is None else seed
    # Those of like length go together, so that a local model wastes little on padding.
    ordered = sorted(questions, key=lambda question: len(question.query or question.question))
    rows = run.stage(
        stage or f"paragraphs-{policy}",
        ordered,
        lambda part: [
            p.to_row() for p in write_paragraphs(run.catalog, policy, part, seed=own_seed)
        ],
        depends_on=(policy, policy_key(run.catalog, policy), own_seed),
        chunk=run.catalog.chunk(run.catalog.policy(policy).model),
    )
    return list(map(dict(zip(ordered, rows, strict=True)).__getitem__, questions))


def readings_by(
    run: Run[Recipe], reader: str, pairs: Sequence[tuple[str, str]], stage: str = "readings"
) -> list[Row]:
    """The fields of a `Reading` for each (question, paragraph)."""
    read = partial(_read, load_reader(reader, run.catalog))
    return run.stage(stage, pairs, read, depends_on=reader_key(run.catalog, reader))


def grades_by(
    run: Run[Recipe], grader: str, cases: Sequence[Case], stage: str = "grades"
) -> list[Row]:
    """The fields of a `Match` for each case, and an `error` where the grader failed."""
    grade = partial(_grade, load_grader(grader, run.catalog))
    return run.stage(stage, cases, grade, depends_on=grader_key(run.catalog, grader))


def forecasts_for(
    reader: Reader, grader: Grader, paragraphs: Sequence[tuple[Question, str]]
) -> list[Row]:
    """The graded forecast for each (question, paragraph), with nothing saved."""
    readings = _read(reader, [(question.question, text) for question, text in paragraphs])
    cases = [
        (question.question, question.answers, reading["answer"])
        for (question, _), reading in zip(paragraphs, readings, strict=True)
    ]
    return list(map(_forecast, readings, _grade(grader, cases)))


def _read(reader: Reader, pairs: Sequence[tuple[str, str]]) -> list[Row]:
    return [asdict(reading) for reading in reader.read(pairs)]


def _grade(grader: Grader, cases: Sequence[Case]) -> list[Row]:
    matches = iter(grader.grade([(q, accepted, answer) for q, accepted, answer in cases if answer]))
    verdicts = [next(matches) if answer else Match(False, False, "empty") for *_, answer in cases]
    return [
        asdict(match) | {"error": match.rule if match.rule.startswith(GRADER_FAILED) else None}
        for match in verdicts
    ]


def _forecast(reading: Row, grade: Row) -> Row:
    if reading["error"]:
        return _unread(reading["error"])
    failure = f"the grader {grade['error']}" if grade["error"] else ""
    return {
        "answer": reading["answer"] or "",
        "confidence": reading["confidence"],
        "correct": None if failure else int(grade["correct"]),
        "no_answer": int(not reading["answer"]),
        "doubtful": int(grade["doubtful"]),
        "excluded": failure,
        "unreadable": 0,
        "error": failure,
    }


def _unread(cause: str) -> Row:
    empty = {"answer": "", "confidence": None, "correct": None, "no_answer": 0, "doubtful": 0}
    return empty | {"excluded": "", "unreadable": 1, "error": cause}
