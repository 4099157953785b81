"""Keeping an index up to date with the store's files, by reading as little of them as possible."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from context_agent.errors import LimitError, StoreError, warn
from context_agent.recall.index.index import Index
from context_agent.recall.index.reading import (
    ReadNotes,
    only_adds_messages,
    read_passages,
)
from context_agent.store import layout
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import Document
from context_agent.store.formats.growth import Fingerprint
from context_agent.store.store import Store

Progress = Callable[[str, int, int], None]

LONG_BYTES = 2_000_000
"""Reading this much takes long enough to deserve a progress bar."""

_COMPARE_SPEEDUP = 50
"""How many bytes can be compared in the time that it takes to index one."""


@dataclass
class IndexSync:
    """An index, and the state of each file that it holds, from which it is brought up to date."""

    erasure: object
    """The store's `StoreVersion.erasure`, as of which the index holds no erased text."""
    index: Index = field(default_factory=Index)
    stamps: dict[str, Stamp] = field(default_factory=dict)
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)
    unsaved_chars: Counter[str] = field(default_factory=Counter)
    """For each file, the characters that a process starting from the cache would have to redo."""
    must_be_saved: bool = False
    manifest_checksum: bytes = b""
    """Tells which saved index this is, or has grown from."""
    _cursor: object = None
    _unread: dict[str, Stamp] = field(default_factory=dict)
    """Files for the next refresh to read, such as those with a fault that may pass."""

    def refresh(self, store: Store, read_notes: ReadNotes, progress: Progress | None) -> None:
        changed = self._changed_files(store)
        known = self.stamps
        new_bytes = [abs(stamp[0] - known.get(path, (0,))[0]) for path, stamp in changed.items()]
        done, total = 0, sum(new_bytes)
        for (path, stamp), amount in zip(changed.items(), new_bytes, strict=True):
            if progress and total > LONG_BYTES:
                progress("Indexing memory", done, total)
            self._read(store, path, stamp, read_notes)
            done += amount
        self.index.flush()
        if progress and total > LONG_BYTES:
            progress("Indexing memory", total, total)

    def drop_edited(self, store: Store) -> None:
        """Take out each file that has lost any text, and leave all indexing to the next refresh.

        It serves erasures, so it trusts no stamp, and reads every file.
        """
        self._unread = self._changed_files(store)
        for path, fingerprint in list(self.fingerprints.items()):
            try:
                raw = store.storage.read(path)
            except (LimitError, StoreError):  # that refresh reports it
                raw = None
            if not fingerprint.matches_start_of(raw or b""):
                self._unread.setdefault(path, self.stamps[path])
                self.drop(path)

    def drop(self, path: str) -> None:
        """Take a file out of the index."""
        self.stamps.pop(path, None)
        if old := self.fingerprints.pop(path, None):
            self.index.rewrite(path)
            self.unsaved_chars[path] += old.characters

    def _changed_files(self, store: Store) -> dict[str, Stamp]:
        """Those that have to be read, in the index's order. The ones that are gone are dropped."""
        changes, unread = store.files.changes(self._cursor), self._unread
        self._cursor, self._unread = changes.cursor, {}
        stamps = changes.stamps if changes.is_full else {**unread, **changes.stamps}
        gone = [path for path, stamp in stamps.items() if stamp is None]
        for path in [*gone, *(self.stamps.keys() - stamps.keys() if changes.is_full else ())]:
            self.drop(path)
        known = self.stamps
        return dict(sorted((p, now) for p, now in stamps.items() if now and now != known.get(p)))

    def _read(self, store: Store, path: str, stamp: Stamp, read_notes: ReadNotes) -> None:
        try:
            # Not through the turn's view, whose bytes may be older than the stamp.
            self._update(store.decode(path, store.storage.read(path)), read_notes)
        except (LimitError, StoreError) as error:
            self.drop(path)
            warn(f"{path} is left out of recall: {error}")
            if isinstance(error, StoreError):
                self._unread[path] = stamp
                return
        self.stamps[path] = stamp

    def _update(self, document: Document, read_notes: ReadNotes) -> None:
        path, text, start = document.path, document.text, 0
        old, new = self.fingerprints.get(path), Fingerprint.of(document)
        if old and (old == new or _has_grown(old, document)):
            self.unsaved_chars.setdefault(path, old.characters // _COMPARE_SPEEDUP)
            if old == new:
                return
            start = old.characters
        if start:
            self.index.add(path, read_passages(path, text, read_notes, start))
            self.unsaved_chars[path] += len(text) - start
        else:
            self.index.rewrite(path, read_passages(path, text, read_notes))
            self.unsaved_chars[path] += len(text) + (old.characters if old else 0)
        self.fingerprints[path] = new


def _has_grown(old: Fingerprint, document: Document) -> bool:
    """Whether it is a transcript of which only the new end has to be indexed."""
    return (
        layout.kind_of(document.path) == "transcript"
        and document.encoding.name == old.encoding
        and old.added_in(document.raw or b"") is not None
        and only_adds_messages(document.text, old.characters)
    )
