"""The passages of a store's files, their postings, and what is known of each file.

Rows are only ever added; those of a changed file are marked dead, and left out by `compacted`.
A row's number therefore depends on history. Its *position* does not: that counts the live rows by
path, and within a file from the top, which is also the order in which a session's words were said.
Ranking goes by positions, so an index that grew gives just what a fresh one would.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

import numpy as np

from context_agent.recall.hits import Hit
from context_agent.recall.index.days import DayIndex
from context_agent.recall.index.postings import Array, Postings, invert, keys_of, merge
from context_agent.recall.index.reading import Passage, content_key, labelled, passage_terms
from context_agent.store import layout
from context_agent.text.spelling import EXAMPLES

ROW = np.dtype(
    [
        ("time", "<i8"),  # seconds since 1970, or NO_TIME
        ("start", "<i8"),  # where its bytes lie in `Index.text`
        ("size", "<u2"),
        ("length", "<u2"),  # how many terms it has; 0 once it is dead
        ("whole", "<u4"),  # how many characters its message has; 0 once it is dead
        ("key", "<i8"),  # the `content_key` of its vector
        ("digest", "<u4"),  # a hash of its text
        ("refused", "?"),
        ("speaker", "<u4"),  # its place in `Index.speakers`
        ("thread", "<u4"),  # a hash of `Passage.thread`
        ("line", "<u4"),
        ("anchor", "<u4"),
        ("offset", "<u4"),
    ],
    align=True,
)
NO_TIME = -(2**62)

Speaker = tuple[str | None, str | None]
"""A role and a name."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_BATCH = 10_000
_NO_ROWS = np.arange(0)


class Matches(NamedTuple):
    """The live rows that hold a term, how often each does, and how many terms each has."""

    rows: Array
    counts: Array
    lengths: Array


class RowOrder(NamedTuple):
    """`rows[p]` is the row at position p, and `paths[n]` has the positions up to `ends[n]`."""

    paths: list[str]
    ends: Array
    rows: Array


@dataclass
class Index:
    """An inverted index of passages, with their text and metadata, held in NumPy arrays."""

    table: Array = field(default_factory=lambda: np.empty(0, ROW))
    """One ROW for each passage, and after the first `used` of them, room for more."""
    text: bytearray = field(default_factory=bytearray)
    speakers: dict[Speaker, int] = field(default_factory=dict)
    files: dict[str, Array] = field(default_factory=dict)
    """The live rows of each file, from the top down."""
    segments: list[Postings] = field(default_factory=lambda: [invert([], 0)])
    """Each is several times the size of the next, so that adding is cheap and they stay few."""
    days: DayIndex = field(default_factory=DayIndex)

    def __post_init__(self) -> None:
        self.used = len(self.table)
        self.total_length = int(self.table["length"].sum())
        counts = np.bincount(self.table["speaker"]).tolist()
        self._rows_by_speaker = Counter(dict(enumerate(counts)))
        self._order: RowOrder | None = None

    @property
    def order(self) -> RowOrder:
        if self._order is None:
            paths = sorted(self.files)
            rows = [self.files[path] for path in paths]
            ends = np.fromiter(map(len, rows), int, len(rows)).cumsum()
            self._order = RowOrder(paths, ends, np.concatenate([_NO_ROWS, *rows]))
        return self._order

    def live_speakers(self) -> list[Speaker]:
        """The speakers by their numbers, with a blank for one whose rows are all dead."""
        counts = self._rows_by_speaker
        return [speaker if counts[n] else (None, None) for speaker, n in self.speakers.items()]

    def add(self, path: str, passages: Iterable[Passage]) -> None:
        """Put passages at the end of a file."""
        first, waiting = self.used, iter(passages)
        while batch := list(islice(waiting, _BATCH)):
            self._add_rows(batch)
        added = np.arange(first, self.used)
        self.files[path] = np.concatenate([self.files.get(path, _NO_ROWS), added])
        self._order = None

    def remove(self, path: str) -> None:
        rows = self.files.pop(path, _NO_ROWS)
        self.total_length -= int(self.table["length"][rows].sum())
        self._rows_by_speaker.subtract(self.table["speaker"][rows].tolist())
        self.table["length"][rows] = self.table["whole"][rows] = 0
        self._order = None

    def compacted(self) -> "Index":
        """The same index with one segment and no dead rows, and each row at its position."""
        paths, ends, rows = self.order
        numbers = np.full(self.used, -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        table = self.table.take(rows)
        text = _join_ranges(self.text, table["start"], table["start"] + table["size"])
        table["start"] = table["size"].cumsum() - table["size"]
        present, table["speaker"] = np.unique(table["speaker"], return_inverse=True)
        speakers = list(self.speakers)
        return Index(
            table,
            text,
            {speakers[old]: new for new, old in enumerate(present)},
            rows_by_file(paths, ends),
            [merge(self.segments).renumbered(numbers)],
            self.days.renumbered(numbers),
        )

    def matches(self, wanted: Sequence[str]) -> list[Matches]:
        keys = keys_of(wanted)
        found = []
        for spans in zip(*(segment.spans(keys) for segment in self.segments), strict=True):
            parts = list(zip(self.segments, spans, strict=True))
            rows = np.concatenate([segment.rows[span] for segment, span in parts], dtype=np.intp)
            counts = np.concatenate([segment.counts[span] for segment, span in parts])
            lengths = self.table["length"][rows]
            live = slice(None) if lengths.all() else lengths > 0
            found.append(Matches(rows[live], counts[live], lengths[live]))
        return found

    def examples(self, wanted: Sequence[str]) -> dict[str, list[str]]:
        """For each of the terms that live rows hold, the texts of a few of them."""
        keys = keys_of(wanted)
        is_known = np.any([segment.holds(keys) for segment in self.segments], axis=0)
        known = [wanted[n] for n in np.flatnonzero(is_known).tolist()]
        found = {}
        for term, matches in zip(known, self.matches(known), strict=True):
            # Chosen by content, so that an index that grew gives what a fresh one would.
            chosen = matches.rows[self.table["key"][matches.rows].argsort()[:EXAMPLES]]
            if len(chosen):
                found[term] = list(map(self.text_of, chosen.tolist()))
        return found

    def text_of(self, row: int) -> str:
        start, size = int(self.table["start"][row]), int(self.table["size"][row])
        return self.text[start : start + size].decode(errors="surrogatepass")

    def hits(self, positions: Array, scores: Array) -> list[Hit]:
        paths, ends, rows = self.order
        speakers, files = list(self.speakers), ends.searchsorted(positions, "right").tolist()
        entries = self.table.take(rows[positions]).tolist()
        hits = []
        for entry, file, score in zip(entries, files, scores.tolist(), strict=True):
            time, start, size, *_, refused, speaker, _, line, anchor, offset = entry
            text = self.text[start : start + size].decode(errors="surrogatepass")
            said = None if time == NO_TIME else _EPOCH + timedelta(0, time)
            (role, name), path = speakers[speaker], paths[file]
            kind = "transcript" if role else layout.kind_of(path) or "document"
            hits.append(Hit(text, path, line, anchor, score, said, role, name, kind, offset))
            hits[-1].was_refused = refused
        for n, words, day in self.days.relative_days(rows[positions]):
            hits[n].relative_days += ((hits[n].text[words], day),)
        return hits

    def _add_rows(self, passages: Sequence[Passage]) -> None:
        analysed = list(map(passage_terms, passages))
        first, self.used = self.used, self.used + len(passages)
        if self.used > len(self.table):
            room = np.zeros(self.used - len(self.table) + self.used // 8, ROW)
            self.table = np.concatenate([self.table, room], dtype=ROW)
        self.table[first : self.used] = list(map(self._row, passages, map(len, analysed)))
        self.total_length += sum(map(len, analysed))
        self.days.add(passages, first)
        self.segments.append(invert(analysed, first))
        while len(self.segments) > 1 and _should_merge(*self.segments[-2:]):
            self.segments[-2:] = [merge(self.segments[-2:])]

    def _row(self, passage: Passage, length: int) -> tuple[int, ...]:
        data, start = passage.text.encode(errors="surrogatepass"), len(self.text)
        self.text += data
        time = int(passage.timestamp.timestamp()) if passage.timestamp else NO_TIME
        speaker = self.speakers.setdefault((passage.role, passage.speaker), len(self.speakers))
        self._rows_by_speaker[speaker] += 1
        thread = zlib.crc32(passage.thread.encode(errors="surrogatepass"))
        key = content_key(labelled(passage.speaker, passage.text))
        words = start, len(data), length, passage.whole, key, zlib.crc32(data)
        place = thread, passage.line, passage.anchor, passage.offset
        return time, *words, passage.was_refused, speaker, *place


def rows_by_file(paths: Sequence[str], ends: Sequence[int] | Array) -> dict[str, Array]:
    """`Index.files` for rows that lie in order."""
    starts = [0, *ends]
    return {path: np.arange(*starts[n : n + 2]) for n, path in enumerate(paths)}


def _should_merge(older: Postings, newer: Postings) -> bool:
    return len(older.rows) <= 4 * len(newer.rows)


def _join_ranges(text: bytearray, starts: Array, ends: Array) -> bytearray:
    """These ranges of the text joined, with those that touch copied in one go."""
    gathered = bytearray()
    apart = starts[1:] != ends[:-1]
    if len(starts):
        for start, end in zip(starts[np.r_[True, apart]], ends[np.r_[apart, True]], strict=True):
            gathered += memoryview(text)[start:end]
    return gathered
