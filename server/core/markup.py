"""Markdown as safe HTML: a coordinator's text, and a model's reply."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from string import ascii_letters, digits, punctuation

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markupsafe import Markup, escape

from server.core.translation import _

WEB_ADDRESS = re.compile(r"https?://|mailto:|data:image/", re.IGNORECASE)
# Lines that only look like Markdown: "> 50%", "# 1 in 1984", "1984. Then…", or a sign alone.
NOT_A_BLOCK = re.compile(r"> *[=\d$£€]|# \d+ |\d{3,}[.)]|(?:[-+*>]|#+|\d+[.)]) *$")
# These are a list only in company: "- 40 degrees", "12. That is all."
LONE_ITEMS = [
    (re.compile(r"[-+] +[\d$£€]"), re.compile(r"^ *[-+] ", re.MULTILINE)),
    (re.compile(r"\d+[.)]"), re.compile(r"^ *\d+[.)] ", re.MULTILINE)),
]
PLAIN_PROSE = re.compile(r"[A-Za-z][A-Za-z0-9 ,.;:%'?!()-]*")  # most paragraphs: no need to parse
WORD = frozenset(ascii_letters + digits)  # Chinese and Japanese stress words with no space around
SIGN = frozenset(punctuation)


def prose_html(text: str) -> Markup:
    """A coordinator's text. No images: they would tell another host who reads."""
    html = MarkdownIt("commonmark").enable("table").render(text)
    targets = {"a": {"target": "_blank"}}
    return Markup(
        nh3.clean(html, tags=nh3.ALLOWED_TAGS - {"img"}, set_tag_attribute_values=targets)
    )


def reply_html(text: str, first_heading: int) -> Markup:
    """A reply as a chat window shows it, with its headings from level `first_heading` down.

    Links and images lead nowhere. What may be plain text (2*3*4, <b>, __init__) stays as typed,
    and so does the whole reply if Markdown would drop a word, as from a table's overlong row.
    """
    if PLAIN_PROSE.fullmatch(text):
        return Markup(f"<p>{text.rstrip()}</p>")
    return _reply_html(text, first_heading, code=_("Code"), table=_("Table"), image=_("Image"))


@lru_cache(maxsize=256)
def _reply_html(text: str, first_heading: int, **labels: str) -> Markup:
    tokens = _REPLIES.parse(text)
    if _characters([text]) - _characters(_kept_text(tokens)):
        return Markup('<p class="plain">{}</p>').format(text)
    _renumber_headings(tokens, first_heading)
    for token, following in pairwise(tokens):
        _fit_to_page(token, following)
    html = _REPLIES.renderer.render(tokens, _REPLIES.options, labels)
    return Markup(_CLEANER.clean(html).strip())


def _characters(texts: Iterable[str]) -> Counter[str]:
    return Counter(filter(str.isalnum, "".join(texts)))


def _kept_text(tokens: Iterable[Token]) -> Iterator[str]:
    for token in tokens:
        yield from _kept_text(token.children) if token.children else [token.content]
        yield from (token.info, *map(str, token.attrs.values()))


def _renumber_headings(tokens: list[Token], first: int) -> None:
    """No level is skipped in the page's outline. A class keeps the size that the reply chose."""
    above: list[str] = []
    for token in tokens:
        if token.type == "heading_open":
            above = [*(tag for tag in above if tag < token.tag), token.tag]
            token.attrs["class"] = token.tag
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, first + len(above) - 1)}"


def _fit_to_page(token: Token, following: Token) -> None:
    if style := token.attrs.pop("style", None):  # our pages allow no inline styles
        token.attrs["class"] = str(style).removeprefix("text-align:")
    if token.type == "list_item_open" and token.info:
        token.attrs["value"] = token.info  # or 1, 3, 7 would be shown as 1, 2, 3
    if token.type == "th_open" and not following.content:
        token.tag = "td"  # a corner heads nothing; the cleaner mends its end tag


def _plain_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    lone = any(item.match(line) and not _twice(kind, state.src) for item, kind in LONE_ITEMS)
    return bool(lone or NOT_A_BLOCK.match(line)) and paragraph(state, start, end, silent)


def _twice(pattern: re.Pattern[str], text: str) -> bool:
    first = pattern.search(text)
    return bool(first and pattern.search(text, first.end()))


def _emphasis_around_words(state: StateInline, silent: bool) -> bool:
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, run = state.src[start - 1 : start], state.src[start : state.pos]
    after = state.src[state.pos : state.pos + 1]
    as_typed = before == "\\" or run.startswith("__")
    a_symbol = len(run) == 1 and (after in ".,;:)/" or (before in SIGN and after in SIGN))
    for delimiter in state.delimiters[known:]:
        delimiter.open &= not (as_typed or a_symbol or before in WORD)
        delimiter.close &= not (as_typed or after in WORD)
    return True


class _Replies(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """So that a[i](x) is no link."""
        return bool(WEB_ADDRESS.match(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url


def _dead_link(address: object) -> str:
    return f'<span class="link" title="{escape(address)}">'


def _scrolls(label: str) -> str:
    return f'<div class="sideways" tabindex="0" role="group" aria-label="{escape(label)}">'


def _code(token: Token, labels: dict[str, str]) -> str:
    language = f"<small>{escape(token.info)}</small>" if token.info else ""
    return f"{_scrolls(labels['code'])}<pre>{language}{escape(token.content)}</pre></div>\n"


def _image(token: Token, labels: dict[str, str]) -> str:
    text = f"[{labels['image']}: {token.content}]"
    return f"{_dead_link(token.attrs['src'])}{escape(text)}</span>"


def _reply_parser() -> MarkdownIt:
    parser = _Replies("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"])
    # Each of these swallows characters that plain text has for other reasons.
    parser.disable(["code", "lheading", "reference", "escape", "entity", "autolink"])
    parser.block.ruler.before("blockquote", "plain_line", _plain_line)
    parser.inline.ruler.at("emphasis", _emphasis_around_words)
    for name, render in {
        "link_open": lambda token, labels: _dead_link(token.attrs["href"]),
        "link_close": lambda *_: "</span>",
        "image": _image,
        "fence": _code,
        "table_open": lambda token, labels: _scrolls(labels["table"]) + "<table>",
        "table_close": lambda *_: "</table></div>\n",
    }.items():
        parser.add_render_rule(
            name, lambda _, tokens, at, options, labels, render=render: render(tokens[at], labels)
        )
    return parser


_REPLIES = _reply_parser()
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"a", "area", "img"},
    attributes={
        "*": {"class", "title"},
        "div": {"tabindex", "role", "aria-label"},
        "li": {"value"},
        "ol": {"start"},
    },
)
