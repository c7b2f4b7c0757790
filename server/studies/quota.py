"""Fits a batch's places to the share of one kind of item that every visit is to have."""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from server.studies.plan import ItemPlan


def fit_to_share(
    plans: Sequence[ItemPlan], marked: Collection[int], share: float, seed: int
) -> list[ItemPlan]:
    """Under each policy, the items of the commoner kind that the share leaves over get no places.

    Otherwise the last readers would get nothing but those. They are drawn at random, and are the
    same questions under every policy as far as possible. A policy that lacks a kind keeps all.
    """
    questions = sorted({plan.item.question_id for plan in plans})
    random.Random(f"quota {seed}").shuffle(questions)
    turn = {question: n for n, question in enumerate(questions)}
    kinds: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for plan in sorted(plans, key=lambda plan: turn[plan.item.question_id]):
        if plan.ranks:
            kinds[plan.item.policy_id][plan.item.item_id in marked].append(plan.item.item_id)

    spare = set()
    for others, own in kinds.values():
        parts = (others, 1 - share), (own, share)
        if size := min(len(items) / part for items, part in parts if part):
            for items, part in parts:
                spare |= set(items[math.ceil(round(size * part, 6)) :])
    return [replace(plan, ranks=[]) if plan.item.item_id in spare else plan for plan in plans]
