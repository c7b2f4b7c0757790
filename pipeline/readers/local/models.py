"""The models behind `local`, each pinned so that a reading can be repeated."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pipeline.backends.base import BackendError
from pipeline.backends.local_packing import pack_for_cpu
from pipeline.backends.local_weights import best_device, find_weights, load_pretrained

_T = TypeVar("_T")
_TOKENS_PER_BATCH = 2048
# A tokenizer cannot serve two threads, and one model already uses every core.
ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Pinned:
    name: str
    revision: str


EXTRACTOR = Pinned("deepset/roberta-base-squad2", "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4")
ENTAILMENT = Pinned("cross-encoder/nli-deberta-v3-base", "6c749ce3425cd33b46d187e45b92bbf96ee12ec7")


def load(auto_class: Any, pinned: Pinned) -> tuple[Any, Any]:
    """The model, in float32 so that every machine reads alike, and its tokenizer."""
    try:
        folder = find_weights(pinned.name, pinned.revision)
    except BackendError as error:
        raise BackendError(
            f"`local` needs {pinned.name} from the Hugging Face hub, and could not download it. "
            "Check the network, or set HEDGEROW_READER=offline to read and grade by rules."
        ) from error
    tokenizing = {"split_special_tokens": True, "model_max_length": 10**9}
    model, tokenizer = load_pretrained(auto_class, folder, tokenizing)
    model.to(best_device()).eval()
    pack_for_cpu(model)
    return model, tokenizer


def in_batches(items: Sequence[_T], tokens: Callable[[_T], int]) -> Iterator[list[_T]]:
    """Items of like length go together, so that little of a batch is padding."""
    batch: list[_T] = []
    for item in sorted(items, key=tokens):
        if batch and (len(batch) + 1) * tokens(item) > _TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
