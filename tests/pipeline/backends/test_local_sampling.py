from collections import Counter
from functools import cache

import pytest

torch = pytest.importorskip("torch")

from transformers import AutoConfig, AutoModelForCausalLM  # noqa: E402

from pipeline.backends import local_caches  # noqa: E402
from pipeline.backends.base import Decoding  # noqa: E402
from pipeline.backends.local_attention import attend_quickly  # noqa: E402
from pipeline.backends.local_packing import has_fast_bfloat16, pack_for_cpu  # noqa: E402
from pipeline.backends.local_sampling import next_token_probabilities, sample_tokens  # noqa: E402

TRUNK = [5, 9, 14, 3, 22, 8]
PROMPTS = [[*TRUNK, 7], [*TRUNK, 11, 12, 13, 20], [*TRUNK, 7, 30], [*TRUNK, 7]]
SMALL = {"vocab_size": 40, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
GATED = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
ARCHITECTURES = {
    "llama": GATED,
    "qwen3": GATED,
    "gpt2": {},
    "mistral": GATED | {"sliding_window": 4},
    "gemma2": GATED | {"sliding_window": 4},
    "lfm2": GATED | {"layer_types": ["conv", "full_attention"]},
    "bloom": {},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 4},
}


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    """So that the cache has to grow."""
    monkeypatch.setattr(local_caches, "_SPARE_TOKENS", 2)


@cache
def build(architecture="llama", device="cpu"):
    torch.manual_seed(0)
    no_special = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"])
    settings = SMALL | ARCHITECTURES[architecture] | no_special
    config = AutoConfig.for_model(architecture, initializer_range=0.4, **settings)
    return AutoModelForCausalLM.from_config(config).eval().to(device)


def sample(model, prompts, batch_size=64, is_finished=lambda tokens: False, **decoding):
    settings = Decoding(**{"max_tokens": 8} | decoding)
    groups = sample_tokens(model, prompts, settings, is_finished=is_finished, batch_size=batch_size)
    return [[sample.tokens for sample in group] for group in groups]


def plain_greedy(model, prompt):
    ids = torch.tensor([prompt], device=model.device)
    return model.generate(ids, do_sample=False, max_new_tokens=8)[0, len(prompt) :].tolist()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_greedy_output_is_that_of_transformers(architecture):
    model = build(architecture)
    assert sample(model, PROMPTS, batch_size=3) == [[plain_greedy(model, p)] for p in PROMPTS]


@pytest.mark.parametrize("prompts", [[[4]], [[4], [5, 6]], [[4, 5], [4, 5, 6]]])
def test_prompts_that_share_nothing_or_everything(prompts):
    model = build()
    assert sample(model, prompts) == [[plain_greedy(model, p)] for p in prompts]


@pytest.mark.parametrize("architecture", ["llama", "mistral", "lfm2"])
def test_a_sample_depends_on_its_seed_and_not_on_its_batch(architecture):
    model = build(architecture)
    settings = {"temperature": 1, "samples": 4, "is_finished": lambda tokens: tokens[-1] < 8}
    together = sample(model, PROMPTS, **settings)
    assert together == [sample(model, [prompt], **settings)[0] for prompt in PROMPTS]
    assert together != sample(model, PROMPTS, seed=1, **settings)
    drawn = [tokens for group in together for tokens in group]
    assert len({len(tokens) for tokens in drawn}) > 1
    assert all(token >= 8 for tokens in drawn for token in tokens[:-1])


def test_samples_follow_the_tempered_distribution():
    model = build()
    (drawn,) = sample(model, [TRUNK], temperature=0.7, samples=4000, max_tokens=2)

    def next_token(prompt):
        return torch.softmax(model(torch.tensor([prompt])).logits[0, -1] / 0.7, dim=0)

    for (first, second), count in Counter(map(tuple, drawn)).most_common(5):
        expected = next_token(TRUNK)[first] * next_token([*TRUNK, first])[second]
        assert count / 4000 == pytest.approx(expected.item(), abs=0.025)


@pytest.mark.skipif(not has_fast_bfloat16("cpu"), reason="needs a CPU with bfloat16")
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_packed_weights_give_the_same_probabilities(architecture):
    model = build.__wrapped__(architecture).bfloat16()
    groups = [[token] for token in range(40)]
    plain = next_token_probabilities(model, PROMPTS, groups, 4)
    pack_for_cpu(model)
    assert not any(type(module) is torch.nn.Linear for module in model.modules())
    packed = next_token_probabilities(model, PROMPTS, groups, 4)
    assert packed == [pytest.approx(row, abs=0.02) for row in plain]


def test_a_gradient_passes_through_packed_weights():
    gradients = []
    for pack in (lambda _: None, pack_for_cpu):
        model = build.__wrapped__()
        pack(model)
        model(torch.tensor([TRUNK])).logits.square().sum().backward()
        gradients.append(model.model.layers[0].input_layernorm.weight.grad)
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_surprisal_is_that_of_a_plain_pass_with_quick_attention_too(architecture):
    plain, quick = (build.__wrapped__(architecture).bfloat16() for _ in range(2))
    quick.load_state_dict(plain.state_dict())
    attend_quickly(quick)
    decoding = Decoding(temperature=1.5, max_tokens=6, samples=2)
    groups = sample_tokens(quick, PROMPTS, decoding, is_finished=lambda _: False, batch_size=64)
    gaps = []
    for prompt, group in zip(PROMPTS, groups, strict=True):
        for own in group:
            logits = plain(torch.tensor([prompt + own.tokens])).logits[0, len(prompt) - 1 : -1]
            expected = -logits.float().log_softmax(1)[range(6), own.tokens]
            gaps += (expected - torch.tensor(own.surprisal)).abs().tolist()
    assert sum(gaps) / len(gaps) < 0.1  # bfloat16 keeps three digits.


def test_no_token_is_computed_twice():
    model, fed = build.__wrapped__(), []
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: fed.append(x[0].numel()))
    prompts = [[*TRUNK, 7, 8], [*TRUNK, 9, 10, 11]]
    sample(model, prompts, samples=8, max_tokens=3, batch_size=8)
    # The trunk; then for each prompt its branch and two steps of eight identical greedy samples.
    assert fed == [6, 2, 1, 1, 3, 1, 1]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("architecture", ["llama", "mistral"])
def test_greedy_output_on_cuda(architecture):
    model = build(architecture, "cuda")
    assert sample(model, PROMPTS) == [[plain_greedy(model, p)] for p in PROMPTS]


@pytest.mark.parametrize("architecture", ["llama", "mistral"])
def test_next_token_probabilities_are_those_of_a_plain_pass(architecture):
    model = build(architecture)
    found = next_token_probabilities(model, PROMPTS, [[3], [7, 8]], batch_size=3)
    for prompt, row in zip(PROMPTS, found, strict=True):
        plain = model(torch.tensor([prompt])).logits[0, -1].softmax(0).tolist()
        assert row == pytest.approx([plain[3], plain[7] + plain[8]], rel=1e-3)
