"""A store that was written for git's `union` merge is brought up to date before its first write.

Until then, and for good if it is read-only, its notes are read as they will be afterwards.
"""

from context_agent.store import layout
from context_agent.store.formats.document import Document
from context_agent.store.store import Store

_MARKS = "<!-- superseded:", "; key=", "<!-- end of "
_ATTRIBUTES = ".gitattributes", f"{layout.SESSIONS}/.gitattributes"


class UpgradingStore(Store):
    """The store to open wherever notes are read or written."""

    _is_migrated = _saw_marks = False

    def _decode_afresh(self, path: str, raw: bytes | None) -> Document:
        document = super()._decode_afresh(path, raw)
        if (current := migrated(document)) is not document:
            self._saw_marks = True  # they can also come later, from a clone that is not up to date
            if self.holds_lock:
                self._before_writing()
        return current

    def _before_writing(self) -> None:
        if self._saw_marks or not self._is_migrated:
            rules = {path: old for path in _ATTRIBUTES if (old := self.storage.read(path))}
            if self._saw_marks or any(b"merge=union" in each for each in rules.values()):
                from context_agent.notes.union_marks import migrate

                migrate(self.storage, rules, has_marks=self._saw_marks)
            self._is_migrated, self._saw_marks = True, False


def migrated(document: Document) -> Document:
    is_transcript = layout.kind_of(document.path) == "transcript"  # long, and new at every turn
    if is_transcript or not any(mark in document.text for mark in _MARKS):
        return document
    from context_agent.notes.union_marks import unmarked  # few stores need it

    return unmarked(document, document.path)
