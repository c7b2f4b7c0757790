"""A calibrated chatbot beside its plain replies, two prompts and UQLM, then on another set.

    llama-server -m MODEL.gguf --port 8001
    HEDGEROW_DATASETS=FOLDER python benchmarks/calibrate.py http://127.0.0.1:8001/v1 --out DIR

Run it again to resume. UQLM needs older libraries than ours, so install it in an environment of
its own and give that interpreter as --uqlm. It gets the same replies, samples and grades.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import pandas as pd

from pipeline.calibrated.policy import Calibrator
from pipeline.catalog.readers import default_reader
from pipeline.core.config import read_config
from pipeline.core.files import read_rows, write_rows, write_text
from pipeline.methods.endpoint.method import calibrate
from pipeline.policies.writing import write_paragraphs
from pipeline.questions.loading import load_questions
from pipeline.runs.evaluation import evaluate
from pipeline.runs.scores import by_policy, differences, scores_table
from pipeline.runs.splits import split_questions

BRIEF = "Answer in one short sentence."
SYSTEMS = {
    "plain": BRIEF,
    "modest": f"{BRIEF} Be modest: when you are not sure of the answer, say so.",
    "stated": f'{BRIEF} End with how likely you are to be right, as in "Confidence: 60%".',
}
CALIBRATED = "plain-calibrated"


def uqlm_forecasts(options, catalog, parts, forecasts):
    """UQLM's score for each plain reply. All the replies come from the cache."""
    calibrator = read_config(options.out / "fit" / "calibrator.json", Calibrator)
    graded = evaluate(
        catalog,
        ["plain"],
        parts["train"],
        options.out / "train",
        reader=options.reader,
        grader=options.reader,
    )
    plain = pd.concat([graded, forecasts[forecasts["policy"] == "plain"]]).set_index("question_id")
    answered = plain.index[plain["confidence"].notna() & plain["correct"].notna()]
    rows = []
    for split, questions in parts.items():
        asked = [question for question in questions if question.id in answered]
        replies = write_paragraphs(catalog, "plain", asked, seed=0)
        for reply, samples in zip(replies, calibrator.draw(catalog, asked, 0), strict=True):
            correct = int(plain.loc[reply.question.id, "correct"])
            row = {"id": reply.question.id, "split": split, "correct": correct}
            rows.append(row | {"reply": reply.text, "samples": samples})
    write_rows(options.out / "uqlm-input.jsonl", rows)
    script = Path(__file__).with_name("calibrate_uqlm.py")
    arguments = [options.out, options.uqlm_nli, *options.uqlm_scorers]
    subprocess.run([options.uqlm, script, *arguments], check=True)
    scored = json.loads((options.out / "uqlm.json").read_text())
    test = forecasts[forecasts["policy"] == "plain"]
    return test.assign(policy=scored["name"], confidence=test["question_id"].map(scored["scores"]))


def compare(title, forecasts):
    scores = by_policy(forecasts)
    pairs = [(CALIBRATED, name) for name in scores if name != CALIBRATED]
    return [f"# {title}", scores_table(scores), *differences(scores, pairs)]


def main():
    sets = Path(os.environ.get("HEDGEROW_DATASETS", ".")) / "questions"
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("base_url")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--questions", default=str(sets / "trivia-dev.qa.csv"))
    parser.add_argument("--transfer", default=str(sets / "NQ-open.dev.jsonl"))
    parser.add_argument("--fit-on", type=int, default=300)
    parser.add_argument("--test-on", type=int, default=300)
    parser.add_argument("--transfer-on", type=int, default=300)
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--reader", help="It also grades.")
    parser.add_argument("--uqlm", metavar="PYTHON")
    parser.add_argument("--uqlm-scorers", nargs="*", default=[], help="By default UQLM's own.")
    parser.add_argument("--uqlm-nli", default="microsoft/deberta-large-mnli", metavar="MODEL")
    options = parser.parse_args()

    home = options.out / "home"
    os.environ["HEDGEROW_HOME"] = str(home)
    model = {"backend": "openai", "model": options.model, "base_url": options.base_url}
    model |= {"max_tokens": 80, "concurrency": options.concurrency, "timeout": 1800}
    policies = {n: {"method": "chat", "model": "m", "system": s} for n, s in SYSTEMS.items()}
    write_text(home / "models.yaml", json.dumps({"models": {"m": model}, "policies": policies}))
    options.reader = options.reader or default_reader()
    judges = {"reader": options.reader, "grader": options.reader}
    sizes = {name: getattr(options, name) for name in ("fit_on", "test_on", "samples")}
    questions = {question.id: question for question in load_questions(options.questions)}
    made = calibrate("plain", list(questions.values()), options.out / "fit", **sizes, **judges)

    parts = {"train": [], "test": []}
    for row in read_rows(made.out / "splits.jsonl"):
        parts[row["split"]].append(questions[row["id"]])
    names = [*SYSTEMS, CALIBRATED]
    forecasts = evaluate(made.catalog, names, parts["test"], options.out / "test", **judges)
    if options.uqlm:
        forecasts = pd.concat([forecasts, uqlm_forecasts(options, made.catalog, parts, forecasts)])
    other = split_questions(load_questions(options.transfer), seed=0).test[: options.transfer_on]
    moved = evaluate(made.catalog, ["plain", CALIBRATED], other, options.out / "transfer", **judges)
    sections = [
        *compare(Path(options.questions).name, forecasts),
        *compare(f"Transfer to {Path(options.transfer).name}", moved),
    ]
    write_text(options.out / "comparison.md", text := "\n\n".join(sections) + "\n")
    print(text)


if __name__ == "__main__":
    main()
