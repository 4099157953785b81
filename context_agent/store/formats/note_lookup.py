"""Reading just the notes at a few places of a file, which is far quicker than reading them all."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from context_agent.caches import text_cache
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.note import Note
from context_agent.store.formats.notes import read_outline

_ITEM_OR_BLOCK = re.compile(
    r"""\n(?:(?P<item>(?=(?:[-*+]|\d{1,9}[.)])[ ]))
         | [ ]{0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)
           (?s:.*?)(?:\n[ ]{0,3}(?P=fence)[`~]*+[ \t]*+$|\Z)   # a code block
         | [ \t]*+<!--(?s:(?!<!--).)*?-->)                     # a comment
    """,
    re.MULTILINE | re.VERBOSE,
)


def notes_around(text: str, path: str, places: Iterable[int]) -> Iterator[Note]:
    """The notes at these offsets, and maybe some beside them, without their headings' context.

    A list item in the first column ends whatever came before it, unless that is front matter, a
    code block or a comment. So the text from one such item to the next can be parsed by itself.
    """
    if not (places := list(places)):
        return
    body = len(text) - len(read_front_matter(text).body)
    found = _ITEM_OR_BLOCK.finditer(f"\n{text}", body)  # each is found by the line end before it
    starts = [0, *(each.start() for each in found if each.lastgroup == "item"), len(text)]
    lines_before = counted = 0
    for n in sorted({bisect_right(starts, place) for place in places}):
        start, end = starts[n - 1], starts[n]
        lines_before, counted = lines_before + text.count("\n", counted, start), start
        for note in _notes_in(text[start:end], path):
            yield note.shifted(lines_before)


@text_cache(maxsize=16)  # the copies of a file in the undo history have most parts in common
def _notes_in(part: str, path: str) -> tuple[Note, ...]:
    return read_outline(part, path).notes
