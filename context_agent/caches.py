"""Every cache that can hold a user's words registers here, so that an erasure empties it.

For a function, write `@text_cache(maxsize=16)` in place of `@lru_cache(maxsize=16)`.

For an object that keeps text, or anything made from it, register a method that drops it:

    store.caches.register(self._drop_text)

Both are cleared when this process erases text from the store, and when `Store.version` first shows
that another process has, which is at the start of the next turn at the latest.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakMethod, WeakValueDictionary, ref

import regex

P = ParamSpec("P")
T = TypeVar("T")

_UNKNOWN = object()

# These registries are plain dicts, copied before each pass, as a lock could be held across a fork.
_functions: dict[int, ref[Any]] = {}


def text_cache(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Like `lru_cache`, but emptied by an erasure in any store."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(maxsize)(function)
        _add(_functions, ref, cached)
        return cast("Callable[P, T]", cached)

    return decorate


def clear_text_caches() -> None:
    for function in _alive(_functions):
        function.cache_clear()
    # Both modules cache their patterns, and the one that found the erased text spells it out.
    re.purge()
    regex.purge()


class StoreCaches:
    """All that this process keeps in memory of one store's text."""

    def __init__(self) -> None:
        self._methods: dict[int, ref[Any]] = {}
        self._erasure = _UNKNOWN

    def register(self, drop_text: Callable[[], object]) -> None:
        """Have a bound method called after each erasure. This does not keep its object alive.

        It may be called in any thread and under any lock, so it should only let go of references:
        it must not wait for a lock, use the store or raise.
        """
        _add(self._methods, WeakMethod, drop_text)

    def observe(self, erasure: object) -> None:
        """Take note of the store's `StoreVersion.erasure`, and clear the caches if it is new."""
        known, self._erasure = self._erasure, erasure
        if known is not _UNKNOWN and known != erasure:
            self.clear()

    def clear(self) -> None:
        for drop_text in _alive(self._methods):
            drop_text()
        clear_text_caches()


_stores: WeakValueDictionary[str, StoreCaches] = WeakValueDictionary()


def caches_of(location: str) -> StoreCaches:
    """The one `StoreCaches` that all who have this store open in the process share."""
    return _stores.setdefault(location, StoreCaches())


def _add(registry: dict[int, ref[Any]], kind: Callable[..., ref[Any]], target: object) -> None:
    reference = kind(target, lambda dead: registry.pop(id(dead), None))
    registry[id(reference)] = reference


def _alive(registry: dict[int, ref[Any]]) -> list[Any]:
    return [target for reference in registry.copy().values() if (target := reference()) is not None]
