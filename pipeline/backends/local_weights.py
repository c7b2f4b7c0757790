"""Finding, hashing and loading a model's weights. Only safetensors, and never a model's code."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from peft import PeftModel
from safetensors import SafetensorError

from pipeline.backends.base import BackendError
from pipeline.backends.local_attention import attend_quickly
from pipeline.backends.local_packing import can_pack, has_fast_bfloat16

_SMALL_FILES = (
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "tokenizer.model",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "vocab.json",
    "merges.txt",
)
_LARGE = 1_000_000_000  # Bytes of weights. A smaller model is quick enough in float32.
_SHARD_INDEX = "model.safetensors.index.json"
LOAD_ERRORS = (OSError, ValueError, KeyError, RuntimeError, SafetensorError)


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def find_weights(model: str, revision: str | None = None) -> Path:
    """The folder of a model: a path, a copy in the Hugging Face cache, or a fresh download."""
    if Path(model).is_dir():
        return Path(model)
    if Path(model).is_absolute():
        raise BackendError(f"There is no model folder at {model}.")
    problem = ""
    for cached_only in (True, False):
        try:
            folder = _download(model, revision, cached_only=cached_only)
        # The hub's client lets its HTTP library's errors through, and that library changes.
        except Exception as error:
            problem = (str(error).strip().splitlines() or [type(error).__name__])[0]
            continue
        if _is_complete(folder):
            return folder
        problem = "it has no complete set of safetensors weights, the only format that is loaded"
    raise BackendError(
        f"The model {model} could not be downloaded ({problem.rstrip('.')}). Check its name and "
        "the network, or give the path of a folder that holds it in models.yaml."
    )


def weights_hash(folder: Path) -> str:
    """SHA-256 of the folder's safetensors files, joined in name order."""
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise BackendError(f"{folder} holds no safetensors weights, the only format loaded.")
    return _hash_files(tuple((file, file.stat().st_mtime_ns) for file in files))


def serving_dtype(folder: Path, device: str) -> str:
    """bfloat16 where the hardware is fast at it. An adapter is trained and served in the same."""
    if device.startswith("cuda"):
        return "bfloat16" if torch.cuda.is_bf16_supported() else "float32"
    large = sum(file.stat().st_size for file in folder.glob("*.safetensors")) > _LARGE
    return "bfloat16" if large and has_fast_bfloat16(device) else "float32"


def load_model(
    folder: Path, device: str, adapter: Path | None = None, *, dtype: str | None = None
) -> tuple[Any, Any]:
    """Return the model and its tokenizer.

    A LoRA adapter is merged into float32 weights only: bfloat16 would round its small updates
    away, so there it stays beside them. For int8, the weights are float32 until `pack_for_cpu`.
    """
    dtype = dtype or serving_dtype(folder, device)
    if adapter and not (adapter / "adapter_model.safetensors").is_file():
        raise BackendError(f"{adapter} holds no LoRA adapter (adapter_model.safetensors).")
    if dtype == "int8" and not can_pack(device):
        raise BackendError("`dtype: int8` needs an x86 CPU with AVX2, and `device: cpu`.")
    floats = "float32" if dtype == "int8" else dtype
    model, tokenizer = load_pretrained(transformers.AutoModelForCausalLM, folder, dtype=floats)
    attend_quickly(model)
    with loading(adapter or folder):
        if adapter:
            adapted = PeftModel.from_pretrained(model, adapter)
            model = adapted.merge_and_unload() if dtype == "float32" else adapted.get_base_model()
        return model.to(device).eval(), tokenizer


def load_pretrained(
    auto_class: Any, folder: Path, tokenizing: Mapping[str, Any] | None = None, **options: Any
) -> tuple[Any, Any]:
    """A model of any kind, on the CPU and in float32 unless `options` say, and its tokenizer."""
    transformers.logging.disable_progress_bar()
    with loading(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, **tokenizing or {}
        )
        safely = {"use_safetensors": True, "trust_remote_code": False}
        model = auto_class.from_pretrained(folder, **{"dtype": "float32"} | options | safely)
    return model.eval(), tokenizer


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Turn what the libraries raise over a damaged folder into one message."""
    try:
        yield
    except LOAD_ERRORS as error:
        raise BackendError(f"The model in {folder} did not load: {error}") from error


def _download(model: str, revision: str | None, *, cached_only: bool) -> Path:
    """File by file, as transformers does it: some mirrors of the hub list no folders."""
    fetch = partial(hf_hub_download, model, revision=revision, local_files_only=cached_only)
    folder = Path(fetch("config.json")).parent
    if cached_only:
        return folder

    def fetch_if_there(name: str) -> None:
        try:
            fetch(name)
        except EntryNotFoundError as error:
            # A mirror's plain 404 arrives as the cause of a failure to connect.
            replies = [getattr(fault, "response", None) for fault in (error, error.__cause__)]
            if not any(getattr(reply, "status_code", None) == 404 for reply in replies):
                raise

    # The weights come last, so a folder that has them has all the rest.
    for name in (*_SMALL_FILES, _SHARD_INDEX):
        fetch_if_there(name)
    shards = {"model.safetensors"}
    if (folder / _SHARD_INDEX).is_file():
        shards = set(json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values())
    for name in sorted(shard for shard in shards if shard.endswith(".safetensors")):
        fetch_if_there(name)
    return folder


def _is_complete(folder: Path) -> bool:
    """An interrupted download leaves a folder with only some of its files."""
    shards = list(folder.glob("*.safetensors"))
    totals = {int(s.stem.rpartition("-of-")[2]) for s in shards if "-of-" in s.stem}
    return (
        len(shards) >= max(totals, default=1)
        and (folder / "config.json").is_file()
        and any(folder.glob("tokenizer*"))
    )


@cache
def _hash_files(files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256()
    for file, _modified in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
