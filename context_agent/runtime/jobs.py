"""Running someone else's code, a model or a tool, so that the wait for it can always be ended.

Sync code runs in a daemon thread. Async code runs on the caller's event loop or, for a sync caller,
on one loop that the process shares. A stopped coroutine is cancelled. A thread cannot be, so it
runs on in the background and its result is dropped.
"""

from __future__ import annotations

import contextvars
import inspect
import queue
import threading
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from context_agent.errors import describe
from context_agent.runtime.flow import Abandoned, Done, Flow
from context_agent.runtime.fork import ForkSafeLock, never_free, renew_after_fork

if TYPE_CHECKING:  # these are slow to import, and a process that calls no model needs neither
    import asyncio
    from concurrent.futures import Future

T = TypeVar("T")
Emit = Callable[[str], None]

_LONGEST_WAIT = 0.2  # Windows delivers Ctrl-C only between waits


class TimeUp(BaseException):
    """The deadline passed. Not an `Exception`, so that it is never taken for the code's own."""


class Job(Generic[T]):
    """One call that a flow waits for, with a timeout.

    `work` may emit text as it goes, and may return an awaitable. Async callers prefer `awork`.
    """

    def __init__(
        self,
        work: Callable[[Emit], T | Awaitable[T]],
        awork: Callable[[Emit], Awaitable[T]] | None = None,
    ) -> None:
        import asyncio

        self._work, self._awork = work, awork
        self._events: queue.SimpleQueue[str | Done[T] | BaseException] = queue.SimpleQueue()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._arrived = asyncio.Event()
        self._future: Future[None] | None = None
        self._started = self._stopped = False
        self._wait = _LONGEST_WAIT

    def perform(
        self, deadline: float, on_text: Callable[[str], Flow[None]] | None = None
    ) -> Flow[T]:
        """Wait for the result until `deadline`, a time of `time.monotonic`."""
        from asyncio import CancelledError

        try:
            while time.monotonic() < deadline or not self._events.empty():
                self._wait = max(0, min(_LONGEST_WAIT, deadline - time.monotonic()))
                event = yield self
                if isinstance(event, Done):
                    result: T = event.value
                    return result
                if isinstance(event, CancelledError | SystemExit):  # raised by the work
                    raise RuntimeError(f"it ended with {describe(event)}") from event
                if isinstance(event, BaseException):
                    raise event
                if event and on_text:
                    yield from on_text(event)
                self._stopped = time.monotonic() >= deadline
            raise TimeUp
        finally:
            self._stopped = True
            if self._future:
                self._future.cancel()

    def run(self) -> Any:
        self._start()
        try:
            return self._events.get(timeout=self._wait)
        except queue.Empty:
            return None

    async def arun(self) -> Any:
        import asyncio

        self._loop = asyncio.get_running_loop()
        self._start()
        self._arrived.clear()
        if self._events.empty():
            timer = self._loop.call_later(self._wait, self._arrived.set)
            try:
                await self._arrived.wait()
            finally:
                timer.cancel()
        return None if self._events.empty() else self._events.get()

    def _start(self) -> None:
        if self._started:
            return
        self._started = True
        if self._loop and self._awork:
            self._schedule(self._awork(self._emit))
        else:
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=[self._in_thread], daemon=True).start()

    def _in_thread(self) -> None:
        try:
            result = self._work(self._emit)
            if inspect.isawaitable(result):
                self._schedule(result)
            else:
                self._post(Done(result))
        except BaseException as error:  # noqa: BLE001  (raised again by `perform`)
            self._post(error)

    def _schedule(self, result: Awaitable[T]) -> None:
        import asyncio

        async def finish() -> None:
            try:
                self._post(Done(await result))
            except BaseException as error:  # noqa: BLE001  (raised again by `perform`)
                self._post(error)

        loop = self._loop or _shared_loop.get()
        renew_after_fork(self._disown_future)
        self._future = asyncio.run_coroutine_threadsafe(finish(), loop)
        if self._stopped:
            self._future.cancel()

    def _disown_future(self) -> None:
        """Cancelling it in a child would reach into the parent's event loop."""
        self._future = None

    def _emit(self, text: str) -> None:
        if self._stopped:
            raise Abandoned
        self._post(text)

    def _post(self, event: str | Done[T] | BaseException) -> None:
        if not self._stopped:
            self._events.put(event)
            if self._loop:
                self._loop.call_soon_threadsafe(self._arrived.set)


def deadline_in(seconds: float | None) -> float:
    return time.monotonic() + (float("inf") if seconds is None else seconds)


class _SharedLoop:
    """One loop for the life of the process, as async clients stay bound to their first loop."""

    def __init__(self) -> None:
        self._lock = ForkSafeLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        renew_after_fork(self._reset)

    def get(self) -> asyncio.AbstractEventLoop:
        import asyncio

        with self._lock:
            if not self._loop:
                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name="context-agent", daemon=True).start()
                self._loop = loop
            return self._loop

    def _reset(self) -> None:
        never_free(self._loop)  # freeing it would empty the parent's selector too
        self._loop = None


_shared_loop = _SharedLoop()
