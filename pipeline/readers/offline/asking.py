"""Work out what sort of answer a question wants."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from analysis.matching.kinds import KINDS
from analysis.matching.text import word_set
from pipeline.readers.offline.words import ARTICLES, TOKEN, is_grammar, is_verb, stem


class Want(Enum):
    PERSON = auto()
    PLACE = auto()
    NAME = auto()
    NUMBER = auto()
    DATE = auto()
    REASON = auto()
    YES_OR_NO = auto()
    ANYTHING = auto()


_HEADS = {
    Want.PERSON: word_set("""
        actor actress architect artist astronaut author captain character chemist coach composer
        director emperor explorer father founder general husband inventor king leader man
        mathematician minister monarch mother musician novelist painter person philosopher physicist
        player playwright poet pope president queen scientist singer son daughter surname wife woman
        writer
    """),
    Want.PLACE: word_set("""
        birthplace borough capital city continent country county desert district headquarters island
        lake location mountain nation ocean place port province region river sea state town village
    """),
    Want.NAME: word_set("""
        airline album band book brand club college company film movie musical newspaper novel opera
        organisation organization party school series ship show song team title university
    """),
    Want.NUMBER: word_set("""
        age altitude amount area depth distance height length number percent percentage population
        prevalence incidence probability proportion rate speed temperature total volume weight width
    """),
    Want.DATE: word_set("year date day month century decade birthday"),
}
_EMPTY_HEADS = word_set("name names type types kind kinds sort form term word one")
_OPENERS = word_set("is was are were does do did can has have had will")
_HEDGES = word_set("may might could should possible impossible likely unlikely uncertainty")
_MEASURES = "many|much|long|old|far|tall|high|big|large|deep|wide|heavy|fast|often|hot|cold"


@dataclass(frozen=True)
class Asked:
    want: Want
    head: str  # the noun that names the answer: "river" in "Which river ..."
    focus: frozenset[str]  # stems of that noun's whole phrase
    stems: frozenset[str]  # of every content word
    predicate: frozenset[str]  # the same, without the names
    names: tuple[frozenset[str], ...]
    options: frozenset[str]  # stems of the alternatives in "A or B?"
    hedges: frozenset[str]  # words such as "could" that a paragraph may only be repeating
    inverted: bool  # "What does X do?", where the answer is not the subject
    several: bool
    negative: bool
    wants_percentage: bool

    @property
    def kind(self) -> frozenset[str]:
        return KINDS.get(self.head, frozenset())


def parse_question(question: str) -> Asked:
    question = re.sub(r"\b(wh\w+)'s\b", r"\1 is", question.replace("’", "'"), flags=re.I)
    tokens = TOKEN.findall(question)
    words = [token.lower() for token in tokens]
    text = " ".join(words)
    content = [token for token in tokens if token[0].isalnum() and not is_grammar(token.lower())]
    phrase = _focus(words)
    known = [word for word in phrase if _want_of(word) or word in KINDS]
    head = known[-1] if known and known[-1] == phrase[-1] else "".join(phrase[-1:])
    if re.search(r"\b(?:day|month)\b.*\byear\b|\byear\b.*\bmonth\b", text):
        head = "date"
    options = _options(question)
    names = tuple(
        frozenset(stem(word) for word in name.split() if not is_grammar(word.lower()))
        for name in re.findall(r"[A-Z][\w'-]*(?: [A-Z][\w'-]*)*", question[1:])
    )
    stems = frozenset(map(stem, content))
    return Asked(
        want=_want(words, head, bool(options)),
        head=head,
        focus=frozenset(map(stem, phrase)),
        stems=stems,
        predicate=frozenset(word for word in stems.difference(*names) if not word.isdigit()),
        names=tuple(name for name in names if name),
        options=options,
        hedges=frozenset(words) & _HEDGES,
        inverted=not {"do", "does", "did"}.isdisjoint(words),
        several=bool(re.match(r"(?:what|which|who) (?:\w+ )?(?:are|were) the\b", text)),
        negative=bool(re.search(r"\b(?:not|never|no|cannot)\b|n't", text)),
        wants_percentage=bool(
            re.search(r"percent|what %|\b(?:proportion|fraction|share|rate|prevalence)\b|how much", text)
        ),
    )


def _want_of(noun: str) -> Want | None:
    return next((want for want, nouns in _HEADS.items() if noun in nouns), None)


def _want(words: list[str], head: str, has_options: bool) -> Want:
    text = " ".join(words)
    asking = [w for w in words if w in word_set("who whom whose when where why how what which")]
    if re.search(rf"\bhow (?:{_MEASURES})\b", text):
        return Want.NUMBER
    if words and words[0] in _OPENERS and not has_options and not asking:
        return Want.YES_OR_NO
    first = asking[0] if asking else ""
    # In "When he died, which city ..." and "This man, who ...", the first is not the question.
    if (head and first not in words[:2]) or (first == "when" and "," in words and asking[1:]):
        first = asking[-1] if asking and not head else ""
    by_word = {"when": Want.DATE, "where": Want.PLACE, "why": Want.REASON}
    by_word |= dict.fromkeys(("who", "whom", "whose"), Want.PERSON)
    return by_word.get(first) or _want_of(head) or Want.ANYTHING


def _focus(words: list[str]) -> list[str]:
    """The noun phrase after "which", "what is the", "how many", "name the" or "this"."""
    for markers in (("what", "which", "many"), ("name", "this", "these"), ("who",)):
        start = next((at + 1 for at, word in enumerate(words) if word in markers), None)
        if start is None or (words[0] in ("who", "where", "why") and start > 2):
            continue
        phrase: list[str] = []
        for at, word in enumerate(words[start:], start):
            if not phrase and (word in ARTICLES or word in ("is", "was", "are", "were", "of")):
                continue
            if word == "of" and phrase[-1] in _EMPTY_HEADS:
                phrase = []
            elif word.endswith("'s"):
                phrase = []
            elif not word[0].isalnum() or is_grammar(word):
                break
            elif phrase and (is_verb(word) or _ends_the_phrase(phrase[-1], word, words[at + 1 :])):
                break
            else:
                phrase.append(word)
        return phrase
    return []


def _ends_the_phrase(last: str, word: str, rest: list[str]) -> bool:
    """In "Which country borders Spain?", "borders" is a verb."""
    known = bool(_want_of(last)) or last in KINDS
    return (known and word.endswith("s") and bool(rest)) or bool(rest and rest[0] in ARTICLES)


def _options(question: str) -> frozenset[str]:
    item = r"(?:(?:an?|the) )?((?:[A-Z][\w'-]* )*[\w'-]+)"
    found = re.search(rf"(?:{item}, )?{item},? or {item}\W*$", question)
    offered = found and (re.search("[,:] ", question) or question.split()[0].lower() in _OPENERS)
    if not found or not offered:
        return frozenset()
    groups = found.groups() if re.search("[,:] .*, ", question) else found.groups()[1:]
    return frozenset(stem(word) for group in groups if group for word in group.split())
