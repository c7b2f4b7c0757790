"""What a reliance study found, and how, in words."""

from analysis.output import headline
from analysis.output.wording import count, listed, percent, sign, value, with_interval
from analysis.policies import Difference
from analysis.protocol import MOST_CARDS, Card, Finding
from analysis.reliance.sections import INFERRED, MAIN
from analysis.reliance.study import Reliance
from analysis.results import Results
from analysis.stats.measures import FEW_FORECASTS

# What readers did more or less of, and the direction that is better.
_BETTER = {
    "over": ("followed wrong advice {} often", -1),
    "under": ("ignored right advice {} often", -1),
    "final_accuracy": ("ended up {} accurate", 1),
    "gain": ("gained {} accuracy", 1),
}


def finding(report: Results) -> Finding | None:
    if not (blocks := report.blocks(Reliance)):
        return None
    cards = {name: _card(block) for name, block in list(blocks.items())[:MOST_CARDS]}
    first = next(iter(blocks.values()))
    who = headline.who(report, first.readers)
    pairs = [pair for block in blocks.values() for pair in block.differences]
    if few := [block for block in blocks.values() if block.n < FEW_FORECASTS]:
        some = " for some policies" * (len(few) < len(blocks))
        sentences = [f"There are too few trials{some} to draw a conclusion."]
    elif found := sorted(filter(None, (_compare(pair, who) for pair in pairs))):
        sentences = [sentence for *_, sentence in found]
    elif pairs:
        sentences = ["Neither reliance nor accuracy clearly differed between the policies."]
    else:
        sentences = [_alone(first, who)]
    return Finding(sentences[0], cards, sentences[1:MOST_CARDS])


def methods(report: Results) -> list[str]:
    blocks = report.blocks(Reliance).values()
    sentences = {
        "over": "Over-reliance is the share of trials with wrong advice on which the final answer "
        "was the advice’s.",
        "under": "Under-reliance is the share of trials with right advice on which it was not.",
        "gain": "The gain is final minus first accuracy, on the trials that have both answers.",
        "weight_on_advice": "Weight on advice is (after − before) / (1 − before) for the chance "
        "given to the advice’s answer, floored at 0, and 0 where the first chance was 1 (Zhang, "
        "2023)." + (f" {INFERRED}" * any(block.belief_inferred for block in blocks)),
    }
    return [
        sentence
        for key, sentence in sentences.items()
        if any(block.estimates[key].value is not None for block in blocks)
    ]


def _compare(pair: Difference, who: str) -> tuple[int, float, str] | None:
    """A sentence on the first measure that clearly differs, after the keys that it sorts by."""
    leads = {key: good * sign(pair.measures[key]) for key, (_, good) in _BETTER.items()}
    if (main := next((key for key in leads if leads[key]), None)) is None:
        return None
    better, worse = (pair.policy, pair.against)[:: leads[main]]
    sentence = f"Under “{better}”, {who} {_did(main, 1)} than under “{worse}”"
    if costs := [_did(key, -1) for key in leads if leads[key] == -leads[main]]:
        sentence += f", but {listed(costs)}"
    return list(leads).index(main), -abs(pair.measures[main].value or 0), f"{sentence}."


def _did(key: str, lead: int) -> str:
    words, good = _BETTER[key]
    return words.format("more" if good == lead else "less")


def _alone(block: Reliance, who: str) -> str:
    if block.followed.value is None:
        return "No advice was shown, so there is no reliance to measure."
    if block.gain.value is None:
        return f"The advice was followed on {value(block.followed, percent)} of trials."
    changes = {1: "more accurate", -1: "less accurate", 0: "not clearly more or less accurate"}
    return f"The advice left {who} {changes[sign(block.gain)]}."


def _card(block: Reliance) -> Card:
    first, final = block.first_accuracy, value(block.final_accuracy, percent)
    change = (
        f"was {final}" if first.value is None else f"went from {value(first, percent)} to {final}"
    )
    text = f"Accuracy {change} over {count(block.n, 'trial')}."
    if block.advice_accuracy.value is not None:
        text += f" The advice was right on {value(block.advice_accuracy, percent)} of them."
    shown = [column for column in MAIN if column.of(block).value is not None]
    return Card(text, [(c.heading, with_interval(c.of(block), c.form)) for c in shown])
