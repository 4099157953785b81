"""What a note leaves behind when it is removed: `<!-- removed 2026-02-01; source=main/m12 -->`.

It is a line of its own at the end of the file, and holds none of the note's words. By it, the cited
sentence is marked when it is recalled. Deleting the line ends that.
"""

import datetime
from collections.abc import Sequence

from context_agent.patterns import lazy_pattern
from context_agent.store.formats.citations import unsealed
from context_agent.store.formats.note_comment import (
    comment,
    link_parts,
    read_comments,
    struck_part,
)

_REMOVAL = lazy_pattern(r"\n<!-- removed .*")


def with_removal(text: str, citations: Sequence[str], day: datetime.date) -> str:
    line = comment(struck_part(day, has_successor=False), *link_parts(map(unsealed, citations)))
    text = text.rstrip("\n")
    gap = "\n" if _REMOVAL.match(text, max(text.rfind("\n"), 0)) else "\n\n"
    return f"{text}{gap}{line}\n"


def removed_citations(text: str) -> list[str]:
    return [each for line in _REMOVAL.findall(text) for each in read_comments(line).citations]
