"""The text files under a folder with their stamps, kept up to date at the cost of what changes.

Every path is either watched or polled. An event or a poll says only where to look: the path is then
dropped, with all below it, and read again from the disk. A watch is set before its path is read, so
no write falls between the two. If events may have been lost, everything is read again.
"""

import os
import stat
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from context_agent.runtime.fork import ForkSafeLock
from context_agent.store import layout
from context_agent.store.backends.change_log import ChangeLog
from context_agent.store.backends.folder import file_systems
from context_agent.store.backends.folder.listing import (
    identity,
    is_settled,
    is_within_tick,
    paths_in,
    stamp_of,
    status_of,
)
from context_agent.store.backends.folder.notifications import Subscriber, notifier
from context_agent.store.backends.storage import Changes, Stamp

MAX_WATCHED_SESSION_FILES = 1000
"""A folder's watch misses a write through a hard link, and the making of one, so files have watches
too. Those of sessions are many and rarely linked: past this count, only the linked ones get one."""

_SESSIONS = f"{layout.SESSIONS}/"

_Identity = tuple[int, int]
_StopAt = Callable[[str], bool] | None

_trees: weakref.WeakValueDictionary[tuple[str, _StopAt], "WatchedTree"]
_trees = weakref.WeakValueDictionary()


def watched_tree(root: str, stop_at: _StopAt = None) -> "WatchedTree":
    """The process's one tree for this folder. Its watches go with the last reference to it."""
    return _trees.get((root, stop_at)) or _trees.setdefault(
        (root, stop_at), WatchedTree(root, stop_at)
    )


@dataclass(slots=True)
class _Folder:
    identity: _Identity
    is_watched: bool
    children: set[str]
    is_leaf: bool = False


@dataclass
class _State:
    """What is known of the tree, but for the files' stamps."""

    folders: dict[str, _Folder] = field(default_factory=dict)
    identities: set[_Identity] = field(default_factory=set)
    aliases: dict[str, _Identity] = field(default_factory=dict)
    """Further paths to a folder. It is listed only under the first, breadth first."""
    links: set[str] = field(default_factory=set)
    polled: dict[str, tuple[int, ...] | None] = field(default_factory=dict)
    """A stamp; or the identity of a folder whose content needs no polling; or None for nothing."""
    unsettled: dict[str, int] = field(default_factory=dict)
    """The change times of watched files whose stamps were taken within the same tick."""
    trusted_devices: dict[int, bool] = field(default_factory=dict)
    watched_session_files: set[str] = field(default_factory=set)


class WatchedTree:
    """Answers `Storage.changes` for a folder, with the files that `list_files` would find in it."""

    def __init__(self, root: str, stop_at: _StopAt = None) -> None:
        """A sub-folder that holds a file for which `stop_at` is true is listed no deeper."""
        self._root, self._stop_at = root, stop_at
        self._lock, self._log, self._state = ForkSafeLock(), ChangeLog(), _State()
        self._is_consistent = False
        self._needless_watches: set[str] = set()
        self._subscriber = Subscriber()
        weakref.finalize(self, notifier.unsubscribe, self._subscriber).atexit = False

    def changes(self, since: object = None, *, poll: bool = True) -> Changes:
        """Without `poll`, a path that has no watch stays as it was last found."""
        with self._lock:
            self._refresh(poll)
            return self._log.since(since)

    def _refresh(self, poll: bool) -> None:
        was_consistent, self._is_consistent = self._is_consistent, False
        reported = notifier.take(self._subscriber)
        if reported is None or not was_consistent or not self._update(reported, poll):
            self._rebuild()
        if self._needless_watches:
            notifier.unwatch(self._subscriber, self._needless_watches)
            self._needless_watches = set()
        self._is_consistent = True

    def _rebuild(self) -> None:
        self._state, self._needless_watches = _State(), set(self._subscriber.watches)
        self._log.reset(self._read([""]))

    def _update(self, paths: set[str], poll: bool) -> bool:
        """Read these paths again, and what polling adds. False if that needs the whole tree."""
        state = self._state
        paths.update(self._poll() if poll else ())
        paths.update([path for path, at in state.unsettled.items() if not is_within_tick(at)])
        if not paths:
            return True
        if self._stop_at:
            paths.update([_parent(path) for path in paths if self._stop_at(path) and "/" in path])
        if not paths.isdisjoint(state.folders):
            paths |= state.links  # one may now reach the same file by a way that is to be ignored
        if "" in paths:
            return False
        stamps: dict[str, Stamp | None] = {}
        for path in paths:
            self._drop(path, stamps)
        if not state.identities.issuperset(state.aliases.values()):
            return False
        aliases = len(state.aliases)
        found = self._read(sorted(path for path in paths if _parent(path) in state.folders))
        if len(state.aliases) > aliases:
            return False
        self._log.record({**dict.fromkeys(sorted(stamps)), **found})
        return True

    def _poll(self) -> Iterator[str]:
        """The polled paths that have changed. For a folder that is still there, its new names."""
        polled = self._state.polled
        for path, known in polled.items():
            if not (status := self._status(path)):
                if known is not None:
                    yield path
            elif known not in (stamp_of(status), identity(status)):
                folder = self._state.folders.get(path)
                if folder and folder.identity == identity(status) and stat.S_ISDIR(status.st_mode):
                    polled[path] = stamp_of(status)
                    yield from folder.children.symmetric_difference(self._names(path))
                else:
                    yield path

    def _drop(self, top: str, stamps: dict[str, Stamp | None]) -> None:
        state = self._state
        if parent := state.folders.get(_parent(top)):
            parent.children.discard(top)
        pending = [top]
        for path in pending:
            if folder := state.folders.pop(path, None):
                state.identities.discard(folder.identity)
                pending += folder.children
            else:
                stamps[path] = None
            state.aliases.pop(path, None)
            state.links.discard(path)
            state.polled.pop(path, None)
            state.unsettled.pop(path, None)
            state.watched_session_files.discard(path)
        self._needless_watches.update(pending)

    def _read(self, paths: list[str]) -> dict[str, Stamp]:
        """Add these paths and all below them. Returns the files that were found."""
        state, found = self._state, {}
        above_root = _Folder((0, 0), is_watched=False, children=set())
        pending = [(state.folders[_parent(path)] if path else above_root, [path]) for path in paths]
        for parent, children in pending:
            for path in children:
                status, is_polled = self._status(path, follow=False), not parent.is_watched
                kind = stat.S_IFMT(status.st_mode) if status else None
                if is_link := kind == stat.S_IFLNK:
                    state.links.add(path)
                if is_link or (is_polled and kind == stat.S_IFDIR):  # which may be a junction
                    status, is_polled = self._status(path), True
                    kind = stat.S_IFMT(status.st_mode) if status else None
                if status and kind == stat.S_IFREG and layout.is_text(path):
                    found[path] = self._add_file(path, status, is_polled)
                elif status and kind == stat.S_IFDIR:
                    if is_polled:
                        state.polled[path] = identity(status)
                    if not parent.is_leaf and (folder := self._add_folder(path, status)):
                        pending.append((folder, sorted(folder.children)))
                elif is_link or not path or path in state.polled:
                    state.polled[path] = status and stamp_of(status)
                else:
                    parent.children.discard(path)
                    continue
                parent.children.add(path)
        return found

    def _add_folder(self, path: str, status: os.stat_result) -> _Folder | None:
        state, own = self._state, identity(status)
        if own in state.identities and status.st_ino:
            state.aliases[path] = own
            return None
        state.identities.add(own)
        is_watched = self._is_trusted(path, status) and self._watch(path)
        if not is_watched:
            state.polled[path] = stamp_of(status)
        names = self._names(path)
        is_leaf = bool(path and self._stop_at and any(map(self._stop_at, names)))
        folder = state.folders[path] = _Folder(own, is_watched, names, is_leaf)
        return folder

    def _add_file(self, path: str, status: os.stat_result, is_polled: bool) -> Stamp:
        state = self._state
        if not is_polled and not state.trusted_devices.get(status.st_dev):
            is_polled = not self._is_trusted(path, status)
        if not is_polled and self._needs_watch(path, status):
            is_polled = not self._watch(path)
            status = self._status(path) or status  # if it has gone, its folder's watch says so
        stamp = stamp_of(status)
        if is_polled:
            state.polled[path] = stamp
        elif not is_settled(stamp):
            state.unsettled[path] = status.st_ctime_ns
        return stamp

    def _needs_watch(self, path: str, status: os.stat_result) -> bool:
        if status.st_nlink > 1 or not path.startswith(_SESSIONS):
            return True
        if len(self._state.watched_session_files) >= MAX_WATCHED_SESSION_FILES:
            return False
        self._state.watched_session_files.add(path)
        return True

    def _watch(self, path: str) -> bool:
        if is_watched := notifier.watch(self._subscriber, path, f"{self._root}/{path}"):
            self._needless_watches.discard(path)
        return is_watched

    def _is_trusted(self, path: str, status: os.stat_result) -> bool:
        """Whether the file system reports every change, and under the name that it lists."""
        trusted = self._state.trusted_devices
        if status.st_dev not in trusted:
            location = Path(f"{self._root}/{path}")
            trusted[status.st_dev] = (
                notifier.is_open and file_systems.is_local(location) and not _ignores_case(location)
            )
        return trusted[status.st_dev]

    def _status(self, path: str, *, follow: bool = True) -> os.stat_result | None:
        # A path with a fault is polled, as that may pass without an event.
        return status_of(self._root, path, follow=follow, on_fault=self._state.polled.setdefault)

    def _names(self, folder: str) -> set[str]:
        return paths_in(self._root, folder, layout.TEXT_SUFFIXES)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _ignores_case(path: Path) -> bool:
    other = path.parent / path.name.swapcase()
    return other != path and os.path.exists(other) and other.samefile(path)  # noqa: PTH110
