"""A segment on disk: a header in JSON, and then its arrays. The file's name holds its checksum."""

import json
import os
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import xxhash

from context_agent.recall.index.mapping import map_file
from context_agent.recall.index.postings import Array
from context_agent.recall.index.segment import ARRAY_TYPES, Segment, from_arrays
from context_agent.store.backends.folder.file_systems import is_local

PREFIX = "segment-"
LEAST_MAPPED_BYTES = 1_000_000

_ALIGNMENT = 64
_HEADER_SIZE_BYTES = 8

_Identity = tuple[int, int, int, int]


class SegmentFile:
    """A segment that was read from a file and found to be sound."""

    def __init__(self, path: Path, segment: Segment, mapped: _Identity | None) -> None:
        self.path, self.segment, self._mapped = path, segment, mapped

    def is_intact(self) -> bool:
        """Whether it is safe to go on reading. A mapped file that is gone may have been damaged."""
        try:
            return not self._mapped or _identity(self.path.stat()) == self._mapped
        except OSError:
            return False


_in_use: WeakValueDictionary[tuple[Path, _Identity], SegmentFile] = WeakValueDictionary()
"""So that a process checks and maps each file once, however many agents it has."""


def open_segment(path: Path) -> SegmentFile | None:
    """None if the file is missing or damaged."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if known := _in_use.get((path, identity := _identity(status))):
                return known
            mapped = None
            # On a network drive, a mapped file that another host deletes would kill the process.
            if status.st_size >= LEAST_MAPPED_BYTES and is_local(path.parent):
                with suppress(OSError):  # then it is read
                    mapped = map_file(file.fileno(), status.st_size)
            data = np.frombuffer(file.read(), "u1") if mapped is None else mapped
    except OSError:
        return None
    if path.name != PREFIX + xxhash.xxh3_128_hexdigest(data.data):
        return None
    opened = SegmentFile(path, _decoded(data), None if mapped is None else identity)
    _in_use[path, identity] = opened
    return opened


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
    return from_arrays([(role, name) for role, name in header["speakers"]], arrays)


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _identity(status: os.stat_result) -> _Identity:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
