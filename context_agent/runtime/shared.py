"""Objects that are costly to make, of which a process should have one for each store."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from context_agent.runtime.fork import ForkSafeLock

T = TypeVar("T")

MOST_IDLE = 8
"""So many outlast their last user, for a service that opens an agent for each request."""


class SharedObjects(Generic[T]):
    """One object for each key, for as long as someone uses it or it is among the last asked for."""

    def __init__(self) -> None:
        self._alive: WeakValueDictionary[Hashable, T] = WeakValueDictionary()
        self._latest: list[T] = []
        self._lock = ForkSafeLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if (found := self._alive.get(key)) is None:
                found = self._alive[key] = make()
            others = [each for each in self._latest if each is not found]
            self._latest = [*others, found][-MOST_IDLE:]
            return found
