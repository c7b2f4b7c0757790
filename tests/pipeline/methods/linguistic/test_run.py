import csv
import json
import math
import shutil
from dataclasses import replace
from functools import partial
from typing import get_args

import pytest
from typer.testing import CliRunner

pytest.importorskip("torch")

from analysis.errors import InputError
from analysis.forecast_table import read_forecasts
from analysis.report import Settings, analyze
from pipeline.backends.local_weights import weights_hash
from pipeline.catalog.models import Catalog, LocalModel, load_catalog
from pipeline.catalog.trained import add_policy
from pipeline.cli.app import app
from pipeline.methods.linguistic.method import LINGUISTIC
from pipeline.methods.linguistic.recipe import LinguisticRecipe, PolicyName
from pipeline.policies.writing import write_paragraphs
from pipeline.questions.loading import load_questions
from pipeline.readers.fitted.reader import Fitting
from pipeline.readers.rules.reader import read_paragraph
from pipeline.runs.runner import run_method

TINY = {
    "model": "tiny",
    "policies": ["icl", "lc-sft"],
    "questions": {"train": 4, "reward": 5, "ppo": 2, "validation": 2, "test": 3},
    "sampling": {"samples": 2},
    "writing": {"max_tokens": 8},
    "sft": {"batch_size": 2, "lora_rank": 2},
    "ppo": {"steps": 2, "queries": 2, "rollouts": 2, "validate_every": 1},
}
POLICIES = list(get_args(PolicyName))


@pytest.fixture(scope="module")
def questions():
    return load_questions("starter")[:40]


@pytest.fixture(scope="module")
def run(tiny_model, questions, tmp_path_factory):
    models = {"tiny": LocalModel(model=str(tiny_model), device="cpu")}
    usual = TINY | {"surrogate": {"model": str(tiny_model), "epochs": 1}}
    empty = tmp_path_factory.mktemp("home")

    def run(out, asked=questions, only=(), home=empty, **changes):
        recipe, catalog = LinguisticRecipe(**usual | changes), Catalog(home, models, {})
        chosen, sources = recipe.chosen(only), ["questions.csv"]
        return run_method(LINGUISTIC, catalog, recipe, asked, out, sources=sources, policies=chosen)

    return run


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    """A run of every policy. Tests that change it take `copy`."""
    return run(tmp_path_factory.mktemp("finished"), policies=POLICIES).parent


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def stages_run(capsys):
    lines = capsys.readouterr().err.splitlines()
    return [line.partition(":")[0] for line in lines if ": done in" in line]


def test_no_stage_trains_on_another_parts_questions(finished, questions):
    by_id = {question.id: question for question in questions}
    splits = {row["id"]: row["split"] for row in rows_of(finished / "splits.jsonl")}
    assert len(splits) == 16
    tested = {row["question_id"] for row in rows_of(finished / "forecasts.csv")}
    assert {(by_id[id].split, splits[id]) for id in tested} == {("test", "test")}
    for stage, split in [
        ("samples", "train"),
        ("summaries", "train"),
        ("sampled-teacher", "train"),
        ("sampled-lc-sft", "reward"),
        ("sampled-factuality-sft", "reward"),
    ]:
        queries = {r["row"]["query"] for r in rows_of(finished / "stages" / f"{stage}.jsonl")}
        assert queries == {by_id[id].query for id in splits if splits[id] == split}


def test_each_forecast_is_the_graded_reading_of_its_own_policys_paragraph(
    run, copy, questions, capsys
):
    # The model writes nonsense. One piece of it becomes the right answer to its question.
    lucky = next(row for row in rows_of(copy / "forecasts.csv") if len(row["answer"]) > 2)
    asked = [
        replace(q, answers=(lucky["answer"],)) if q.id == lucky["question_id"] else q
        for q in questions
    ]
    forecasts = rows_of(run(copy, asked, policies=POLICIES))
    assert not set(stages_run(capsys)) & set(POLICIES), "test answers must not reach training"
    assert [row["policy"] for row in forecasts] == [name for name in POLICIES for _ in range(3)]
    paragraphs = rows_of(copy / "paragraphs.jsonl")
    for row, written in zip(forecasts, paragraphs, strict=True):
        reading = read_paragraph(written["question"], written["paragraph"])
        assert (row["policy"], row["question_id"]) == (written["policy"], written["question_id"])
        assert row["answer"].removeprefix("'") == (reading.answer or "")
        assert row["confidence"] == (f"{reading.confidence:g}" if reading.answer else "")
        is_lucky = all(row[key] == lucky[key] for key in ("question_id", "answer"))
        assert row["correct"] == ("" if reading.error else str(int(is_lucky)))
        folder = copy / row["policy"]
        own = weights_hash(folder) if folder.exists() else None
        assert written["provenance"].get("adapter_sha256") == own
    assert len({row["provenance"].get("adapter_sha256") for row in paragraphs} - {None}) == 6
    assert {(r["reader"], r["reader_kind"], r["grader"]) for r in forecasts} == {
        ("offline", "simulated", "offline")
    }
    assert f"| {lucky['policy']} | 3 | 0.333 " in (copy / "report.md").read_text()


def test_the_report_and_the_model_cards(finished):
    report = (finished / "report.md").read_text()
    assert "it also taught the surrogate" in report
    for policy, start in [
        ("lc-rl", "lc-sft"),
        ("lc-rl-ablation", "outcome-sft"),
        ("factuality-rl", "factuality-sft"),
    ]:
        assert f"| {policy} − {start} |" in report
        briers = [row["validation_brier"] for row in rows_of(finished / policy / "history.jsonl")]
        kept = min((2, 1, 0), key=briers.__getitem__)
        line = f"| {policy} | {start} | {kept} of 2 | {min(briers):.3f} |"
        card = (finished / policy / "README.md").read_text()
        assert line in report
        assert line in card
        assert str(finished.parent) not in card + report
        assert (finished / policy / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_recalibration_has_queries_of_its_own_and_ppo_builds_on_both_passes(run, tmp_path):
    run(tmp_path, policies=["lc-rl"], start="outcome-sft", recalibration=9)
    first, second = (
        {row["row"]["query"] for row in rows_of(tmp_path / "stages" / f"{stage}.jsonl")}
        for stage in ("samples", "sampled-outcome-draft")
    )
    assert (len(first), len(second), first & second) == (2, 2, set())
    adapter = json.loads((tmp_path / "lc-rl" / "adapter_config.json").read_text())
    assert (adapter["r"], adapter["lora_alpha"]) == (2, 32)


def test_a_fully_tuned_policy_is_added_like_any_other(run, tmp_path):
    run(tmp_path / "run", policies=["lc-rl"], sft={"lora_rank": None})
    tested = rows_of(tmp_path / "run" / "paragraphs.jsonl")[0]
    add_policy(load_catalog(), tmp_path / "run" / "lc-rl")
    shutil.rmtree(tmp_path / "run")
    asked = [q for q in load_questions("starter") if q.id == tested["question_id"]]
    assert write_paragraphs(load_catalog(), "lc-rl", asked, seed=0)[0].to_row() == tested
    assert "adapter_sha256" not in tested["provenance"]


def test_only_the_stages_after_a_change_run_again(run, copy, capsys):
    again = partial(run, copy, policies=POLICIES, only=["lc-rl"])
    first = again().read_bytes()
    assert stages_run(capsys) == []
    again(unnamed_answers=10)
    assert stages_run(capsys)[0] == "lc-rl"
    again(only=["lc-sft"], sft=TINY["sft"] | {"learning_rate": 0.05})
    assert stages_run(capsys)[:2] == ["lc-sft", "paragraphs-lc-sft"]
    assert again().read_bytes() == first
    assert stages_run(capsys) == [], "the first weights come back from `earlier`"


@pytest.mark.parametrize(
    ("changed", "stale"),
    [
        ("pipeline/readers/rules/reader.py", ["readings"]),
        ("pipeline/training/sft.py", ["lc-sft"]),
        ("pipeline/runs/report.py", []),
    ],
)
def test_an_upgrade_runs_again_what_its_code_makes(run, copy, upgrade, capsys, changed, stale):
    weights = (copy / "lc-sft" / "adapter_model.safetensors").read_bytes()
    upgrade(changed)
    run(copy, policies=POLICIES, only=["lc-sft"])
    assert [s for s in stages_run(capsys) if s not in ("grades", "outcomes")] == stale
    kept = copy / "earlier" / "lc-sft" / "1" / "adapter_model.safetensors"
    assert kept.exists() == ("lc-sft" in stale)
    assert not kept.exists() or kept.read_bytes() == weights


def test_a_model_can_write_the_summaries(run, tmp_path):
    run(tmp_path, only=["lc-sft"], sampling={"samples": 2, "summariser": "tiny"})
    assert json.loads((tmp_path / "lc-sft" / "policy.json").read_text())["opening"] is False


def test_an_added_policy_writes_what_it_wrote_in_its_run(copy, questions):
    tested = rows_of(copy / "paragraphs.jsonl")[-1]
    for _ in range(2):
        added = CliRunner().invoke(app, ["policies", "add", str(copy / "factuality-rl")])
        assert added.stdout == "factuality-rl\n"
    assert "trained/factuality-rl" in CliRunner().invoke(app, "policies").stdout
    shutil.rmtree(copy)
    asked = [question for question in questions if question.id == tested["question_id"]]
    (paragraph,) = write_paragraphs(load_catalog(), "factuality-rl", asked, seed=0)
    assert paragraph.to_row() == tested


def test_a_policys_name_is_never_given_other_weights(copy, tmp_path):
    add_policy(load_catalog(), copy / "lc-sft")
    for folder, name, message in [
        ("run/lc-rl", "lc-sft", "already a policy named 'lc-sft'"),
        ("run/lc-sft", "icl", "already a policy named 'icl'"),
        ("run/lc-sft", "../up", "use up to 64 letters"),
        ("run", None, r"Did you mean .*run/lc-sft or"),
    ]:
        with pytest.raises(InputError, match=message):
            add_policy(load_catalog(), tmp_path / folder, name=name)


def test_a_run_that_cannot_finish_does_not_start(run, tmp_path):
    with pytest.raises(InputError, match="recipe's reader: there is no reader named 'gpt'"):
        run(tmp_path / "run", reader="gpt")
    only_test = [q for q in load_questions("starter") if q.split == "test"]
    with pytest.raises(InputError, match=r"questions\.csv: no question is left to train on"):
        run(tmp_path / "run", only_test)
    with pytest.raises(InputError, match="--policy lc-rl: the recipe's policies are icl, lc-sft"):
        run(tmp_path / "run", only=["lc-rl"])
    with pytest.raises(InputError, match=r"surrogate\.model: There is no model folder"):
        run(tmp_path / "run", policies=["lc-rl"], surrogate={"model": str(tmp_path / "none")})
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_smoke_recipe_on_a_real_model_and_a_plain_csv(smollm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    capitals = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Spain": "Madrid"}
    capitals |= {"Germany": "Berlin", "Russia": "Moscow", "Greece": "Athens"}
    lines = [f"What is the capital of {country}?,{city}" for country, city in capitals.items()]
    (tmp_path / "capitals.csv").write_text("\n".join(["question,answer", *lines]))
    # lc-rl passes through every kind of stage. The tiny model runs the other policies.
    command = "train smoke --questions capitals.csv --out run -p icl -p lc-rl"
    result = CliRunner().invoke(app, command)
    assert result.stdout == "run/forecasts.csv\n", result.stderr
    report = analyze(read_forecasts(tmp_path / "run" / "forecasts.csv"), Settings(resamples=1))
    assert set(report.policies) == {"icl", "lc-rl"}
    recipe = json.loads((tmp_path / "run" / "recipe.json").read_text())
    assert set(recipe["policies"]) == set(POLICIES) - {"lc-rl-ablation"}
    assert report.policies["icl"].readers["simulated"].accuracy.value == 1


def test_a_reader_fitted_to_people_teaches_the_surrogate(run, copy, tiny_model, home):
    # A level counts twice, so these people take 0.2 less than the offline reader does.
    weights = {"level of words": -0.1, "level of figures": -0.1}
    fitting = Fitting(base="offline", source="s", forecasts=50, weights=weights, items=frozenset())
    (home / "readers").mkdir(parents=True)
    (home / "readers" / "ours.json").write_text(fitting.model_dump_json())
    labels, taught_by_rules = copy / "stages" / "labels.jsonl", weights_hash(copy / "surrogate")

    def confidences(teacher):
        labels.unlink()
        surrogate = {"model": str(tiny_model), "epochs": 1, "teacher": teacher}
        run(copy, home=home, policies=POLICIES, only=["lc-rl"], surrogate=surrogate)
        return [row["row"]["confidence"] for row in rows_of(labels) if row["row"]["answer"]]

    plain = confidences("offline")
    assert plain
    assert confidences("ours") == pytest.approx([max(0, p - 0.2) for p in plain])
    assert weights_hash(copy / "surrogate") != taught_by_rules


def test_the_teacher_can_give_the_rewards_in_place_of_a_surrogate(run, tiny_model, tmp_path):
    run(tmp_path, policies=["lc-rl"], surrogate={"model": str(tiny_model), "bypass": True})
    assert not (tmp_path / "surrogate").exists()
    assert "This reader also gave the rewards." in (tmp_path / "report.md").read_text()
    assert all("validation_reward" in row for row in rows_of(tmp_path / "lc-rl/history.jsonl"))


def test_prose_and_the_exact_objective_on_a_real_model(smollm, tmp_path):
    recipe = LinguisticRecipe(
        model="smollm2-135m",
        questions={"train": 4, "ppo": 4, "validation": 2, "test": 2},
        writing={"prose": True, "noted": True, "max_tokens": 32},
        sft={"lora_rank": 2, "lora_layers": 1},
        objective="exact",
        exact={"batch_size": 4, "soft_targets": 0.5, "rehearsed": 1},
    )
    asked = [q for q in load_questions("starter") if q.topic == "capitals"][:30]
    run_method(
        LINGUISTIC, load_catalog(), recipe, asked, tmp_path, sources=["q"], policies=["lc-rl"]
    )
    start, *steps = rows_of(tmp_path / "lc-rl/history.jsonl")
    assert (start["step"], steps[-1]["episodes"]) == (0, 5)
    # Every hedge leaves a reader between 5% and 98% sure.
    assert math.log(0.02) < sum(step["reward"] for step in steps) / len(steps) < 0
    for policy in ("lc-sft", "lc-rl"):
        assert json.loads((tmp_path / policy / "policy.json").read_text())["noted"]
    assert not (tmp_path / "surrogate").exists()
