import hashlib
import os
import shutil

import pytest

torch = pytest.importorskip("torch")

from transformers import AutoTokenizer  # noqa: E402

from pipeline.backends.base import BackendError, Decoding, Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend, encode_prompt  # noqa: E402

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
