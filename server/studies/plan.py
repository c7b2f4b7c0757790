"""Decides how often each item of a batch is read, and in what order its places are taken."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from server.studies.design import Design


class ItemKey(NamedTuple):
    item_id: int
    question_id: int
    policy_id: int


@dataclass(frozen=True)
class ItemPlan:
    item: ItemKey
    ranks: list[float]  # one for each place; lower ranks are taken first
    chance: float  # that the item would get any place


def plan_places(
    items: Iterable[ItemKey], design: Design, seed: int, arms: Mapping[int, str] = {}
) -> list[ItemPlan]:
    """Order the places as laps through the shuffled questions, the policy turning at each step.

    Any short run of that order has distinct questions and even policies, so readers who take
    from its front leave no heap of places that share a question, which nobody could take
    together. An overlap question comes round more often than the rest, instead of last.

    Between subjects, `arms` names each policy's. Each arm makes its own laps, so that arms have
    read the same questions whenever the study stops.

    Questions outside the share that people read get no places, under any policy.
    """
    by_question: dict[int, list[ItemKey]] = defaultdict(list)
    for item in sorted(items, key=lambda item: (item.question_id, item.policy_id)):
        by_question[item.question_id].append(item)
    groups = list(by_question.values())
    generator = random.Random(seed)
    generator.shuffle(groups)
    wanted = _expected_share(design, len(groups))
    # Rounded at random, so that the chance is the same in batches of every size.
    size = math.floor(wanted + random.Random(f"share {seed}").random())
    chance = max(design.human_share, 1 / len(groups)) if groups else 1
    groups, unread = groups[:size], groups[size:]
    overlapping = set(generator.sample(range(len(groups)), overlap_size(design, len(groups))))

    plans = [ItemPlan(item, [], chance) for group in unread for item in group]
    for index, group in enumerate(groups):
        target = design.largest_target if index in overlapping else design.readers_per_item
        by_arm: dict[str | None, list[ItemKey]] = defaultdict(list)
        for item in group:
            by_arm[arms.get(item.policy_id)].append(item)
        for own in by_arm.values():
            laps = target * len(own)
            for turn, item in enumerate(own):
                own_laps = range((turn + index) % len(own), laps, len(own))
                ranks = [(lap + index / len(groups)) / laps for lap in own_laps]
                plans.append(ItemPlan(item, ranks, chance))
    return plans


def most_read(design: Design, questions: int) -> int:
    """How many of a batch's questions people are given: this many, or one fewer."""
    return math.ceil(_expected_share(design, questions))


def _expected_share(design: Design, questions: int) -> float:
    return min(max(round(design.human_share * questions, 6), 1), questions)


def overlap_size(design: Design, questions: int) -> int:
    if design.overlap is None or questions == 0:
        return 0
    return max(1, round(design.overlap.share * questions))
