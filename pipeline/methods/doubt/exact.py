"""Climbing the expected reward itself. With eleven levels, it is a sum and needs no rollouts.

Every reply that is not a level earns the penalty.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from pipeline.backends.base import Prompt
from pipeline.backends.local import encode_prompt
from pipeline.backends.local_caches import Tokens
from pipeline.core.files import Row
from pipeline.methods.doubt.reward import MALFORMED, reward
from pipeline.policies.two_pass.prompts import CUE, LEVELS, SPELLINGS
from pipeline.training.checkpoints import Write
from pipeline.training.exact import climb, entropy_bonus, load_policy
from pipeline.training.learner import Target, plan_batches
from pipeline.training.packing import Example, predict
from pipeline.training.settings import Exact, FineTuning
from pipeline.training.tunable import Origin


def maximise(
    episodes: Sequence[tuple[Prompt, bool]],
    validate: Callable[[Write], Row],
    criterion: str,
    settings: Exact,
    tuning: FineTuning,
    origin: Origin,
    target: Target,
) -> None:
    """Leave the weights of the validated step with the lowest `criterion`.

    An episode is a second pass's prompt, and whether its answer is right.
    """
    policy = load_policy(origin, tuning, target.seed)
    model, tokenizer = policy.model, policy.tokenizer
    spellings = spell_levels(tokenizer)
    encoded = [(encode_prompt(tokenizer, prompt), correct) for prompt, correct in episodes]
    batches = plan_batches(encoded, lambda _: 0, settings, target.seed)

    def terms(step: int, part: Sequence[tuple[Tokens, bool]]) -> Row:
        logs = level_log_probabilities(model, [prompt for prompt, _ in part], spellings)
        expected, entropy = expectations(logs, [correct for _, correct in part])
        loss = -(expected + entropy_bonus(logs, settings, step / max(1, len(batches) - 1)))
        sums = {"loss": loss, "reward": expected, "entropy": entropy}
        return {name: term.sum() / len(batches[step]) for name, term in sums.items()}

    climb(policy, batches, terms, validate, criterion, settings, target)


def spell_levels(tokenizer: Any) -> list[Tokens]:
    """Each level's tokens as they follow the cue, which is not always how they stand alone."""
    encode = partial(tokenizer.encode, add_special_tokens=False)
    return [encode(CUE + spelling)[len(encode(CUE)) :] for spelling in SPELLINGS]


def level_log_probabilities(
    model: Any, prompts: Sequence[Tokens], spellings: Sequence[Tokens]
) -> torch.Tensor:
    """[prompts, levels]. The levels share their prompt, so all eleven cost little more than one."""
    batch = [Example(prompt, spelling) for prompt in prompts for spelling in spellings]
    tokens = predict(model, batch).log_probabilities().view(len(prompts), -1)
    levels = tokens.split([len(spelling) for spelling in spellings], dim=1)
    return torch.stack([level.sum(dim=1) for level in levels], dim=1)


def expectations(logs: torch.Tensor, correct: Sequence[bool]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each episode's expected reward, and the entropy of its levels in nats."""
    rewards = logs.new_tensor([[reward(level, right) for level in LEVELS] for right in correct])
    chances = logs.exp()
    expected = (chances * rewards).sum(dim=1) + (1 - chances.sum(dim=1)) * MALFORMED
    return expected, -(chances * logs).sum(dim=1)
