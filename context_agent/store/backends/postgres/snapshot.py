"""What a namespace held at one moment: the version of each file.

Versions are told apart by random tokens and not by counters, which would run through the same
numbers again in a database that was restored or created anew.
"""

import secrets
from bisect import bisect_left, insort
from collections.abc import Mapping
from typing import NamedTuple

from context_agent.store.backends.storage import Stamp, Suffix


class Version(NamedTuple):
    """A file's stamp."""

    size: int
    token: int
    """New with every write."""
    origin: int
    """New when the file is replaced, and kept by an append. Its chunks are stored under it."""


class Selection(NamedTuple):
    """The arguments of `Storage.list`."""

    folder: str = ""
    suffix: Suffix = ""
    hidden: bool = False

    def among(self, sorted_paths: list[str]) -> list[str]:
        prefix = self.folder.rstrip("/") + "/" if self.folder else ""
        start, end = (bisect_left(sorted_paths, prefix + each) for each in ("", "\U0010ffff"))
        return [
            path
            for path in sorted_paths[start:end]
            if path.lower().endswith(self.suffix)
            and (self.hidden or "/." not in f"/{path.removeprefix(prefix)}")
        ]


class Snapshot(NamedTuple):
    """The files of a namespace as of one commit. Nothing in it is ever changed."""

    revision: int = 0
    """Counts the commits, so that a host can ask for just the files written since."""
    digest: int = 0
    """All tokens, combined with XOR. By it a host checks its list after adding those files."""
    erasure: int = 0
    """New whenever the hosts have to empty their caches."""
    files: dict[str, Version] = {}  # noqa: RUF012
    paths: list[str] = []  # noqa: RUF012
    """Those of `files`, sorted."""

    def listing(self, selection: Selection) -> dict[str, Stamp]:
        return {path: self.files[path] for path in selection.among(self.paths)}

    def updated(self, changes: Mapping[str, Version | None]) -> "Snapshot":
        """None stands for a file that is gone."""
        files, paths, digest = self.files.copy(), self.paths.copy(), self.digest
        for path, new in sorted(changes.items()):
            if old := files.pop(path, None):
                digest ^= old.token
                del paths[bisect_left(paths, path)]
            if new:
                digest ^= new.token
                files[path] = new
                insort(paths, path)
        return self._replace(digest=digest, files=files, paths=paths)

    def changed_since(self, earlier: "Snapshot") -> list[str]:
        """The sorted paths of the files that differ between the two."""
        differing = self.files.items() ^ earlier.files.items() if self is not earlier else ()
        return sorted({path for path, _ in differing})


def new_token() -> int:
    """Fits a `bigint`, and is never 0, which stands for nothing."""
    return secrets.randbits(63) or 1
