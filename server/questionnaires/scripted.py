"""What a scripted reader sends in a questionnaire: anything that it allows, at random."""

import random

from server.questionnaires.forms import numbered
from server.studies.design import Design
from server.studies.questionnaires import Part


def scripted_answers(design: Design, part: Part, generator: random.Random) -> dict[str, str]:
    fields: dict[str, str] = {}
    for question, controls in numbered(design.questionnaires.of(part)):
        for control in controls:
            options = range(1, len(question.options) + 1)
            if question.type == "multiple":
                ticked = generator.sample(options, generator.choice(options))
                fields |= {f"{control.name}-{n}": "1" * (n in ticked) for n in options}
            elif options:
                fields[control.name] = str(generator.choice(options))
            elif question.type == "number":
                ends = [end for end in (question.min, question.max) if end is not None]
                fields[control.name] = f"{generator.choice(ends or [1, 2]):f}"
            else:
                fields[control.name] = "A scripted reader wrote this."
    return fields
