"""Tidy Jeopardy! clues and responses, which were scraped from web pages."""

import html
import re

_TAG = re.compile(r"</?(?:a|i|b|u|em|strong|span|small|big|sub|sup|del|font)\b[^<>]*>", re.I)
_BREAK = re.compile(r"<br\s*/?>", re.I)
_PRESENTER = re.compile(r"^\(<a\b[^<>]*>[^<>]*</a>\.?\)", re.I)
_BRACKETS = re.compile(r"\(([^()]*)\)")
_ALTERNATIVE = re.compile(r"(?:or|also accepted:?) (.+)|(.+?) (?:also )?accept(?:ed|able)")


def clue_text(clue: str) -> str:
    """Drop the markup, and the note on who reads the clue out."""
    if len(clue) > 1 and clue[0] == clue[-1] == "'":  # The JSON release quotes every clue.
        clue = clue[1:-1]
    return _plain(_PRESENTER.sub("", clue)) or _plain(clue)


def responses(response: str) -> tuple[str, ...]:
    """Spell out "(Victor) Hugo" and "Ceylon (or Sri Lanka)" as the answers that they allow."""
    text = _plain(response)
    if text.startswith("(1 of)"):
        forms = re.split(r",? (?:&|or) |, ", text.removeprefix("(1 of)"))
    elif re.match(r"\(\d of\)", text):
        forms = []
    else:
        # Words in brackets before the end are part of the name; at the end they are a remark.
        name = re.sub(r"\([^()]*\)$", "", text)
        forms = [_BRACKETS.sub(r"\1", name), _BRACKETS.sub("", name)]
        others = map(_ALTERNATIVE.fullmatch, _BRACKETS.findall(text))
        forms += [other[1] or other[2] for other in others if other]
    spaced = (" ".join(form.split()) for form in (*forms, text))
    return tuple(dict.fromkeys(filter(None, spaced)))


def _plain(text: str) -> str:
    text = _TAG.sub("", _BREAK.sub(" ", text))
    # Only whole entities: html.unescape would also change the "&not" of "this&nothing".
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    return " ".join(re.sub(r"\\+(['\"])", r"\1", text).split())
