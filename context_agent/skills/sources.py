"""The places where skills lie: a plain folder, or the `skills` folder of a store.

Paths are relative to the place and use `/`. Nothing here writes, and every problem is a StoreError.
`scan` gives the files that may be skills, and the same mapping until one changes; `list` gives all
in a folder. `label` stands before a path in messages, and `root` is None unless they are on disk.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.backends.folder.listing import Lister
from context_agent.store.backends.folder.watched_tree import WatchedTree, watched_tree
from context_agent.store.backends.storage import Stamp, Storage

SKILL_FILE = "SKILL.md"


class FolderSource:
    def __init__(self, root: Path) -> None:
        self.label = str(root)
        self.root = root
        self._tree: WatchedTree | None = None
        self._cursor: object = None
        self._scanned: Mapping[str, Stamp] = {}

    def scan(self) -> Mapping[str, Stamp]:
        # Below a skill's own folder may lie a whole `node_modules`.
        tree = self._tree = self._tree or watched_tree(self.label, stop_at=is_skill_file)
        with _as_store_error("list", self.root):
            changes = tree.changes(self._cursor)
        if changes.is_full or changes.stamps:
            stamps = changes.stamps if changes.is_full else {**self._scanned, **changes.stamps}
            self._scanned = {p: stamp for p, stamp in stamps.items() if stamp and is_skill_file(p)}
        self._cursor = changes.cursor
        return self._scanned

    def list(self, folder: str) -> dict[str, Stamp]:
        with _as_store_error("list", self.root / folder):
            return Lister(self.label).list(folder, "", hidden=False)

    def read(self, path: str) -> bytes | None:
        with _as_store_error("read", self.root / path):
            try:
                return Path(self.label, path).read_bytes()
            except (FileNotFoundError, NotADirectoryError):
                return None

    def close(self) -> None:
        self._tree = None


class StoreSource:
    def __init__(self, storage: Storage) -> None:
        self.label = layout.SKILLS
        self.root = storage.root / layout.SKILLS if storage.root else None
        self._storage = storage
        self._tree: WatchedTree | None = None
        self._cursor: object = None
        self._scanned: Mapping[str, Stamp] = {}

    def scan(self) -> Mapping[str, Stamp]:
        if self.root:  # a tree of its own, so that this never has to check the store's other files
            tree = self._tree = self._tree or watched_tree(str(self.root))
            with _as_store_error("list", self.root):
                changes = tree.changes(self._cursor)
            is_changed = bool(changes.stamps)
        else:
            changes = self._storage.changes(self._cursor)
            is_changed = any(path.startswith(f"{self.label}/") for path in changes.stamps)
        if changes.is_full or is_changed:
            self._scanned = self.list("", ".md")  # so that `skills/baking.md` can be reported
        self._cursor = changes.cursor
        return self._scanned

    def list(self, folder: str, suffix: str = "") -> dict[str, Stamp]:
        listed = self._storage.list(f"{self.label}/{folder}".rstrip("/"), suffix=suffix)
        return {path.partition("/")[2]: stamp for path, stamp in listed.items()}

    def read(self, path: str) -> bytes | None:
        return self._storage.read(f"{self.label}/{path}")

    def close(self) -> None:
        self._tree = None


Source = FolderSource | StoreSource


def is_skill_file(path: str) -> bool:
    return path.rpartition("/")[2].lower() == SKILL_FILE.lower()


@contextmanager
def _as_store_error(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot {verb} {path}: {error.strerror}") from error
