"""Recognising the old line of a note that a git merge has brought back.

If one clone strikes, ticks or deletes a note and another adds a line right beside it, git keeps
the old line too. So in a repository, a comment under the file's title lists hashes of such lines:

    <!-- superseded: k3f9a1c07e2 k81b0d4c55a>kc27e90f1b3 -->

`old` alone was deleted. `old>new` was changed, and counts only while `new` is in the file, so that
whoever takes the change back by hand gets the note back. `old>x` was erased, and `mold>new` only
moved, so that an erasure also holds for a note that the other clone has moved.

A short text can be guessed from its hash. A hash that starts with `k` cannot, as it includes the
random `key=` in the note's comment, which goes with the note. An erased note that has no key is
listed by what stays, as `r<origin>><hash>x<count>`: so many notes of that day and source were
erased, and the texts of the rest have this hash.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product

from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.note import Note, kept_with_note
from context_agent.store.formats.tasks import BOXES

Entry = tuple[str, str]
"""The hash of an old note, and that of what it became, or "" if it was deleted."""

KEYED, REST, MOVED, ERASED = "k", "r", "m", "x"

_MOST_KEPT = 200
_LINE = re.compile(r"^<!-- superseded:((?: [0-9a-fkmrx>]+)*) -->(?:\n|\Z)", re.MULTILINE)
_TITLE = re.compile(r"\n*# .*\n")
_REST = re.compile(r"([0-9a-f]+)x([0-9]{1,6})")


@kept_with_note
def hash_of(note: Note) -> str:
    state = note.text, note.status, note.struck, str(note.comment.date), note.sources
    return KEYED + _hash((state, note.comment.key)) if note.comment.key else _hash(state)


def read_superseded(text: str) -> list[Entry]:
    """A merge may leave two such comments."""
    lines = _LINE.findall(text) if "<!-- superseded:" in text else ()
    entries = (entry.partition(">") for line in lines for entry in line.split())
    return list(dict.fromkeys((old, new) for old, _, new in entries))


def write_superseded(text: str, superseded: Iterable[Entry]) -> str:
    entries = [f"{old}>{new}" if new else old for old, new in dict.fromkeys(superseded)]
    text = _LINE.sub("", text)
    if not entries:
        return text
    place = len(text) - len(read_front_matter(text).body)
    if title := _TITLE.match(text, place):
        place = title.end()
    return f"{text[:place]}<!-- superseded: {' '.join(entries[-_MOST_KEPT:])} -->\n{text[place:]}"


def split_returned(
    notes: Sequence[Note], alike: Sequence[Note], text: str
) -> tuple[Sequence[Note], list[Note]]:
    """The notes of this text that count, and those that a merge has brought back or doubled.

    `alike` are some of the notes, among them all whose words are there twice.
    """
    superseded = read_superseded(text)
    # A strike or a tick by hand is on no list, but one message does not give the same note twice.
    ended = {(note.text, note.sources) for note in alike if note.sources and has_ended(note)}
    back = {n.line for n in alike if not has_ended(n) and (n.text, n.sources) in ended}
    if outdated := _outdated(notes, superseded):
        back |= {note.line for note in notes if hash_of(note) in outdated}
    seen: set[object] = set()
    for note in alike:
        if (note.comment.key or (superseded and note.comment.date)) and note.line not in back:
            identities = _identities(note)
            if not seen.isdisjoint(identities):
                back.add(note.line)
            seen.update(identities)
    if any(_rests(superseded)):
        counted = [note for note in notes if note.line not in back]
        back |= {note.line for note in _erased(counted, superseded)}
    if not back:
        return notes, []
    return [n for n in notes if n.line not in back], [n for n in notes if n.line in back]


def _outdated(notes: Sequence[Note], superseded: Sequence[Entry]) -> set[str]:
    """The hashes of the lines that no longer count."""
    present = {"", ERASED, *map(hash_of, notes)} if superseded else set()
    erased = {MOVED + old for old, new in superseded if new == ERASED}
    outdated = {old for old, new in superseded if new in present}
    return outdated | {new for old, new in superseded if old in erased}


def rest_entries(
    superseded: Iterable[Entry], before: Sequence[Note], after: Sequence[Note], *, is_erasure: bool
) -> Iterator[Entry]:
    """The entries for erased notes without a key, after a change from these notes to those."""
    counts = {(origin, rest): count for origin, rest, count in _rests(superseded)}
    remaining = _keyless_by_origin(after)
    earlier = _keyless_by_origin(before)
    for origin in sorted({*earlier, *(origin for origin, _ in counts)}):
        were, are = earlier.get(origin, []), remaining.get(origin, [])
        count = counts.get((origin, sum(map(_number, were))), 0)
        if is_erasure:
            count += len(were) - len(are)
        if count > 0:
            yield origin, f"{sum(map(_number, are)):x}x{count}"


def unguessable(superseded: Iterable[Entry], notes: Iterable[Note]) -> list[Entry]:
    """The entries that give away no text but that of these notes."""
    statuses = None, *BOXES
    known = {
        hash_of(replace(note, status=status, struck=struck, comment=comment))
        for note in notes
        if not note.comment.key and has_ended(note)
        for comment in (note.comment, note.comment._replace(date=None))
        for status, struck in product(statuses, (False, True))
    }
    return [
        entry
        for entry in superseded
        if all(
            not each or each.startswith((KEYED, MOVED, ERASED)) or each in known for each in entry
        )
    ]


def rivals(notes: Collection[Note], text: str) -> Iterator[list[Note]]:
    """Each group of notes that two clones made of one note."""
    by_hash = {hash_of(note): note for note in notes}
    groups: dict[str, list[Note]] = defaultdict(list)
    for old, new in read_superseded(text):
        if new in by_hash:
            groups[old].append(by_hash[new])
    for group in groups.values():
        if len(group) > 1 and not all(map(has_ended, group)):
            yield sorted(group, key=lambda note: note.line)
    successors: dict[int, list[Note]] = defaultdict(list)
    for note in notes:
        if note.comment.key and note.comment.replaces and note.earlier and not has_ended(note):
            successors[note.earlier[0].line].append(note)
    for group in successors.values():
        if len({note.sources or note.line for note in group}) > 1:  # one message may give several
            yield group


def origin_of(note: Note) -> str:
    return REST + _hash((str(note.comment.date), note.sources))


def has_ended(note: Note) -> bool:
    return note.struck or note.kind == "done"


def _identities(note: Note) -> list[object]:
    """What a double has in common with its note. Both clones may also have written the same."""
    words = note.text, note.status, note.struck, note.comment.date, note.sources, note.context
    if not note.comment.key:
        return [words]
    return [hash_of(note)] if has_ended(note) else [hash_of(note), words]


def _erased(notes: Sequence[Note], superseded: Iterable[Entry]) -> Iterator[Note]:
    """For each `r` entry, the run of notes without which the rest has the listed hash."""
    rests = list(_rests(superseded))
    groups = _keyless_by_origin(notes) if rests else {}
    for origin, rest, count in rests:
        group = groups.get(origin, [])
        sums = [0, *accumulate(map(_number, group))]
        starts = {total: n for n, total in enumerate(sums)}
        for end, total in enumerate(sums):
            start = starts.get(total - (sums[-1] - rest), end)
            if 0 < end - start <= count:
                yield from group[start:end]
                break


def _rests(superseded: Iterable[Entry]) -> Iterator[tuple[str, int, int]]:
    for old, new in superseded:
        if old.startswith(REST) and (found := _REST.fullmatch(new)):
            yield old, int(found[1], 16), int(found[2])


def _keyless_by_origin(notes: Iterable[Note]) -> dict[str, list[Note]]:
    groups = defaultdict(list)
    for note in notes:
        if note.comment.date and not note.comment.key:
            groups[origin_of(note)].append(note)
    return groups


def _number(note: Note) -> int:
    return int(_hash(note.text), 16)


def _hash(value: object) -> str:
    return hashlib.blake2s(ascii(value).encode(), digest_size=5).hexdigest()
