"""Undo: each change to memory keeps its files' bytes from before and after, under `.history/`.

An entry is written before its change is made, and counts once its `change.json` is there. Undoing
merges, so it keeps what was written since, and leaves alone a file that the change never reached.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from context_agent.errors import DamagedFileError, LimitError, StoreError, warn
from context_agent.messages import now
from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.formats.document import decode
from context_agent.store.formats.merge import merge, whole_lines
from context_agent.store.formats.transcript import format_time, parse_time, split_messages
from context_agent.store.git import working_tree
from context_agent.store.retries import (
    SWAP_ATTEMPTS,
    keeps_changing,
    retry_on_conflict,
    swap_attempts,
)
from context_agent.store.store import Revision, Store, text_or_heading

MOST_ENTRIES = 100
MOST_BYTES = 64_000_000
ALWAYS_KEPT = 10

RECORD = "change.json"

_FIRST_IN_A_REPOSITORY = 1_000_001
_SIDES = {"before": "created", "after": "deleted"}
"""Each folder of copies, and the record's list of the files that have none there."""
_LEAVES_STORE = lazy_pattern(r"^[/\\]|^\w:|(?:^|[/\\])\.\.(?:[/\\]|$)|\0")


@dataclass(frozen=True)
class Change:
    """One entry of the history."""

    description: str
    time: datetime | None
    paths: tuple[str, ...]


class History:
    """Makes changes to a store so that they can be undone, and undoes them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._storage = store.storage

    @retry_on_conflict
    def commit(
        self, plan: Callable[[], tuple[str, Sequence[Revision]]], causes: Collection[str] = ()
    ) -> Sequence[Revision]:
        """Make an undoable change. `plan` gives its description and its revisions.

        `causes`, such as the messages that led to it, are what `take_back` finds it by.
        """
        with self._store.lock():
            for _ in range(SWAP_ATTEMPTS):
                description, planned = plan()
                revisions = [each for each in planned if each.before != each.after]
                if not revisions or self._attempt(description, revisions, causes):
                    return revisions
            raise keeps_changing(revisions[0].path)

    def changes(self) -> list[Change]:
        """What can be undone, newest first. Takes no lock, so it works on a read-only store."""
        return [change for folder in self._complete() if (change := self._change(folder)).paths]

    def undo(self) -> Change | None:
        """Reverse the newest change, if there is one."""
        with self._store.lock():
            folder = next(iter(self._complete()), None)
            if folder is None:
                return None
            change, revisions = self._change(folder), self.revisions(folder)
            self._store.bump_version(*change.paths)
            for revision in revisions:
                self._reverse(revision)
            self._drop(folder)
            return change

    def take_back(self, cause: str, description: str, *own_causes: str) -> None:
        """Reverse the changes that had this cause, however old, as one new change."""

        def plan() -> tuple[str, list[Revision]]:
            folders = [each for each in self._complete() if cause in self._causes(each)]
            done = [revision for folder in folders for revision in self.revisions(folder)]
            found = {each.path: self._store.find(each.path) for each in done}
            texts = {path: text_or_heading(document) for path, document in found.items()}
            for path, *sides in done:
                before, after = (text_or_heading(decode(path, side)) for side in sides)
                texts[path] = _taken_back(before, after, texts[path])
            return description, [self._store.revise(found[path], texts[path]) for path in texts]

        self.commit(plan, own_causes)

    def join_newest(self, earlier: str, description: str) -> None:
        """Make one change of the newest and the one before it, if that is described as `earlier`.

        Call it under the lock. Nothing is joined across an edit, which an undo must keep.
        """
        folders = self._complete()[:2]
        said = self._change(folders[1]).description if folders[1:] else ""
        if not said.startswith(self._store.redact(earlier)):
            return
        joined = {each.path: each for each in self.revisions(folders[1])}
        for path, before, after in self.revisions(folders[0]):
            first = joined.get(path, Revision(path, before, before))
            if first.after != before:
                return
            joined[path] = first._replace(after=after)
        self._record(description, list(joined.values()), self._causes(folders[1]))
        for folder in folders:
            self._drop(folder)

    def revisions(self, folder: str) -> list[Revision]:
        """What an entry did. A copy that has gone missing must not pass for "there was no file"."""
        record = self._store.read_json(f"{folder}/{RECORD}")

        def copy(side: str, path: str) -> bytes | None:
            data = self._storage.read(f"{folder}/{side}/{path}")
            if data is None and path not in _listed(record, _SIDES[side]):
                raise _damaged(folder, f"its copy {side}/{path} is missing")
            return data

        paths = self._change(folder).paths
        return [Revision(path, copy("before", path), copy("after", path)) for path in paths]

    def drop_idle(self) -> None:
        """Drop the entries that would undo nothing, as all that they changed has been erased."""
        with self._store.lock():
            for folder in self._complete():
                try:
                    sides = [(r.before or b"", r.after or b"") for r in self.revisions(folder)]
                except (StoreError, LimitError):
                    continue  # `undo` reports an entry that cannot be read
                if all(before.rstrip() == after.rstrip() for before, after in sides):
                    self._drop(folder)

    def drop_copies(self, paths: Collection[str]) -> None:
        """Take these files out of every entry, so that no undo brings them back."""
        with self._store.lock():
            for folder, files in self._entries().items() if paths else ():
                copies = [each for each in files if original_path(each) in paths]
                if copies and (path := f"{folder}/{RECORD}") in files:
                    with suppress(DamagedFileError):  # it cannot be undone as it is
                        record = self._store.read_json(path)
                        kept = [each for each in _listed(record, "paths") if each not in paths]
                        self._store.write_json(path, record | {"paths": kept})
                for copy in copies:
                    self._storage.delete(copy)

    def purge(self) -> int:
        """Erase all of `.history/`, and return how many changes could have been undone."""
        with self._store.lock():
            count = len(self._complete())
            self._drop(layout.HISTORY)
            return count

    def _attempt(
        self, description: str, revisions: list[Revision], causes: Collection[str]
    ) -> bool:
        folder = self._record(description, revisions, causes)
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
        for revision in done:
            self._reverse(revision)
        self._drop(folder)
        return False

    def _record(self, description: str, revisions: list[Revision], causes: Collection[str]) -> str:
        folder = f"{layout.HISTORY}/{self._next_number():06}"
        record: dict[str, Any] = {
            "description": self._store.redact(description),
            "time": format_time(now()),
            "paths": [revision.path for revision in revisions],
        }
        if causes:
            record["causes"] = sorted(causes)
        for path, *copies in revisions:
            for (side, absent), data in zip(_SIDES.items(), copies, strict=True):
                if isinstance(data, bytes):
                    self._store.write(f"{folder}/{side}/{path}", data)
                else:
                    record.setdefault(absent, []).append(path)
        self._store.write_json(f"{folder}/{RECORD}", record)
        return folder

    def _next_number(self) -> int:
        """In a repository, entries keep clear of the numbers that may once have been committed.

        Git goes on tracking a file that is ignored later, and clones would write over each other's.
        """
        least = _FIRST_IN_A_REPOSITORY if working_tree(self._storage) else 1
        numbers = [least - 1]
        for folder, files in self._entries().items():
            if (number := int(folder.rpartition("/")[2])) < least - 1:
                number += least - 1
                self._move(folder, files, f"{layout.HISTORY}/{number}")
            numbers.append(number)
        return max(numbers) + 1

    def _move(self, folder: str, files: Iterable[str], target: str) -> None:
        for path in sorted(files, key=is_record):
            self._store.write(target + path.removeprefix(folder), self._storage.read(path) or b"")
        self._drop(folder)

    def _reverse(self, revision: Revision) -> None:
        for _ in swap_attempts(revision.path):
            if self._restore(*revision):
                return

    def _restore(self, path: str, before: bytes | None, after: bytes | None) -> bool:
        is_markdown = layout.is_text(path)
        present = self._store.find(path) if is_markdown else decode(path, self._storage.read(path))
        if present.raw == before:
            return True
        if present.raw in (after, None):
            return self._store.apply(Revision(present.path, present.raw, before))
        if not is_markdown:
            return True  # bookkeeping that has been rewritten since is more current
        base, ours = decode(path, after), decode(path, before)
        if ours.binary_line or ours.encoding.guess:
            copy = self._store.keep_copy(path, before)
            warn(f"{path}: restored as far as it could be read. The old file is kept as {copy}")
        split = split_messages if layout.kind_of(path) == "transcript" else whole_lines
        text = merge(text_or_heading(base), text_or_heading(ours), present.text, split)
        return text == present.text or self._store.apply(self._store.revise(present, text))

    def _change(self, folder: str) -> Change:
        record = self._store.read_json(f"{folder}/{RECORD}")
        paths = _listed(record, "paths")
        if any(map(_LEAVES_STORE.search, paths)):
            raise _damaged(folder, "it names a file outside the store")
        return Change(str(record.get("description")), parse_time(str(record.get("time"))), paths)

    def _causes(self, folder: str) -> tuple[str, ...]:
        with suppress(DamagedFileError):  # `undo` reports it
            return _listed(self._store.read_json(f"{folder}/{RECORD}"), "causes")
        return ()

    def _entries(self) -> dict[str, dict[str, int]]:
        """Each entry's folder, newest first, with the sizes of its files."""
        entries: dict[str, dict[str, int]] = {}
        for path, stamp in self._storage.list(layout.HISTORY, hidden=True).items():
            if re.fullmatch("[0-9]{1,12}", name := path.split("/")[1]):
                entries.setdefault(f"{layout.HISTORY}/{name}", {})[path] = stamp[0]
        return dict(sorted(entries.items(), key=lambda e: (len(e[0]), e[0]), reverse=True))

    def _complete(self) -> list[str]:
        return [name for name, files in self._entries().items() if f"{name}/{RECORD}" in files]

    def _prune(self) -> None:
        kept = size = 0
        for folder, files in self._entries().items():
            complete = f"{folder}/{RECORD}" in files
            kept, size = kept + complete, size + sum(files.values())
            if not complete or kept > MOST_ENTRIES or (kept > ALWAYS_KEPT and size > MOST_BYTES):
                self._drop(folder)

    def _drop(self, folder: str) -> None:
        # The records go first: what a crash leaves then does not count as an entry.
        paths = self._storage.list(folder, hidden=True)
        for path in sorted(paths, key=lambda path: not path.endswith(RECORD)):
            self._storage.delete(path)


def _taken_back(before: str, after: str, present: str) -> str:
    if present == after:
        return before
    old, new = set(whole_lines(before)), set(whole_lines(after))
    if old - new and not new - old <= set(whole_lines(present)):
        return present  # what it put in their place has changed again, so the old lines stay gone
    # A heading that it added stays, as later notes may stand under it.
    base = "".join(line for line in whole_lines(after) if line in old or line[0] != "#")
    return merge(base, before, present)


def _listed(record: dict[str, Any], key: str) -> tuple[str, ...]:
    paths = record.get(key)
    return tuple(map(str, paths)) if isinstance(paths, list) else ()


def _damaged(folder: str, fault: str) -> DamagedFileError:
    problem = f"this change cannot be undone, as {fault}. Delete the folder."
    return DamagedFileError.at(f"{folder}/{RECORD}", 1, problem)


def is_record(path: str) -> bool:
    return path.startswith(f"{layout.HISTORY}/") and path.endswith(f"/{RECORD}")


def original_path(path: str) -> str:
    """The file that a copy under `.history/` was made of. Any other path is its own original."""
    parts = path.split("/", 3)
    return parts[3] if parts[0] == layout.HISTORY and len(parts) == 4 else path
