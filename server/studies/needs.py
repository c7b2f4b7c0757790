"""How many people a batch takes, told to the coordinator before they recruit."""

import math
from collections import Counter
from collections.abc import Iterable

from server.studies.design import Design
from server.studies.plan import overlap_size


def describe_needs(pairs: Iterable[tuple[str, str]], design: Design) -> str:
    """`pairs` holds each item's (question id, policy)."""
    policies_of = Counter(question for question, _ in pairs)
    items, questions, policies = policies_of.total(), len(policies_of), max(policies_of.values())
    extra_readers = design.largest_target - design.readers_per_item
    extra = round(overlap_size(design, questions) * extra_readers * items / questions)
    forecasts = items * design.readers_per_item + extra
    tasks = min(design.tasks_per_reader, questions)
    for_one_question = design.largest_target * policies
    people = max(math.ceil(forecasts / tasks / design.visits_per_reader), for_one_question)

    text = (
        f"{items:,} paragraphs on {questions:,} questions want {forecasts:,} forecasts: "
        f"at least {people:,} {'person' if people == 1 else 'people'}, "
        f"at up to {tasks:,} tasks a visit."
    )
    if design.largest_target > 1 and policies > 1:
        text += (
            f" A person meets a question once, so {design.largest_target} readers an item under "
            f"{policies} policies takes {for_one_question} different people."
        )
    if tasks < design.tasks_per_reader:
        text += f" There are too few questions for the {design.tasks_per_reader} tasks asked for."
    return text
