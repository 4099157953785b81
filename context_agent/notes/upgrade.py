"""Bringing a store up to date that was written for git's `union` merge, before its first write.

Until then, and for good if it is read-only, its notes are read as they will be afterwards. Each
file is replaced in one step, and the rules for git go last. So after a crash they are still there,
and the next writer does the rest.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from context_agent.errors import LimitError, StoreError, warn
from context_agent.notes.union_marks import without_marks
from context_agent.patterns import lazy_pattern
from context_agent.store import git, layout
from context_agent.store.backends.storage import Storage
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.transcript import without_line_tags
from context_agent.store.store import Store

_ATTRIBUTES = ".gitattributes", f"{layout.SESSIONS}/.gitattributes"
_ANY_UNION = lazy_pattern(rb"^.* merge=union\b.*\n?", re.MULTILINE)
_ADVISED_UNION = lazy_pattern(
    rb"^/?(?:(?:NOTES|TODO|DECISIONS|ARCHIVE)\.md|\.marks\.json)[ \t]+merge=union[ \t\r]*(?:\n|\Z)",
    re.MULTILINE,
)
"""The lines that `doctor` had users add to a `.gitattributes` of their own."""


class UpgradingStore(Store):
    """The store to open wherever notes are read or written."""

    _is_migrated = _saw_marks = False

    def decode(self, path: str, raw: bytes | None) -> Document:
        document = super().decode(path, raw)
        if (current := migrated(document)) is not document:
            self._saw_marks = True
            if self.holds_lock:
                self._before_writing()
        return current

    def _before_writing(self) -> None:
        if self._saw_marks or not self._is_migrated:
            _migrate(self.storage, has_marks=self._saw_marks)
            self._is_migrated, self._saw_marks = True, False


def migrated(document: Document, original: str = "") -> Document:
    """A file of notes without its marks. `original` is given for a copy in the undo history."""
    path = original or document.path
    if not layout.is_note_file(path) and path.lower() != layout.NOTE_ARCHIVE.lower():
        return document
    try:
        return _with_text(document, without_marks(document.text, path))
    except LimitError:  # it is not read as notes either
        return document


def _migrate(storage: Storage, *, has_marks: bool) -> None:
    """Call it under the lock. Marks can also come later, from a clone that was not up to date."""
    faults: list[Exception] = []
    with _noting(faults):
        rules = {path: old for path in _ATTRIBUTES if (old := storage.read(path))}
        rules = {path: old for path, old in rules.items() if _without_union(old) != old}
        for path in sorted(storage.list(suffix=".md", hidden=True)) if rules or has_marks else ():
            with _noting(faults):  # one read-only file must not stop the rest
                _migrate_file(storage, path)
        for path, old in () if faults else rules.items():
            if new := _without_union(old):
                storage.replace(path, new, old)
            else:
                storage.delete(path)
    for fault in faults:
        warn(f"the marks for git's union merge are not all taken out yet: {fault}")


@contextmanager
def _noting(faults: list[Exception]) -> Iterator[None]:
    try:
        yield
    except (StoreError, LimitError) as error:
        faults.append(error)


def _migrate_file(storage: Storage, path: str) -> None:
    original = path.split("/", 3)[-1] if path.startswith(f"{layout.HISTORY}/") else path
    is_transcript = layout.kind_of(original) == "transcript"
    if not is_transcript and (not layout.kind_of(original) or layout.is_owners_document(original)):
        return
    old = decode(path, storage.read(path))
    new = _with_text(old, without_line_tags(old.text)) if is_transcript else migrated(old, original)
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
