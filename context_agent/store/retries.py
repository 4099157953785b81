"""Repeating a change that another writer got in the way of.

An editor takes no lock, so a compare-and-swap of one file can fail: see `swap_attempts`. A back end
can lose its lock, which voids all that was done under it: see `retry_on_conflict`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from context_agent.errors import StoreError

P = ParamSpec("P")
T = TypeVar("T")

_RETRIES = 3
SWAP_ATTEMPTS = 20


class WriteConflictError(StoreError):
    """What was read under the lock has changed, so nothing that was written under it is stored."""


def keeps_changing(path: str) -> StoreError:
    return StoreError(f"cannot write {path}: another program keeps changing it")


def swap_attempts(path: str) -> Iterator[int]:
    """Loop over this to retry a compare-and-swap, and leave on success. Raises if it runs out."""
    yield from range(SWAP_ATTEMPTS)
    raise keeps_changing(path)


def retry_on_conflict(change: Callable[P, T]) -> Callable[P, T]:
    """For a function that takes the lock, and computes its change from what it reads under it."""

    @wraps(change)
    def repeated(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(_RETRIES):
            with suppress(WriteConflictError):
                return change(*args, **kwargs)
        return change(*args, **kwargs)

    return repeated
