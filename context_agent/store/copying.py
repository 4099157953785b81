"""Copying a whole store, byte for byte, between any two back ends.

The source is never changed, and the target is either an exact copy or left empty.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from hashlib import sha256

from context_agent.errors import ArgumentError, StoreError
from context_agent.store.backends.location import identify, open_storage, require_store
from context_agent.store.backends.storage import Storage
from context_agent.store.layout import check_path

Location = str | os.PathLike[str]
File = tuple[str, bytes]


def copy_store(source: Location, target: Location) -> int:
    """Copy every file but the cache into an empty store, and return how many there were."""
    require_store(source)
    inner, outer = (identify(each, "A store").folder for each in (target, source))
    if inner and outer in inner.parents:
        raise ArgumentError(f"Cannot copy {outer} into itself.")
    with ExitStack() as held:
        origin = held.enter_context(closing(open_storage(source)))
        destination = held.enter_context(closing(open_storage(target)))
        _require_empty(destination)  # before the locks, as the two may be one store
        source_lock = held.enter_context(ExitStack())
        with suppress(StoreError):  # a read-only source has no lock; the copy is checked anyway
            source_lock.enter_context(origin.lock())
        files: Iterable[File] = _read_all(origin)
        if origin.root is None and destination.root is None:
            # Each lock takes a connection, and a pooler may have only one for the two of them.
            files = list(files)
            source_lock.close()
        with destination.lock():
            _require_empty(destination)
            return _write_all(files, destination)


def _require_empty(storage: Storage) -> None:
    if held := storage.list(hidden=True):
        raise ArgumentError(
            f"{storage.location} is not empty: it holds {min(held)}. Nothing was copied."
        )


def _read_all(origin: Storage) -> Iterator[File]:
    """Each file in turn. At the end it raises if one has changed, as an editor takes no lock."""
    digests = {}
    for path in [check_path(path) for path in sorted(origin.list(hidden=True))]:
        data = origin.read(path) or b""
        digests[path] = sha256(data).digest()
        yield path, data
    for path in sorted({*digests, *origin.list(hidden=True)}):
        now = origin.read(path)
        if now is None or sha256(now).digest() != digests.get(path):
            raise StoreError(f"{path} changed while it was being copied. Try again.")


def _write_all(files: Iterable[File], destination: Storage) -> int:
    written = []
    try:
        for path, data in files:
            if not destination.replace(path, data, None):
                raise StoreError(f"cannot copy {path}: {destination.location} has it already")
            written.append(path)
            if destination.read(path) != data:
                raise StoreError(f"cannot copy {path}: {destination.location} has altered it")
    except BaseException:
        for path in written:
            destination.delete(path)
        raise
    return len(written)
