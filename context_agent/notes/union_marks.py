"""Taking out of a store the marks with which it was once made fit for git's `union` merge.

That merge kept both sides' lines, and the marks said which of them still counted, and where:

    <!-- superseded: old old>new -->   hashes of notes that were deleted, or changed into `new`
        old>x, mold>new                erased; only moved
        r<origin>><sum>x<count>        so many notes of one day and source were erased, and the
                                       hashes of the others' texts have this sum
    ; key=bkqzmtwxcdfg                 in a note's comment, a part of its hash
    <!-- end of Boat (kqzmtw) -->      a note with a key below it belongs to another topic
    17 spaces and tabs                 ended each line of a note that has several
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate

from context_agent.caches import text_cache
from context_agent.errors import LimitError, StoreError, warn
from context_agent.notes.format.edits import remove_notes
from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import NoteFile, Outline
from context_agent.notes.format.placement import add_items, cut_notes
from context_agent.notes.format.source import AGENT_HEADING, is_generic_title
from context_agent.patterns import lazy_pattern
from context_agent.store import git, layout
from context_agent.store.backends.storage import Storage
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.transcript import without_line_tags

_SUPERSEDED = lazy_pattern(r"^<!-- superseded:((?: [0-9a-fkmrx>]+)*) -->(?:\n|\Z)", re.MULTILINE)
_KEY = lazy_pattern(r"; key=([b-z]{12})(?=(?:; [^<>\n]*)? -->)")
_END = lazy_pattern(r"^<!-- end of (.+) \([a-z]{6}\) -->[ \t]*(?:\n|\Z)", re.MULTILINE)
_TAG = lazy_pattern(r"\t[ \t]{16}$", re.MULTILINE)
_ANY_UNION = lazy_pattern(rb"^.* merge=union\b.*\n?", re.MULTILINE)
_ADVISED_UNION = lazy_pattern(
    rb"^/?(?:(?:NOTES|TODO|DECISIONS|ARCHIVE)\.md|\.marks\.json)[ \t]+merge=union[ \t\r]*(?:\n|\Z)",
    re.MULTILINE,
)
"""The lines that `doctor` had users add to a `.gitattributes` of their own."""


def migrate(storage: Storage, rules: dict[str, bytes], *, has_marks: bool) -> None:
    """Call it under the lock, with git's `rules` by their files.

    Those go last. So after a crash or a fault they are still there, and the next writer goes on.
    """
    rules, is_done = {path: old for path, old in rules.items() if _without_union(old) != old}, True
    for path in sorted(storage.list(suffix=".md", hidden=True)) if rules or has_marks else ():
        is_done &= _succeeds(partial(_migrate_file, storage, path))
    for path, old in rules.items() if is_done else ():
        new = _without_union(old)
        step = partial(storage.replace, path, new, old) if new else partial(storage.delete, path)
        _succeeds(step)


def unmarked(document: Document, original: str) -> Document:
    """A file of notes without its marks. `original` differs for a copy in the undo history."""
    if layout.is_note_file(original) or original.lower() == layout.NOTE_ARCHIVE.lower():
        with suppress(LimitError):  # it is not read as notes either
            return _with_text(document, without_marks(document.text, original))
    return document


def without_marks(text: str, path: str) -> str:
    """The text with just the notes that count, each under its own heading."""
    has_marks = any(mark.search(text) for mark in (_SUPERSEDED, _KEY, _END))
    return _unmarked(_TAG.sub("", text), path) if has_marks else text


def _succeeds(step: Callable[[], object]) -> bool:
    """One read-only file must not stop the rest."""
    try:
        step()
    except (StoreError, LimitError) as error:
        warn(f"the marks for git's union merge are not all taken out yet: {error}")
        return False
    return True


def _migrate_file(storage: Storage, path: str) -> None:
    original = path.split("/", 3)[-1] if path.startswith(f"{layout.HISTORY}/") else path
    is_transcript = layout.kind_of(original) == "transcript"
    if not is_transcript and (not layout.kind_of(original) or layout.is_owners_document(original)):
        return
    old = decode(path, storage.read(path))
    new = _with_text(old, without_line_tags(old.text)) if is_transcript else unmarked(old, original)
    if new is not old and not storage.replace(path, new.raw or b"", old.raw):
        raise StoreError(f"{path} was being edited")


def _with_text(document: Document, text: str) -> Document:
    if text == document.text or document.binary_line:
        return document
    return decode(document.path, document.encode(text))


def _without_union(rules: bytes) -> bytes:
    header = git.HEADER.strip().encode()
    if not rules.startswith(header):
        return _ADVISED_UNION.sub(b"", rules)
    return _ANY_UNION.sub(b"", rules.removeprefix(header)).lstrip()


@text_cache(maxsize=8)  # a source keeps its marks, and is read in every turn
def _unmarked(text: str, path: str) -> str:
    file = NoteFile(path, _KEY.sub("", text))
    text = remove_notes(text, _returned(text, file.notes))
    file.text = _KEY.sub("", text)
    strays = dict(_strays(text, file.outline, path))
    items = cut_notes(file, strays)
    file.text = _END.sub("", _SUPERSEDED.sub("", file.text))
    add_items(file, [(topic, items[note]) for note, topic in strays.items()])
    return file.text


def _keys(text: str, notes: Sequence[Note]) -> dict[Note, str]:
    lines = text.split("\n")
    found = (
        (note, _KEY.search("\n".join(lines[note.line - 1 : note.last_line]))) for note in notes
    )
    return {note: key[1] for note, key in found if key}


def _returned(text: str, notes: Sequence[Note]) -> list[Note]:
    """The old lines that a merge has brought back, and the second of two that it has doubled."""
    keys = _keys(text, notes)
    hashes = {note: _hash_of(note, keys.get(note)) for note in notes}
    entries = [
        each.partition(">")[::2] for line in _SUPERSEDED.findall(text) for each in line.split()
    ]
    present = {"", "x", *hashes.values()}
    erased = {f"m{old}" for old, new in entries if new == "x"}
    outdated = {old for old, new in entries if new in present}
    outdated |= {new for old, new in entries if old in erased}
    # A strike or a tick by hand is on no list, but one message does not give the same note twice.
    ended = {note for note in notes if note.struck or note.kind == "done"}
    cited = {(note.text, note.sources) for note in ended if note.sources}
    back = {note for note in notes if note not in ended and (note.text, note.sources) in cited}
    back |= {note for note in notes if hashes[note] in outdated}
    seen: set[object] = set()
    for note in notes:
        if note not in back and (note in keys or (entries and note.comment.date)):
            signs: set[object] = {hashes[note]} if note in keys else set()
            if note not in keys or note not in ended:
                signs.add((_state(note), note.context))
            if signs & seen:
                back.add(note)
            seen |= signs
    keyless = [note for note in notes if note.comment.date and note not in keys]
    return [*back, *_erased([note for note in keyless if note not in back], entries)]


def _erased(notes: Sequence[Note], entries: Sequence[tuple[str, str]]) -> Iterator[Note]:
    """For each `r` entry, the run of notes without which the others have the listed sum."""
    groups = defaultdict(list)
    for note in notes:
        groups["r" + _hash((str(note.comment.date), note.sources))].append(note)
    for origin, rest in entries:
        if origin in groups and (listed := re.fullmatch(r"([0-9a-f]+)x([0-9]{1,6})", rest)):
            sums = [0, *accumulate(int(_hash(note.text), 16) for note in groups[origin])]
            starts = {total: n for n, total in enumerate(sums)}
            surplus = sums[-1] - int(listed[1], 16)
            for end, total in enumerate(sums):
                if 0 < end - (start := starts.get(total - surplus, end)) <= int(listed[2]):
                    yield from groups[origin][start:end]
                    break


def _strays(text: str, outline: Outline, path: str) -> Iterator[tuple[Note, str | None]]:
    """Each note that a merge has put below the end of a topic, with the topic that it is of."""
    titles = {each.line: each.title for each in outline.sections if each.level and not each.is_note}
    ends, latest = {}, {}
    for number, line in enumerate(text.split("\n"), 1):
        if number in titles:
            latest[titles[number]] = number
        elif (end := _END.match(line)) and end[1] in latest:
            ends[number] = latest[end[1]]
    marks, unended = sorted({*titles, *ends}), titles.keys() - ends.values()
    for note in _keys(text, outline.notes) if ends else ():
        above, below = [n for n in marks if n < note.line], [n for n in marks if n > note.line]
        if above and above[-1] in ends:
            own = ends.get(below[0]) if below else None
            own = own or max(unended.intersection(above), default=0)
            if own != max(titles.keys() & above):
                title = titles.get(own, AGENT_HEADING)
                yield note, None if is_generic_title(title, path) else title


def _state(note: Note) -> tuple[object, ...]:
    return note.text, note.status, note.struck, str(note.comment.date), note.sources


def _hash_of(note: Note, key: str | None) -> str:
    return "k" + _hash((_state(note), key)) if key else _hash(_state(note))


def _hash(value: object) -> str:
    return hashlib.blake2s(ascii(value).encode(), digest_size=5).hexdigest()
