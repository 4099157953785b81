"""Keeping a note under its own heading when git merges two clones.

If one clone adds a heading where the other adds a note, git may put the note under that heading.
So in a repository, a topic that the agent starts ends with a line of its own:

    <!-- end of Boat (kqzmtw) -->

The agent adds the topic's notes above that line, so one of its notes below it was put there by a
merge. The letters are random, as git would keep only once a line that both sides end with.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

from context_agent.store.formats.note import Note
from context_agent.store.formats.note_comment import random_letters

TOPIC_END = re.compile(r"^<!-- end of (.+) \([a-z]{6}\) -->[ \t]*$", re.MULTILINE)


def topic_end(title: str) -> str:
    return f"<!-- end of {title} ({random_letters(6)}) -->\n"


def may_have_ends(text: str) -> bool:
    """A quick look, which spares most files a pass over their lines."""
    return "<!-- end of " in text


def find_ends(lines: Sequence[str], titles: Mapping[int, str]) -> dict[int, int | None]:
    """For the line of each end, that of its heading, or None if that was renamed or deleted."""
    ends: dict[int, int | None] = {}
    latest: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if number in titles:
            latest[titles[number]] = number
        elif line.startswith("<") and (end := TOPIC_END.match(line)):
            ends[number] = latest.get(end[1])
    return ends


def find_strays(
    notes: Iterable[Note], lines: Sequence[str], titles: Mapping[int, str]
) -> dict[int, tuple[int, int]]:
    """For each misplaced note's line: that of the heading above it, and of its own (0 for none)."""
    ends = {line: heading for line, heading in find_ends(lines, titles).items() if heading}
    headings, marks, strays = sorted(titles), sorted({*titles, *ends}), {}
    unended = [0, *sorted(titles.keys() - ends.values())]
    for note in notes if ends else ():
        place = bisect_left(marks, note.line)
        if note.comment.key and place and marks[place - 1] in ends:
            above = headings[bisect_left(headings, note.line) - 1]
            following = ends.get(marks[place]) if place < len(marks) else None
            own = following or unended[bisect_left(unended, note.line) - 1]
            if own != above:
                strays[note.line] = above, own
    return strays
