"""Reading string literals: one, a list of them, or one that is continued on the next line."""

import re
from collections.abc import Iterator

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.values import REDACTED
from context_agent.text.sentences import Span

QUOTED = lazy_pattern(
    r"""(?:[A-Z]\w{2,20}\()?[bru@]?
        (?:"{3}([^"\n]++)"{3} | "((?:[^"\\\n]|\\.)*+)" | '((?:[^'\\\n]|\\.)*+)'
         | \\"((?:[^"\\\n]|\\[^"])*+)\\" | `([^`\n]++)` | [“„]([^“„”\n]*+)[”“] | ‘([^‘’\n]*+)’)""",
    re.VERBOSE,
)
_COLLECTION = (
    r"(?:new )?(?:\[\])?(?i:list|arrays?|(?:frozen)?set|tuple|vec|string)[\w.!]{0,10}+(?:\[\] ?)?"
)
_OPENING = lazy_pattern(rf"(?:{_COLLECTION})?" r"[\[({]\s{0,200}+(?:\[\s{0,200}+)?")
_BETWEEN_ITEMS = lazy_pattern(r"[ \t]{0,40}+[,+]?(?:[ \t]{1,40}+(?:#|//)[^\n]{0,200}+)?\s{0,200}+")
_DASH = lazy_pattern(r"[ \t]{0,40}+(?:#[^\n]{0,200}+)?\r?\n[ \t]{0,40}+-[ ]")
_BARE_ITEM = lazy_pattern(r"""[^\s,:"'\[\](){}]{1,500}+(?=[ \t]{0,40}+(?:[,\]#\r\n]|\Z))""")
_IS_A_KEY = lazy_pattern(r"[ \t]{0,40}+[:=]>?[ \t]{0,40}+")
_REDACTED_LITERAL = lazy_pattern(rf"""{re.escape(REDACTED)}["']""")
_JOINT = lazy_pattern(r"\s{0,200}+\+\s{0,200}+|[ \t]{0,40}+\\?\r?\n[ \t]{1,200}+")
_PIECE = lazy_pattern(r"\S{1,10000}")


def content(literal: re.Match[str]) -> Span:
    """Where the text between the quotes of a `QUOTED` match stands."""
    return literal.span(literal.lastindex or 0)


def listed(text: str, start: int, *, of_many: bool) -> list[Span]:
    """The literals in the brackets or the YAML list at `start`.

    Under a name in the plural, which `of_many` says, unquoted items and a mapping's values count.
    """
    if opening := _OPENING.match(text, start):
        between = _BETWEEN_ITEMS
    else:
        between, opening = _DASH, _DASH.match(text, start)
    items = []
    while opening:
        if item := QUOTED.match(text, opening.end()):
            if colon := _IS_A_KEY.match(text, item.end()):
                opening = colon if of_many else None
                continue
            items.append(content(item))
        elif of_many and (item := _BARE_ITEM.match(text, opening.end())):
            items.append(item.span())
        else:
            break
        opening = between.match(text, item.end())
    return items


def continuations(text: str) -> Iterator[Span]:
    """The further pieces of each redacted literal, joined to it by `+` or by a line break."""
    for first in _REDACTED_LITERAL.finditer(text):
        place = first.end()
        while (joint := _JOINT.match(text, place)) and (piece := QUOTED.match(text, joint.end())):
            start, end = content(piece)
            is_piece = _PIECE.fullmatch(text, start, end) and text[start] not in "@\\"
            if not is_piece or _IS_A_KEY.match(text, piece.end()):
                break
            yield start, end
            place = piece.end()
