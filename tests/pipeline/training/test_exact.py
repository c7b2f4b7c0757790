from functools import partial

import pytest

torch = pytest.importorskip("torch")

from pipeline.backends.base import Prompt  # noqa: E402
from pipeline.backends.local import encode_prompt  # noqa: E402
from pipeline.backends.local_weights import load_model, weights_hash  # noqa: E402
from pipeline.core.files import read_rows  # noqa: E402
from pipeline.training import frozen  # noqa: E402
from pipeline.training.exact import Episode, maximise  # noqa: E402
from pipeline.training.learner import Target  # noqa: E402
from pipeline.training.settings import Exact, FineTuning  # noqa: E402
from pipeline.training.tunable import Origin  # noqa: E402

REWARDS = {", 10% sure": -1.0, ", 15% sure": 0.5, ", 90% sure": 2.0}
EPISODES = [Episode(Prompt(f"Where is {n}?"), " Lima", [], [REWARDS]) for n in range(4)]
REHEARSED = [(Prompt("Say it."), "It is so.")]


@pytest.fixture
def train(tiny_model):
    def train(out, episodes=EPISODES, rehearsed=REHEARSED, **settings):
        tuning, origin = FineTuning(lora_rank=2, lora_layers=1), Origin(tiny_model, "cpu")
        exact = Exact(**{"epochs": 3, "batch_size": 2} | settings)
        # The score never changes, so the last step is kept.
        validate = lambda _: {"score": 0}  # noqa: E731
        maximise(episodes, rehearsed, validate, "score", exact, tuning, origin, Target(out, 0, "x"))
        return read_rows(out / "history.jsonl")

    return train


def test_the_reward_is_the_expectation_over_the_branches(train, tiny_model, tmp_path):
    model, tokenizer = load_model(tiny_model, "cpu")
    encode = partial(tokenizer.encode, add_special_tokens=False)
    logs = []
    for branch in (", 10", ", 15", ", 9"):  # Each as far as the token that tells it from the rest.
        tokens = torch.tensor(
            encode_prompt(tokenizer, EPISODES[0].prompt) + encode(" Lima" + branch)
        )
        each = model(tokens[None]).logits[0, :-1].log_softmax(1).gather(1, tokens[1:, None])
        logs.append(each[-len(branch) :].sum())
    expected = torch.stack(logs).softmax(0) @ torch.tensor(list(REWARDS.values()))
    history = train(tmp_path, EPISODES[:1], (), epochs=1)
    assert history[1]["reward"] == pytest.approx(expected.item(), abs=1e-4)


def test_remembering_the_frozen_layers_changes_nothing(train, tmp_path, monkeypatch):
    remembered = train(tmp_path / "remembered")
    monkeypatch.setattr(frozen, "_MOST_BYTES", 0)
    assert train(tmp_path / "computed") == remembered
    assert weights_hash(tmp_path / "computed") == weights_hash(tmp_path / "remembered")


def test_an_interrupted_run_resumes_to_the_same_weights(train, killed, tmp_path):
    train(tmp_path / "whole")
    with killed():
        train(tmp_path / "broken")
    train(tmp_path / "broken")
    assert weights_hash(tmp_path / "broken") == weights_hash(tmp_path / "whole")
