"""A segment: some passages with their text, postings, times and days. It is never changed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from context_agent.caches import cached_property
from context_agent.recall.index.days import MENTION, find_mentions
from context_agent.recall.index.postings import Array, Postings, invert, merge
from context_agent.recall.index.reading import Passage, content_key, labelled, passage_terms

ROW = np.dtype(
    [
        ("time", "<i8"),  # seconds since 1970, or NO_TIME
        ("key", "<i8"),  # the `content_key` of its vector
        ("whole", "<u4"),  # how many characters its message has
        ("likeness", "<u4"),  # mostly the same for texts that are nearly the same
        ("speaker", "<u4"),  # its place in `Segment.speakers`
        ("thread", "<u4"),
        ("line", "<u4"),
        ("anchor", "<u4"),
        ("offset", "<u4"),
        ("start", "<u4"),  # where its bytes lie in `Segment.text`
        ("first_mention", "<u4"),  # where its days lie in `Segment.mentions`
        ("mentions", "<u2"),
        ("size", "<u2"),
        ("length", "<u2"),  # how many terms it has
        ("refused", "<u2"),
        ("exchange", "<u4"),  # it fills a cache line, and leaves no padding with old memory
    ]
)
NO_TIME = -(2**62)
_LOWEST_HASHES = 3

Speaker = tuple[str | None, str | None]
"""A role and a name."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Passages as arrays, which are saved and loaded as they are."""

    speakers: Sequence[Speaker]
    table: Array
    """One ROW for each passage."""
    text: Array
    mentions: Array
    by_time: Array
    """The rows, from the earliest to the latest."""
    times: Array
    """The time of each of those."""
    postings: Postings

    def __len__(self) -> int:
        return len(self.table)

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.table, self.text, self.mentions, self.by_time, self.times, *self.postings

    @cached_property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in self.arrays)

    def text_of(self, row: int) -> str:
        start, size = int(self.table["start"][row]), int(self.table["size"][row])
        return str(self.text.data[start : start + size], "utf-8", "surrogatepass")


ARRAY_TYPES: tuple[DTypeLike, ...] = ROW, "u1", MENTION, "i4", "i8", "u8", "i8", "i4", "u2", "u2"
"""Those of `Segment.arrays`."""


def from_passages(passages: Sequence[Passage]) -> Segment:
    analysed = list(map(passage_terms, passages))
    encoded = [passage.text.encode(errors="surrogatepass") for passage in passages]
    speakers: dict[Speaker, int] = {}
    rows = []
    for passage, data, terms in zip(passages, encoded, analysed, strict=True):
        time = int(passage.timestamp.timestamp()) if passage.timestamp else NO_TIME
        key = content_key(labelled(passage.speaker, passage.text))
        speaker = speakers.setdefault((passage.role, passage.speaker), len(speakers))
        content = time, key, passage.whole, _likeness(terms), speaker
        place = passage.thread, passage.line, passage.anchor, passage.offset
        exchange = passage.refusal, passage.exchange
        rows.append((*content, *place, 0, 0, 0, len(data), len(terms), *exchange))
    table, mentions = np.array(rows, ROW), find_mentions(passages)
    return _completed(list(speakers), table, b"".join(encoded), mentions, invert(analysed))


def from_rows(segments: Sequence[Segment], rows: Array) -> Segment:
    """A segment of just these rows, in this order, with no byte of the others.

    The rows are counted through all the segments.
    """
    ends = np.cumsum([len(segment) for segment in segments])
    numbers = np.full(ends[-1], -1)
    numbers[rows] = np.arange(len(rows))
    new_rows = np.split(numbers, ends[:-1])
    sources = ends.searchsorted(rows, "right")
    table = _joined([segment.table for segment in segments]).take(rows)
    speakers = _renumber_speakers(table, segments, sources)
    mentions = _joined([segment.mentions for segment in segments])
    pairs = zip(segments, new_rows, strict=True)
    mentions["row"] = np.concatenate([new[segment.mentions["row"]] for segment, new in pairs])
    kept = np.flatnonzero(mentions["row"] >= 0)
    mentions = mentions.take(kept[mentions["row"][kept].argsort(kind="stable")])
    postings = merge([segment.postings for segment in segments], new_rows, table["length"])
    return _completed(speakers, table, _gathered_text(table, segments, sources), mentions, postings)


def _likeness(terms: Sequence[str]) -> int:
    """A MinHash: the more words two texts share, the likelier that their lowest hashes agree."""
    words = [term for term in set(terms) if term.isalpha()] or terms  # numbers vary from run to run
    return sum(sorted(map(zlib.crc32, map(str.encode, words)))[:_LOWEST_HASHES]) % 2**32


def _completed(
    speakers: list[Speaker], table: Array, text: bytes, mentions: Array, postings: Postings
) -> Segment:
    """The segment, with the columns filled in that follow from the rest."""
    table["start"] = table["size"].cumsum() - table["size"]
    table["mentions"] = counts = np.bincount(mentions["row"], minlength=len(table))
    table["first_mention"] = counts.cumsum() - counts
    by_time = table["time"].argsort(kind="stable").astype(np.int32)
    times = table["time"][by_time]
    return Segment(speakers, table, np.frombuffer(text, "u1"), mentions, by_time, times, postings)


def _joined(records: Sequence[Array]) -> Array:
    """`np.concatenate` would compare the types, and copy, field by field."""
    return np.concatenate([each.view("u1") for each in records]).view(records[0].dtype)


def _renumber_speakers(table: Array, segments: Sequence[Segment], sources: Array) -> list[Speaker]:
    listed = [speaker for segment in segments for speaker in segment.speakers]
    firsts = np.cumsum([0, *(len(segment.speakers) for segment in segments)])
    old = firsts[sources] + table["speaker"]
    speakers: dict[Speaker, int] = {}
    numbers = np.zeros(len(listed), np.uint32)
    for n in np.flatnonzero(np.bincount(old)).tolist():
        numbers[n] = speakers.setdefault(listed[n], len(speakers))
    table["speaker"] = numbers[old]
    return list(speakers)


def _gathered_text(table: Array, segments: Sequence[Segment], sources: Array) -> bytes:
    """The rows' texts joined, with those that lie side by side copied in one go."""
    starts, ends = table["start"], table["start"] + table["size"]
    apart = np.flatnonzero((starts[1:] != ends[:-1]) | (sources[1:] != sources[:-1]))
    firsts, lasts = np.append(0, apart + 1), np.append(apart, len(table) - 1)
    runs = zip(sources[firsts].tolist(), starts[firsts].tolist(), ends[lasts].tolist(), strict=True)
    return b"".join(segments[source].text.data[start:end] for source, start, end in runs)
