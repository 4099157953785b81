"""Letting one session's turns run one at a time, in order, across a process's threads and tasks.

Between processes there is no such order, since no file lock may be held across a model call; there,
each exchange is appended whole.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from context_agent.errors import ContextAgentError
from context_agent.runtime.flow import Flow, blocking

UNREAD_SECONDS = 2.0
"""A stream that nobody has read for this long gives way to a turn that is waiting."""

_POLL_SECONDS = 0.005


class _Queue(list["SessionLock"]):
    """Unlike a plain list, it can be dropped along with its last ticket."""


_queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()
_lock = threading.RLock()  # re-entrant, as garbage collection may end a stream at any point


class SessionLock:
    """One turn's place in a session. Leaving its `with` block lets the next turn in."""

    def __init__(self, session: str, give_way: Callable[[], None]) -> None:
        with _lock:
            self._queue = _queues.setdefault(session, _Queue())
        self._give_way = give_way
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unread_since: float | None = None
        self._has_lost_place = False

    def wait(self, patience: float) -> Flow[None]:
        """Wait for the turns before this one, each of them for at most `patience` seconds."""
        self._loop = _running_loop()
        with _lock:
            self._queue.append(self)
        first, since = self, time.monotonic()
        while (holder := self._queue[0]) is not self:
            if holder is not first:
                first, since = holder, time.monotonic()
            if self._displaces(holder):
                yield from blocking(holder._step_aside)
            elif time.monotonic() - since > patience:
                raise ContextAgentError("another turn of this session has not come to an end")
            else:
                yield self

    def run(self) -> None:
        before = self._queue[: self._queue.index(self)]
        if self._loop and any(t._loop is self._loop and t._unread_since is None for t in before):
            raise ContextAgentError(
                "chat() would block the event loop on which another turn of this session is "
                "running; use achat()"
            )
        time.sleep(_POLL_SECONDS)

    async def arun(self) -> None:
        await asyncio.sleep(_POLL_SECONDS)

    def emit(self, text: str) -> Flow[None]:
        """Give the reader a piece of the reply. The reader decides when the turn goes on."""
        self._unread_since = time.monotonic()
        yield text
        with _lock:
            self._unread_since = None
        if self._has_lost_place:
            raise ContextAgentError("this stream was left unread, and a later turn has ended it")

    def __enter__(self) -> "SessionLock":
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            if self in self._queue:
                self._queue.remove(self)

    def _displaces(self, holder: "SessionLock") -> bool:
        with _lock:
            unread = holder._unread_since
            is_stale = unread is not None and time.monotonic() - unread > UNREAD_SECONDS
            if displaces := is_stale and self._queue[:2] == [holder, self]:
                holder._has_lost_place = True
            return displaces

    def _step_aside(self) -> None:
        with self:
            self._give_way()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
