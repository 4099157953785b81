"""Keeping an index true to the store's files, by reading as little of them as possible."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from context_agent.errors import LimitError, StoreError, warn
from context_agent.recall.index.index import Index
from context_agent.recall.index.reading import only_adds_messages, read_passages
from context_agent.store import layout
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import Document, decode
from context_agent.store.store import Store

Progress = Callable[[str, int, int], None]

LONG_BYTES = 2_000_000
"""Reading this much takes long enough to deserve a progress bar."""

_CHECK_IS_QUICKER = 50
"""How many bytes can be compared in the time that it takes to index one."""


class Content(NamedTuple):
    """Enough of a file to know it again, also at the start of a longer one."""

    size: int
    checksum: int
    characters: int
    encoding: str

    @classmethod
    def of(cls, document: Document) -> "Content":
        raw = document.raw or b""
        return cls(len(raw), zlib.crc32(raw), len(document.text), document.encoding)

    def starts(self, document: Document) -> bool:
        """Whether the file still starts with these bytes, and they still read the same."""
        raw = document.raw or b""
        return (
            zlib.crc32(memoryview(raw)[: self.size]) == self.checksum
            and document.encoding == self.encoding
            and decode(document.path, raw[self.size :]).text == document.text[self.characters :]
        )


@dataclass
class Mirror:
    index: Index = field(default_factory=Index)
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """The store's listing when it was last followed."""
    contents: dict[str, Content] = field(default_factory=dict)
    """What was indexed of each file."""
    drift: dict[str, int] = field(default_factory=dict)
    """For each file, the characters that a process starting from the cache would have to redo."""

    def follow(self, store: Store, progress: Progress | None) -> None:
        listed = store.storage.list(suffix=".md")
        for path in self.stamps.keys() - listed.keys():
            self._drop(path)
        known, self.stamps = self.stamps.get, dict(listed)
        changed = [p for p, stamp in listed.items() if stamp != known(p) and layout.kind_of(p)]
        work = [abs(listed[path][0] - (known(path) or (0,))[0]) for path in changed]
        done, total = 0, sum(work)
        for path, amount in zip(changed, work, strict=True):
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
        if (old := self.contents.get(path)) and old.starts(document):
            self.drift.setdefault(path, old.characters // _CHECK_IS_QUICKER)
            if len(text) == old.characters:
                return
            start = old.characters if only_adds_messages(path, text, old.characters) else 0
        if not start:
            self._drop(path)
        self.index.add(path, read_passages(path, text, start))
        self.contents[path] = Content.of(document)
        self.drift[path] = self.drift.get(path, 0) + len(text) - start

    def _drop(self, path: str) -> None:
        if old := self.contents.pop(path, None):
            self.index.remove(path)
            self.drift[path] = self.drift.get(path, 0) + old.characters
