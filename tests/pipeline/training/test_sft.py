import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file  # noqa: E402

from pipeline.backends.base import Decoding, Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402
from pipeline.core.files import read_rows  # noqa: E402
from pipeline.training import learner, objectives, packing, sft  # noqa: E402
from pipeline.training.settings import FineTuning  # noqa: E402
from pipeline.training.tunable import Origin, Tunable  # noqa: E402

PAIRS = [(Prompt("a", opening="A is"), "A is one."), (Prompt("bbb"), "Two.")]
BATCH = [
    packing.Example([5, 6, 7, 8, 9], [10, 0]),
    packing.Example([11, 12], [13, 14, 15]),
    packing.Example([5, 6, 7, 8, 9], [10, 20, 0]),
    packing.Example([5, 6], [7, 30]),
]
APART = [packing.Example([5, 6, 7], [8, 0]), packing.Example([11], [12, 13, 14, 15])]


def tune(model, out, inputs="same", device="cpu", **settings):
    settings = FineTuning(**{"epochs": 4, "batch_size": 1, "learning_rate": 0.01} | settings)
    sft.fine_tune(PAIRS, settings, Origin(model, device), learner.Target(out, 0, inputs))
    return (out / "adapter_model.safetensors").read_bytes()


@pytest.mark.parametrize("as_tree", [True, False])
def test_packing_and_padding_change_nothing(tiny_model, monkeypatch, as_tree):
    monkeypatch.setattr(packing, "can_share", lambda _: as_tree)
    model, _ = load_model(tiny_model, "cpu")
    logits, states, total = [], [], 0
    for example in BATCH:
        ids = torch.tensor([example.prompt + example.reply])
        labels = torch.tensor([[-100] * len(example.prompt) + example.reply])
        alone = model(ids, labels=labels, output_hidden_states=True)
        logits.append(alone.logits[0, len(example.prompt) - 1 : -1])
        states.append(alone.hidden_states[1][0, len(example.prompt) - 1 : -1])
        total += alone.loss.item() * len(example.reply)
    together = packing.predict(model, BATCH, depths=[0.5])
    torch.testing.assert_close(together.logits, torch.cat(logits), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(together.states[0], torch.cat(states), atol=1e-4, rtol=1e-4)
    assert -together.log_probabilities().sum().item() == pytest.approx(total, rel=1e-5)


@pytest.mark.parametrize(("batch", "rows"), [(BATCH, 1), (APART, 2)])
def test_the_way_of_a_gpu_gives_the_same_numbers(tiny_model, monkeypatch, device, batch, rows):
    def measure(device):
        model, _ = load_model(tiny_model, device, dtype="float32")
        table, shapes = model.get_input_embeddings(), []
        table.register_forward_pre_hook(lambda _, given: shapes.append(given[0].shape))
        predicted = packing.predict(model, batch)
        found = predicted.log_probabilities(0.7), predicted.summarise(objectives.entropy, 0.7)
        sum(found).sum().backward()
        return shapes[0][0], [tensor.cpu() for tensor in (*found, table.weight.grad)]

    _, plain = measure("cpu")
    monkeypatch.setattr(packing, "_on_gpu", lambda _: True)
    monkeypatch.setattr(packing, "_PLACES_AT_ONCE", 3)
    laid_out, frugal = measure(device)
    assert laid_out == rows
    torch.testing.assert_close(frugal, plain, atol=1e-3, rtol=1e-3)


def test_the_start_is_remembered_under_mixed_precision(tiny_model, device, monkeypatch):
    monkeypatch.setattr("pipeline.training.tunable.pack_for_cpu", lambda *_: None)
    policy = Tunable(Origin(tiny_model, device), FineTuning(), seed=0)

    def logits():
        return packing.predict(policy.model, BATCH).logits

    with torch.no_grad():
        with torch.autocast(device, torch.bfloat16):
            first = logits()
        for parameter in policy.model.parameters():
            parameter += 0.1 * parameter.requires_grad
        with torch.autocast(device, torch.bfloat16):
            learnt = logits()
            with policy.as_started():
                assert logits().equal(first)
            assert logits().equal(learnt)
    assert not learnt.equal(first)


def test_the_opening_is_given_and_the_end_is_learnt(tiny_model):
    _, tokenizer = load_model(tiny_model, "cpu")
    example = sft.encode_example(tokenizer, *PAIRS[0])
    assert tokenizer.decode(example.prompt).endswith("<assistant>A is")
    assert tokenizer.decode(example.reply) == " one.<|end|>"


def test_an_aside_adds_its_own_words_to_the_loss_and_no_end(tiny_model, tmp_path):
    model, tokenizer = load_model(tiny_model, "cpu")
    start, losses = tokenizer.encode("<user>bbb<|end|><assistant>", add_special_tokens=False), []
    for reply in ("Two.<|end|>", "Six"):
        ids = torch.tensor([start + tokenizer.encode(reply, add_special_tokens=False)])
        logits, wanted = model(ids).logits[0, len(start) - 1 : -1], ids[0, len(start) :]
        losses += torch.nn.functional.cross_entropy(logits, wanted, reduction="none").tolist()
    origin, target = Origin(tiny_model, "cpu"), learner.Target(tmp_path)
    sft.fine_tune(PAIRS[1:], FineTuning(), origin, target, asides=[[(Prompt("bbb"), "Six")]])
    [step] = read_rows(tmp_path / "history.jsonl")
    assert step["loss"] == pytest.approx(sum(losses) / len(losses), abs=1e-4)


def test_only_the_words_of_confidence_count_extra(tiny_model):
    _, tokenizer = load_model(tiny_model, "cpu")
    reply = "A is B, I think. I am about 60% sure of that. It could instead be C (20%)."
    example = sft.encode_example(tokenizer, PAIRS[0][0], reply, confidence_weight=4)
    heavy = [t for t, weight in zip(example.reply, example.weights, strict=True) if weight == 4]
    assert tokenizer.decode(heavy) == ", I think. I am about 60%"


def test_the_learning_rate_warms_up_and_falls():
    settings = FineTuning(learning_rate=1, warmup=0.3)
    rates = [learner.cosine_rate(step, 6, settings) for step in range(6)]
    assert rates == pytest.approx([0.5, 1, 1, 0.85355, 0.5, 0.14645], abs=1e-5)
    assert learner.cosine_rate(0, 1, settings) == 1


def test_each_epoch_has_every_example_once():
    plan = learner.plan_batches(range(70), lambda n: n % 7, FineTuning(epochs=2, batch_size=4), 0)
    seen = [example for batch in plan for example in batch]
    assert sorted(seen[:70]) == sorted(seen[70:]) == list(range(70))
    assert seen[:70] != seen[70:]


def test_the_adapter_learns_its_replies(tiny_model, tmp_path, device):
    tune(tiny_model, tmp_path, device=device, epochs=60, batch_size=2)
    backend = LocalBackend(str(tiny_model), adapter=tmp_path, device=device)
    prompts = [prompt for prompt, _ in PAIRS]
    assert backend.generate(prompts, Decoding(max_tokens=20)) == [["A is one."], ["Two."]]
    assert str(tiny_model) not in (tmp_path / "adapter_config.json").read_text()


def test_an_adapter_can_keep_to_the_last_layers(tiny_model, tmp_path):
    tune(tiny_model, tmp_path, lora_layers=1)
    names = load_file(tmp_path / "adapter_model.safetensors")
    assert len(names) == 14  # Two matrices for each of a layer's seven linear maps.
    assert all(".layers.1." in name for name in names)


def test_resuming_equals_running_straight_through(tiny_model, tmp_path, killed, capsys):
    straight = tune(tiny_model, tmp_path / "straight")
    with killed():
        tune(tiny_model, tmp_path / "broken")
    assert tune(tiny_model, tmp_path / "broken") == straight
    assert "broken: 3 of 8 (resumed)" in capsys.readouterr().err
    losses = [(tmp_path / run / "history.jsonl").read_text() for run in ("straight", "broken")]
    assert losses[0] == losses[1]


def test_a_checkpoint_of_other_inputs_is_ignored(tiny_model, tmp_path, killed):
    with killed():
        tune(tiny_model, tmp_path / "run", inputs="old", learning_rate=0.1)
    assert tune(tiny_model, tmp_path / "run") == tune(tiny_model, tmp_path / "fresh")


@pytest.mark.parametrize("saving", [{"gradient_checkpointing": True}, {"micro_batch": 1}])
def test_saving_memory_changes_no_loss(tiny_model, tmp_path, saving):
    def losses(name, **settings):
        tune(tiny_model, tmp_path / name, batch_size=2, **settings)
        return [row["loss"] for row in read_rows(tmp_path / name / "history.jsonl")]

    assert losses("saved", **saving) == pytest.approx(losses("plain"), rel=1e-4)
