"""Fits a batch's places to the share of one kind of item that every visit is to have."""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from server.studies.design import Design
from server.studies.plan import ItemPlan


def items_read(others: int, marked: int, design: Design) -> tuple[int, int]:
    """How many of a policy's items of each kind get places. One that lacks a kind keeps all."""
    if quota := design.quota:
        share = quota.of(design.tasks_per_reader) / design.tasks_per_reader
        if size := min(n / part for n, part in ((others, 1 - share), (marked, share)) if part):
            return math.ceil(round(size * (1 - share), 6)), math.ceil(round(size * share, 6))
    return others, marked


def fit_to_share(
    plans: Sequence[ItemPlan], marked: Collection[int], design: Design, seed: int
) -> list[ItemPlan]:
    """Under each policy, the items of the commoner kind that the share leaves over get no places.

    Otherwise the last readers would get nothing but those. They are drawn at random, and are the
    same questions under every policy as far as possible.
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
        others_read, own_read = items_read(len(others), len(own), design)
        spare |= {*others[others_read:], *own[own_read:]}
    return [replace(plan, ranks=[]) if plan.item.item_id in spare else plan for plan in plans]
