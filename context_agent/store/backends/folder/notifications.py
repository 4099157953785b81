"""The process's one inotify instance, which tells each subscriber the paths to look at again.

The kernel queues an event before the writer's call returns. So whoever empties the queue, in their
own thread, learns of every write that has finished. No thread reads it in the background.
"""

import errno
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from context_agent.errors import warn
from context_agent.runtime.fork import renew_after_fork
from context_agent.store.backends.folder.file_systems import MOUNT_TABLE

MAX_PENDING = 10_000
"""Paths that are kept for an idle subscriber. Past that, it is told to check everything."""

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_REMOVALS_PER_READ = 1000
"""Removing a watch queues an event, so that removing many at once would overflow the queue."""


class Subscriber:
    """Someone's watches, by the paths that they use for them, and what those have reported."""

    def __init__(self) -> None:
        self.watches: dict[str, int] = {}
        self.pending: set[str] | None = None
        """None if events may have been lost."""


class Notifier:
    """Shares one watch among all who ask for the same file or folder. Hidden names are ignored."""

    def __init__(self) -> None:
        self._inotify: Any = None
        self._has_warned = False
        self.is_wanted = True
        """A process that answers once and ends would set its watches for nothing."""
        self._reset()
        renew_after_fork(self._reset)

    def take(self, subscriber: Subscriber) -> set[str] | None:
        """The paths with an event since the last call, or None if any path may have changed."""
        if self._pid != os.getpid():  # a host such as uWSGI forks without running Python's hooks
            self._inotify = None  # and may have reused the descriptors, so they are not closed
            self._reset()
        with self._lock:
            if subscriber not in self._subscribers:
                subscriber.watches, subscriber.pending = {}, None
                self._subscribers.add(subscriber)
                self._open()
            self._remove_departed()
            self._read_events()
            pending, subscriber.pending = subscriber.pending, set()
            return pending

    @property
    def is_open(self) -> bool:
        return self._inotify is not None

    def watch(self, subscriber: Subscriber, path: str, location: str) -> bool:
        """Report what happens to, or straight in, `location` as `path`. False if that fails."""
        with self._lock:
            try:
                if len(self._targets) >= self._max_watches:
                    raise OSError(errno.ENOSPC, "half of the user's watches are in use")
                watch = self._inotify.add_watch(location, self._mask)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.ENOMEM):
                    self._warn_once("too few watches are left (fs.inotify.max_user_watches)")
                return False  # any other fault is the path's, and is met again when that is read
            self._targets[watch] = (*self._targets.get(watch, ()), (subscriber, path))
            subscriber.watches[path] = watch
            return True

    def unwatch(self, subscriber: Subscriber, paths: Iterable[str]) -> None:
        with self._lock:
            self._remove(subscriber, paths)

    def unsubscribe(self, subscriber: Subscriber) -> None:
        """The garbage collector may call this under the lock. The next `take` then does the job."""
        self._departed.append(subscriber)
        if self._pid == os.getpid() and self._lock.acquire(blocking=False):
            try:
                self._remove_departed()
            finally:
                self._lock.release()

    def _reset(self) -> None:
        """A child that read the parent's queue would take its events, so it opens its own."""
        if self._inotify is not None:  # this closes the child's copies, and leaves the watches
            os.close(self._inotify.fileno())
            os.close(self._mount_table)
        self._inotify, self._pid, self._lock = None, os.getpid(), threading.Lock()
        self._subscribers: set[Subscriber] = set()
        self._departed: deque[Subscriber] = deque()
        self._targets: dict[int, tuple[tuple[Subscriber, str], ...]] = {}
        self._removals = 0

    def _open(self) -> None:
        if self.is_open or not (
            self.is_wanted and sys.platform == "linux" and _WATCH_LIMIT.exists()
        ):
            return
        from inotify_simple import INotify, flags, masks

        try:
            self._max_watches = int(_WATCH_LIMIT.read_bytes()) // 2  # the user's editor needs some
            self._mount_table: int = os.open(MOUNT_TABLE, os.O_RDONLY)
            try:
                inotify = INotify(closefd=False)
            except OSError:
                os.close(self._mount_table)
                raise
        except OSError as error:
            self._warn_once(f"inotify cannot be opened ({error.strerror})")
            return
        self._mount_changes = select.poll()
        self._mount_changes.register(self._mount_table, select.POLLPRI)
        # A write through a memory map has no event but the closing of the file.
        writes = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
        names = flags.CREATE | flags.DELETE | masks.MOVE | flags.DELETE_SELF | flags.MOVE_SELF
        self._mask, self._overflow = writes | names, int(flags.Q_OVERFLOW)
        self._inotify = inotify

    def _read_events(self) -> None:
        if self._inotify is None:
            return
        is_complete = False  # stays so after an interrupt, which drops events that were read
        try:
            has_mounts_changed = bool(self._mount_changes.poll(0))
            events = set(self._inotify.read(timeout=0))
            for event in events:
                if not event.name.startswith("."):
                    self._deliver(event.wd, event.name)
            is_complete = not (has_mounts_changed or any(e.mask & self._overflow for e in events))
        finally:
            if not is_complete:
                for subscriber in self._subscribers:
                    subscriber.pending = None

    def _deliver(self, watch: int, name: str) -> None:
        for subscriber, path in self._targets.get(watch, ()):
            if subscriber.pending is not None:
                subscriber.pending.add(f"{path}/{name}" if path and name else path or name)
                if len(subscriber.pending) > MAX_PENDING:
                    subscriber.pending = None

    def _remove_departed(self) -> None:
        while self._departed:
            if (subscriber := self._departed.popleft()) in self._subscribers:
                self._subscribers.remove(subscriber)
                self._remove(subscriber, list(subscriber.watches))

    def _remove(self, subscriber: Subscriber, paths: Iterable[str]) -> None:
        for path in paths:
            if (watch := subscriber.watches.pop(path, None)) is None:
                continue
            targets = self._targets.get(watch, ())
            if others := tuple(each for each in targets if each != (subscriber, path)):
                self._targets[watch] = others
                continue
            self._targets.pop(watch, None)
            try:
                self._inotify.rm_watch(watch)
            except OSError as error:
                if error.errno != errno.EINVAL:  # the kernel removed it, along with its file
                    raise
            self._removals += 1
            if self._removals % _REMOVALS_PER_READ == 0:
                self._read_events()

    def _warn_once(self, cause: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(f"files are checked for changes on every turn, which is slower, as {cause}")


notifier = Notifier()
