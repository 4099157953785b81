"""Keeping an index up to date with the store's files, by reading as little of them as possible."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from context_agent.errors import LimitError, StoreError, warn
from context_agent.recall.index.index import Index
from context_agent.recall.index.reading import only_adds_messages, read_passages
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import Document, decode
from context_agent.store.store import Store
from context_agent.text.dates.local import local_zone

Progress = Callable[[str, int, int], None]

LONG_BYTES = 2_000_000
"""Reading this much takes long enough to deserve a progress bar."""

_COMPARE_SPEEDUP = 50
"""How many bytes can be compared in the time that it takes to index one."""


class FileFingerprint(NamedTuple):
    """Identifies what was indexed of a file, so that an append can be told from an edit."""

    size: int
    checksum: int
    characters: int
    encoding: str

    @classmethod
    def of(cls, document: Document) -> "FileFingerprint":
        raw = document.raw or b""
        return cls(len(raw), zlib.crc32(raw), len(document.text), document.encoding)

    def is_prefix_of(self, document: Document) -> bool:
        """Whether the file still starts with these bytes, and they still read the same."""
        raw = document.raw or b""
        return (
            zlib.crc32(memoryview(raw)[: self.size]) == self.checksum
            and document.encoding == self.encoding
            and decode(document.path, raw[self.size :]).text == document.text[self.characters :]
        )


@dataclass
class IndexSync:
    """An index, and the state of each file that it holds, from which it is brought up to date."""

    index: Index = field(default_factory=Index)
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """The store's listing at the last refresh."""
    fingerprints: dict[str, FileFingerprint] = field(default_factory=dict)
    unsaved_chars: dict[str, int] = field(default_factory=dict)
    """For each file, the characters that a process starting from the cache would have to redo."""
    zone: str = field(default_factory=local_zone)
    """Which day a message's "tomorrow" is depends on the time zone."""

    def refresh(self, store: Store, progress: Progress | None) -> None:
        if self.zone != local_zone():
            for path in self.stamps:
                self._drop(path)
            self.stamps, self.zone = {}, local_zone()
        listed = store.files.list()
        for path in self.stamps.keys() - listed.keys():
            self._drop(path)
        known, self.stamps = self.stamps, dict(listed)
        changed = [path for path, stamp in listed.items() if stamp != known.get(path)]
        new_bytes = [abs(listed[path][0] - (known.get(path) or (0,))[0]) for path in changed]
        done, total = 0, sum(new_bytes)
        for path, amount in zip(changed, new_bytes, strict=True):
            if progress and total > LONG_BYTES:
                progress("Indexing memory", done, total)
            self._read(store, path)
            done += amount
        if progress and total > LONG_BYTES:
            progress("Indexing memory", total, total)

    def _read(self, store: Store, path: str) -> None:
        try:
            self._update(store.read(path))
        except (LimitError, StoreError) as error:
            self._drop(path)
            if isinstance(error, StoreError):
                self.stamps[path] = ()  # the fault may pass, so the next search tries again
            warn(f"{path} is left out of recall: {error}")

    def _update(self, document: Document) -> None:
        path, text, start = document.path, document.text, 0
        if (old := self.fingerprints.get(path)) and old.is_prefix_of(document):
            self.unsaved_chars.setdefault(path, old.characters // _COMPARE_SPEEDUP)
            if len(text) == old.characters:
                return
            start = old.characters if only_adds_messages(path, text, old.characters) else 0
        if not start:
            self._drop(path)
        self.index.add(path, read_passages(path, text, start))
        self.fingerprints[path] = FileFingerprint.of(document)
        self.unsaved_chars[path] = self.unsaved_chars.get(path, 0) + len(text) - start

    def _drop(self, path: str) -> None:
        if old := self.fingerprints.pop(path, None):
            self.index.remove(path)
            self.unsaved_chars[path] = self.unsaved_chars.get(path, 0) + old.characters
