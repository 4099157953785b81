"""One writer at a time in a folder, among threads and processes, and each in its turn.

The system holds the lock for the process, and releases it if the process dies. filelock
closes a forked child's copy of the descriptor, so a child does not keep its parent's lock alive.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from context_agent import limits
from context_agent.caches import cached_property
from context_agent.errors import StoreError
from context_agent.runtime.fork import renew_after_fork

if TYPE_CHECKING:
    from filelock import BaseFileLock


def file_lock(path: Path, timeout: float = -1) -> "BaseFileLock":
    """Its timeout is a `TimeoutError`. A process that only reads never imports the library."""
    from filelock import FileLock

    return FileLock(path, timeout, thread_local=False, poll_interval=0.002)


class FolderLock:
    """A re-entrant lock on a folder, with a timeout."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._queue_path = root / ".lock-queue"
        self._reset()
        renew_after_fork(self._reset)

    def _reset(self) -> None:
        """A child has no part in its parent's hold, not even in the thread that forked."""
        self._threads = threading.RLock()
        vars(self).pop("_processes", None)

    @cached_property
    def _processes(self) -> "BaseFileLock":
        return file_lock(self._root / ".lock")

    @contextmanager
    def held(self) -> Iterator[None]:
        deadline = time.monotonic() + limits.LOCK_SECONDS
        threads, processes = self._threads, self._processes  # a fork in the block replaces them
        if not threads.acquire(timeout=limits.LOCK_SECONDS):
            raise self._busy()
        try:
            if processes.is_locked:  # by this thread, further out
                yield
                return
            try:
                self._acquire(deadline)
                yield
            finally:
                processes.release(force=True)
        finally:
            threads.release()

    def _acquire(self, deadline: float) -> None:
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._queue_path.exists() or not self._try_at_once():
                self._wait_in_line(deadline)
        except TimeoutError as error:
            raise self._busy() from error
        except OSError as error:
            raise StoreError(f"cannot write to {self._root}: {error.strerror or error}") from error

    def _try_at_once(self) -> bool:
        with suppress(TimeoutError):
            self._processes.acquire(blocking=False)
        return self._processes.is_locked

    def _wait_in_line(self, deadline: float) -> None:
        """Waiters poll, so without a queue a busy writer would always be back before them."""
        with file_lock(self._queue_path, max(0, deadline - time.monotonic())):
            self._processes.acquire(timeout=max(0, deadline - time.monotonic()))
        with suppress(OSError):  # Windows refuses while the next in line has it open
            self._queue_path.unlink()

    def _busy(self) -> StoreError:
        seconds = limits.LOCK_SECONDS
        return StoreError(f"{self._root} has been locked by another writer for {seconds:g} s")
