"""The places where skills lie: a plain folder, or the `skills` folder of a store.

Paths are relative to the place and use `/`. Nothing here writes, and every problem is a StoreError.
`scan` gives the files that may be skills, cheaply enough for every turn; `list` gives all in a
folder. `label` stands before a path in messages, and `root` is None unless the files are on disk.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.backends.folder.listing import Lister
from context_agent.store.backends.storage import Stamp, Storage

SKILL_FILE = "SKILL.md"


class FolderSource:
    def __init__(self, root: Path) -> None:
        self.label = str(root)
        self.root = root
        # Below a skill's own folder may lie a whole `node_modules`.
        self._lister = Lister(self.label, stop_at=is_skill_file)

    def scan(self) -> dict[str, Stamp]:
        with self._as_store_error("list", ""):
            return self._lister.list("", SKILL_FILE.lower(), hidden=False)

    def list(self, folder: str) -> dict[str, Stamp]:
        with self._as_store_error("list", folder):
            return Lister(self.label).list(folder, "", hidden=False)

    def read(self, path: str) -> bytes | None:
        with self._as_store_error("read", path):
            try:
                return Path(self.label, path).read_bytes()
            except (FileNotFoundError, NotADirectoryError):
                return None

    @contextmanager
    def _as_store_error(self, verb: str, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot {verb} {Path(self.label, path)}: {error.strerror}") from error


class StoreSource:
    def __init__(self, storage: Storage) -> None:
        self.label = layout.SKILLS
        self.root = storage.root / layout.SKILLS if storage.root else None
        self._storage = storage

    def scan(self) -> dict[str, Stamp]:
        return self.list("", ".md")  # so that a skill saved as `skills/baking.md` can be reported

    def list(self, folder: str, suffix: str = "") -> dict[str, Stamp]:
        listed = self._storage.list(f"{self.label}/{folder}".rstrip("/"), suffix=suffix)
        return {path.partition("/")[2]: stamp for path, stamp in listed.items()}

    def read(self, path: str) -> bytes | None:
        return self._storage.read(f"{self.label}/{path}")


Source = FolderSource | StoreSource


def is_skill_file(path: str) -> bool:
    return path.rpartition("/")[2].lower() == SKILL_FILE.lower()
