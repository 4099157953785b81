"""The two ends of `changes`: a log that answers it, and a reader that keeps its place in one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import NamedTuple

from context_agent.runtime.fork import ForkSafeLock
from context_agent.store.backends.storage import Changes, Stamp

MAX_LOGGED = 4096
"""Paths. A cursor from before the oldest of them gets the full listing."""


class _Cursor(NamedTuple):
    log: object
    position: int


class ChangeLog:
    """A set of files with their stamps, and which of them changed last. Its owner locks it."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self._token = object()
        self._positions: dict[str, int] = {}
        """When each path was last recorded, the oldest first."""
        self._start = self._end = 0

    def reset(self, stamps: dict[str, Stamp]) -> None:
        """Take over this dict as the files, and give every cursor the full listing."""
        self._start = self._end = self._end + 1
        self._positions, self.stamps = {}, stamps

    def record(self, stamps: Mapping[str, Stamp | None]) -> None:
        """Log these files as changed, even with the same stamp. None stands for no file."""
        self._end += 1
        for path, stamp in stamps.items():
            if stamp is not None:
                self.stamps[path] = stamp
            elif self.stamps.pop(path, None) is None:
                continue
            self._positions.pop(path, None)
            self._positions[path] = self._end
        if (excess := len(self._positions) - MAX_LOGGED) > 0:
            for path in list(islice(self._positions, excess)):
                self._start = self._positions.pop(path)

    def since(self, cursor: object) -> Changes:
        now = _Cursor(self._token, self._end)
        is_ours = isinstance(cursor, _Cursor) and cursor.log is self._token
        position = cursor.position if isinstance(cursor, _Cursor) and is_ours else -1
        if position < self._start:
            return Changes(dict(self.stamps), is_full=True, cursor=now)
        newer = takewhile(lambda entry: entry[1] > position, reversed(self._positions.items()))
        paths = [path for path, _ in newer]
        return Changes({p: self.stamps.get(p) for p in reversed(paths)}, is_full=False, cursor=now)


class ChangeReader:
    """A cursor into a `changes` method, for state that is derived from the files."""

    def __init__(self, changes: Callable[[object], Changes]) -> None:
        self._changes = changes
        self._cursor: object = None
        self._lock = ForkSafeLock()

    @contextmanager
    def read(self) -> Iterator[Changes]:
        """The changes since the last block. One thread at a time is in such a block.

        After one that did not finish, through an error or a fork, the next gets the full listing.
        """
        with self._lock:
            changes = self._changes(self._cursor)
            self._cursor = None
            yield changes
            self._cursor = changes.cursor
