"""Writes the text for a registry. It answers the questions that registries' forms ask."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

from analysis.analysis_plan.measures import Measure, scale_measure
from analysis.analysis_plan.record import Version
from analysis.analysis_plan.settings import AnalysisPlan
from pipeline.core.yaml_files import yaml_text
from server.core.wording import counted
from server.studies.design import Design
from server.studies.models import Study
from server.studies.tally import Tally

# The text may be public while readers are at work, and these would let them cheat.
_PRIVATE: dict[str, Any] = {
    "completion_code": True,
    "completion_url": True,
    "contact": True,
    "recruitment": {"exits"},
    "quality": {"probes"},
}


def measures_of(design: Design) -> dict[str, Measure]:
    """Those of its protocol, and the scores of its questionnaires' scales."""
    questions = design.questionnaires.questions()
    scores = (f"{part}_{q.name}_score" for part, q in questions if q.type == "likert")
    return {**design.rules.measures, **{column: scale_measure(column) for column in scores}}


def public_settings(design: Design) -> dict[str, Any]:
    return design.model_dump(mode="json", exclude=_PRIVATE, exclude_none=True)


def registry_text(
    study: Study, version: Version, tallies: Sequence[Tally], amends: str | None
) -> str:
    """`amends` is the hash of the version before."""
    design, plan = study.design, version.plan
    sections = {
        "Status": _status(version, amends),
        "Hypothesis": [plan.hypothesis or "", _prediction(design, version)],
        "Design": _design(design, tallies),
        "Primary measure and test": _test(design, version),
        "Exclusions": _exclusions(design, version),
        "Sample size": [
            f"{counted(plan.readers, 'reader')} in the whole study, counted after those rules. "
            "The test uses every reader who counts, and the report says if their number differs."
        ],
        "Other analyses": [
            "Every other result is exploratory. The report lists later amendments and changes of "
            "design, with their dates."
        ],
    }
    parts = [f"Analysis plan for “{study.name}”, version {version.number}"]
    for number, (heading, paragraphs) in enumerate(sections.items(), 1):
        parts += [f"{number}. {heading}", *map(_wrapped, filter(None, paragraphs))]
    parts.append(
        "The study's settings, without its codes, addresses and the answers to its checks:"
    )
    parts.append(textwrap.indent(yaml_text(public_settings(design)), "    ").rstrip())
    return "\n\n".join(parts) + version.ending()


def _wrapped(paragraph: str) -> str:
    lines = paragraph.splitlines()
    return "\n".join(textwrap.fill(line, 88, break_on_hyphens=False) for line in lines)


def _status(version: Version, amends: str | None) -> list[str]:
    data = (
        "People had already answered, so the test of this version is exploratory."
        if version.after_answers
        else "No person had answered a task."
    )
    frozen = f"Frozen on {version.frozen_at:%Y-%m-%d at %H:%M} UTC, in Hedgerow {version.hedgerow}."
    amendment = f"This amends version {version.number - 1}, whose SHA-256 is {amends}."
    return [f"{frozen} {data}", f"{amendment} The reason: {version.reason}" if amends else ""]


def _prediction(design: Design, version: Version) -> str:
    plan = version.plan
    other = _other(plan)
    relation = "different from" if plan.expect == "different" else f"{plan.expect} than"
    measure = measures_of(design)[plan.measure].name
    return f"We predict that under {plan.naming(plan.condition)}, {measure} is {relation} {other}."


def _design(design: Design, tallies: Sequence[Tally]) -> list[str]:
    quality, items = design.quality, Counter[str]()
    for tally in tallies:
        items[tally.policy.name] += tally.items
    assignment = (
        "Policies are varied between subjects: each reader is assigned to one, at random in blocks."
        if design.between_subjects
        else "Conditions are varied within subjects, and balanced for each reader."
    )
    extras = {
        "Readers practise first, with feedback.": quality.practice,
        "Readers must pass a qualification.": quality.qualification,
        f"A visit also has {counted(quality.checks, 'check')}. Checks look like tasks, have a "
        "known response and are in no measure.": quality.checks,
        "Readers fill in the questionnaires given below.": design.questionnaires.questions(),
        "A debrief comes last.": design.debrief,
        "Readers may use what they know.": design.own_knowledge,
        f"People read a random {design.human_share:.0%} of the questions.": design.human_share < 1,
    }
    conditions = [f"- {name}: {counted(n, 'paragraph')}" for name, n in items.items()]
    return [
        f"The study follows the {design.protocol} protocol. {design.rules.task}",
        "\n".join(["Its conditions, with the paragraphs that were written by then:", *conditions])
        if conditions
        else "Its paragraphs were still to be written.",
        f"{assignment} A reader meets a question once, in random order, and is not told its "
        f"condition. A visit has up to {counted(design.tasks_per_reader, 'task')}, and each "
        f"paragraph is to have {counted(design.readers_per_item, 'reader')}. "
        + " ".join(sentence for sentence, applies in extras.items() if applies),
        f"Recruitment: {design.platform.label}. Grading is automatic, except where staff give a "
        "verdict" + (" or a reader grades their own answer." if design.self_grading else "."),
    ]


def _test(design: Design, version: Version) -> list[str]:
    plan, statistics = version.plan, version.statistics
    measure = measures_of(design)[plan.measure]
    if plan.measure not in design.rules.measures:
        method = f"It is {'Welch’s' if plan.against else 'a'} t interval on the readers' scores."
    else:
        method = "Variances are cluster-robust, by reader and by question."
        if plan.against:
            method += (
                " The interval of the difference is recovered from the two conditions' own "
                "(MOVER), paired through any readers and questions that they share."
            )
    if plan.measure == "ece":
        method += (
            f" ECE uses {statistics.bins} bins of equal {statistics.binning}. Its interval inverts "
            f"a test on {statistics.resamples:,} wild bootstrap resamples (seed {statistics.seed})."
        )
    side = {"higher": "lies above 0", "lower": "lies below 0", "different": "excludes 0"}
    return [
        f"The primary measure is {measure.name}: {measure.definition}. It is computed from "
        "people's answers alone.",
        f"The test takes its value under {plan.naming(plan.condition)} minus {_other(plan)}, with "
        f"a two-sided 95% interval. {method} The prediction is supported if the interval "
        f"{side[plan.expect]}. There is one primary test, so nothing is adjusted for multiple "
        "comparisons.",
    ]


def _other(plan: AnalysisPlan) -> str:
    return f"that under {plan.naming(plan.against)}" if plan.against else f"{plan.against_value:g}"


def _exclusions(design: Design, version: Version) -> list[str]:
    rules = [f"- {rule}" for rule in version.plan.exclude.in_words().values()]
    no_answer = (
        "A reply that the paragraph gives no answer counts as wrong in accuracy, and is left out "
        "of the measures of confidence."
    )
    return [
        "\n".join(["All forecasts are left out of a reader who:", *rules])
        if rules
        else "No reader is left out by a rule.",
        "A forecast is not counted if it has no grade, if its paragraph already had all its "
        "readers, or if its reader withdraws and has it erased. Any other exclusion is listed as a "
        "later change. The primary test ignores it, and the report also gives the result with it.",
        no_answer * (design.rules.readers_answer and design.rules.takes_no_answer),
    ]
