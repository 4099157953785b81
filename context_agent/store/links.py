"""Where the files of a folder really are."""

import os
import stat
from pathlib import Path


class LinkResolver:
    """Resolves many listed paths, and each folder among them once. Use a new one per batch."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._prefix = f"{self.root}/"
        self._is_linked = {"": False}

    def target(self, path: str) -> Path | None:
        """The real path, if a link lies on the way to it from the root."""
        return Path(os.path.realpath(self._prefix + path)) if self._has_link(path) else None

    def _has_link(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        if folder not in self._is_linked:
            self._is_linked[folder] = self._has_link(folder)
        if self._is_linked[folder]:
            return True
        try:
            return is_link(os.lstat(self._prefix + path))
        except OSError:  # it has gone or is out of reach, so let `realpath` do what it can
            return True


def is_link(status: os.stat_result) -> bool:
    """On Windows, a junction is a link too."""
    return stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0))


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a resolved path is the folder, or lies at any depth in it."""
    return any(_is_same(each, folder) for each in (path, *path.parents))


def _is_same(one: Path, other: Path) -> bool:
    """Also where the file system ignores case."""
    try:
        return one == other or one.samefile(other)
    except OSError:  # one of them is not there yet
        return False
