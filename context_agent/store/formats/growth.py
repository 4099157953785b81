"""Noticing that a transcript has only grown, so that just its new end is decoded and indexed."""

from dataclasses import replace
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
        # Binary content and a merge conflict each change how the whole file is read.
        return None if "\0" in added or conflict_line(added) else added


def grown(known: Document, raw: bytes) -> Document | None:
    """The document of these bytes, if they only add lines to the known one."""
    if known.binary_line or not known.encoding.is_unicode:  # more text may show another code page
        return None
    if (added := Fingerprint.of(known).added_in(raw)) is None:
        return None
    line_ends = known.line_ends + added.count("\n")
    return replace(
        known, raw=raw, text=known.text + added, line_ends=line_ends, parsed=known.parsed.copy()
    )
