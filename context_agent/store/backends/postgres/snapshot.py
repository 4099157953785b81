"""What a namespace held at one moment: the version of each file.

Versions are told apart by random tokens and not by counters, which would run through the same
numbers again in a database that was restored or created anew.
"""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import xor
from typing import NamedTuple

from context_agent.store.backends.storage import Stamp, Suffix

_MOST_LISTINGS = 32


class Version(NamedTuple):
    """A file's stamp."""

    size: int
    token: int
    """New with every write."""
    origin: int
    """New when the file is replaced, and kept by an append. Its chunks are stored under it."""


class Selection(NamedTuple):
    """The arguments of `Storage.list`."""

    folder: str
    suffix: Suffix
    hidden: bool

    def among(self, paths: Iterable[str]) -> list[str]:
        prefix = self.folder.rstrip("/") + "/" if self.folder else ""
        start = len(prefix)
        return [
            path
            for path in paths
            if path.startswith(prefix)
            and path.lower().endswith(self.suffix)
            and (self.hidden or not (path.startswith(".", start) or "/." in path[start:]))
        ]


@dataclass(frozen=True)
class Snapshot:
    """The files of a namespace as of one commit."""

    revision: int = 0
    """Counts the commits, so that a host can ask for just the files written since."""
    digest: int = 0
    """A checksum of all versions, by which a host checks its list after adding those files."""
    erasure: int = 0
    """New whenever the hosts have to empty their caches."""
    files: Mapping[str, Version] = field(default_factory=dict)
    _listings: dict[Selection, dict[str, Stamp]] = field(default_factory=dict, compare=False)

    def listing(self, selection: Selection) -> dict[str, Stamp]:
        if (found := self._listings.get(selection)) is None:
            found = {path: self.files[path] for path in sorted(selection.among(self.files))}
            if len(self._listings) < _MOST_LISTINGS:
                self._listings[selection] = found
        return found


def digest_of(files: Mapping[str, Version]) -> int:
    return reduce(xor, [version.token for version in files.values()], 0)


def new_token() -> int:
    """Fits a `bigint`, and is never 0, which stands for nothing."""
    return secrets.randbits(63) or 1
