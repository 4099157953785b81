"""A store for each user of one agent, chosen run by run, with a bound on how many stay open."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import Any
from weakref import WeakValueDictionary

from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError, describe
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store.backends.location import StoreIdentity, identify
from context_agent.store.sharing import is_store, store_inside

MOST_OPEN = 64

StoreChooser = Callable[[Any], str | os.PathLike[str]]
"""From a run's context to its store's folder or URL."""


class ChosenStores:
    """Opens the store that a run's context leads to. There is no default to fall back on.

    Args:
        choose: The caller's function.
        open_memory: Opens the store at a location.
        on_close: Is told of each memory that is closed to make room.
    """

    def __init__(
        self,
        choose: StoreChooser,
        open_memory: Callable[[str], SharedMemory],
        on_close: Callable[[SharedMemory], None] = lambda _: None,
    ) -> None:
        self._choose, self._open_memory, self._on_close = choose, open_memory, on_close
        self._open: dict[str, SharedMemory] = {}
        """The last used comes last."""
        self._alive: WeakValueDictionary[str, SharedMemory] = WeakValueDictionary()
        """Also the closed ones that a turn still holds, which has to find its own again."""
        self._lock = ForkSafeLock()

    def memory_for(self, context: Any) -> SharedMemory:
        location = self._chosen(context)[1].location
        memory = self._alive.get(location) or self._open_new(location)
        with self._lock:
            self._open.pop(location, None)
            self._open[location] = memory
            is_full = len(self._open) > MOST_OPEN
            oldest = self._open.pop(next(iter(self._open))) if is_full else None
        if oldest:
            oldest.close()
            self._on_close(oldest)
        return memory

    def name_for(self, context: Any) -> object:
        """What tells this context's store from all others, without opening it. It has no password.

        A path counts as it was chosen, so a relative one stays the same when the service moves.
        """
        text, identity = self._chosen(context)
        return PurePath(text).as_posix() if identity.folder else identity.namespace

    def close(self) -> None:
        with self._lock:
            memories = list(self._alive.values())
        for memory in memories:
            memory.close()

    def _chosen(self, context: Any) -> tuple[str, StoreIdentity]:
        try:
            chosen = self._choose(context)
        except Exception as error:
            hint = " Pass context= to the agent." if context is None else ""
            raise ArgumentError(
                f"storage_dir chose no store for this run: {describe(error)}.{hint}"
            ) from error
        identity = identify(chosen, "What storage_dir returns")
        text = os.fspath(chosen)
        if identity.folder and (".." in PurePath(text).parts or text.endswith(("/", "/."))):
            raise ArgumentError(
                f"storage_dir chose {text!r:.200} for this run. With a `..` in it, or no name at "
                "its end, a folder could be another user's."
            )
        if re.search(r"None(?![a-z])", text):
            raise ArgumentError(
                "storage_dir chose a store with `None` in its name, which all users who lack an id "
                "would share."
            )
        return text, identity

    def _open_new(self, location: str) -> SharedMemory:
        folder = identify(location, "storage_dir").folder
        is_new = folder and not is_store(folder)
        if folder:
            _require_apart(folder)
        opened = self._open_memory(location)  # outside the lock, to hold up no other user
        if folder and is_new:  # another may have been created at the same moment
            with ExitStack() as on_refusal:
                on_refusal.callback(opened.close)
                _require_apart(folder)
                on_refusal.pop_all()
        with self._lock:
            memory = self._alive.setdefault(location, opened)
        if memory is not opened:
            opened.close()
        return memory


def _require_apart(folder: Path) -> None:
    """A store reads all that lies in its folder, so no user's may hold another's."""
    seeing_it = (each for each in folder.parents if "/." not in f"/{folder.relative_to(each)}")
    if other := next(filter(is_store, seeing_it), None) or store_inside(folder):
        raise ArgumentError(
            f"storage_dir chose {folder} for this run, but {other} is a store too, and the "
            "outer one would read the inner one. Give each user a folder apart."
        )
