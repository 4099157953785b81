"""The places where skills lie: a plain folder, or the `skills` folder of a store."""

from collections.abc import Mapping
from pathlib import Path

from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.backends.change_log import ChangeReader
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.backends.folder.watched_tree import WatchedTree, watched_tree
from context_agent.store.backends.storage import Changes, Stamp, Storage

SKILL_FILE = "SKILL.md"


class Source:
    """Paths are relative to the place and use `/`. Nothing here writes; a fault is a StoreError."""

    def __init__(self, place: Path | Storage) -> None:
        is_folder = isinstance(place, Path)
        self._storage = FolderStorage(place, create=False) if isinstance(place, Path) else place
        self._prefix = "" if is_folder else f"{layout.SKILLS}/"
        self.label = str(place) if is_folder else layout.SKILLS
        """What stands before a path in messages."""
        self._tree: WatchedTree | None = None
        self._reader = ChangeReader(self._changes)
        self._scanned: Mapping[str, Stamp] = {}

    @property
    def root(self) -> Path | None:
        """None unless the files are on disk."""
        return root / self._prefix if (root := self._storage.root) else None

    def scan(self) -> Mapping[str, Stamp]:
        """The Markdown files, also those that are no skill. The same mapping until one changes."""
        with self._reader.read() as (stamps, is_full, _):
            if is_full or stamps:
                stamps = stamps if is_full else {**self._scanned, **stamps}
                self._scanned = {p: s for p, s in stamps.items() if s and p.lower().endswith(".md")}
            return self._scanned

    def list(self, folder: str) -> dict[str, Stamp]:
        listed = self._storage.list(f"{self._prefix}{folder}".rstrip("/"))
        return {path.removeprefix(self._prefix): stamp for path, stamp in listed.items()}

    def read(self, path: str) -> bytes | None:
        return self._storage.read(self._prefix + path)

    def close(self) -> None:
        self._tree = None

    def _changes(self, since: object) -> Changes:
        if root := self.root:
            # A tree of its own, which stops at each skill: below may lie a whole `node_modules`.
            tree = self._tree = watched_tree(str(root), stop_at=is_skill_file)
            try:
                return tree.changes(since)
            except OSError as error:
                raise StoreError(f"cannot list {root}: {error.strerror}") from error
        changes = self._storage.changes(since)
        own = ((p, stamp) for p, stamp in changes.stamps.items() if p.startswith(self._prefix))
        return changes._replace(stamps={p.removeprefix(self._prefix): stamp for p, stamp in own})


def is_skill_file(path: str) -> bool:
    return path.rpartition("/")[2].lower() == SKILL_FILE.lower()
