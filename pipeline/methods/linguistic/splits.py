"""Sharing the training questions among fine-tuning, the reward models, PPO and validation."""

import math
from itertools import islice

from analysis.errors import InputError
from pipeline.methods.linguistic.recipe import Limits
from pipeline.runs.splits import Parts, distinct

_SHARES = {"train": 0.45, "reward": 0.15, "ppo": 0.3, "validation": 0.1}


def allot(
    splits: Parts, limits: Limits, *, reinforced: bool, rewarded: bool = True, source: str
) -> Parts:
    """If there are too few questions, all parts shrink in proportion.

    `rewarded` says that a reward model needs some.
    """
    test = splits.test[: limits.test]
    if not splits.train:
        raise InputError(
            f"{source}: no question is left to train on, since each is a test question "
            "or repeats one"
        )
    if not reinforced:
        return Parts(train=splits.train[: limits.train], test=test)
    given = splits.validation[: limits.validation]
    pool = distinct(splits.train, given)
    needless = {"validation": given, "reward": not rewarded}
    names = [name for name in _SHARES if not needless.get(name)]
    if len(pool) < len(names):
        raise InputError(
            f"{source}: reinforcement needs {len(names)} different questions beside the test "
            f"questions, and there are {len(pool)}"
        )
    sizes = {name: getattr(limits, name) or math.ceil(_SHARES[name] * len(pool)) for name in names}
    spare, asked = len(pool) - len(names), sum(sizes.values()) - len(names)
    if asked > spare:
        sizes = {name: 1 + (size - 1) * spare // asked for name, size in sizes.items()}
    # The others come from the far end, so that fine-tuning on more questions leaves them alone.
    rest, parts = reversed(pool), {"validation": given}
    for name in reversed(names[1:]):
        parts[name] = list(islice(rest, sizes[name]))
    if limits.train is None:
        sizes["train"] = len(pool) - sum(sizes[name] for name in names[1:])
    return Parts(train=pool[: sizes["train"]], test=test, **parts)
