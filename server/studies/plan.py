"""Decides how often each item of a batch is read, and in what order its places are taken."""

import random
from collections import defaultdict
from collections.abc import Iterable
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


def plan_places(items: Iterable[ItemKey], design: Design, seed: int) -> list[ItemPlan]:
    """Order the places as laps through the shuffled questions, the policy turning at each step.

    Any short run of that order has distinct questions and even policies, so readers who take
    from its front leave no heap of places that share a question, which nobody could take
    together. An overlap question comes round more often than the rest, instead of last.
    """
    by_question: dict[int, list[ItemKey]] = defaultdict(list)
    for item in sorted(items, key=lambda item: (item.question_id, item.policy_id)):
        by_question[item.question_id].append(item)
    groups = list(by_question.values())
    generator = random.Random(seed)
    generator.shuffle(groups)
    overlapping = set(generator.sample(range(len(groups)), overlap_size(design, len(groups))))

    plans = []
    for index, group in enumerate(groups):
        target = design.largest_target if index in overlapping else design.readers_per_item
        laps = target * len(group)
        for turn, item in enumerate(group):
            first_lap = (turn + index) % len(group)
            own_laps = range(first_lap, laps, len(group))
            plans.append(ItemPlan(item, [(lap + index / len(groups)) / laps for lap in own_laps]))
    return plans


def overlap_size(design: Design, questions: int) -> int:
    if design.overlap is None or questions == 0:
        return 0
    return max(1, round(design.overlap.share * questions))
