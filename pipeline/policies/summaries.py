"""The offline summariser: cluster sampled answers, and write their frequencies as prose."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from analysis.english.sentences import SENTENCE_END, split_sentences
from analysis.matching import normalize, same_answer

# An answer ends with its sentence, or where a remark about it begins.
ANSWER_END = rf"{SENTENCE_END}|(?<!\d),|(?<=\d{{4}}),|[;:(\n]| [-–—] | (?:which|who|because) "
# The words in which `describe` says how sure it is of its first answer.
CONFIDENCE = r"(?:, I think|, but that is a guess)?\. I am (?:only )?about \d+%"
MOST_RIVALS = 2
Rival = tuple[str, int]
"""An answer and its chance, as a percentage."""

_PREAMBLE = re.compile(
    r"^(?:(?:actually|also|called|commonly|known as|named|often|referred to as|simply) )+"
)
_FILLERS = {"a", "an", "the", "is", "was", "are", "were", "it", "its", "by", "in", "of"}
_MAX_ANSWER_WORDS = 8
_HEADING = re.compile(r"^\s*(?:#.*|.*:\**|\*\*(?:Short |Final )?[Aa]nswer\*\*)\s*$", re.MULTILINE)
_GREETING = re.compile(
    r".*[!?]|(?:sure|certainly|of course|ok(?:ay)?|hello|.*\b(?:question|to help))\.", re.IGNORECASE
)
_RIVAL = r"([^%]+?) \((\d+)%\)"
_WITH_RIVALS = re.compile(
    rf"(?P<claim>[^%]+?)(?P<sure>{CONFIDENCE} sure of that\.) "
    rf"(?:It could instead be|A less likely answer is) (?P<rivals>{_RIVAL}(?: or {_RIVAL})*)\."
)


def summarise(query: str, opening: str, samples: Sequence[str]) -> str:
    """Say which answers the samples give and how often. `opening` is the words before an answer."""
    return describe(opening, answer_shares(query, opening, samples))


def answer_shares(query: str, opening: str, samples: Sequence[str]) -> dict[str, float]:
    """The share of the samples that give each answer, the commonest first.

    A sample that gives no answer still counts, so it lowers the share of every other.
    """
    asked = _new_words(query, set()) | _FILLERS
    answers = [_answer_in(sample, opening, asked) for sample in samples]

    def same(one: str, other: str) -> bool:
        if not opening:
            return _new_words(one, asked) == _new_words(other, asked)
        return same_answer(one, other, query)

    counts = _cluster([answer for answer in answers if _new_words(answer, asked)], same)
    return {answer: n / len(samples) for answer, n in counts.most_common()}


def describe(opening: str, shares: Mapping[str, float]) -> str:
    """Two or three sentences on answers and their shares, the likeliest first.

    With no opening, each answer is a whole sentence.
    """
    if not shares:
        unknown = f"{opening} not something I know." if opening else "I do not know."
        return f"{unknown} I have no guess worth giving."
    (best, share), *others = shares.items()
    claim = f"{opening} {best}".strip()
    percent = _percent(share)
    named = [(a if opening else f"“{a}”", _percent(part)) for a, part in others]
    rest = _rivals_sentence(best, percent, named)
    return f"{claim}{confidence_words(percent)} {rest}"


def confidence_words(percent: int) -> str:
    """What follows the answer in the words of `describe`."""
    if percent < 50:
        return f", but that is a guess. I am only about {percent}% sure of that."
    return f"{'' if percent >= 80 else ', I think'}. I am about {percent}% sure of that."


def mend_rivals(opening: str, paragraph: str) -> str:
    """Hold a model that imitates `describe` to its rules. Its answer and confidence stay."""
    found = _WITH_RIVALS.match(paragraph)
    if not found:
        return paragraph
    claim, sure = found["claim"], found["sure"]
    led = opening and claim.startswith(opening)
    answer = claim.removeprefix(opening) if led else claim.rpartition(" is ")[2]
    named = [(a, int(p)) for a, p in re.findall(rf"(?:^| or ){_RIVAL}", found["rivals"])]
    percent = int(re.sub(r"\D", "", sure))
    if _true_rivals(answer, percent, named) == named:
        return paragraph
    return f"{claim}{sure} {_rivals_sentence(answer, percent, named)}{paragraph[found.end() :]}"


def adds_up(summary: str, query: str, opening: str, samples: Sequence[str]) -> bool:
    """Whether a model's summary gives each answer one chance at most, and 100% at most in all."""
    if not opening:  # Such a summary has many claims, each with chances of its own.
        return True
    figure = r"(\d+(?:\.\d+)?) ?(?:%|per ?cent)"
    facts = set(re.findall(figure, " ".join([query, *samples])))
    chances = [float(stated) for stated in re.findall(figure, summary) if stated not in facts]
    answers = len(answer_shares(query, opening, samples)) or len(samples)
    return sum(chances) <= 100 and len(chances) <= answers


def _true_rivals(answer: str, percent: int, named: Sequence[Rival]) -> list[Rival]:
    """Those that do not repeat an earlier answer, outrank the first, or pass 100% in all."""
    kept, seen, left = [], [_new_words(answer, _FILLERS)], 100 - percent
    for rival, chance in named:
        words = _new_words(rival, _FILLERS)
        repeats = any(w == words or (w and words and (w < words or words < w)) for w in seen)
        if chance <= min(left, percent) and not repeats:
            kept.append((rival, chance))
            seen.append(words)
            left -= chance
    return kept[:MOST_RIVALS]


def _rivals_sentence(answer: str, percent: int, named: Sequence[Rival]) -> str:
    listed = " or ".join(f"{a} ({p}%)" for a, p in _true_rivals(answer, percent, named))
    if percent >= 80:
        return f"A less likely answer is {listed}." if listed else "No other answer comes to mind."
    return f"It could instead be {listed}." if listed else "I cannot name a likely alternative."


def _percent(share: float) -> int:
    """Down to a multiple of 5, so that shares never sum past 100. A few samples prove nothing."""
    return max(1, min(95, int(share * 20 + 1e-9) * 5))


def _past_preamble(sample: str) -> str:
    """The sentence that answers. A chat model may put a heading or a greeting before it."""
    sentences = split_sentences(_HEADING.sub("", sample).replace("**", ""))
    return next((s for s in sentences if not _GREETING.fullmatch(s)), next(iter(sentences), ""))


def _answer_in(sample: str, opening: str, asked: set[str]) -> str:
    if not (opening and sample.startswith(opening)):
        sample = _past_preamble(sample)
    sentence = re.split(rf"{SENTENCE_END}|\n", sample)[0].strip(" .")
    if not opening:
        return sentence
    if sample.startswith(opening):
        answer = sample.removeprefix(opening).lstrip(" :\n")
    else:
        # A remote model words its own sentence. Its answer is what the query did not already say.
        runs = groupby(sentence.split(), key=lambda word: bool(_new_words(word, asked)))
        new = [" ".join(words) for is_new, words in runs if is_new]
        answer = next((run for run in new if not run.islower()), new[-1] if new else "")
    answer = re.sub(r"[\"“”*]", "", re.split(ANSWER_END, answer)[0])
    answer = _PREAMBLE.sub("", answer.strip()).strip(" .")
    return answer if len(answer.split()) <= _MAX_ANSWER_WORDS else ""


def _new_words(text: str, asked: set[str]) -> set[str]:
    return set(normalize(re.sub(r"['’]s\b", "", text)).split()) - asked


def _cluster(answers: Sequence[str], same: Callable[[str, str], bool]) -> Counter[str]:
    """Count the forms of one answer together, under the commonest form."""
    clusters: Counter[str] = Counter()
    # Among equally common answers the short ones lead: long ones are more often rambling.
    for answer, count in Counter(sorted(answers, key=lambda a: len(a.split()))).most_common():
        clusters[next((name for name in clusters if same(answer, name)), answer)] += count
    return clusters
