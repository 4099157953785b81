"""CTranslate2 in this process: each model is loaded once, and its threads outlive no exit or fork.

Python aborts if it shuts down while a thread is inside CTranslate2, so shutdown waits.
"""

import atexit
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from context_agent.errors import SetupError, describe
from context_agent.runtime.fork import ForkSafeLock, never_free, renew_after_fork

T = TypeVar("T")

_loading = ForkSafeLock()
_models: dict[Path, Any] = {}


def loaded(load: Callable[[Path], T], folder: Path) -> T:
    """The process's one model for a converted folder."""
    with _loading:
        if folder not in _models:
            # Loading ties OpenMP's workers to its thread. If that one forked, the child would hang.
            outcome: Future[T] = Future()
            threading.Thread(target=_load_into, args=[outcome, load, folder], daemon=True).start()
            _models[folder] = outcome.result()
        model: T = _models[folder]
        return model


def _load_into(outcome: Future[T], load: Callable[[Path], T], folder: Path) -> None:
    try:
        with calls.inside():
            model = load(folder)
        outcome.set_result(model)
    except SystemExit as error:
        outcome.set_exception(error)
    except Exception as error:  # noqa: BLE001  (raised in the caller's thread)
        remedy = f"To have it converted again, delete {folder}"
        outcome.set_exception(SetupError(f"Cannot load the model ({describe(error)}). {remedy}"))


def _leave_to_parent() -> None:
    """A forked child lacks its models' threads. Using one would hang, and so would freeing it."""
    never_free(list(_models.values()))
    _models.clear()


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
renew_after_fork(_leave_to_parent)
