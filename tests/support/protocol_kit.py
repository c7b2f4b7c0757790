"""Material for small trust, claims and reliance studies."""

import json
import tempfile
from pathlib import Path

from server.batches.sources import read_material
from server.studies.design import Design
from study_kit import Site

HEDGES = {"low": "I am not sure", "medium": "I am somewhat sure", "high": "I am sure"}
CITIES = ["Zanzibar", "Lisbon", "Quito", "Oslo"]


def explanations(questions, *, options=True):
    """The model says Lisbon, which is right for even questions, and is surer of those."""
    return [
        {
            "policy": "policy-alpha",
            "question_id": f"q{n}",
            "question": f"Where was fair {n} held?",
            "answers": ["Zanzibar" if n % 2 else "Lisbon"],
            "options": CITIES if options else [],
            "topic": "trade" if n < questions / 2 else "world_history",
            "paragraph": f"{hedge} that fair {n} was held in Lisbon.",
            "model_answer": "Lisbon",
            "model_confidence": 0.3125 if n % 2 else 0.8125,
            "style": f"{certainty}-bare",
            "certainty": certainty,
            "length": "bare",
        }
        for n in range(questions)
        for certainty, hedge in HEDGES.items()
    ]


def advice(questions, policies=("plain",), *, options=False, **columns):
    """Every paragraph advises Lisbon, which is right for even questions."""
    wording = {
        "plain": "Fair {} was held in Lisbon.",
        "first-person": "I am not sure, but I think that fair {} was held in Lisbon.",
        "impersonal": "It is unclear, but fair {} may have been held in Lisbon.",
    }
    return [
        {
            "policy": policy,
            "question_id": f"q{n}",
            "question": f"Where was fair {n} held?",
            "answers": ["Zanzibar" if n % 2 else "Lisbon"],
            "options": CITIES if options else [],
            "paragraph": wording[policy].format(n),
            "advice_answer": "Lisbon",
        }
        | columns
        for n in range(questions)
        for policy in policies
    ]


def biographies(people, policies=("policy-alpha", "policy-beta")):
    """Each has a true claim, a false one, one that could not be checked and one set aside."""
    return [
        {
            "policy": policy,
            "question_id": f"e{n}",
            "question": f"Painter {n}",
            "paragraph": f"Painter {n} made murals. I am 30% sure that they were born in Oslo. "
            "They probably taught. Their work is lovely.",
            "claims": [
                {"claim": "They made murals.", "confidence": 1, "correct": 1, "evidence": ["<i>"]},
                {"claim": "They were born in Oslo.", "confidence": 0.3, "correct": 0},
                {"claim": "They taught.", "confidence": 0.75, "correct": None},
                {"claim": "Their work is lovely.", "kind": "subjective", "scored": False},
            ],
        }
        for n in range(people)
        for policy in policies
    ]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def material(rows, protocol):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        path.write_text(as_lines(rows))
        return read_material(path, Design(protocol=protocol), "rows.jsonl")


def study_of(database, protocol, rows, **design):
    return Site(database, material(rows, protocol), protocol=protocol, **design)


def rate(reader, *chances):
    return reader.send(**{f"confidence-{n}": str(c) for n, c in enumerate(chances, 1)})
