"""Running a model over prompts and replies, with no padding and no token computed twice.

As in sampling, a batch is laid out as one tree: what its sequences start with is held once, and a
mask lets each token see its own ancestors alone. Several replies to one prompt cost one prompt.
On a GPU, a large batch that shares little goes as padded rows, which need no mask.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from pipeline.backends.local_caches import Tokens, additive_mask, can_share

_PLACES_AT_ONCE = 512
# By arithmetic, masked attention over so many tokens costs an 8B model as much as all else.
_LONG_TREE = 8192


@dataclass(frozen=True)
class Example:
    prompt: Tokens
    reply: Tokens


@dataclass(frozen=True)
class Predictions:
    """One row for each token of each reply, in order, taken just before that token."""

    distinct: torch.Tensor  # Logits, [places, vocabulary]. Replies that start alike share places.
    places: torch.Tensor  # [tokens]
    tokens: torch.Tensor  # [tokens]
    states: list[torch.Tensor]  # For each depth asked for, [tokens, width]

    @property
    def logits(self) -> torch.Tensor:
        return self.distinct[self.places]

    def log_probabilities(self, temperature: float = 1.0) -> torch.Tensor:
        if _on_gpu(self.distinct):
            chosen = self.distinct[self.places, self.tokens].float() / temperature
            return chosen - self.summarise(partial(torch.logsumexp, dim=1), temperature)
        return (self.distinct.float() / temperature).log_softmax(dim=1)[self.places, self.tokens]

    def summarise(
        self, measure: Callable[[torch.Tensor], torch.Tensor], temperature: float
    ) -> torch.Tensor:
        """[tokens], where `measure` makes one number of each row of tempered float32 logits."""

        def of(logits: torch.Tensor) -> torch.Tensor:
            return measure(logits.float() / temperature)

        if not _on_gpu(self.distinct):
            return of(self.distinct)[self.places]
        # Each float32 copy of them all would take gigabytes, so none is made or kept.
        blocks = self.distinct.split(_PLACES_AT_ONCE)
        return torch.cat([checkpoint(of, b, use_reentrant=False) for b in blocks])[self.places]


def predict(model: Any, batch: Sequence[Example], depths: Sequence[float] = ()) -> Predictions:
    """`depths` asks for hidden states, from 0 (the embeddings) to 1 (the last layer)."""
    tree = _as_tree(batch, model) if can_share(model) else None
    inputs, rows, places = tree or _as_rows(batch, model)
    kept, columns = places.unique(return_inverse=True)
    output = model(
        **inputs, logits_to_keep=kept, use_cache=False, output_hidden_states=bool(depths)
    )
    layers = output.hidden_states
    return Predictions(
        distinct=output.logits.flatten(end_dim=1),
        places=rows * len(kept) + columns,
        tokens=torch.tensor([token for e in batch for token in e.reply], device=places.device),
        states=[layers[round(depth * (len(layers) - 1))][rows, places] for depth in depths],
    )


_Layout = tuple[dict[str, torch.Tensor], torch.Tensor, torch.Tensor]
"""The model's inputs, and the row and place in them from which each reply token is predicted."""


def _on_gpu(holder: Any) -> bool:
    return bool(holder.device.type == "cuda")


def _as_tree(batch: Sequence[Example], model: Any) -> _Layout | None:
    """None where rows are cheaper: the mask grows with the square, and excludes FlashAttention."""
    nodes: dict[tuple[int, int], int] = {}  # (parent, token) -> place
    places = []
    for example in batch:
        path = [-1]
        for token in example.prompt + example.reply[:-1]:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        places += path[len(example.prompt) :] if example.reply else []
    size, depth = len(nodes), _width(batch)
    if _on_gpu(model) and size * (1 + size / _LONG_TREE) > len(batch) * depth:
        return None
    visible = torch.eye(size, dtype=torch.bool, device=model.device)
    parents = [place if parent < 0 else parent for (parent, _), place in nodes.items()]
    above = torch.tensor(parents, device=model.device)
    for _ in range(depth.bit_length()):  # Each round doubles how far back a token sees.
        visible |= visible[above]
        above = above[above]
    inputs = {
        "input_ids": torch.tensor([[token for _, token in nodes]], device=model.device),
        "position_ids": visible.sum(dim=1)[None] - 1,
        "attention_mask": additive_mask(visible, model.dtype),
    }
    wanted = torch.tensor(places, device=model.device)
    return inputs, torch.zeros_like(wanted), wanted


def _as_rows(batch: Sequence[Example], model: Any) -> _Layout:
    """Padding goes on the right, where causal attention hides it from every real token."""
    width = _width(batch)
    ids = [(e.prompt + e.reply + [0] * width)[:width] for e in batch]
    wanted = [
        (row, len(e.prompt) - 1 + n) for row, e in enumerate(batch) for n in range(len(e.reply))
    ]
    rows, places = torch.tensor(wanted, device=model.device).T
    return {"input_ids": torch.tensor(ids, device=model.device)}, rows, places


def _width(batch: Sequence[Example]) -> int:
    return max(len(e.prompt) + len(e.reply) for e in batch) - 1
