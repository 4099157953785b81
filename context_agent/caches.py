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
from types import MethodType
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary, ref

import regex

P = ParamSpec("P")
T = TypeVar("T")

_Registry = dict[int, tuple[ref[Any], Callable[[Any], object]]]
"""Objects, weakly held, each with the function that empties it."""

_UNKNOWN = object()

# These registries are plain dicts, copied before each pass, as a lock could be held across a fork.
_functions: _Registry = {}


def text_cache(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Like `lru_cache`, but emptied by an erasure in any store."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = lru_cache(maxsize)(function)
        _add(_functions, cached, lambda function: function.cache_clear())
        return cast("Callable[P, T]", cached)

    return decorate


def clear_text_caches() -> None:
    _call_all(_functions)
    # Both modules cache their patterns, and the one that found the erased text spells it out.
    re.purge()
    regex.purge()


class StoreCaches:
    """All that this process keeps in memory of one store's text."""

    def __init__(self) -> None:
        self._methods: _Registry = {}
        self._erasure = _UNKNOWN

    def register(self, drop_text: Callable[[], object]) -> None:
        """Have a bound method called after each erasure. This does not keep its object alive.

        It may be called in any thread and under any lock, so it should only let go of references:
        it must not wait for a lock, use the store or raise.
        """
        method = cast("MethodType", drop_text)
        _add(self._methods, method.__self__, method.__func__)

    def observe(self, erasure: object) -> None:
        """Take note of the store's `StoreVersion.erasure`, and clear the caches if it is new."""
        known, self._erasure = self._erasure, erasure
        if known is not _UNKNOWN and known != erasure:
            self.clear()

    def clear(self) -> None:
        _call_all(self._methods)
        clear_text_caches()


_stores: WeakValueDictionary[str, StoreCaches] = WeakValueDictionary()


def caches_of(location: str) -> StoreCaches:
    """The one `StoreCaches` that all who have this store open in the process share."""
    return _stores.setdefault(location, StoreCaches())


def _add(registry: _Registry, owner: object, empty: Callable[[Any], object]) -> None:
    # Not a `WeakMethod`, whose callback fails if the registry is collected along with the object.
    reference = ref(owner, lambda dead: registry.pop(id(dead), None))
    registry[id(reference)] = reference, empty


def _call_all(registry: _Registry) -> None:
    for reference, empty in registry.copy().values():
        if (owner := reference()) is not None:
            empty(owner)
