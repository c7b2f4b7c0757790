import math

import pytest

torch = pytest.importorskip("torch")

from pipeline.backends.base import Prompt  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402
from pipeline.core.files import read_rows  # noqa: E402
from pipeline.methods.doubt import exact  # noqa: E402
from pipeline.methods.doubt.recipe import Exact  # noqa: E402
from pipeline.policies.two_pass.prompts import CUE, RATING, read_level  # noqa: E402
from pipeline.training import learner  # noqa: E402
from pipeline.training.settings import FineTuning  # noqa: E402
from pipeline.training.tunable import Origin  # noqa: E402

RARELY, USUALLY = (Prompt("?", opening=letter * 3 + CUE) for letter in "xo")
EPISODES = [(RARELY, n < 2) for n in range(10)] + [(USUALLY, n < 7) for n in range(10)]


def train(tiny_model, out, validate, **settings):
    exact.maximise(
        EPISODES,
        validate,
        "error",
        Exact(batch_size=20, micro_batch=20, learning_rate=0.01, **settings),
        FineTuning(lora_rank=None),
        Origin(tiny_model, "cpu"),
        learner.Target(out),
    )
    return read_rows(out / "history.jsonl")


def test_level_probabilities_match_a_plain_forward_pass(tiny_model):
    model, tokenizer = load_model(tiny_model, "cpu")
    prompts = [tokenizer.encode(text + CUE) for text in ("It is Lima", "It is Ica")]
    logs = exact.level_log_probabilities(model, prompts, exact.spell_levels(tokenizer))
    for level, text in {0: " 0", 1: " 1/", 7: " 7", 10: " 10"}.items():
        tokens = torch.tensor(prompts[1] + tokenizer.encode(text))
        each = model(tokens[None]).logits[0, :-1].log_softmax(1).gather(1, tokens[1:, None])
        assert logs[1, level].item() == pytest.approx(each[-len(text) :].sum().item(), abs=1e-4)


def test_what_is_not_a_level_earns_the_penalty():
    logs = torch.full((2, 11), -100.0)
    logs[:, 10], logs[:, 5] = math.log(0.5), math.log(0.25)
    expected, entropy = exact.expectations(logs, [True, False])
    others = 0.25 * 0.7996 + 0.25 * -3
    assert expected.tolist() == pytest.approx([0.5 + others, -0.5 + others], abs=1e-4)
    assert entropy.tolist() == pytest.approx([math.log(2)] * 2)


def test_it_learns_how_often_each_answer_is_right(tiny_model, tmp_path):
    def validate(write):
        return {"error": 0, "levels": list(map(read_level, write([RARELY, USUALLY], RATING)))}

    history = train(tiny_model, tmp_path, validate, epochs=120, validate_every=120)
    assert history[0]["levels"] == [None, None]
    assert history[-1]["levels"] == [2, 7]


def test_the_best_step_is_kept_and_a_resumed_run_matches(tiny_model, tmp_path, monkeypatch):
    def errors(*values):
        left = iter(values)
        return lambda _: {"error": next(left)}

    def weights(name):
        return (tmp_path / name / "model.safetensors").read_bytes()

    monkeypatch.setattr(learner, "CHECKPOINT_SECONDS", 0)
    settings = {"epochs": 4, "validate_every": 1}
    whole = train(tiny_model, tmp_path / "whole", errors(9, 3, 2, 1, 2), **settings)
    train(tiny_model, tmp_path / "last", errors(9, 3, 2, 1, 1), **settings)
    assert weights("whole") != weights("last")
    with pytest.raises(StopIteration):
        train(tiny_model, tmp_path / "broken", errors(9, 3, 2), **settings)
    assert train(tiny_model, tmp_path / "broken", errors(1, 2), **settings) == whole
    assert weights("broken") == weights("whole")
