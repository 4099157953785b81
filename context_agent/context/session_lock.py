"""Letting one session's turns run one at a time, in order, across a process's threads and tasks.

Between processes there is no such order, since no file lock may be held across a model call; there,
each exchange is appended whole.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from context_agent.config import AgentConfig
from context_agent.errors import ContextAgentError
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from context_agent.sessions.session import Session

UNREAD_SECONDS = 2.0
"""A stream that nobody has read for this long gives way to a turn that is waiting."""

_POLL_SECONDS = 0.005


class _Queue(list["SessionLock"]):
    """A list that can be weakly referenced, so that it goes with its session's last lock."""


_queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()
_lock = ForkSafeLock()  # re-entrant, as garbage collection may end a stream at any point
_enclosing: ContextVar[tuple["SessionLock", ...]] = ContextVar("enclosing_turns", default=())


def _drop_queues() -> None:
    """The turns that were under way at a fork go on in the parent, and never end in the child."""
    _queues.clear()


renew_after_fork(_drop_queues)


class SessionLock:
    """One turn's place in its session's queue. Leaving the `with` block lets the next turn in."""

    def __init__(self, session: Session, config: AgentConfig) -> None:
        self._key = f"{session.store.storage.location}/{session.folder}"
        self._queue = _Queue()
        # A turn may take its whole limit, and then has yet to be saved.
        self._timeout = 2 * config.max_turn_seconds + 1
        self._save_partial: Callable[[], None] = lambda: None
        self._loop: object = None
        self._unread_since: float | None = None
        self._was_displaced = False

    def acquire(self, *, within_tool: bool = False) -> Flow[None]:
        """Wait for the turns before this one. `within_tool` lets the running turn's tools pass."""
        self._loop = _running_loop()
        with _lock:
            self._queue = _queues.setdefault(self._key, self._queue)
            if within_tool and self._queue and self._queue[0] in _enclosing.get():
                return
            self._queue.append(self)
        first, since = self, time.monotonic()
        while (holder := self._queue[0]) is not self:
            if holder is not first:
                first, since = holder, time.monotonic()
            if self._displaces(holder):
                yield from blocking(holder._save_and_release)
            elif time.monotonic() - since > self._timeout:
                raise ContextAgentError("another turn of this session has not come to an end")
            else:
                yield self

    @contextmanager
    def running_a_tool(self) -> Iterator[None]:
        """Lets a tool that reads this session tell that the running turn is waiting for it."""
        outer = _enclosing.get()
        _enclosing.set((*outer, self))
        try:
            yield
        finally:
            _enclosing.set(outer)  # not `reset`, as a cancelled flow ends in another context

    def run(self) -> None:
        before = self._queue[: self._queue.index(self)]
        if self._loop and any(t._loop is self._loop and t._unread_since is None for t in before):
            raise ContextAgentError(
                "a sync call would block the event loop on which another turn of this session is "
                "running; use achat(), or the async form of the method that you called"
            )
        time.sleep(_POLL_SECONDS)

    async def arun(self) -> None:
        import asyncio

        await asyncio.sleep(_POLL_SECONDS)

    def emit(self, text: str, save_partial: Callable[[], None]) -> Flow[None]:
        """Give the reader a piece of the reply. If they stop, a later turn saves this one."""
        self._save_partial, self._unread_since = save_partial, time.monotonic()
        yield text
        with _lock:
            self._unread_since = None
        if self._was_displaced:
            raise ContextAgentError("this stream was left unread, and a later turn has ended it")

    def __enter__(self) -> "SessionLock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        with _lock:
            if self in self._queue:
                self._queue.remove(self)

    def _displaces(self, holder: "SessionLock") -> bool:
        with _lock:
            unread = holder._unread_since
            is_stale = unread is not None and time.monotonic() - unread > UNREAD_SECONDS
            if displaces := is_stale and self._queue[:2] == [holder, self]:
                holder._was_displaced = True
            return displaces

    def _save_and_release(self) -> None:
        with self:
            self._save_partial()


def _running_loop() -> object:
    try:
        return sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):  # it is not imported yet, or none is running
        return None
