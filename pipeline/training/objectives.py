"""The arithmetic of PPO (Schulman et al. 2017). Every tensor has one entry a token."""

from collections.abc import Sequence
from statistics import fmean

import torch


def token_rewards(
    score: float, baselines: torch.Tensor, log_ratio: torch.Tensor, kl_weight: float
) -> torch.Tensor:
    """Each token pays for ln π − ln π_reference, and earns the change in the baseline.

    From any token on, the changes add up to the reply's score less that token's baseline.
    """
    return baselines.diff(append=baselines.new_tensor([score])) - kl_weight * log_ratio


def advantages(
    rewards: torch.Tensor, values: torch.Tensor, gamma: float, gae_lambda: float
) -> torch.Tensor:
    """Generalised advantage estimates for one reply. Nothing follows its last token."""
    estimates, advantage, next_value = [], 0.0, 0.0
    for reward, value in zip(reversed(rewards.tolist()), reversed(values.tolist()), strict=True):
        advantage = reward + gamma * next_value - value + gamma * gae_lambda * advantage
        estimates.append(advantage)
        next_value = value
    return torch.tensor(estimates[::-1])


def leave_one_out(replies: Sequence[Sequence[int]], scores: Sequence[float]) -> list[torch.Tensor]:
    """Baselines for one query's rollouts: at each token, the others' mean score.

    Only those count that have written the same so far, or else those that did so for longest. How
    hard the query is then drops out, and once an answer is written so does its luck, which would
    drown the small difference that a confidence makes. A lone rollout's baseline is 0.
    """
    baselines = []
    for number, reply in enumerate(replies):
        others, own = [other for other in range(len(replies)) if other != number], [0.0]
        for at in range(len(reply)):
            own.append(fmean([scores[other] for other in others]) if others else own[-1])
            others = [
                other for other in others if replies[other][at : at + 1] == reply[at : at + 1]
            ]
        baselines.append(torch.tensor(own[1:]))
    return baselines


def policy_loss(ratio: torch.Tensor, advantage: torch.Tensor, clip: float) -> torch.Tensor:
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def value_loss(
    values: torch.Tensor, old_values: torch.Tensor, returns: torch.Tensor, clip: float
) -> torch.Tensor:
    clipped = old_values + (values - old_values).clamp(-clip, clip)
    return torch.maximum((values - returns) ** 2, (clipped - returns) ** 2) / 2


def entropy(logits: torch.Tensor) -> torch.Tensor:
    """`logits` is [tokens, vocabulary]."""
    logs = logits.log_softmax(dim=-1).clamp(min=-1e4)  # An impossible token adds 0, not NaN.
    return -(logs.exp() * logs).sum(dim=-1)
