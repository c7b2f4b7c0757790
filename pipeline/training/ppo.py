"""PPO on any reward that Python can compute, with a KL penalty towards the starting policy.

Departures from Band et al. (2024): the critic is a linear head on the policy's last hidden state,
and sends no gradient into the policy; the KL estimate is not clamped at zero; losses are means over
real tokens; with several rollouts a query, each score is taken against the others'; and there may
be a bonus for entropy.
"""

import math
import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import torch

from analysis.errors import HedgerowError
from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.local import encode_prompt
from pipeline.backends.local_weights import load_model
from pipeline.core import processes
from pipeline.core.files import Row
from pipeline.training import objectives
from pipeline.training.checkpoints import Write, keep_if_best
from pipeline.training.learner import Learner, Target, is_sharded, mixed_precision
from pipeline.training.packing import Example, Predictions, predict
from pipeline.training.settings import PPO, FineTuning
from pipeline.training.tunable import Origin, Tunable


@dataclass(frozen=True)
class Task:
    """What to learn. Only the tokens after a prompt's `opening` are trained.

    `reward` scores (index of a prompt, reply) pairs. `validate` is given a function that has the
    policy write, and returns metrics, of which the lowest `criterion` chooses the checkpoint.
    `decoding` says where a reply ends; its temperature, samples and seed are PPO's to set.
    """

    prompts: Sequence[Prompt]
    decoding: Decoding
    reward: Callable[[Sequence[tuple[int, str]]], list[float]]
    validate: Callable[[Write], Row]
    criterion: str


@dataclass(frozen=True)
class _Rollout(Example):
    text: str
    log_probabilities: torch.Tensor
    log_ratio: torch.Tensor  # To the reference policy.
    values: torch.Tensor
    entropy: torch.Tensor


class _Experience(NamedTuple):
    rollout: _Rollout
    advantages: torch.Tensor
    returns: torch.Tensor


class _Agent(torch.nn.Module):
    def __init__(self, origin: Origin, tuning: FineTuning, seed: int) -> None:
        super().__init__()
        self.policy = Tunable(origin, tuning, seed)
        self.model = self.policy.model
        width = self.model.get_input_embeddings().embedding_dim
        self.critic = torch.nn.Linear(width, 1, device=self.model.device)
        for parameter in self.critic.parameters():
            torch.nn.init.zeros_(parameter)

    def evaluate(self, batch: Sequence[Example]) -> tuple[Predictions, torch.Tensor]:
        """The policy's predictions and the critic's values."""
        predicted = predict(self.model, batch, depths=[1])
        states = predicted.states[0].detach().float()
        values = self.critic(torch.nn.functional.rms_norm(states, states.shape[-1:]))
        return predicted, values[:, 0].float()


def reinforce(
    task: Task, settings: PPO, tuning: FineTuning, origin: Origin, target: Target
) -> None:
    """Leave the weights of the best validated step, which may be step 0."""
    seed = target.seed
    agent = _Agent(origin, tuning, seed)
    # A sharded model needs every process at every token, so each writes with a whole copy.
    rollout_model = _Agent(origin, tuning, seed) if is_sharded() else agent
    # With an adapter, the reference policy is the same model with the adapter as it started.
    reference = None if tuning.lora_rank else load_model(origin.weights, origin.device)[0]
    critic_rate = settings.critic_learning_rate
    learner = Learner(agent, target, eps=1e-5, critic=agent.critic if critic_rate else None)

    def sync_weights() -> None:
        if rollout_model is not agent:
            rollout_model.load_state_dict(learner.weights(), strict=False)
        rollout_model.eval()

    sync_weights()
    if not learner.history:
        learner.history.append({"step": 0, **task.validate(rollout_model.policy.write)})
        keep_if_best(learner, rollout_model.policy, task.criterion, settings.choose_from)
    for step in learner.steps(settings.steps):
        asked = queries_of_step(step, len(task.prompts), settings.queries, seed)
        decoding = replace(
            task.decoding,
            temperature=settings.temperature,
            samples=settings.rollouts,
            seed=seed + 1 + step,
        )
        roll_out = partial(_roll_out, rollout_model, reference, settings, decoding)
        rollouts = processes.share(roll_out, [task.prompts[index] for index in asked])
        indices = [index for index in asked for _ in range(settings.rollouts)]
        replies = [(index, r.text) for index, r in zip(indices, rollouts, strict=True)]
        scores = processes.share(task.reward, replies)
        if len(scores) != len(replies) or not all(map(math.isfinite, scores)):
            raise HedgerowError("A reward must give one finite number for each reply.")

        experiences = _experiences(rollouts, scores, settings)
        agent.train()
        terms = [
            learner.update(
                batch,
                partial(_losses, agent, settings, sum(len(r.reply) for r, _, _ in batch)),
                micro_batch=settings.micro_batch,
                learning_rate=linear_rate(step, settings),
                critic_rate=critic_rate or 0,
            )
            for batch in _batches(experiences, settings)
        ]
        sync_weights()

        row = {"step": step + 1, "reward": fmean(scores), **_statistics(experiences)}
        row |= {name: fmean(own[name] for own in terms) for name in terms[0]}
        learner.history.append(row)
        if row["step"] % settings.validate_every == 0 or row["step"] == settings.steps:
            row |= task.validate(rollout_model.policy.write)
            keep_if_best(learner, rollout_model.policy, task.criterion, settings.choose_from)
    learner.finish()


def queries_of_step(step: int, available: int, count: int, seed: int) -> list[int]:
    """The next `count` indices, going through all of them in a new order each time."""
    laps = range(step * count // available, ((step + 1) * count - 1) // available + 1)
    orders = (random.Random(f"{seed} {lap}").sample(range(available), available) for lap in laps)
    return [index for order in orders for index in order][step * count % available :][:count]


def linear_rate(step: int, settings: PPO) -> float:
    """A linear warm-up, then a linear fall. No step has a rate of zero."""
    warmup = settings.warmup_steps
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    return settings.learning_rate * (settings.steps - step) / (settings.steps - warmup)


def _roll_out(
    agent: _Agent, reference: Any, settings: PPO, decoding: Decoding, prompts: Sequence[Prompt]
) -> list[_Rollout]:
    encoded = [encode_prompt(agent.policy.tokenizer, prompt) for prompt in prompts]
    drawn = [
        (Example(prompt, tokens), reply.text)
        for prompt, group in zip(encoded, agent.policy.sample(prompts, decoding), strict=True)
        for tokens, reply in group
    ]
    rollouts = []
    for start in range(0, len(drawn), settings.micro_batch):
        part = drawn[start : start + settings.micro_batch]
        columns = _measure(agent, reference, settings.temperature, [example for example, _ in part])
        split = columns.split([len(example.reply) for example, _ in part], dim=1)
        for (example, text), own in zip(part, split, strict=True):
            rollouts.append(_Rollout(example.prompt, example.reply, text, *own.clone()))
    return rollouts


def _measure(
    agent: _Agent, reference: Any, temperature: float, batch: list[Example]
) -> torch.Tensor:
    """[4, tokens]: the tensors of a rollout, in the order of its fields."""
    with torch.no_grad(), mixed_precision(agent):
        predicted, values = agent.evaluate(batch)
        with nullcontext() if reference else agent.policy.as_started():
            before = predict(reference or agent.model, batch).log_probabilities(temperature)
        now = predicted.log_probabilities(temperature)
        return torch.stack([now, now - before, values, _entropy(predicted, temperature)]).cpu()


def _entropy(predicted: Predictions, temperature: float) -> torch.Tensor:
    return predicted.summarise(objectives.entropy, temperature)


def _experiences(
    rollouts: Sequence[_Rollout], scores: list[float], settings: PPO
) -> list[_Experience]:
    """Rewards are scaled without centring, and advantages are standardised over the step."""
    replies, size = [rollout.reply for rollout in rollouts], settings.rollouts
    baselines = [
        own
        for at in range(0, len(rollouts), size)
        for own in objectives.leave_one_out(replies[at : at + size], scores[at : at + size])
    ]
    rewards = [
        objectives.token_rewards(score, own, rollout.log_ratio, settings.kl_weight)
        for score, own, rollout in zip(scores, baselines, rollouts, strict=True)
    ]
    scale = torch.stack([own.sum() for own in rewards]).square().mean().sqrt() + 1e-6
    advantages = [
        objectives.advantages(own / scale, rollout.values, settings.gamma, settings.gae_lambda)
        for own, rollout in zip(rewards, rollouts, strict=True)
    ]
    spread, mean = torch.std_mean(torch.cat(advantages))
    return [
        _Experience(rollout, (own - mean) / (spread + 1e-6), own + rollout.values)
        for own, rollout in zip(advantages, rollouts, strict=True)
    ]


def _batches(experiences: list[_Experience], settings: PPO) -> list[list[_Experience]]:
    """Queries came in a random order, and a query's rollouts stay together to share its prompt."""
    cuts = [len(experiences) * n // settings.updates for n in range(settings.updates + 1)]
    return [experiences[cuts[n] : cuts[n + 1]] for n in range(settings.updates)] * settings.epochs


def _losses(
    agent: _Agent, settings: PPO, tokens: int, part: Sequence[_Experience]
) -> dict[str, torch.Tensor]:
    """What `part` adds to the means over the `tokens` tokens of its batch."""
    predicted, values = agent.evaluate([rollout for rollout, _, _ in part])
    columns = [torch.stack([r.log_probabilities, r.values, *rest]) for r, *rest in part]
    old, old_values, advantages, returns = torch.cat(columns, dim=1).to(values.device)
    ratio = (predicted.log_probabilities(settings.temperature) - old).exp()
    policy = objectives.policy_loss(ratio, advantages, settings.clip)
    if settings.entropy_weight:
        policy = policy - settings.entropy_weight * _entropy(predicted, settings.temperature)
    value = objectives.value_loss(values, old_values, returns, settings.value_clip)
    terms = {
        "loss": policy + settings.value_weight * value,
        "value_loss": value,
        "clip_fraction": (ratio - 1).abs() > settings.clip,
    }
    return {name: term.sum() / tokens for name, term in terms.items()}


def _statistics(experiences: Sequence[_Experience]) -> Row:
    """`kl` is in nats a reply, and `entropy` in nats a token."""
    rollouts = [rollout for rollout, _, _ in experiences]
    returns = torch.cat([own for _, _, own in experiences])
    errors = returns - torch.cat([rollout.values for rollout in rollouts])
    return {
        "kl": fmean(rollout.log_ratio.sum().item() for rollout in rollouts),
        "entropy": torch.cat([rollout.entropy for rollout in rollouts]).mean().item(),
        "tokens": fmean(len(rollout.reply) for rollout in rollouts),
        "explained_variance": (1 - errors.var() / returns.var()).item() if returns.var() else None,
    }
