"""Climbing the expected reward over every way to state a confidence, with no rollouts.

Saying 60% where 50% is true costs 0.02 nats, and a wrong answer about 4, so among sampled
paragraphs the luck of the answer drowns the confidence. Here all branches share one answer.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

import torch

from analysis.errors import InputError
from pipeline.backends.base import Prompt
from pipeline.backends.local import encode_prompt
from pipeline.core.files import Row
from pipeline.training.checkpoints import Write, keep_if_best
from pipeline.training.frozen import FrozenLayers
from pipeline.training.learner import Learner, Target, cosine_rate, is_sharded
from pipeline.training.packing import Example, predict
from pipeline.training.settings import Exact, FineTuning
from pipeline.training.sft import Pair, encode_example
from pipeline.training.tunable import Origin, Tunable

_IMITATION = 0.1  # The weight of all that keeps the wording, beside a reward in nats.
_KL_WEIGHT = 0.1
_T = TypeVar("_T")


@dataclass(frozen=True)
class Episode:
    """`claim` follows the prompt's opening. `drawn` has its tokens, and the start's surprisal.

    Each of `choices` gives the reward of every way to go on within one form of words.
    """

    prompt: Prompt
    claim: str
    drawn: Sequence[tuple[int, float]]
    choices: Sequence[dict[str, float]]


@dataclass(frozen=True)
class _Encoded:
    """A paragraph that is only rehearsed has nothing but `imitated`."""

    imitated: Example
    claim: Example | None = None
    surprisal: Sequence[float] = ()
    choices: Sequence[tuple[list[Example], list[float]]] = ()


def maximise(
    episodes: Sequence[Episode],
    rehearsed: Sequence[Pair],
    validate: Callable[[Write], Row],
    criterion: str,
    settings: Exact,
    tuning: FineTuning,
    origin: Origin,
    target: Target,
) -> None:
    """Leave the weights of the validated step with the lowest `criterion`.

    The `rehearsed` replies are imitated along the way, so that the rest of a paragraph survives.
    """
    policy, rng = load_policy(origin, tuning, target.seed), random.Random(target.seed)
    frozen = FrozenLayers(policy.model)
    encoded = [_encode(policy.tokenizer, episode, rng) for episode in episodes]
    encoded += [_Encoded(encode_example(policy.tokenizer, *pair)) for pair in rehearsed]
    rng.shuffle(encoded)
    # Every epoch has the same batches, so that the frozen layers run once.
    size = settings.batch_size
    epoch = [encoded[start : start + size] for start in range(0, len(encoded), size)]
    batches = [batch for _ in range(settings.epochs) for batch in rng.sample(epoch, len(epoch))]

    def terms(step: int, part: Sequence[_Encoded]) -> dict[str, torch.Tensor]:
        with frozen.remembering(part):
            sums = _terms(policy.model, part, settings, step / max(1, len(batches) - 1))
        count = max(1, sum(bool(own.choices) for own in batches[step]))
        return {name: term / count for name, term in sums.items()}

    climb(policy, batches, terms, validate, criterion, settings, target)


def load_policy(origin: Origin, tuning: FineTuning, seed: int) -> Tunable:
    if is_sharded():
        raise InputError("The exact objective does not run under FSDP: use DDP, or objective: ppo.")
    return Tunable(origin, tuning, seed)


def climb(
    policy: Tunable,
    batches: Sequence[Sequence[_T]],
    terms: Callable[[int, Sequence[_T]], Row],
    validate: Callable[[Write], Row],
    criterion: str,
    settings: Exact,
    target: Target,
) -> None:
    """`terms(step, part)` is what a part of that step's batch adds to the loss, and the rest."""
    learner = Learner(policy.model, target)
    if not learner.history:
        learner.history.append({"step": 0, "episodes": 0, **validate(policy.write)})
        keep_if_best(learner, policy, criterion)
    for step in learner.steps(len(batches)):
        policy.model.train()
        row: Row = {"step": step + 1, "episodes": sum(map(len, batches[: step + 1]))}
        row |= learner.update(
            batches[step],
            partial(terms, step),
            micro_batch=settings.micro_batch,
            learning_rate=cosine_rate(step, len(batches), settings),
        )
        learner.history.append(row)
        if row["step"] % settings.validate_every == 0 or row["step"] == len(batches):
            row |= validate(policy.write)
            keep_if_best(learner, policy, criterion)
    learner.finish()


def entropy_bonus(logs: torch.Tensor, settings: Exact, done: float) -> torch.Tensor:
    """For log-probabilities of levels, along the last axis, when `done` of training has passed.

    Left alone, a policy settles on one level before it can tell right answers from wrong, and the
    rest get too little gradient to come back. For the first half of training, the levels' mean
    log-probability is added, which revives even one that has died. Neither term biases the
    likeliest level: at their optimum, levels still rank by expected reward.
    """
    first, last = settings.first_entropy_weight, settings.last_entropy_weight
    spread = -(logs.exp() * logs).sum(dim=-1) + max(0, 1 - 2 * done) * logs.mean(dim=-1)
    return first * math.pow(last / first, done) * spread


def _encode(tokenizer: Any, episode: Episode, rng: random.Random) -> _Encoded:
    """A branch ends at the token that tells it from the others. One of them is learnt whole."""
    encode = partial(tokenizer.encode, add_special_tokens=False)
    prompt = encode_prompt(tokenizer, episode.prompt)
    choices = [[encode(episode.claim + text) for text in choice] for choice in episode.choices]
    claim = _shared([encode(episode.claim), *(whole for wholes in choices for whole in wholes)])
    branches, tails = [], []
    for wholes, choice in zip(choices, episode.choices, strict=True):
        stems = []
        for whole in wholes:
            end = 1 + max(len(_shared([whole, other])) for other in wholes if other is not whole)
            stems.append(Example(prompt + claim, whole[len(claim) : end]))
            tails.append(Example(prompt + whole[:end], whole[end:]))
        branches.append((stems, list(choice.values())))
    same = takewhile(lambda pair: pair[0] == pair[1][0], zip(claim, episode.drawn, strict=False))
    surprisal = [nats for _, (_, nats) in same]
    return _Encoded(
        rng.choice(tails), Example(prompt, claim[: len(surprisal)]), surprisal, branches
    )


def _shared(sequences: Sequence[list[int]]) -> list[int]:
    """The tokens that all start with."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False))
    return [column[0] for column in columns]


def _terms(
    model: Any, part: Sequence[_Encoded], settings: Exact, done: float
) -> dict[str, torch.Tensor]:
    """Sums over `part`. `kl` is how far the answers' probabilities have drifted from the start."""
    batch = [
        example
        for own in part
        for example in (own.imitated, own.claim, *(e for stems, _ in own.choices for e in stems))
        if example
    ]
    logs = iter(predict(model, batch).log_probabilities().split([len(e.reply) for e in batch]))
    imitation = kl = reward = entropy = bonus = torch.zeros((), device=model.device)
    for own in part:
        imitation = imitation + next(logs).sum()
        if own.claim:
            now = next(logs)
            kl = kl + (now + now.new_tensor(own.surprisal)).square().sum() / 2
        for stems, rewards in own.choices:
            whole = torch.stack([next(logs).sum() for _ in stems])
            levels, share = whole.log_softmax(dim=0), 1 / len(own.choices)
            # Imitating every form of words alike keeps them all in use.
            imitation = imitation + share * whole.logsumexp(dim=0)
            reward = reward + share * (levels.exp() * levels.new_tensor(rewards)).sum()
            entropy = entropy - share * (levels.exp() * levels).sum()
            bonus = bonus + share * entropy_bonus(levels, settings, done)
    loss = _KL_WEIGHT * kl - reward - bonus - _IMITATION * imitation
    return {"loss": loss, "reward": reward, "kl": kl, "entropy": entropy}
