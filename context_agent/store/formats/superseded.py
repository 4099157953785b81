"""Recognising the old line of a note that a git merge has brought back.

If one clone strikes, ticks or deletes a note and another adds a line right beside it, git keeps
the old line too. So in a repository, a comment under the file's title lists hashes of such lines:

    <!-- superseded: 3f9a1c07e2 81b0d4c55a>c27e90f1b3 -->

`old` alone was deleted. `old>new` was changed, and counts only while `new` is in the file, so that
whoever takes the change back by hand gets the note back.
"""

import hashlib
import re
from collections.abc import Sequence

from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.note import Note

Superseded = dict[str, str]
"""For the key of each old note, that of what it became, or "" if it was deleted."""

_MOST_KEPT = 200
_LINE = re.compile(r"^<!-- superseded:((?: [0-9a-f>]+)*) -->(?:\n|\Z)", re.MULTILINE)
_TITLE = re.compile(r"\n*# .*\n")


def key_of(note: Note) -> str:
    state = note.text, note.status, note.struck, str(note.comment.date), note.sources
    return hashlib.blake2s(ascii(state).encode(), digest_size=5).hexdigest()


def read_superseded(text: str) -> Superseded:
    """A merge may leave two such comments."""
    lines = _LINE.findall(text) if "<!-- superseded:" in text else ()
    entries = (entry.partition(">") for line in lines for entry in line.split())
    return {old: new for old, _, new in entries}


def write_superseded(text: str, superseded: Superseded) -> str:
    entries = [f"{old}>{new}" if new else old for old, new in superseded.items()][-_MOST_KEPT:]
    text = _LINE.sub("", text)
    if not entries:
        return text
    place = len(text) - len(read_front_matter(text).body)
    if title := _TITLE.match(text, place):
        place = title.end()
    return f"{text[:place]}<!-- superseded: {' '.join(entries)} -->\n{text[place:]}"


def split_returned(notes: Sequence[Note], text: str) -> tuple[list[Note], list[Note]]:
    """The notes of this text that count, and those that a merge has brought back."""
    superseded = read_superseded(text)
    present = {"", *map(key_of, notes)} if superseded else set()
    # A strike or a tick by hand is on no list, but one message does not give the same note twice.
    ended = {(note.text, note.sources) for note in notes if note.sources and _has_ended(note)}

    def is_back(note: Note) -> bool:
        if not _has_ended(note) and (note.text, note.sources) in ended:
            return True
        return bool(superseded) and superseded.get(key_of(note)) in present

    counted: list[Note] = []
    returned: list[Note] = []
    for note in notes:
        (returned if is_back(note) else counted).append(note)
    return counted, returned


def _has_ended(note: Note) -> bool:
    return note.struck or note.kind == "done"
