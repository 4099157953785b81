"""Python aborts if it shuts down while a thread is inside CTranslate2, so shutdown waits."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from context_agent.runtime.fork import renew_after_fork


class _Calls:
    """This process's calls into CTranslate2."""

    def __init__(self) -> None:
        self.is_exiting = False
        self._reset()
        renew_after_fork(self._reset)
        atexit.register(self._stop_and_wait)

    @contextmanager
    def inside(self) -> Iterator[None]:
        with self._changed:
            self._quit_if_exiting()
            self._count += 1
        try:
            yield
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()
        self._quit_if_exiting()

    def _quit_if_exiting(self) -> None:
        if self.is_exiting:
            raise SystemExit  # ends a daemon thread quietly, before it keeps half a result

    def _reset(self) -> None:
        self._changed, self._count = threading.Condition(), 0

    def _stop_and_wait(self) -> None:
        with self._changed:
            self.is_exiting = True
            self._changed.wait_for(lambda: not self._count)


calls = _Calls()
