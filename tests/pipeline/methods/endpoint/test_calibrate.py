import json
import math
import random
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import hedgerow
from analysis.errors import InputError
from chatbot_stand_in import MORE, Chatbot, chatbot_in
from pipeline.backends.base import BackendError
from pipeline.catalog.models import load_catalog
from pipeline.cli.app import app
from pipeline.core.files import read_rows
from pipeline.methods.endpoint import method
from pipeline.methods.endpoint.fitting import choose_curve, fit_curve
from pipeline.methods.endpoint.method import calibrate
from pipeline.policies.writing import write_paragraphs
from pipeline.questions.loading import load_questions
from pipeline.questions.question import Question


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """On half as many questions, chance alone takes ECE past 0.10 in one run of six."""
    folder = tmp_path_factory.mktemp("calibrated")
    with chatbot_in(folder / "home", 400, 400) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEDGEROW_HOME", str(server.home))
        server.out = folder / "out"
        options = ["--questions", str(server.questions), "--out", str(server.out)]
        server.result = CliRunner().invoke(
            app, ["calibrate", "bot", *options], catch_exceptions=False
        )
        rows = read_rows(server.out / "paragraphs.jsonl")
        server.before, server.after = rows[:400], rows[400:]
        yield server


@pytest.fixture
def small(home):
    with chatbot_in(home, 60, 4) as server:
        yield server


def is_hedged(reply):
    return re.search(r"\b\d\d?%", reply)


def ece(confidence, correct):
    gaps = pd.Series(np.subtract(confidence, correct))
    bins = np.minimum(np.floor(np.multiply(confidence, 10) + 1e-9), 9)
    return gaps.groupby(bins).sum().abs().sum() / len(gaps)


@pytest.mark.slow
def test_the_targets_are_met_as_read_from_the_text(done):
    table = pd.read_csv(done.out / "forecasts.csv")
    assert table["policy"].value_counts().to_dict() == {"bot": 400, "bot-calibrated": 400}
    before, after = (rows for _, rows in table.groupby("policy"))
    assert before["confidence"].min() > 0.95
    assert ece(after["confidence"], after["correct"]) <= 0.10
    assert roc_auc_score(after["correct"], after["confidence"]) >= 0.80
    assert list(after["answer"]) == list(before["answer"])


@pytest.mark.slow
def test_the_endpoint_is_one_that_vote_shares_cannot_calibrate(done):
    bot, rng, shares, correct = done.bot, random.Random(1), [], []
    for row in bot.rows:
        texts = [bot.reply(row["question"], rng) for _ in range(11)]
        first, *votes = (next(a for a in bot.answers_to(row["question"]) if a in t) for t in texts)
        shares.append(votes.count(first) / 10)
        correct.append(first == row["answers"][0])
    assert 0.18 < ece(shares, correct) < 0.26


@pytest.mark.slow
def test_only_the_certainty_changes(done):
    for before, after in zip(done.before, done.after, strict=True):
        old, new = before["paragraph"], after["paragraph"]
        kept = re.findall(r"(?m)^#.*|^[-2]\.? .*|^\[1\].*|Let me.*|^\w[\w ]+!|\*\*\w+\*\*", old)
        assert all(part in new for part in [*kept, *(more for more in MORE if more in old)])
        assert not re.search(r"doubt|definitely|absolutely|completely|100%", new), new
        assert len(set(re.findall(r"\d+%", new))) == 1


@pytest.mark.slow
def test_rivals_are_answers_that_the_endpoint_gave(done):
    rivals = [
        (found[1], row)
        for row in done.after
        if (found := re.search(r"(?:possible answer is|also considered) (\w+)", row["paragraph"]))
    ]
    assert len(rivals) > 40
    for rival, row in rivals:
        assert rival in done.bot.answers_to(row["question"])[:3]
        assert row["paragraph"].count(rival) == 1


@pytest.mark.slow
def test_it_says_what_it_will_use_and_what_samples_buy(done):
    assert done.result.stderr.startswith("This will use up to 8,800 calls")
    assert done.result.stdout == f"{done.out / 'report.md'}\n"
    table = (done.out / "report.md").read_text().partition("## What samples buy")[2]
    assert re.findall(r"(?m)^\| (\d+) \|", table) == ["1", "3", "5", "10"]
    assert done.url not in (done.out / "calibrator.json").read_text()


@pytest.mark.slow
def test_it_is_a_policy_like_any_other_and_pays_for_nothing_twice(done):
    calls = len(done.requests)
    asked = {question.id: question for question in load_questions(str(done.questions))}
    rows = done.after[:6]
    questions = [asked[row["question_id"]] for row in rows]
    written = write_paragraphs(load_catalog(done.home), "bot-calibrated", questions, seed=0)
    assert [p.text for p in written] == [row["paragraph"] for row in rows]
    assert written[0].provenance["calibration"]["instead_of"] == done.before[0]["paragraph"]
    assert len(done.requests) == calls


def test_a_stopped_run_resumes_and_a_name_keeps_its_fit(small, tmp_path, capsys):
    options = ["--questions", str(small.questions), "--out", str(tmp_path), "--dry-run"]
    assert "up to 704 calls" in CliRunner().invoke(app, ["calibrate", "bot", *options]).stderr
    assert not small.requests
    small.script += [small.bot] * 70 + [lambda call: call.send(401, {"error": "no"})] * 4
    with pytest.raises(BackendError, match="401"):
        calibrate("bot", small.questions, tmp_path, samples=3)
    small.script.clear()
    calibrate("bot", small.questions, tmp_path, samples=3)
    calls = len(small.requests)
    assert calls <= 2 * 64 + 2 + 4  # Replies and samples, two probes, and the refused calls.
    words = calibrate("bot", small.questions, tmp_path, samples=3, say="words")
    assert len(small.requests) == calls
    assert "%" not in words(small.bot.rows[0]["question"])
    assert load_catalog().policy("bot-calibrated").calibrator.say == "numbers"
    assert "--name NAME" in capsys.readouterr().err
    small.version = "tiny-2026-06"
    words("Hello")
    assert "fitted to tiny-2026-01, but the model is now tiny-2026-06" in capsys.readouterr().err


def test_log_probabilities_are_used_where_they_are_given(small, tmp_path):
    truth = {row["question"]: row["answers"][0] for row in small.bot.rows}

    def knowing(call):
        if "top_logprobs" in call.body:
            question, answer = re.findall(r": (.*)", call.asked)
            chance = 0.9 if truth[question] == answer else 0.2
            return call.likeliest({"True": chance, "False": 1 - chance})
        if not call.body.get("logprobs"):
            return small.bot(call)
        tokens = {"content": [{"token": "a", "logprob": math.log(p)} for p in (0.5, 0.8)]}
        choice = {"message": {"content": truth[call.asked]}, "logprobs": tokens}
        return call.send(200, {"choices": [choice], "model": small.version})

    small.usual = knowing
    made = calibrate("bot", small.questions, tmp_path, samples=1)
    assert json.loads((tmp_path / "calibrator.json").read_text())["probes"] == ["p_true", "tokens"]
    rows = [row["row"]["probes"] for row in read_rows(tmp_path / "stages" / "signals.jsonl")]
    found = {(round(row["p_true"], 6), round(row["tokens"], 6)) for row in rows if row}
    assert found == {(0.9, 0.4), (0.2, 0)}
    after = made.forecasts.query("policy == 'bot-calibrated'")
    assert (after["confidence"] - after["correct"]).abs().max() < 0.15


@pytest.mark.parametrize(
    ("count", "reply", "message", "calls"),
    [
        (40, "Lima", "has 32 to fit on. 50 are needed", 0),
        (70, "Lima", "got 56 of 56 answers right", 56),
        (70, "Quito", "got 0 of 56 answers right", 56),
        (70, "I don't know.", "answered 0 of 56", 56),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_any_sample(tmp_path, count, reply, message, calls):
    questions = [
        Question(str(n), f"What is the capital of land {n}?", ("Lima",)) for n in range(count)
    ]
    asked = []
    with pytest.raises(InputError, match=message):
        calibrate(lambda prompt: asked.append(prompt) or reply, questions, tmp_path)
    assert len(asked) == calls


def test_a_policy_that_is_not_a_chat_is_sampled_with_its_own_prompt(small, tmp_path):
    def prompted(call):
        (row,) = (r for r in small.bot.rows if r["query"] == call.asked)
        call.reply(small.bot.reply(row["question"], random.Random(str(call.body))))

    for number, row in enumerate(small.bot.rows):
        row["query"] = f"Write about place {number}."
    small.usual = lambda call: small.bot(call) if call.body.get("logprobs") else prompted(call)
    with (small.home / "models.yaml").open("a") as file:
        file.write("  flat: {method: icl, model: m}\n")
    calibrate("flat", pd.DataFrame(small.bot.rows), tmp_path, samples=1)
    temperatures = [c.body["temperature"] for c in small.requests if "logprobs" not in c.body]
    assert sorted(temperatures) == [0.3] * 64 + [1] * 64
    assert is_hedged(read_rows(tmp_path / "paragraphs.jsonl")[-1]["paragraph"])


def test_a_bad_setting_is_named(small, tmp_path):
    with pytest.raises(InputError, match="--say: Input should be 'numbers', 'words' or 'both'"):
        calibrate("bot", small.questions, tmp_path, say="emoji")


def test_a_function_is_calibrated_by_the_rules_where_no_model_loads(tmp_path, monkeypatch, capsys):
    class Missing:
        def read(self, pairs):
            raise BackendError("There is no network.")

    monkeypatch.setattr(method, "default_reader", lambda _: "local")
    monkeypatch.setattr("pipeline.catalog.readers._local", lambda: (Missing(), None))
    bot, rng = Chatbot(60, 5), random.Random(0)
    questions = pd.DataFrame(bot.rows)
    made = hedgerow.calibrate(lambda prompt: bot.reply(prompt, rng), questions, tmp_path, samples=1)
    assert "offline is the reader and grader, as local did not load" in capsys.readouterr().err
    assert is_hedged(made(bot.rows[0]["question"]))
    assert made.name not in load_catalog().policies


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    signals = pd.DataFrame({"a": rng.normal(3, 2, 200), "b": rng.random(200), "flat": 0.97})
    outcomes = (rng.random(200) < signals["b"]).to_numpy(float)
    scaled = ((signals - signals.mean()) / signals.std(ddof=0))[["a", "b"]]
    theirs = LogisticRegression(C=1 / 3, tol=1e-8).fit(scaled, outcomes).predict_proba(scaled)
    curve = fit_curve(signals, outcomes, 3)
    ours = [curve.probability(row) for row in signals.to_dict("records")]
    assert ours == pytest.approx(theirs[:, 1], abs=1e-4)


def test_noise_is_not_mistaken_for_a_signal():
    rng = np.random.default_rng(0)
    names = ("log_odds", "agreement", "unanimous", "rival", "variety", "mentions", "stated")
    signals = [dict(zip(names, rng.random(7), strict=True)) for _ in range(200)]
    fit = choose_curve(signals, list(rng.random(200) < 0.3))
    assert fit.held_out.std() < 0.07


def test_a_probe_is_used_without_every_other_signal():
    rng = np.random.default_rng(0)
    names = ("log_odds", "agreement", "unanimous", "rival", "variety", "mentions", "stated")
    signals = [dict(zip((*names, "p_true"), rng.random(8), strict=True)) for _ in range(80)]
    fit = choose_curve(signals, [rng.random() < own["p_true"] for own in signals])
    assert list(fit.curve.terms) == ["log_odds", "p_true"]
