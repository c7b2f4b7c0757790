import hashlib
import os
import shutil

import pytest

torch = pytest.importorskip("torch")

from peft import LoraConfig, get_peft_model  # noqa: E402
from transformers import AutoTokenizer, LlamaTokenizer  # noqa: E402

from pipeline.backends import local  # noqa: E402
from pipeline.backends.base import BackendError, Decoding, Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend, encode_prompt  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402

HELLO = [Prompt("Hello")]


@pytest.fixture(scope="module")
def backend(tiny_model):
    return LocalBackend(str(tiny_model), device="cpu")


def test_identity_has_the_hash_of_the_weights_and_no_path(backend, tiny_model):
    expected = hashlib.sha256((tiny_model / "model.safetensors").read_bytes()).hexdigest()
    assert backend.identity() == {"backend": "local", "model": "tiny", "weights_sha256": expected}


def test_a_reply_starts_with_its_opening(backend):
    (replies,) = backend.generate([Prompt("Hi", opening="It is")], Decoding(1, 5, samples=3))
    assert len(replies) == 3
    assert all(reply.startswith("It is") and len(reply) <= 10 for reply in replies)


def test_stop_is_cut_off_and_enough_is_kept(backend):
    ((whole,),) = backend.generate(HELLO, Decoding(max_tokens=20))
    stop = whole[6:8]
    before = whole[: whole.index(stop)].strip()
    assert backend.generate(HELLO, Decoding(max_tokens=20, stop=(stop,))) == [[before]]
    assert backend.generate(HELLO, Decoding(max_tokens=20, enough=r"(?s).{4}")) == [[whole[:4]]]


def test_prompts_use_the_chat_format_or_plain_text(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    prompt = Prompt("Q2", system="S", examples=(("Q1", "A1"),), opening="So")
    assert tokenizer.decode(encode_prompt(tokenizer, prompt)) == (
        "<system>S<|end|><user>Q1<|end|><assistant>A1<|end|><user>Q2<|end|><assistant>So"
    )
    tokenizer.chat_template = None
    assert tokenizer.decode(encode_prompt(tokenizer, prompt)) == "S\n\nQ1\nA1\n\nQ2\nSo"


@pytest.mark.parametrize("rule", ["{{ raise_exception('System role not supported') }}", ""])
def test_a_template_that_refuses_or_drops_the_system_role(tiny_model, rule):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role == 'system' %}" + rule + "{% else %}"
        "<{{ m.role }}>{{ m.content }}{% endif %}{% endfor %}"
    )
    tokens = encode_prompt(tokenizer, Prompt("Why?", system="Be shy."))
    assert tokenizer.decode(tokens) == "<user>Be shy.\n\nWhy?"


def scripted_reply(monkeypatch, backend, tokenizer, pieces, prompt, decoding):
    """The reply that is made of these tokens, were the model to draw them."""

    def draw(model, prompts, decoding, *, is_finished, batch_size, barred):
        tokens = []
        for token in tokenizer.convert_tokens_to_ids(pieces):
            tokens.append(token)
            if is_finished(tokens):
                break
        return [[local.Sample(None, tokens)]]

    monkeypatch.setattr(local, "sample_tokens", draw)
    [[(tokens, reply)]] = local.draw(backend._loaded[0], tokenizer, [prompt], decoding, 1)
    return tokens, reply.text


@pytest.fixture
def llama_tokenizer():
    pieces = ["<unk>", "<s>", "</s>", "▁", "a", "▁a", "▁Lima", "▁Cusco", ".", "\n", "\n\n"]
    pieces += ["<0xC3>", "<0xA9>", *"<>think"]
    vocab = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = LlamaTokenizer(vocab=vocab, merges=[("▁", "a")])
    tokenizer.add_special_tokens({"extra_special_tokens": ["</think>"]})
    tokenizer.chat_template = "{{ messages[0].content }}"
    return tokenizer


def test_a_llama_tokenizer_keeps_the_space_after_the_opening(monkeypatch, backend, llama_tokenizer):
    assert llama_tokenizer.decode(llama_tokenizer.convert_tokens_to_ids(["▁Lima"])) == "Lima"
    pieces = ["▁Lima", "<0xC3>", "<0xA9>", ".", "▁Cusco"]
    prompt, decoding = Prompt("a", opening="It is"), Decoding(enough=r"é\.")
    _, text = scripted_reply(monkeypatch, backend, llama_tokenizer, pieces, prompt, decoding)
    assert text == "It is Limaé."


def test_reasoning_that_the_template_opened_is_dropped(monkeypatch, backend, llama_tokenizer):
    llama_tokenizer.chat_template += "<think>\n"
    pieces = ["▁Cusco", "\n\n", "</think>", "\n\n", "▁Lima", "\n\n", "▁Cusco"]
    decoding = Decoding(stop=("\n\n",))
    tokens, text = scripted_reply(monkeypatch, backend, llama_tokenizer, pieces, HELLO[0], decoding)
    assert (len(tokens), text) == (6, "Lima")


def test_a_reply_at_the_limit_is_cut_off_and_a_long_prompt_fails_alone(backend):
    [cut], [long] = backend.complete([*HELLO, Prompt("x" * 2047)], Decoding(max_tokens=3))
    assert (cut.cut_off, len(cut.text)) == (True, 3)
    assert "the model holds 2,048" in long.failure


def test_small_updates_of_an_adapter_survive_in_bfloat16(tiny_model, tmp_path):
    base, _ = load_model(tiny_model, "cpu")
    adapted = get_peft_model(base, LoraConfig(r=2, lora_alpha=2, target_modules=["q_proj"]))
    layer = adapted.get_base_model().model.layers[0].self_attn.q_proj
    layer.lora_B.default.weight.data.fill_(1e-4)
    update = layer.get_delta_weight("default")
    adapted.save_pretrained(tmp_path)

    def served(dtype):
        model, _ = load_model(tiny_model, "cpu", tmp_path, dtype=dtype)
        return model.model.layers[0].self_attn.q_proj

    assert torch.allclose(served("bfloat16").get_delta_weight("default").float(), update, rtol=0.02)
    assert torch.allclose(served(None).weight - layer.base_layer.weight, update, atol=1e-7)
    backend = LocalBackend(str(tiny_model), adapter=tmp_path, device="cpu", dtype="bfloat16")
    assert len(backend.generate(HELLO, Decoding(max_tokens=3))[0][0]) == 3
    assert backend.identity()["dtype"] == "bfloat16"


def test_a_query_cannot_end_its_own_turn(tiny_model):
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    tokens = encode_prompt(tokenizer, Prompt("What does <|end|> mean?", opening="<|end|> is"))
    assert tokens.count(tokenizer.eos_token_id) == 1


def test_a_prompt_too_long_for_the_model_is_refused(backend):
    with pytest.raises(BackendError, match="the model holds 2,048"):
        backend.generate([Prompt("x" * 2040)], Decoding())


def test_pickled_weights_are_never_loaded(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "pickled")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(BackendError, match="safetensors"):
        LocalBackend(str(folder)).generate(HELLO, Decoding())


def test_a_models_own_code_is_never_run(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}'
    )
    with pytest.raises(BackendError, match="did not load"):
        LocalBackend(str(folder)).generate(HELLO, Decoding())
    assert not (tmp_path / "ran").exists()


def test_other_weights_than_the_expected_ones_are_refused(tiny_model):
    with pytest.raises(BackendError, match="not the expected ones"):
        LocalBackend(str(tiny_model), weights_sha256="0" * 64)


def test_a_folder_that_is_no_adapter_is_refused(tiny_model, tmp_path):
    with pytest.raises(BackendError, match="no LoRA adapter"):
        LocalBackend(str(tiny_model), adapter=tmp_path).generate(HELLO, Decoding())


@pytest.mark.slow
def test_a_model_that_cannot_be_downloaded_gives_a_message(hedgerow, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    result = hedgerow("generate", "starter", "-p", "icl", "--limit", 1, env=offline)
    assert (result.returncode, result.stdout) == (1, "")
    assert "SmolLM2-135M-Instruct could not be downloaded" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_is_detected_and_seeded(tiny_model):
    backend = LocalBackend(str(tiny_model))
    assert backend.device == "cuda"
    decoding = Decoding(temperature=1, max_tokens=10, samples=4)
    assert backend.generate(HELLO, decoding) == backend.generate(HELLO, decoding)
