"""The interface between the Markdown formats and the place where their bytes are kept.

Paths are relative and use `/`. A back end knows nothing of Markdown, reports every fault as a
`StoreError`, and may be used from many threads.
"""

import os
import re
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Protocol

from context_agent.errors import ArgumentError, needs_extra
from context_agent.store import layout

Stamp = tuple[int, ...]
"""A file's size, then numbers that only the back end understands. Equal stamps mean equal bytes."""


class Storage(Protocol):
    location: str
    """Names the store in messages, and is the same for all who open it. It holds no password."""

    @property
    def root(self) -> Path | None:
        """The folder in which this host can find the files themselves, if there is one."""

    @property
    def cache_dir(self) -> Path:
        """Where this host may keep disposable files. It need not exist, and an erasure moves it."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""

    def append(self, path: str, data: bytes) -> None:
        """Add to the end of a file, creating it if need be. Durable once the lock is let go."""

    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        """Atomically put `data` in place of `expected` (None: no file). False if it has changed."""

    def delete(self, path: str) -> None:
        """Remove a file if it is there."""

    def list(self, folder: str = "", *, suffix: str = "", hidden: bool = False) -> dict[str, Stamp]:
        """Every file at any depth under `folder` whose lower-cased name ends in `suffix`.

        Names below `folder` that start with a dot are left out unless `hidden`. The back end's own
        files and the cache never appear. The caller must not change the result.
        """

    def lock(self) -> AbstractContextManager[None]:
        """Keep every other writer of this store out. Re-entrant in a thread; waits are bounded.

        Writes made under it are read back at once, but are only sure to be stored once the
        outermost block has been left without an exception. Leaving it can raise `StoreError`.
        """

    def expire_caches(self) -> None:
        """Have every other host drop its cache of this store when it next opens or uses it."""

    def close(self) -> None:
        """Release what is held. Using the storage again takes it up anew."""


def names_folder(location: str) -> bool:
    """A URL that went through `Path`, or libpq's `key=value` form, could name one by a password."""
    return not re.search(r"://|^postgres(ql)?:|(^|\s)password\s*=", location)


def open_storage(location: str | os.PathLike[str]) -> Storage:
    """Open the folder or the `postgresql://` namespace that `location` names."""
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        shown = repr(location) if names_folder(repr(location)) else type(location).__name__
        raise ArgumentError(f"storage_dir must be a folder or a database URL, not {shown}")
    text = os.fspath(location)
    if text.startswith(("postgresql://", "postgres://")):
        with needs_extra("postgres", "A store in PostgreSQL"):
            from context_agent.store.postgres.storage import PostgresStorage
        return PostgresStorage(text)
    if not names_folder(text):
        start = re.split("[:=]", text)[0]
        raise ArgumentError(
            "storage_dir must be a folder, or a string that starts with postgresql://; "
            f"it starts with {text[: len(start) + 1]}"
        )
    from context_agent.store.folder import FolderStorage

    return FolderStorage(Path(text))


def require_store(location: str | os.PathLike[str], *, laid_out: bool = False) -> None:
    """Refuse a place with no files or, if `laid_out`, with no note file or session among them."""
    text = os.fspath(location)
    # Unlike pathlib's, these calls do not raise on an unknown ~user or an overlong name.
    if text and names_folder(text) and not os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        raise ArgumentError(f"There is no store at {text}: there is no such folder.")
    with closing(open_storage(location)) as storage:
        names = {path.partition("/")[0].lower() for path in storage.list(hidden=True)}
    if laid_out:
        names &= {name.lower() for name in (*layout.NOTE_FILES, layout.SESSIONS)}
    if not names:
        raise ArgumentError(f"There is no store at {storage.location}: it holds no memory.")
