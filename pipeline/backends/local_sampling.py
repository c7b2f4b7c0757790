"""Sampling that computes no token twice.

The worked examples are computed once, samples that agree so far share a row, and a finished row
is dropped.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import torch

from pipeline.backends.base import Decoding
from pipeline.backends.local_caches import Batch, Tokens


@dataclass
class Sample:
    rng: random.Random
    tokens: Tokens = field(default_factory=list)
    surprisal: list[float] = field(default_factory=list)


def sample_tokens(
    model: Any,
    prompts: Sequence[Tokens],
    decoding: Decoding,
    *,
    is_finished: Callable[[Tokens], bool],
    batch_size: int,
    barred: Callable[[int], Tokens] = lambda _: [],
) -> list[list[Sample]]:
    """Continue each prompt `decoding.samples` times, with at most about `batch_size` at once.

    Each sample has its own random stream, so it does not depend on what it is batched with.
    `barred` gives the tokens that may not follow so many written ones.
    """
    samples = [
        [Sample(random.Random(f"{decoding.seed} {n} {prompt}")) for n in range(decoding.samples)]
        for prompt in prompts
    ]
    with torch.inference_mode():
        rows = Batch(model, prompts)
        step = max(1, rows.fitting(batch_size) // decoding.samples)
        by_length = sorted(range(len(prompts)), key=lambda at: len(prompts[at]))
        for start in range(0, len(prompts), step):
            batch = by_length[start : start + step]
            logits = rows.restart([prompts[at] for at in batch])
            _grow(rows, logits, [samples[at] for at in batch], decoding, is_finished, barred)
    return samples


def next_token_probabilities(
    model: Any, prompts: Sequence[Tokens], groups: Sequence[Tokens], batch_size: int
) -> list[list[float]]:
    """For each prompt, the chance that its next token is in each of the groups."""
    found = []
    with torch.inference_mode():
        rows = Batch(model, prompts)
        step = rows.fitting(batch_size)
        for start in range(0, len(prompts), step):
            logits = rows.restart(prompts[start : start + step])
            chances = torch.softmax(logits.float(), dim=1)  # [prompts, vocabulary]
            found += torch.stack([chances[:, group].sum(dim=1) for group in groups], 1).tolist()
    return found


def _grow(
    rows: Batch,
    logits: torch.Tensor,
    groups: list[list[Sample]],
    decoding: Decoding,
    is_finished: Callable[[Tokens], bool],
    barred: Callable[[int], Tokens],
) -> None:
    for written in count():
        if tokens := barred(written):
            logits[:, tokens] = -torch.inf
        children: dict[tuple[int, int], list[Sample]] = {}
        for row, sample, token, surprisal in _draw(logits.float(), groups, decoding.temperature):
            sample.tokens.append(token)
            sample.surprisal.append(surprisal)
            if len(sample.tokens) < decoding.max_tokens and not is_finished(sample.tokens):
                children.setdefault((row, token), []).append(sample)
        if not children:
            return
        order = _in_place(list(children))
        groups = [children[child] for child in order]
        logits = rows.extend([row for row, _ in order], [token for _, token in order])


def _in_place(children: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Order (parent row, token) pairs so that few of them move, since a move copies a cache."""
    staying = {child[0]: child for child in children if child[0] < len(children)}
    moving = (child for child in children if staying.get(child[0]) != child)
    return [staying.get(row) or next(moving) for row in range(len(children))]


def _draw(
    logits: torch.Tensor, rows: list[list[Sample]], temperature: float | None
) -> Iterator[tuple[int, Sample, int, float]]:
    """Pick the next token of every sample: (its row, the sample, the token, its surprisal)."""
    width = max(map(len, rows))
    if not temperature:
        tokens = logits.argmax(dim=1, keepdim=True).expand(-1, width)
    else:
        cumulative = torch.softmax(logits / temperature, dim=1).cumsum(dim=1)
        uniform = [[s.rng.random() for s in row] + [0.0] * (width - len(row)) for row in rows]
        points = torch.tensor(uniform, device=logits.device) * cumulative[:, -1:]
        tokens = torch.searchsorted(cumulative, points).clamp(max=logits.shape[1] - 1)
    surprisal = logits.logsumexp(dim=1, keepdim=True) - logits.gather(1, tokens)
    for index, drawn in enumerate(zip(rows, tokens.tolist(), surprisal.tolist(), strict=True)):
        for sample, token, nats in zip(*drawn, strict=False):
            yield index, sample, token, nats
