"""An immutable table of each file's version, whose copies and comparisons cost what has changed.

A table is a large base, which it shares with those that it was derived from, and the few changes
since. Once the changes are many, they are merged into a new base.
"""

from bisect import bisect_left
from collections.abc import Container, Iterable, Mapping
from math import isqrt
from typing import NamedTuple

from context_agent.caches import cached_property
from context_agent.store.backends.storage import Stamp, Suffix

_MOST_LISTINGS = 32
_LEAST_TO_MERGE = 64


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

    @property
    def prefix(self) -> str:
        return self.folder.rstrip("/") + "/" if self.folder else ""

    def among(self, paths: Iterable[str]) -> list[str]:
        prefix = self.prefix
        start = len(prefix)
        return [
            path
            for path in paths
            if path.startswith(prefix)
            and path.lower().endswith(self.suffix)
            and (self.hidden or not (path.startswith(".", start) or "/." in path[start:]))
        ]


class _Base:
    """The versions that many tables share, with the listings that were made of them."""

    def __init__(self, versions: dict[str, Version]) -> None:
        self.versions = versions
        self._listings: dict[Selection, dict[str, Stamp]] = {}

    def listing(self, selection: Selection) -> dict[str, Stamp]:
        if (found := self._listings.get(selection)) is None:
            paths = self._sorted_paths
            if prefix := selection.prefix:
                after = prefix[:-1] + chr(ord("/") + 1)
                paths = paths[bisect_left(paths, prefix) : bisect_left(paths, after)]
            found = {path: self.versions[path] for path in selection.among(paths)}
            if found and len(self._listings) < _MOST_LISTINGS:
                self._listings[selection] = found
        return found

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.versions)


class FileVersions:
    """The version of each file. In a mapping of changes, None stands for a file that is gone."""

    def __init__(self) -> None:
        self.digest = 0
        """All tokens, combined with XOR."""
        self._base = _Base({})
        self._changes: dict[str, Version | None] = {}

    def get(self, path: str) -> Version | None:
        return self._changes[path] if path in self._changes else self._base.versions.get(path)

    def listing(self, selection: Selection) -> dict[str, Stamp]:
        """In the order of the paths. The caller must not change it."""
        listed = self._base.listing(selection)
        if not (changed := selection.among(self._changes)):
            return listed
        found = dict(listed)
        for path in changed:
            if version := self._changes[path]:
                found[path] = version
            else:
                del found[path]
        has_new_paths = not all(path in listed for path in changed)
        return {path: found[path] for path in sorted(found)} if has_new_paths else found

    def updated(self, changes: Mapping[str, Version | None]) -> "FileVersions":
        table = FileVersions()
        table.digest, table._base, table._changes = self.digest, self._base, dict(self._changes)
        for path, new in changes.items():
            old = self.get(path)
            table.digest ^= (old.token if old else 0) ^ (new.token if new else 0)
            if new == self._base.versions.get(path):
                table._changes.pop(path, None)
            else:
                table._changes[path] = new
        # The square root balances the cost of copying the changes against that of a merge.
        if len(table._changes) > _LEAST_TO_MERGE + isqrt(len(self._base.versions)):
            table._base, table._changes = _Base(table._all()), {}
        return table

    def with_only(self, tokens: Container[int]) -> "FileVersions":
        """Without the files whose tokens are not among these."""
        gone = (path for path, version in self._all().items() if version.token not in tokens)
        return self.updated(dict.fromkeys(gone))

    def changes_since(self, earlier: "FileVersions") -> dict[str, Version | None]:
        """How this table differs from any other."""
        if self._base is not earlier._base:
            return earlier.changes_to(self._all())
        paths = self._changes.keys() | earlier._changes.keys()
        return {path: new for path in paths if (new := self.get(path)) != earlier.get(path)}

    def changes_to(self, versions: Mapping[str, Version]) -> dict[str, Version | None]:
        """What would make this table hold just these versions."""
        own = self._all()
        gone: dict[str, Version | None] = dict.fromkeys(own.keys() - versions.keys())
        return gone | {path: new for path, new in versions.items() if new != own.get(path)}

    def _all(self) -> dict[str, Version]:
        versions = dict(self._base.versions)
        for path, version in self._changes.items():
            if version:
                versions[path] = version
            else:
                del versions[path]
        return versions
