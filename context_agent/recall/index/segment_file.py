"""A segment on disk: a header in JSON, and then its arrays. The file's name holds its checksum.

It is read and not mapped: a mapped file that is overwritten, as by a backup, kills the process.
"""

import json
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import xxhash

from context_agent.recall.index.postings import Array, Postings
from context_agent.recall.index.segment import ARRAY_TYPES, Segment

PREFIX = "segment-"

_ALIGNMENT = 64
_HEADER_SIZE_BYTES = 8

_in_use: WeakValueDictionary[tuple[Path, int, int], Segment] = WeakValueDictionary()
"""So that a process holds each segment once, however many agents it has."""


def read_segment(path: Path) -> Segment | None:
    """None if the file is missing or damaged."""
    try:
        if known := _in_use.get(key := _key(path)):
            return known
        data = np.fromfile(path, "u1")
    except OSError:
        return None
    if path.name != PREFIX + xxhash.xxh3_128_hexdigest(data.data):
        return None
    return _in_use.setdefault(key, _decoded(data))


def share(path: Path, segment: Segment) -> None:
    """Spare the other agents of this process the reading of a file that it has just written."""
    _in_use[_key(path)] = segment


def encoded(segment: Segment) -> tuple[str, list[memoryview]]:
    """The name of the segment's file, and its bytes in parts."""
    lengths = [len(array) for array in segment.arrays]
    header = json.dumps({"speakers": segment.speakers, "lengths": lengths}).encode()
    header = len(header).to_bytes(_HEADER_SIZE_BYTES) + header
    checksum, parts = xxhash.xxh3_128(), []
    for part in (memoryview(header), *(array.view("u1").data for array in segment.arrays)):
        parts += [part, memoryview(bytes(_padded(len(part)) - len(part)))]
    for part in parts:
        checksum.update(part)
    return PREFIX + checksum.hexdigest(), parts


def _decoded(data: Array) -> Segment:
    end = _HEADER_SIZE_BYTES + int.from_bytes(data[:_HEADER_SIZE_BYTES].tobytes())
    header, arrays = json.loads(data[_HEADER_SIZE_BYTES:end].tobytes()), []
    for kind, length in zip(ARRAY_TYPES, header["lengths"], strict=True):
        start = _padded(end)
        end = start + length * np.dtype(kind).itemsize
        arrays.append(data[start:end].view(kind))
    table, text, mentions, by_time, times, *postings = arrays
    speakers = [(role, name) for role, name in header["speakers"]]
    return Segment(speakers, table, text, mentions, by_time, times, Postings(*postings))


def _key(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_size, status.st_ctime_ns


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
