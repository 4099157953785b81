"""The text files under a folder with their stamps, kept up to date at the cost of what changes.

Every path is either watched or polled. An event or a poll says only where to look: the path is then
dropped, with all below it, and read again from the disk. A folder's watch is set before it is
listed, so no write falls between the two. If events may have been lost, everything is read again.
"""

import os
import stat
import weakref
from collections.abc import Iterator
from pathlib import Path

from context_agent.runtime.fork import ForkSafeLock
from context_agent.store import layout
from context_agent.store.backends.change_log import ChangeLog
from context_agent.store.backends.folder import listing
from context_agent.store.backends.folder.file_systems import reports_changes
from context_agent.store.backends.folder.listing import identity, stamp_of, status_of, walk
from context_agent.store.backends.folder.notifications import Subscriber, notifier
from context_agent.store.backends.storage import Changes, Stamp

WATCHES_FOR_SESSIONS = 3000
"""A folder's watch misses a write through a hard link, and the making of one, so files have watches
too. Those of sessions are many and rarely linked: past this count, only the linked ones get one."""

_trees: weakref.WeakValueDictionary[str, "WatchedTree"] = weakref.WeakValueDictionary()


def watched_tree(root: str) -> "WatchedTree":
    """The process's one tree for this folder. Its watches go with the last reference to it."""
    return _trees.get(root) or _trees.setdefault(root, WatchedTree(root))


class WatchedTree:
    """Answers `Storage.changes` for a folder, with the files that `list_files` would find in it."""

    def __init__(self, root: str) -> None:
        self._root, self._lock, self._log = root, ForkSafeLock(), ChangeLog()
        self._is_consistent = False
        self._subscriber = Subscriber()
        weakref.finalize(self, notifier.unsubscribe, self._subscriber).atexit = False

    def changes(self, since: object = None, *, poll: bool = True) -> Changes:
        """Without `poll`, a path that has no watch stays as it was last found."""
        with self._lock:
            was_consistent, self._is_consistent = self._is_consistent, False
            reported = notifier.take(self._subscriber)
            if reported is None or not was_consistent or not self._update(reported, poll):
                self._rebuild()
            self._is_consistent = True
            return self._log.since(since)

    def _rebuild(self) -> None:
        notifier.unwatch(self._subscriber, list(self._subscriber.watches))
        self._children: dict[str, set[str]] = {}
        self._links: set[str] = set()
        self._polled: dict[str, tuple[int, ...] | None] = {}
        """A stamp; the identity of a folder whose names need no polling; or None for nothing."""
        self._unsettled: dict[str, int] = {}
        """The change times of files whose stamps were taken within the same tick."""
        self._reporting_devices: dict[int, bool] = {}
        self._log.reset(self._read(""))

    def _update(self, paths: set[str], poll: bool) -> bool:
        """Read these paths again, and what polling adds. False if that needs the whole tree."""
        paths.update(self._poll() if poll else ())
        paths.update([p for p, at in self._unsettled.items() if not listing.is_within_tick(at)])
        # Links can lead to a folder by several ways, and which of them counts may change.
        if "" in paths or (self._links and not paths.isdisjoint(self._children)):
            return False
        stamps: dict[str, Stamp | None] = dict.fromkeys(self._drop(paths))
        folders, links = len(self._children), len(self._links)
        for path in [path for path in sorted(paths) if _parent(path) in self._children]:
            stamps |= self._read(path)
        self._log.record(stamps)
        return folders == len(self._children) or links == len(self._links)

    def _poll(self) -> Iterator[str]:
        """The polled paths that have changed. For a folder that is still there, its new names."""
        for path, known in self._polled.items():
            if not (status := status_of(self._root, path)):
                if known:
                    yield path
            elif known not in (stamp := stamp_of(status), identity(status)):
                is_folder = path in self._children and stat.S_ISDIR(status.st_mode)
                if is_folder and known and known[3:4] == (status.st_ino,):
                    self._polled[path] = stamp
                    names = listing.paths_in(self._root, path, layout.TEXT_SUFFIXES)
                    yield from self._children[path] ^ names
                else:
                    yield path

    def _drop(self, paths: set[str]) -> list[str]:
        """Forget these paths and all below them, and return them all."""
        dropped = sorted(paths)
        for path in dropped:
            self._children.get(_parent(path), set()).discard(path)
            dropped += self._children.pop(path, ())
            self._links.discard(path)
            self._polled.pop(path, None)
            self._unsettled.pop(path, None)
        notifier.unwatch(self._subscriber, dropped)
        return dropped

    def _read(self, top: str) -> dict[str, Stamp]:
        """Add this path and all below it. Returns the files that were found."""
        found = {}
        # A path with a fault is polled, as that may pass without an event.
        walked = walk(self._root, top, layout.TEXT_SUFFIXES, on_fault=self._polled.setdefault)
        for path, status, is_link, is_entered in walked:
            seen: tuple[int, ...] | None = status and stamp_of(status)
            is_watched = False
            if status and stat.S_ISDIR(status.st_mode):
                if is_entered:
                    self._children[path] = set()
                if is_watched := not is_entered or self._watch(path, status):
                    seen = identity(status)
            elif status and seen and stat.S_ISREG(status.st_mode) and layout.is_text(path):
                found[path] = seen
                is_watched = self._is_left_to_folder(path, status) or self._watch(path, status)
                if not listing.is_settled(seen):
                    self._unsettled[path] = status.st_ctime_ns
            elif path and not is_link and path not in self._polled:
                continue
            if path:
                self._children[_parent(path)].add(path)
            if is_link:
                self._links.add(path)
            if is_link or not is_watched or not path:
                self._polled[path] = seen
        return found

    def _is_left_to_folder(self, path: str, status: os.stat_result) -> bool:
        watches = self._subscriber.watches
        is_one_of_many = len(watches) >= WATCHES_FOR_SESSIONS and layout.session_folder_of(path)
        return bool(is_one_of_many) and status.st_nlink == 1 and _parent(path) in watches

    def _watch(self, path: str, status: os.stat_result) -> bool:
        if not notifier.is_open:
            return False
        location, devices = f"{self._root}/{path}", self._reporting_devices
        if status.st_dev not in devices:
            devices[status.st_dev] = reports_changes(Path(location))
        return devices[status.st_dev] and notifier.watch(self._subscriber, path, location)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]
