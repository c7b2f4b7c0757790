"""The layers below an adapter never change, so a later epoch need not run them again."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

import torch

_MOST_BYTES = 2_000_000_000


class FrozenLayers:
    """Remembers what they make of each batch. That pays on a CPU, where it is most of a step."""

    def __init__(self, model: Any) -> None:
        layers = getattr(model.get_decoder(), "layers", []) if model.device.type == "cpu" else []
        self._layers = list(takewhile(_is_frozen, layers))
        self._saved: dict[str, torch.Tensor] = {}
        self._room = _MOST_BYTES

    @contextmanager
    def remembering(self, batch: object) -> Iterator[None]:
        """For one forward pass, which the repr of `batch` names."""
        key = hashlib.sha256(repr(batch).encode()).hexdigest()
        for layer in self._layers:
            layer.forward = partial(self._run, key, layer.forward, layer is self._layers[-1])
        try:
            yield
        finally:
            for layer in self._layers:
                del layer.forward

    def _run(
        self, key: str, forward: Callable[..., Any], last: bool, *args: Any, **options: Any
    ) -> Any:
        if key in self._saved:
            return self._saved[key]
        states = forward(*args, **options)
        if last and isinstance(states, torch.Tensor) and states.nbytes <= self._room:
            self._saved[key] = states.detach()
            self._room -= states.nbytes
        return states


def _is_frozen(layer: torch.nn.Module) -> bool:
    return not any(parameter.requires_grad for parameter in layer.parameters())
