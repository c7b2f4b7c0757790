"""Supervised fine-tuning, with the loss on the replies alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from pipeline.backends.base import Prompt
from pipeline.backends.local import encode_prompt
from pipeline.policies.summaries import CONFIDENCE
from pipeline.training.learner import Target, fit, plan_batches
from pipeline.training.packing import Example, predict
from pipeline.training.settings import FineTuning
from pipeline.training.tunable import Origin, Tunable

Pair = tuple[Prompt, str]
"""A prompt, and a reply that starts with its opening."""


@dataclass(frozen=True)
class Weighted(Example):
    weights: list[float]
    """How much each token of the reply counts in the loss."""


def fine_tune(
    pairs: Sequence[Pair],
    settings: FineTuning,
    origin: Origin,
    target: Target,
    *,
    asides: Sequence[Sequence[Pair]] = (),
) -> None:
    """Each pair may have `asides`: unfinished replies that are learnt in the same pass."""
    policy = Tunable(origin, settings, target.seed)
    encode = partial(encode_example, policy.tokenizer, confidence_weight=settings.confidence_weight)
    groups = [
        [encode(*pair), *(encode(*aside, finished=False) for aside in own)]
        for pair, own in zip(pairs, asides or [()] * len(pairs), strict=True)
    ]
    # By the prompt alone: a summary's length tells its confidence, and batches must mix.
    batches = plan_batches(groups, lambda group: len(group[0].prompt), settings, target.seed)
    fit(
        policy.model,
        batches,
        lambda part: reply_loss(policy.model, [example for group in part for example in group]),
        partial(policy.save, target.folder),
        settings,
        target,
        lambda group: sum(sum(example.weights) for example in group),
    )


def encode_example(
    tokenizer: Any,
    prompt: Prompt,
    reply: str,
    confidence_weight: float = 1,
    *,
    finished: bool = True,
) -> Weighted:
    """The prompt's opening is given to the model, so only the words after it are learnt."""
    rest = reply.removeprefix(prompt.opening)
    encoded = tokenizer(rest, add_special_tokens=False, return_offsets_mapping=True)
    stated = re.search(CONFIDENCE, rest)
    weights = [
        confidence_weight if stated and stated.start() < end <= stated.end() else 1.0
        for _, end in encoded["offset_mapping"]
    ]
    end = [tokenizer.eos_token_id] if finished else []
    return Weighted(
        encode_prompt(tokenizer, prompt), encoded["input_ids"] + end, weights + [1.0] * len(end)
    )


def reply_loss(model: Any, batch: Sequence[Weighted]) -> torch.Tensor:
    """The weighted sum of the cross-entropies of the replies' tokens."""
    weights = torch.tensor([w for example in batch for w in example.weights], device=model.device)
    return -(predict(model, batch).log_probabilities() * weights).sum()
