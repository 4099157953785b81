"""Copying a whole store, byte for byte, between any two back ends.

The source is never changed, and the target is either an exact copy or left empty.
"""

import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from context_agent.errors import ArgumentError, StoreError
from context_agent.store.backends.location import names_folder, open_storage, require_store
from context_agent.store.backends.storage import Storage
from context_agent.store.layout import check_path

Location = str | os.PathLike[str]


def copy_store(source: Location, target: Location) -> int:
    """Copy every file but the cache into an empty store, and return how many there were."""
    require_store(source)
    inner, outer = _folder(target), _folder(source)
    if inner and outer in inner.parents:
        raise ArgumentError(f"Cannot copy {outer} into itself.")
    with ExitStack() as held:
        origin = held.enter_context(closing(open_storage(source)))
        destination = held.enter_context(closing(open_storage(target)))
        _require_empty(destination)  # before the locks, as the two may be one store
        with suppress(StoreError):  # a read-only source has no lock; the copy is checked anyway
            held.enter_context(origin.lock())
        with destination.lock():
            _require_empty(destination)
            return _copy(origin, destination)


def _folder(location: Location) -> Path | None:
    text = os.fspath(location)
    return Path(text).expanduser().resolve() if text and names_folder(text) else None


def _require_empty(storage: Storage) -> None:
    if held := storage.list(hidden=True):
        raise ArgumentError(
            f"{storage.location} is not empty: it holds {min(held)}. Nothing was copied."
        )


def _copy(origin: Storage, destination: Storage) -> int:
    paths = [check_path(path) for path in sorted(origin.list(hidden=True))]
    written = []
    try:
        for path in paths:
            if not destination.replace(path, origin.read(path) or b"", None):
                raise StoreError(f"cannot copy {path}: {destination.location} has it already")
            written.append(path)
        # An editor takes no lock, so the source may have changed.
        for path in sorted({*paths, *origin.list(hidden=True)}):
            if origin.read(path) != destination.read(path):
                raise StoreError(f"{path} changed while it was being copied. Try again.")
    except BaseException:
        for path in written:
            destination.delete(path)
        raise
    return len(paths)
