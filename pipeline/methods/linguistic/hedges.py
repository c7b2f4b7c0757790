"""The ways in which a trained policy may say how sure it is, straight after its answer."""

from analysis.errors import HedgerowError
from pipeline.policies.summaries import confidence_words
from pipeline.readers.reading import Reader

Scale = dict[str, float]
"""One form of words at each of its levels, with the probability that a reader takes from it."""

_PERCENTS = (5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95)
# Each form starts with words that fit any level and no other form. Otherwise a policy would have
# to settle on its level before it chose a form, and at a low temperature would use only one.
# For the same reason, as many forms follow a comma as follow a full stop.
_FIGURES = (
    ". I'm about {}% sure of that.",
    ". My confidence in that is around {}%.",
    ", with roughly {}% confidence.",
    ", which I'd rate as {}% likely.",
)
_WORDS = {
    ". That is {}.": "almost certainly right|very likely right|probably right|more likely than not"
    "|a toss-up|my best guess|only a guess|probably wrong",
    ", an answer that is {}.": "almost certainly right|very likely right|probably right"
    "|about as likely as not|possibly right|a long shot|probably wrong",
    ". Overall, I'm {} of that answer.": "certain|very sure|quite sure|fairly sure|somewhat sure"
    "|not entirely sure|not sure|not very sure|not at all sure",
    ", and I'm {} of that.": "very confident|quite confident|fairly confident|somewhat confident"
    "|not completely sure|unsure|not very confident|not at all confident",
}
_PROSE = (
    *([form.format(percent) for percent in _PERCENTS] for form in _FIGURES),
    *([form.format(level) for level in levels.split("|")] for form, levels in _WORDS.items()),
)
_TEMPLATE = ([confidence_words(percent) for percent in _PERCENTS],)


def measure_scales(reader: Reader, *, prose: bool) -> list[Scale]:
    """What `reader` takes from each hedge. Those that it cannot read are left out."""
    question, claim = "What is the capital of Peru?", "The capital of Peru is Lima"
    scales = []
    for hedges in _PROSE if prose else _TEMPLATE:
        readings = zip(hedges, reader.read([(question, claim + h) for h in hedges]), strict=True)
        scale = {hedge: read.confidence for hedge, read in readings if read.confidence is not None}
        if len(set(scale.values())) > 1:
            scales.append(scale)
    if not scales:
        raise HedgerowError("The recipe's reader takes the same confidence from every hedge.")
    return scales
