"""Making objects usable in the child of a `fork()`, as under `gunicorn --preload`.

The child has a copy of every object, but only the thread that forked. Locks that other threads held
stay locked, workers are gone, and connections are shared with the parent. So:

- For a plain lock, use `ForkSafeLock()` in place of `threading.Lock()` or `threading.RLock()`.
- For a thread, an executor, a queue, a condition, an event loop or a connection, create it in one
  method, and have the child call that method again:

      def __init__(self) -> None:
          self._reset()
          renew_after_fork(self._reset)

  The method only assigns new values. It never locks, joins, closes or uses the old ones, and it
  starts no thread, as most children only go on to `exec`. Work that was queued stays the parent's.
  If merely dropping an old value does harm, pass it to `never_free`.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType

from context_agent.caches import WeakCallbacks

_IMPORT_SECONDS = 10

_renewals = WeakCallbacks()
no_fork = threading.Lock()  # `fork()` waits for it: for short work that no renewal could repair


def renew_after_fork(renew: Callable[[], None]) -> None:
    """Have each child call a method, or a module's function. Its object is not kept alive."""
    _renewals.add(renew)


def never_free(inherited: object) -> None:
    """Keep a parent's object alive, even at exit, if its destructor would wait for its threads
    or undo something that the parent still uses."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


class ForkSafeLock:
    """A re-entrant lock that a child finds free, unless the thread that forked was holding it.

    Another thread may have been halfway through what the lock guards, so change that in an order
    that is sound at every step, or drop it with `renew_after_fork`.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holders: list[int] = []
        renew_after_fork(self._renew)

    def __enter__(self) -> None:
        self._lock.acquire()
        self._holders.append(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        self._holders.pop()
        self._lock.release()

    def _renew(self) -> None:
        self._lock = threading.RLock()
        self._holders = [holder for holder in self._holders if holder == threading.get_ident()]
        for _ in self._holders:
            self._lock.acquire()


def _wait_for_imports() -> None:
    """A module that another thread is importing would stay locked, and half made, in the child.

    This package imports heavy libraries on first use, which may be in the middle of a turn.
    """
    deadline, own = time.monotonic() + _IMPORT_SECONDS, threading.get_ident()
    while time.monotonic() < deadline and any(
        thread != own and _imports_for_us(frame) for thread, frame in sys._current_frames().items()
    ):
        time.sleep(0.005)


def _imports_for_us(frame: FrameType | None) -> bool:
    is_importing = False
    while frame:
        if is_importing and frame.f_globals.get("__name__", "").startswith("context_agent."):
            return True
        is_importing |= frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        frame = frame.f_back
    return False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_wait_for_imports, after_in_child=_renewals.call_all)
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
