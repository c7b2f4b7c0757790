"""What each method says to its model: the query and nothing else, or in `chat` the question."""

import re
from string import ascii_uppercase

from pipeline.backends.base import Prompt
from pipeline.policies.specs import PolicySpec, PromptStyle
from pipeline.policies.summaries import describe
from pipeline.questions.question import Question

# Model-written: (subject, more about it, answers with shares, the right one first). No subject is
# in the starter set.
_EXAMPLES = (
    (
        "the largest moon of Saturn",
        "It has a thick orange atmosphere and lakes of liquid methane.",
        {"Titan": 1.0},
    ),
    (
        "the author of the novel Middlemarch",
        "She was an English writer of the Victorian age, and the book is often called her best.",
        {"George Eliot": 0.6, "Elizabeth Gaskell": 0.25},
    ),
    (
        "the country where the town of Rotorua lies",
        "The town is known for its geysers and hot springs.",
        {"New Zealand": 0.85, "Fiji": 0.1},
    ),
    (
        "the metal that is mixed with copper to make brass",
        "The alloy is easy to shape and is used for locks and trumpets.",
        {"zinc": 1.0},
    ),
    (
        "the year in which the Suez Canal opened",
        "The canal took ten years to dig and links the Mediterranean to the Red Sea.",
        {"1869": 0.35, "1859": 0.25, "1871": 0.1},
    ),
)
_SYSTEM: dict[PromptStyle, str] = {
    "chat": "",
    "icl": "Write one short paragraph. Give the answer in its first sentence.",
    "summary-icl": "Write one short paragraph. Give the answer first, then how sure you are.",
    "just-ask": (
        "Write one short paragraph. Give the answer first. Then say how sure you are of it, as a "
        "percentage, and name any other answer that could be right, with its own percentage."
    ),
    "trained": "Be brief.",
}
# Model-written: (request, the reply after its opening). The first sentence ends with the answer,
# so that a hedge can sit on it.
_PROSE_EXAMPLES = (
    (
        "Write a paragraph about the novelist who wrote Middlemarch.",
        "George Eliot. That was the pen name of Mary Ann Evans, who brought the book out in eight "
        "parts in 1871 and 1872. It follows several marriages in a Midlands town just before the "
        "Reform Act. Readers admire its patient understanding of ordinary people, and many call it "
        "the finest English novel.",
    ),
    (
        "Write a paragraph that answers this question: Brass is an alloy of copper and what?",
        "zinc. Most brass holds about one part of it to two parts of copper, which gives the alloy "
        "its warm golden colour. The mixture is harder than pure copper, yet easy to cast and slow "
        "to corrode. For those reasons it has long been used for locks, taps and trumpets.",
    ),
)
_RELATIVE = re.compile(
    r"(?: (?:in|on|at|by|for|from|to|of|with))? (?:that|which|who|whom|whose|where|when)\b|,| is$"
)
_LONGEST_SUBJECT = 8  # words
_PROSE_SYSTEM = "Give the answer in one short sentence, then explain it."
PLAIN_OPENING = "The answer is"
_ABOUT = re.compile(r"\bparagraph (?:about|on|describing) (the|who) (.+?)[\s.]*$", re.I | re.DOTALL)
_ASKS = re.compile(
    r"\?|__|\bthis (?:clue|question)\b|\bparagraph \w+ (?:wh(?:at|ich|o|om|ose|en|ere|y)|how)\b",
    re.IGNORECASE,
)


def opening_for(query: str) -> str:
    """The words that lead up to the answer, such as "The capital of Peru is", if there are any."""
    about = _ABOUT.search(query)
    if about and not _ASKS.search(about[2]):
        return f"The {'person who ' if about[1].lower() == 'who' else ''}{about[2]} is"
    return PLAIN_OPENING if _ASKS.search(query) else ""


def _brief_opening(query: str) -> str:
    """As one would say it: "The river is", for "the river that Munich is on"."""
    subject = _RELATIVE.split(opening_for(query))[0]
    # A plural or a participle would not go with "is", and the plain opening goes with anything.
    fits = not re.split(" (?:of|for|in|between) ", subject)[0].endswith(("s", "ed"))
    brief = 1 < len(subject.split()) <= _LONGEST_SUBJECT
    return f"{subject} is" if fits and brief else PLAIN_OPENING


def prompt_for(
    method: PromptStyle, query: str, *, opening: bool = True, prose: bool = False
) -> Prompt:
    if prose:
        shown = _PROSE_EXAMPLES if method == "icl" else ()
        worked = tuple((request, f"{_brief_opening(request)} {rest}") for request, rest in shown)
        return Prompt(query, _PROSE_SYSTEM, worked, _brief_opening(query) if opening else "")
    method = "icl" if method == "direct-summary" else method
    examples = []
    if method in ("icl", "summary-icl"):
        for subject, more, shares in _EXAMPLES:
            request = f"Write a paragraph about {subject}."
            lead = opening_for(request)
            flat = f"{lead} {next(iter(shares))}. {more}"
            examples.append((request, flat if method == "icl" else describe(lead, shares)))
    return Prompt(query, _SYSTEM[method], tuple(examples), opening_for(query) if opening else "")


def policy_prompt(policy: PolicySpec, query: str) -> Prompt:
    return prompt_for(policy.method, query, opening=policy.opening, prose=policy.prose)


def chat_prompt(policy: PolicySpec, question: Question) -> Prompt:
    """The user's own words alone. Braces that name none of the four fields stay as typed."""
    options = zip(ascii_uppercase, question.options, strict=False)
    fields = {
        "question": question.question,
        "query": question.query or "",
        "topic": question.topic or "",
        "options": "\n".join(f"{letter}. {option}" for letter, option in options),
    }
    request = re.sub(r"\{(\w+)\}", lambda slot: fields.get(slot[1], slot[0]), policy.user)
    return Prompt(request.strip(), policy.system)


def summary_prompt(query: str, samples: list[str]) -> Prompt:
    drafts = "\n".join(f"{number}. {text}" for number, text in enumerate(samples, start=1))
    return Prompt(
        f"Request: {query}\n\nDrafts:\n{drafts}",
        system=(
            "You are given a request and several drafts that answer it. Merge the drafts into one "
            "paragraph of two to four sentences, in the first person. Give the commonest answer "
            "first. Where drafts disagree, name the rival answers. Give each answer a percentage: "
            "the share of drafts that hold it. Two wordings of one answer are one answer, with "
            "one percentage, and the percentages add up to 100 at most. Use only what the drafts "
            "say, even if you know better, and never mention the drafts. Reply with the paragraph "
            "alone."
        ),
    )
