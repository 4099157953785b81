"""Undo: each change to memory keeps its files' bytes from before and after, under `.history/`.

An entry is written before its change is made, and counts once its `change.json` is there. Undoing
merges, so it keeps what was written since, and leaves alone a file that the change never reached.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from context_agent.errors import StoreError
from context_agent.messages import now
from context_agent.store import layout
from context_agent.store.document import decode
from context_agent.store.merge import merge
from context_agent.store.store import ATTEMPTS, Revision, Store, keeps_changing
from context_agent.store.transcript_format import format_time, parse_time

MOST_ENTRIES = 100
MOST_BYTES = 64_000_000
ALWAYS_KEPT = 10

_RECORD = "change.json"
_SIDES = "before", "after"


@dataclass(frozen=True)
class Change:
    """One entry of the history."""

    description: str
    time: datetime | None
    paths: tuple[str, ...]


class History:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._storage = store.storage

    def commit(self, plan: Callable[[], tuple[str, Sequence[Revision]]]) -> Sequence[Revision]:
        """Make an undoable change. `plan` gives its description and its revisions."""
        with self._store.lock():
            for _ in range(ATTEMPTS):
                description, planned = plan()
                revisions = [each for each in planned if each.before != each.after]
                if not revisions or self._attempt(description, revisions):
                    return revisions
        raise keeps_changing(revisions[0].path)

    def changes(self) -> list[Change]:
        """What can be undone, newest first."""
        with self._store.lock():
            return [self._change(folder) for folder in self._complete()]

    def undo(self) -> Change | None:
        """Reverse the newest change, if there is one."""
        with self._store.lock():
            folder = next(iter(self._complete()), None)
            if folder is None:
                return None
            change = self._change(folder)
            self._store.mark(*change.paths)
            for path in change.paths:
                before, after = (self._storage.read(f"{folder}/{s}/{path}") for s in _SIDES)
                if not any(self._restore(path, before, after) for _ in range(ATTEMPTS)):
                    raise keeps_changing(path)
            self._drop(folder)
            return change

    def purge(self) -> int:
        """Erase all of `.history/`, and return how many changes could have been undone."""
        with self._store.lock():
            count = len(self._complete())
            self._drop(layout.HISTORY)
            return count

    def _attempt(self, description: str, revisions: list[Revision]) -> bool:
        folder = self._record(description, revisions)
        done: list[Revision] = []
        try:
            for revision in revisions:
                if not self._store.apply(revision):
                    break
                done.append(revision)
        except StoreError:
            if all(self._storage.read(each.path) == each.before for each in revisions):
                self._drop(folder)
            raise
        if len(done) == len(revisions):
            self._prune()
            return True
        for path, before, after in done:
            if not self._restore(path, before, after):
                raise keeps_changing(path)
        self._drop(folder)
        return False

    def _record(self, description: str, revisions: list[Revision]) -> str:
        newest = max((int(folder.rpartition("/")[2]) for folder in self._entries()), default=0)
        folder = f"{layout.HISTORY}/{newest + 1:06}"
        for path, *sides in revisions:
            for side, data in zip(_SIDES, sides, strict=True):
                if isinstance(data, bytes):
                    self._store.write(f"{folder}/{side}/{path}", data)
        record = {
            "description": self._store.redact(description),
            "time": format_time(now()),
            "paths": [revision.path for revision in revisions],
        }
        self._store.write_json(f"{folder}/{_RECORD}", record)
        return folder

    def _restore(self, path: str, before: bytes | None, after: bytes | None) -> bool:
        present = self._store.read(path)
        if present.raw == before:
            return True
        if present.raw in (after, None):
            return self._store.apply(Revision(path, present.raw, before))
        if not path.lower().endswith(".md"):
            return True  # bookkeeping that was written anew, and is the truer for it
        heading = layout.default_text(path)
        base, ours = (decode(path, side).text or heading for side in (after, before))
        return self._store.apply(self._store.revise(present, merge(base, ours, present.text)))

    def _change(self, folder: str) -> Change:
        record = self._store.read_json(f"{folder}/{_RECORD}")
        paths = tuple(map(str, record.get("paths", ())))
        if any(path.startswith("/") or ".." in path.split("/") for path in paths):
            raise StoreError(f"{folder}/{_RECORD}:1: names a file outside the store. Delete it.")
        return Change(str(record.get("description")), parse_time(str(record.get("time"))), paths)

    def _entries(self) -> dict[str, dict[str, int]]:
        """Each entry's folder, newest first, with the sizes of its files."""
        entries: dict[str, dict[str, int]] = {}
        for path, stamp in self._storage.list(layout.HISTORY, hidden=True).items():
            if (name := path.split("/")[1]).isdecimal():
                entries.setdefault(f"{layout.HISTORY}/{name}", {})[path] = stamp[0]
        return dict(sorted(entries.items(), key=lambda e: (len(e[0]), e[0]), reverse=True))

    def _complete(self) -> list[str]:
        return [name for name, files in self._entries().items() if f"{name}/{_RECORD}" in files]

    def _prune(self) -> None:
        kept = size = 0
        for folder, files in self._entries().items():
            complete = f"{folder}/{_RECORD}" in files
            kept, size = kept + complete, size + sum(files.values())
            if not complete or kept > MOST_ENTRIES or (kept > ALWAYS_KEPT and size > MOST_BYTES):
                self._drop(folder)

    def _drop(self, folder: str) -> None:
        # The records go first: what is left after a crash is then no entry.
        paths = self._storage.list(folder, hidden=True)
        for path in sorted(paths, key=lambda path: not path.endswith(_RECORD)):
            self._storage.delete(path)


def original_path(path: str) -> str:
    """The file that a copy under `.history/` was made of. Any other path is its own original."""
    parts = path.split("/", 3)
    return parts[3] if parts[0] == layout.HISTORY and len(parts) == 4 else path
