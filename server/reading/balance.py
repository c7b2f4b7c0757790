"""Chooses one reader's places: as many as wanted, each question once, policies even."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class FreePlace(NamedTuple):
    rank: float
    id: int
    item_id: int
    question_id: int
    policy_id: int
    in_quota: bool = False


def choose_with_quota(
    free: Sequence[FreePlace], seen: Mapping[int, int], wanted: int, quota: int
) -> list[FreePlace]:
    """`quota` of the places are to be `in_quota`. A kind that runs out is made up by the other."""
    chosen: list[FreePlace] = []
    for kinds, total in (({True}, min(quota, wanted)), ({False}, wanted), ({True, False}, wanted)):
        met = {place.question_id for place in chosen}
        rest = (place for place in free if place.in_quota in kinds and place.question_id not in met)
        so_far = Counter(seen) + Counter(place.policy_id for place in chosen)
        chosen += choose_places(rest, so_far, total - len(chosen))
    return chosen


def choose_places(
    free: Iterable[FreePlace], seen: Mapping[int, int], wanted: int
) -> list[FreePlace]:
    """Give each next task to the least-seen policy that can still take one.

    `seen` counts the reader's earlier tasks by policy.
    """
    offers: dict[int, dict[int, FreePlace]] = {}  # policy, then question; lowest rank first
    for place in sorted(free):
        offers.setdefault(place.policy_id, {}).setdefault(place.question_id, place)
    counts = Counter(seen)
    chosen: dict[int, FreePlace] = {}  # by question

    def priority(policy: int) -> tuple[int, float]:
        place = _best_untaken(offers[policy], chosen)
        return counts[policy], place.rank if place else float("inf")

    growing = set(offers)
    while growing and len(chosen) < wanted:
        policy = min(growing, key=priority)
        if _take_one_more(policy, offers, chosen):
            counts[policy] += 1
        else:
            growing.remove(policy)
    return list(chosen.values())


def _best_untaken(offer: dict[int, FreePlace], chosen: dict[int, FreePlace]) -> FreePlace | None:
    return next((place for question, place in offer.items() if question not in chosen), None)


def _take_one_more(
    policy: int, offers: dict[int, dict[int, FreePlace]], chosen: dict[int, FreePlace]
) -> bool:
    """Take a question, from another policy if that one can replace it (an augmenting path)."""
    handovers: dict[int, list[FreePlace]] = {policy: []}
    queue = deque([policy])
    while queue:
        current = queue.popleft()
        if untaken := _best_untaken(offers[current], chosen):
            for place in [*handovers[current], untaken]:
                chosen[place.question_id] = place
            return True
        for question, place in offers[current].items():
            holder = chosen[question].policy_id
            if holder not in handovers:
                handovers[holder] = [*handovers[current], place]
                queue.append(holder)
    return False
