"""The interface between the Markdown formats and the place where their bytes are kept.

Paths are relative and use `/`. A back end knows nothing of Markdown, reports every fault as a
`StoreError`, and may be used from many threads.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

Stamp = tuple[int, ...]
"""A file's size, then numbers that only the back end understands. Equal stamps mean equal bytes."""

Suffix = str | tuple[str, ...]


class Changes(NamedTuple):
    """The files that may have changed since an earlier call, each with its stamp as it is now."""

    stamps: Mapping[str, Stamp | None]
    """None for a file that is gone. The caller must not change it."""
    is_full: bool
    """Whether `stamps` names every file, so that one that it lacks is gone too."""
    cursor: object
    """What to pass as `since` the next time."""


class Storage(Protocol):
    """A tree of files as bytes, with one lock for all writers."""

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
        """Add to the end of a file, creating it if need be. Durable once the lock is released."""

    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        """Atomically put `data` in place of `expected` (None: no file). False if it has changed."""

    def delete(self, path: str) -> None:
        """Remove a file if it is there."""

    def list(
        self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False
    ) -> dict[str, Stamp]:
        """Every file at any depth under `folder` whose lower-cased name ends in a `suffix`.

        Names below `folder` that start with a dot are left out unless `hidden`. The back end's own
        files and the cache never appear. The caller must not change the result.
        """

    def changes(self, since: object = None) -> Changes:
        """Which of the files that `list()` gives have changed since that cursor. Without one: all.

        It shows every write that was finished before the call, whoever made it. Files whose names
        do not end in one of `layout.TEXT_SUFFIXES` may be left out.
        """

    def lock(self) -> AbstractContextManager[None]:
        """Keep every other writer of this store out. Re-entrant in a thread; waits are bounded.

        Writes made under it are read back at once, but are only sure to be stored once the
        outermost block has been left without an exception. Leaving it can raise `StoreError`.
        """

    def expire_caches(self) -> None:
        """Have every other host drop its cache of this store when it next opens or uses it."""

    def close(self) -> None:
        """Release what is held. Using the storage again reopens it."""
