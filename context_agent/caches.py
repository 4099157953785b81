"""Every cache that can hold a user's words registers here, so that an erasure empties it.

For a function, write `@text_cache(maxsize=16)` in place of `@lru_cache(maxsize=16)`. All stores
share it, so it is not for what each turn needs of one store: many users would displace each other.

For an object that keeps text, or anything made from it, register a method that drops it:

    store.caches.register(self._drop_text)

Both are cleared when this process erases text from the store, and when `Store.version` first shows
that another process has, which is at the start of the next turn at the latest.
"""

import functools
import re
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, ParamSpec, Self, TypeVar, cast, overload
from weakref import WeakValueDictionary, ref

P = ParamSpec("P")
T = TypeVar("T")

_UNKNOWN = object()


class cached_property(functools.cached_property[T]):  # noqa: TID251
    """The standard one without its lock, as from Python 3.12 on. Threads may compute it twice.

    In 3.11 all instances share one lock, which a forked child can inherit locked.
    """

    @overload
    def __get__(self, instance: None, owner: type[Any] | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type[Any] | None = None) -> T: ...
    def __get__(self, instance: object, owner: type[Any] | None = None) -> Self | T:
        if instance is None:
            return self
        return cast("T", vars(instance).setdefault(str(self.attrname), self.func(instance)))


class WeakCallbacks:
    """Calls to make on objects, for as long as something else keeps those alive.

    It is a plain dict, copied before each pass, as a lock could be held across a fork.
    """

    def __init__(self) -> None:
        self._calls: dict[int, tuple[ref[Any], Callable[[Any], object]]] = {}

    def add(self, callback: Callable[[], object]) -> None:
        """A bound method, which lasts as long as its object, or a module's function."""
        if isinstance(callback, MethodType):
            self.add_for(callback.__self__, callback.__func__)
        else:
            self.add_for(callback, lambda function: function())

    def add_for(self, owner: object, call: Callable[[Any], object]) -> None:
        # Not a `WeakMethod`, whose callback fails if it is collected along with the object.
        calls = self._calls
        reference = ref(owner, lambda dead: calls.pop(id(dead), None))
        calls[id(reference)] = reference, call

    def call_all(self) -> None:
        for reference, call in self._calls.copy().values():
            if (owner := reference()) is not None:
                call(owner)


_functions = WeakCallbacks()


def text_cache(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Like `lru_cache`, but emptied by an erasure in any store."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        cached = functools.lru_cache(maxsize)(function)
        _functions.add_for(cached, lambda function: function.cache_clear())
        return cast("Callable[P, T]", cached)

    return decorate


def clear_text_caches() -> None:
    _functions.call_all()
    # Both modules cache their patterns, and the one that found the erased text spells it out.
    re.purge()
    if regex := sys.modules.get("regex"):
        regex.purge()


class StoreCaches:
    """All that this process keeps in memory of one store's text."""

    def __init__(self) -> None:
        self._methods = WeakCallbacks()
        self._erasure = _UNKNOWN

    def register(self, drop_text: Callable[[], object]) -> None:
        """Have a bound method called after each erasure. This does not keep its object alive.

        It may be called in any thread and under any lock, so it should only let go of references:
        it must not wait for a lock, use the store or raise.
        """
        self._methods.add(drop_text)

    def observe(self, erasure: object) -> None:
        """Take note of the store's `StoreVersion.erasure`, and clear the caches if it is new."""
        known, self._erasure = self._erasure, erasure
        if known is not _UNKNOWN and known != erasure:
            self.clear()

    def clear(self) -> None:
        self._methods.call_all()
        clear_text_caches()


_stores: WeakValueDictionary[str, StoreCaches] = WeakValueDictionary()


def caches_of(location: str) -> StoreCaches:
    """The one `StoreCaches` that all who have this store open in the process share."""
    return _stores.setdefault(location, StoreCaches())
