import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.reading.balance import FreePlace, choose_places
from server.studies.design import Design
from server.studies.needs import count_needs
from server.studies.plan import ItemKey, plan_places


def free_place(rank, question, policy):
    return FreePlace(rank, rank, rank, question, policy)


def test_a_policy_gives_up_a_question_that_another_needs():
    free = [free_place(0, 1, 1), free_place(1, 2, 1), free_place(2, 1, 2)]
    chosen = choose_places(free, {}, 2)
    assert {(place.question_id, place.policy_id) for place in chosen} == {(2, 1), (1, 2)}


def test_earlier_tasks_count_towards_the_balance():
    free = [free_place(2 * n + p, n, p) for n in range(5) for p in (0, 1)]
    assert Counter(place.policy_id for place in choose_places(free, {0: 2}, 4)) == {0: 1, 1: 3}


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), unique=True, max_size=11),
    st.integers(1, 6),
)
def test_no_other_choice_is_larger_or_more_even(pairs, wanted):
    free = [free_place(rank, *pair) for rank, pair in enumerate(pairs)]

    def unevenness(places):
        return sum(count**2 for count in Counter(place.policy_id for place in places).values())

    size = min(wanted, len({question for question, _ in pairs}))
    possible = [
        places
        for places in itertools.combinations(free, size)
        if len({place.question_id for place in places}) == size
    ]
    chosen = choose_places(free, {}, wanted)
    assert tuple(sorted(chosen)) in possible
    assert unevenness(chosen) == min(map(unevenness, possible))


def visit_sizes(questions, policies, design):
    pairs = itertools.product(range(questions), range(policies))
    plans = plan_places([ItemKey(n, *pair) for n, pair in enumerate(pairs)], design, seed=1)
    free = {
        FreePlace(rank, slot, *plan.item) for plan in plans for slot, rank in enumerate(plan.ranks)
    }
    sizes = []
    while free:
        chosen = choose_places(free, {}, design.tasks_per_reader)
        free -= set(chosen)
        sizes.append(len(chosen))
    return sizes


@pytest.mark.parametrize(
    ("questions", "policies", "readers", "tasks"),
    [(30, 2, 3, 20), (100, 2, 3, 20), (50, 3, 2, 15), (25, 2, 2, 10), (42, 3, 3, 21)],
)
def test_a_study_fills_with_no_short_visits(questions, policies, readers, tasks):
    design = Design(readers_per_item=readers, tasks_per_reader=tasks)
    places = questions * policies * readers
    assert visit_sizes(questions, policies, design) == [tasks] * (places // tasks)


def test_overlap_places_are_not_left_in_a_heap_at_the_end():
    # 200 questions × 3 policies, and 10 of them read twice more: 660 places, 33 full visits.
    design = Design(overlap={"share": 0.05, "readers": 3}, tasks_per_reader=20)
    sizes = visit_sizes(200, 3, design)
    assert sum(sizes) == 660
    assert len(sizes) <= 34


def test_set_up_says_how_many_people_it_takes():
    pairs = itertools.product(map(str, range(10)), "abc")
    text = count_needs(pairs, Design(readers_per_item=3, tasks_per_reader=10)).text
    assert "30 paragraphs on 10 questions want 90 forecasts: at least 9 people" in text
    assert "3 readers an item under 3 policies takes 9 different people" in text
