"""The comment after a note: `<!-- 2026-01-05 source=main/m12; replaced 2026-02-01 -->`.

    2026-01-05            the day on which it was written
    source=main/m12       what it was drawn from (see `citations`); a merged note has several
    replaces=n3f9a1       the struck notes that it took the place of, by id
    lines                 the list item's further lines belong to the note, just as they stand
    replaced 2026-02-01   when it was struck for another note
    removed 2026-02-01    when it was struck with no successor

Each part is optional. People add words of their own, so the parts are found wherever they stand.

A removed note leaves just a comment, on a line of its own at the end of the file. It holds none of
the note's words. By it, the cited sentence is marked when it is recalled.
"""

import datetime
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from context_agent.notes.format.citations import cited_source, unsealed
from context_agent.patterns import lazy_pattern

COMMENT = lazy_pattern(r"[ \t]?(?!(?<=`)<!--[^`\n]*-->`)<!--((?:(?!<!--|-->).)*)-->", re.DOTALL)
"""Any HTML comment that is not a code span. Group 1 is its text."""

_DAY = r"\d{4}-\d\d-\d\d"
_DATE = lazy_pattern(rf"\b{_DAY}")
_SOURCE = lazy_pattern(r"\bsource=([^/\n]{1,128}/(?:agents/[^/\n]{1,128}/)*+[^\s;]+)")
_REPLACES = lazy_pattern(r"\breplaces=([a-z\d,]+)")
_REPLACED = lazy_pattern(rf"\breplaced ({_DAY})")
_REMOVED = lazy_pattern(rf"\bremoved {_DAY}")
_REMOVAL = lazy_pattern(r"\n<!-- removed .*")


class NoteComment(NamedTuple):
    """What the comments in a note say."""

    date: datetime.date | None = None
    citations: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    replaced: datetime.date | None = None
    is_removed: bool = False

    @property
    def sources(self) -> tuple[str, ...]:
        """The cited messages."""
        return tuple(map(cited_source, self.citations))


def read_comments(note: str) -> NoteComment:
    if "<!--" not in note:
        return NoteComment()
    text = "\n".join(COMMENT.findall(note))
    replaced = _REPLACED.search(text)
    return NoteComment(
        date_in(text),
        tuple(_SOURCE.findall(text)),
        tuple(key for keys in _REPLACES.findall(text) for key in keys.split(",")),
        date_in(replaced[1]) if replaced else None,
        bool(_REMOVED.search(text)),
    )


def comment(*parts: str, keeping: str = "") -> str:
    """One comment: what the comments in `keeping` say, and then these parts. Empty for none."""
    kept = [part for text in COMMENT.findall(keeping) for part in text.strip().split("; ")]
    all_parts = list(dict.fromkeys(filter(None, [*kept, *parts])))
    return f"<!-- {'; '.join(all_parts)} -->" if all_parts else ""


def link_parts(sources: Iterable[str] = (), replaces: Iterable[str] = ()) -> list[str]:
    ids = ",".join(dict.fromkeys(replaces))
    return [*(f"source={source}" for source in sources), f"replaces={ids}" if ids else ""]


def without_links(text: str, ids: Collection[str]) -> str:
    """The text with these ids gone from its comments' `replaces`."""

    def unlinked(found: re.Match[str]) -> str:
        kept = ",".join(each for each in found[1].split(",") if each not in ids)
        return f"; replaces={kept}" if kept else ""

    return re.sub(r"; replaces=([a-z\d,]+)(?=;| -->)", unlinked, text) if ids else text


def with_removal(text: str, citations: Iterable[str], day: datetime.date) -> str:
    line = comment(f"removed {day}", *link_parts(map(unsealed, citations)))
    text = text.rstrip("\n")
    gap = "\n" if _REMOVAL.match(text, max(text.rfind("\n"), 0)) else "\n\n"
    return f"{text}{gap}{line}\n"


def removed_citations(text: str) -> list[str]:
    return [each for line in _REMOVAL.findall(text) for each in read_comments(line).citations]


def date_in(text: str) -> datetime.date | None:
    found = _DATE.search(text)
    try:
        return datetime.date.fromisoformat(found[0]) if found else None
    except ValueError:
        return None  # shaped like a date, such as a part number
