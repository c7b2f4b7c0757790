"""The rows that a local model is writing, as one padded batch with its cache."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

Tokens = list[int]
_SPARE_TOKENS = 64
_CPU_TRUNK_BYTES = 2_000_000_000


class _GrowingLayer(DynamicLayer):  # type: ignore[misc]
    """Keeps room to spare, so that a new token or a finished row does not copy the whole cache."""

    _room: tuple[torch.Tensor, ...] = ()  # Keys and values: [rows, heads, tokens, head size].

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
        new, start = (key_states, value_states), self.get_seq_length()
        rows, end = len(key_states), start + key_states.shape[2]
        if not self._room or end > self._room[0].shape[2]:
            old = self._room
            size = end + max(_SPARE_TOKENS, end // 4)
            self._room = tuple(t.new_empty(rows, t.shape[1], size, t.shape[3]) for t in new)
            for room, earlier in zip(self._room, old, strict=False):
                room[:, :, :start] = earlier[:rows, :, :start]
        for room, states in zip(self._room, new, strict=True):
            room[:rows, :, start:end] = states
        return self._show(rows, end)

    def move(self, parents: torch.Tensor, moved: torch.Tensor) -> None:
        """Each row becomes a copy of its parent. Only the rows in `moved` are not their own."""
        rows, end = len(parents), self.get_seq_length()
        if rows > len(self._room[0]):
            self._room = tuple(room[parents] for room in self._room)
        elif len(moved):
            sources = parents[moved]
            for room in self._room:
                room[moved, :, :end] = room[sources, :, :end]
        self._show(rows, end)

    def _show(self, rows: int, end: int) -> tuple[torch.Tensor, torch.Tensor]:
        self.keys, self.values = keys, values = [room[:rows, :, :end] for room in self._room]
        return keys, values


class Batch:
    """The trunk, which is what all the prompts start with, is computed once."""

    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        trunk = _common_prefix(prompts) if can_share(model) else []
        self.model = model
        self.trunk_length = len(trunk)
        self.trunk_cache = DynamicCache(config=model.config)
        self.trunk_cache.layers = [
            _GrowingLayer() if type(layer) is DynamicLayer else layer
            for layer in self.trunk_cache.layers
        ]
        if trunk:
            ids = self._tensor([trunk])
            model(input_ids=ids, cache=self.trunk_cache, use_cache=True, logits_to_keep=1)

    def fitting(self, rows: int) -> int:
        """Each row holds a copy of the trunk, and a CPU that runs out of memory gives no error."""
        if self.model.device.type != "cpu" or not self.trunk_length:
            return rows
        layers: list[Any] = self.trunk_cache.layers
        size: int = sum(2 * layer.keys.nbytes for layer in layers if layer.is_initialized)
        return max(1, min(rows, _CPU_TRUNK_BYTES // size))

    def restart(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        """Go back to the trunk and add one row a prompt. Returns logits, [rows, vocabulary]."""
        self.cache = copy.deepcopy(self.trunk_cache)
        if self.trunk_length:
            self._reorder([0] * len(prompts))
        width = max(map(len, prompts))
        padded = [([0] * (width - len(p)), p[self.trunk_length :]) for p in prompts]
        self.mask = self._tensor(
            [[1] * self.trunk_length + pad + [1] * len(b) for pad, b in padded]
        )
        return self._add(self._tensor([pad + branch for pad, branch in padded]))

    def extend(self, parents: list[int], tokens: Tokens) -> torch.Tensor:
        """Replace the rows with new ones: row `parents[i]` followed by `tokens[i]`."""
        if parents != list(range(len(self.mask))):
            self._reorder(parents)
            self.mask = self.mask[parents]
        ids = self._tensor(tokens)[:, None]
        self.mask = torch.cat([self.mask, torch.ones_like(ids)], dim=1)
        return self._add(ids)

    def _reorder(self, parents: list[int]) -> None:
        # Found here and once, since each layer that searched would wait for the GPU.
        moved = self._tensor([row for row, parent in enumerate(parents) if row != parent])
        sources = self._tensor(parents)
        for layer in self.cache.layers:
            if isinstance(layer, _GrowingLayer):
                layer.move(sources, moved)
            else:
                layer.reorder_cache(sources)

    def _tensor(self, values: Any) -> Any:
        return torch.tensor(values, device=self.model.device)

    def _add(self, ids: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(
            input_ids=ids,
            attention_mask=self.mask,
            position_ids=(self.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.shape[1] :],
            cache=self.cache,
            use_cache=True,
            logits_to_keep=1,
        ).logits
        return logits[:, -1]


def _common_prefix(prompts: Sequence[Tokens]) -> Tokens:
    """What all prompts start with, leaving each at least one token of its own."""
    first, last = min(prompts), max(prompts)
    limit = min(map(len, prompts)) - 1
    return first[: next((i for i in range(limit) if first[i] != last[i]), limit)]


def additive_mask(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Which token sees which, in the form that a model takes as it is: [1, 1, queries, keys]."""
    mask = torch.zeros_like(visible, dtype=dtype)
    return mask.masked_fill_(~visible, torch.finfo(dtype).min)[None, None]


def can_share(model: Any) -> bool:
    """Sliding windows, recurrence and older attention code go by a token's place in the cache."""
    layers = DynamicCache(config=model.config).layers
    return model.is_backend_compatible() and all(type(layer) is DynamicLayer for layer in layers)
