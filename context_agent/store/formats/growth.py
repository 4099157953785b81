"""Noticing that a transcript has only grown, so that just its new end is indexed."""

from typing import NamedTuple

import xxhash

from context_agent.store.formats.document import Document, conflict_line, unify_line_ends


class Fingerprint(NamedTuple):
    """One state of a file. It holds none of the text, and can be kept as JSON."""

    size: int
    checksum: int
    characters: int
    encoding: str

    @classmethod
    def of(cls, document: Document) -> "Fingerprint":
        raw = document.raw or b""
        checksum = xxhash.xxh3_64_intdigest(raw)
        return cls(len(raw), checksum, len(document.text), document.encoding.name)

    def matches_start_of(self, raw: bytes) -> bool:
        return xxhash.xxh3_64_intdigest(memoryview(raw)[: self.size]) == self.checksum

    def added_in(self, raw: bytes) -> str | None:
        """The lines that follow this state. None unless all before them still reads the same."""
        ended_a_line = raw.endswith("\n".encode(self.encoding), 0, self.size)
        if not (ended_a_line and self.matches_start_of(raw)):
            return None
        try:
            added = unify_line_ends(raw[self.size :].decode(self.encoding))
        except UnicodeDecodeError:
            return None
        if not (added.isascii() or self.encoding.startswith("utf")):
            return None  # new letters can change which code page is guessed
        # Binary content and a merge conflict each change how the whole file is read.
        return None if "\0" in added or conflict_line(added) else added
