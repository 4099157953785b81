"""Doing a change again that was overtaken while its back end had lost the lock."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from context_agent.errors import StoreError

P = ParamSpec("P")
T = TypeVar("T")

_RETRIES = 3


class WriteConflictError(StoreError):
    """What was read under the lock has changed, so nothing that was written under it is stored."""


def retry_on_conflict(change: Callable[P, T]) -> Callable[P, T]:
    """For a function that takes the lock, and computes its change from what it reads under it."""

    @wraps(change)
    def repeated(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(_RETRIES):
            with suppress(WriteConflictError):
                return change(*args, **kwargs)
        return change(*args, **kwargs)

    return repeated
