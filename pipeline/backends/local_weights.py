"""Finding, hashing and loading a model's weights. Only safetensors, and never a model's code."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from peft import PeftModel
from safetensors import SafetensorError

from pipeline.backends.base import BackendError

_WANTED = ["*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]
_LOAD_ERRORS = (OSError, ValueError, KeyError, RuntimeError, SafetensorError)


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
            folder = Path(
                snapshot_download(
                    model,
                    revision=revision,
                    allow_patterns=_WANTED,
                    ignore_patterns=["*/*"],
                    local_files_only=cached_only,
                )
            )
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


def load_model(folder: Path, device: str, adapter: Path | None = None) -> tuple[Any, Any]:
    """Return the model, with any LoRA adapter merged in, and its tokenizer."""
    if adapter and not (adapter / "adapter_model.safetensors").is_file():
        raise BackendError(f"{adapter} holds no LoRA adapter (adapter_model.safetensors).")
    transformers.logging.disable_progress_bar()
    use_bfloat16 = device.startswith("cuda") and torch.cuda.is_bf16_supported()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.bfloat16 if use_bfloat16 else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
        )
        if adapter:
            model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
        return model.to(device).eval(), tokenizer
    except _LOAD_ERRORS as error:
        raise BackendError(f"The model in {adapter or folder} did not load: {error}") from error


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
