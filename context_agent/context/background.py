"""Running upkeep after the reply has been returned."""

import threading
from typing import TYPE_CHECKING

from context_agent.errors import describe, warn
from context_agent.runtime.flow import Flow, run
from context_agent.runtime.fork import renew_after_fork

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


class BackgroundQueue:
    """Runs flows in order on one thread, which lasts only while there is work."""

    def __init__(self) -> None:
        self._reset()
        renew_after_fork(self._reset)

    def _reset(self) -> None:
        """Start with no thread and no work. What a parent has queued, the parent does."""
        self._executor: ThreadPoolExecutor | None = None
        self._last: Future[None] | None = None
        self._unfinished = 0
        self._lock = threading.Lock()
        self._worker = threading.local()

    def submit(self, flow: Flow[None]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        with self._lock:
            self._executor = self._executor or ThreadPoolExecutor(1, "context-agent-upkeep")
            self._last = self._executor.submit(self._run, flow)
            self._unfinished += 1

    def wait(self) -> None:
        """Return when all that was submitted is done."""
        if getattr(self._worker, "is_current", False):
            return  # called by the work itself, as from a progress callback
        if self._last:
            self._last.exception()

    def _run(self, flow: Flow[None]) -> None:
        self._worker.is_current = True
        try:
            run(flow)
        except Exception as error:  # noqa: BLE001  (no caller is left to raise it to)
            warn(f"upkeep failed: {describe(error)}")
        finally:
            with self._lock:
                self._unfinished -= 1
                if self._executor and not self._unfinished:
                    self._executor.shutdown(wait=False)
                    self._executor = None
