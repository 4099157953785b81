"""The parsed end of a transcript, so that a turn decodes and parses only what was appended.

The file's bytes are compared on every read, so any other edit is seen and starts afresh.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.transcript import Entry, parse, parse_backwards

_MOST_FILES = 8
_MOST_BYTES = 2_000_000
_MOST_MESSAGES = 400


class _Parsed(NamedTuple):
    entry: Entry
    source: str | None
    """The text of a message with tool calls. Their arguments are mutable, and so are not shared."""

    @classmethod
    def of(cls, entry: Entry, text: str) -> "_Parsed":
        return cls(entry, text[entry.start : entry.end] if entry.message.tool_calls else None)

    def own_entry(self) -> Entry:
        if self.source is None:
            return self.entry
        return self.entry._replace(message=next(parse(self.source)).message)


class TranscriptTail:
    """One state of a transcript, with the latest messages as far back as anyone has read."""

    def __init__(self, raw: bytes, end: Document, latest: Sequence[_Parsed]) -> None:
        self.raw = raw
        self.end = end
        """The file from its last message on."""
        self._latest = latest
        """Newest first, and never empty."""

    @classmethod
    def of(cls, document: Document) -> "TranscriptTail | None":
        """None unless the file has a message, and its end can be decoded apart from the rest."""
        raw, last = document.raw or b"", next(parse_backwards(document), None)
        if not (last and _is_plain(document) and len(raw) <= _MOST_BYTES):
            return None
        end = decode(document.path, document.text[last.start :].encode(errors="replace"))
        if not (_is_exact(end) and raw.endswith(end.raw or b"")):
            return None
        return cls(raw, end, [_Parsed.of(last, document.text)])

    def grown_to(self, raw: bytes) -> "TranscriptTail | None":
        """The tail of these bytes, if they are the same or only add plain text."""
        if raw == self.raw:
            return self
        if len(raw) > _MOST_BYTES or not (self.raw.endswith(b"\n") and raw.startswith(self.raw)):
            return None
        # The last message is parsed again, as the new lines may belong to it.
        added = decode(self.end.path, raw[len(self.raw) - len(self.end.raw or b"") :])
        if not _is_exact(added) or not (entries := list(parse(added.text))):
            return None
        _, line, start, _ = self._latest[0].entry
        latest = [
            _Parsed.of(each, added.text)._replace(
                entry=Entry(
                    each.message, line + each.line - 1, start + each.start, start + each.end
                )
            )
            for each in reversed(entries)
        ]
        end = decode(added.path, added.text[entries[-1].start :].encode())
        if not _is_exact(end):
            return None
        return TranscriptTail(raw, end, [*latest, *self._latest[1:]][:_MOST_MESSAGES])

    def backwards(self, decode_whole: Callable[[str, bytes], Document]) -> Iterator[Entry]:
        """The messages from the last on. The whole file is decoded only for one not yet parsed."""
        latest = list(self._latest)
        yield from (each.own_entry() for each in latest)
        document = decode_whole(self.end.path, self.raw)
        for entry in parse_backwards(document, before=latest[-1].entry):
            if len(latest) < _MOST_MESSAGES:
                latest.append(_Parsed.of(entry, document.text))
                self._latest = tuple(latest)
            yield entry


class TranscriptTails:
    """The tails of the transcripts that a store has used last. Threads share it without a lock."""

    def __init__(self) -> None:
        self._tails: dict[str, TranscriptTail] = {}

    def get(
        self, path: str, raw: bytes, decode_whole: Callable[[str, bytes], Document]
    ) -> TranscriptTail | Document:
        """The tail of a file with these bytes, or all of it if it can have none."""
        tails = self._tails  # an erasure replaces the dict, and then this one is dropped
        known = tails.pop(path, None)
        if not (tail := known.grown_to(raw) if known else None):
            document = decode_whole(path, raw)
            if not (tail := TranscriptTail.of(document)):
                return document
        tails[path] = tail
        for oldest in list(tails.copy())[:-_MOST_FILES]:
            tails.pop(oldest, None)
        return tail

    def drop_text(self) -> None:
        self._tails = {}


def _is_plain(document: Document) -> bool:
    is_utf8 = document.encoding == "utf-8" and not document.guess
    return is_utf8 and document.newline == "\n" and not document.problems()


def _is_exact(piece: Document) -> bool:
    """Whether a piece of a file reads the same by itself as it does within the file."""
    return _is_plain(piece) and piece.text.encode(errors="replace") == piece.raw
