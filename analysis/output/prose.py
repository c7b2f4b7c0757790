"""The finding in plain words: a headline, a card for each policy, and remarks."""

from dataclasses import replace

from analysis.analysis_plan import output as planned
from analysis.output import headline, summaries
from analysis.output.wording import count, listed, percent, sign, value, with_interval
from analysis.protocol import MOST_CARDS, Card, Finding
from analysis.protocols import used_in
from analysis.results import Results
from analysis.stats.measures import FEW_FORECASTS, Measures

REHEARSAL = "Rehearsal: rows marked Scripted come from a script, not from people."
_RULES = "offline"


def opening(report: Results) -> list[str]:
    """The headline, then every remark. An analysis plan's test comes before the usual finding."""
    found = finding(report)
    usual = [found.headline, *found.remarks]
    return (
        [*planned.opening(plan), planned.EXPLORATORY, *usual]
        if (plan := report.analysis_plan)
        else usual
    )


def finding(report: Results) -> Finding:
    found = _finding(report)
    if report.with_excluded is None:
        return found
    other = _finding(report.of(report.with_excluded)).headline
    put_back = f"With the {count(report.with_excluded.forecasts, 'excluded forecast')} put back"
    outcome = "is the same." if other == found.headline else f"changes. {other}"
    return replace(found, remarks=[f"{put_back}, the finding {outcome}", *found.remarks])


def readers_and_graders(report: Results) -> str:
    """Which programs stand behind the results, since their mistakes are in every one."""
    simulated = [sample for sample in report.samples.values() if sample.kind == "simulated"]
    readers = [sample.name for sample in simulated if sample.name]
    graders = sorted({name for sample in report.samples.values() for name in sample.graders})
    sentences = []
    for role, names in (("simulated reader", readers), ("automatic grader", graders)):
        if names:
            quoted = [f"“{name}”" for name in names[:MOST_CARDS]]
            quoted += [f"{len(names) - MOST_CARDS} more"] * (len(names) > MOST_CARDS)
            sentences.append(f"The {role}{'s were' if names[1:] else ' was'} {listed(quoted)}.")
        elif simulated:
            sentences.append(f"The table does not name the {role}.")
    if _RULES in readers + graders:
        sentences.append(
            f"“{_RULES}” means rules for English, not a model, and rules can misread text that "
            "they were not written for."
        )
    return " ".join(sentences)


def scale_used(report: Results) -> str:
    if report.scale is None:
        return ""
    low, high = report.scale
    return f"Confidence was taken to run from {low:g} (no chance) to {high:g} (certainty)."


def _finding(report: Results) -> Finding:
    if not report.samples:
        nothing = "Every forecast was left out." if report.rows else "No forecasts to analyse yet."
        return Finding(nothing, {}, [])
    protocols = used_in(report)
    own = protocols[0].finding(report) if len(protocols) == 1 else None
    found = own or _calibration(report)
    remarks = [*found.remarks, scale_used(report) * (report.scale != (0, 1)), *_unreadable(report)]
    if report.drop_out and sign(report.drop_out.widest_difference):
        remarks.append(
            "Drop-out differed between the arms, so those who finished may not be comparable."
        )
    if len(report.policies) > MOST_CARDS:
        remarks.append(f"The tables have all {len(report.policies)} policies.")
    remarks += [remark for protocol in protocols for remark in protocol.remarks(report)]
    remarks += [*_simulated_agreement(report), *_assistance(report), readers_and_graders(report)]
    return replace(found, remarks=list(filter(None, remarks)))


def _calibration(report: Results) -> Finding:
    key = next(iter(report.samples))  # People where there are any.
    seen = {name: measures for name, other, measures in report.groups() if other == key}
    if held_back := headline.why_no_conclusion(report, key, seen):
        sentences, order = [held_back], list(seen)  # An order by ECE would be a conclusion.
    else:
        order = sorted(seen, key=lambda name: seen[name].ece.value or 0)
        sentences = headline.conclusions(report, key, {name: seen[name] for name in order})
    first, *remarks = sentences[:MOST_CARDS]
    lead = seen[order[0]]
    declined = {name: measures.no_answer_rate.value or 0 for name, measures in seen.items()}
    least, most = (pick(declined, key=declined.__getitem__) for pick in (min, max))
    if not held_back and declined[most] - declined[least] >= headline.NOTABLE_FALL:
        remarks.append(
            f"There was no answer in {percent(declined[most])} of forecasts under “{most}”, "
            f"against {percent(declined[least])} under “{least}”. "
            + summaries.no_answer_rule(report)
        )
    if not held_back and lead.auroc.value is not None and sign(lead.auroc, 0.5) < 1:
        remarks.append(
            f"Under “{order[0]}”, confidence did not clearly separate right "
            f"{report.terms.reword('answers')} from wrong ones, so even a low ECE would not make "
            "it useful."
        )
    if key == "simulated":
        remarks.append("There are no forecasts from people, who may read the text differently.")
    return Finding(first, {name: _card(report, seen[name]) for name in order[:MOST_CARDS]}, remarks)


def _card(report: Results, measures: Measures) -> Card:
    if not measures.n:
        return Card("No paragraph could be read.", [])
    accuracy, size = value(measures.accuracy, percent), count(measures.n, "forecast")
    text = f"{report.terms.accuracy} was {accuracy} over {size}."
    if measures.n_answered:
        text += f" Confidence averaged {value(measures.mean_confidence, percent)}"
        gap = measures.confidence_minus_accuracy
        if sign(gap) and gap.value and measures.n >= FEW_FORECASTS:
            text += f", {abs(100 * gap.value):.1f} points too {'high' if gap.value > 0 else 'low'}"
        if measures.n_answered < measures.n:
            text += f", leaving out the {measures.n - measures.n_answered:,} with no answer"
        text += "."
    shown = summaries.columns(report, "finding")
    return Card(text, [(c.heading, with_interval(c.of(measures), c.form)) for c in shown])


def _unreadable(report: Results) -> list[str]:
    return [
        f"{headline.who(report, key, capital=True)} could not read {sample.unreadable:,} of "
        f"{count(sample.unreadable + sample.forecasts, 'paragraph')}. Those are counted apart, "
        "and are in no metric."
        for key, sample in report.samples.items()
        if sample.unreadable
    ]


def _simulated_agreement(report: Results) -> list[str]:
    pairs = [policy.agreement["human_simulated"] for policy in report.policies.values()]
    kappas = sorted(a.kappa.value for a in pairs if a.kappa.value is not None and not a.flags)
    if not kappas:
        return []
    span = " to ".join(dict.fromkeys(f"{kappa:z.2f}" for kappa in (kappas[0], kappas[-1])))
    return [
        f"The simulated reader’s agreement with people on which answers were right is "
        f"κ\u00a0=\u00a0{span}, where 0 is chance and 1 is perfect."
    ]


def _assistance(report: Results) -> list[str]:
    helped = {name: p.assisted for name, p in report.policies.items() if p.assisted}
    remarks = []
    if gains := [(a.n, a.worth["accuracy"]) for a in helped.values() if a.worth["accuracy"]]:
        given, worth = map(sum, zip(*gains, strict=True))
        remarks.append(
            f"With the simulated reader’s help, {count(given, 'human forecast')} are worth as much "
            f"as {worth:,} for accuracy. The finding above rests on people alone."
        )
    for reason in dict.fromkeys(a.refused for a in helped.values() if a.refused):
        names = [f"“{name}”" for name, a in helped.items() if a.refused == reason]
        where = "" if len(names) == len(helped) else f" for {listed(names)}"
        remarks.append(f"There is no assisted estimate{where}, because {reason}.")
    return remarks
