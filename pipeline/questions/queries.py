"""Turn questions into open-ended queries that hide their answers."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.backends.base import Backend
from pipeline.questions.question import Question


def template_query(question: Question) -> str:
    return f"Write a paragraph that answers this question: {question.question}"


def with_queries(questions: Sequence[Question], backend: Backend | None = None) -> list[Question]:
    return [q if q.query else replace(q, query=template_query(q)) for q in questions]
