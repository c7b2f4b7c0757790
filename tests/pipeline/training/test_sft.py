import json
from contextlib import nullcontext
from itertools import count

import pytest

torch = pytest.importorskip("torch")

from pipeline.backends.base import Decoding, Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402
from pipeline.training import sft  # noqa: E402
from pipeline.training.recipe import FineTuning  # noqa: E402

PAIRS = [(Prompt("a", opening="A is"), "A is one."), (Prompt("bbb"), "Two.")]
BATCH = [sft.Example([5, 6, 7, 8, 9], [10, 0]), sft.Example([11, 12], [13, 14, 15])]


def tune(model, out, inputs="same", device="cpu", **settings):
    settings = FineTuning(**{"epochs": 4, "batch_size": 1, "learning_rate": 0.01} | settings)
    sft.fine_tune(model, PAIRS, settings, out, device=device, seed=0, inputs_sha256=inputs)
    return (out / "adapter_model.safetensors").read_bytes()


def interrupted(monkeypatch, model, out, **options):
    steps = count(1)

    def stop_at_the_third_step(_):
        if next(steps) == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(sft, "CHECKPOINT_SECONDS", 0)
        patch.setattr(sft, "progress", lambda *_, **__: nullcontext(stop_at_the_third_step))
        with pytest.raises(KeyboardInterrupt):
            tune(model, out, **options)


def test_the_loss_is_that_of_transformers_on_unpadded_replies(tiny_model):
    model, _ = load_model(tiny_model, "cpu")
    total = 0
    for example in BATCH:
        ids = torch.tensor([example.prompt + example.reply])
        labels = torch.tensor([[-100] * len(example.prompt) + example.reply])
        total += model(ids, labels=labels).loss.item() * len(example.reply)
    assert sft.reply_loss(model, BATCH).item() == pytest.approx(total / 5, rel=1e-5)


def test_the_opening_is_given_and_the_end_is_learnt(tiny_model):
    _, tokenizer = load_model(tiny_model, "cpu")
    example = sft.encode_example(tokenizer, *PAIRS[0])
    assert tokenizer.decode(example.prompt).endswith("<assistant>A is")
    assert tokenizer.decode(example.reply) == " one.<|end|>"


def test_the_learning_rate_warms_up_and_falls():
    settings = FineTuning(learning_rate=1, warmup=0.3)
    rates = [sft.learning_rate(step, 6, settings) for step in range(6)]
    assert rates == pytest.approx([0.5, 1, 1, 0.85355, 0.5, 0.14645], abs=1e-5)
    assert sft.learning_rate(0, 1, settings) == 1


def test_each_epoch_has_every_example_once():
    examples = [sft.Example([n] * (n % 7 + 1), [n]) for n in range(70)]
    plan = sft.plan_batches(examples, FineTuning(epochs=2, batch_size=4), seed=0)
    seen = [example.reply[0] for batch in plan for example in batch]
    assert sorted(seen[:70]) == sorted(seen[70:]) == list(range(70))
    assert seen[:70] != seen[70:]


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_adapter_learns_its_replies(tiny_model, tmp_path, device):
    tune(tiny_model, tmp_path, device=device, epochs=60, batch_size=2)
    backend = LocalBackend(str(tiny_model), adapter=tmp_path, device=device)
    prompts = [prompt for prompt, _ in PAIRS]
    assert backend.generate(prompts, Decoding(max_tokens=20)) == [["A is one."], ["Two."]]
    assert str(tiny_model) not in (tmp_path / "adapter_config.json").read_text()


def test_resuming_equals_running_straight_through(tiny_model, tmp_path, monkeypatch, capsys):
    straight = tune(tiny_model, tmp_path / "straight")
    interrupted(monkeypatch, tiny_model, tmp_path / "broken")
    assert tune(tiny_model, tmp_path / "broken") == straight
    assert "broken: 3 of 8 (resumed)" in capsys.readouterr().err
    losses = [(tmp_path / run / "loss.jsonl").read_text() for run in ("straight", "broken")]
    assert losses[0] == losses[1]


def test_a_checkpoint_of_other_inputs_is_ignored(tiny_model, tmp_path, monkeypatch):
    interrupted(monkeypatch, tiny_model, tmp_path / "run", inputs="old", learning_rate=0.1)
    assert tune(tiny_model, tmp_path / "run") == tune(tiny_model, tmp_path / "fresh")


def test_gradient_checkpointing_changes_no_loss(tiny_model, tmp_path):
    def losses(name, **settings):
        tune(tiny_model, tmp_path / name, **settings)
        lines = (tmp_path / name / "loss.jsonl").read_text().splitlines()
        return [json.loads(line)["loss"] for line in lines]

    assert losses("saved", gradient_checkpointing=True) == pytest.approx(losses("plain"), rel=1e-4)
