"""Which files of a store are read as memory, worked out again only for those that have changed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from posixpath import splitext

from context_agent.errors import LimitError, StoreError, warn
from context_agent.store import layout
from context_agent.store.backends.change_log import ChangeLog, ChangeReader
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Changes, Stamp, Storage
from context_agent.store.conflict_copies import find_copies
from context_agent.store.formats.document import decode
from context_agent.store.ignoring import IgnoreRules
from context_agent.store.sharing import is_sign_of_store, was_store

_MOST_NEW_NAMES = 50


class MemoryFiles:
    """Lists the memory: the text files but for skills, ignored files and conflict copies."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._reader, self._log = ChangeReader(storage.changes), ChangeLog()
        self._listed: dict[str, Stamp] = {}
        """Every text file, whether it is memory or not."""
        self._ignore_file, self._rules = b"", IgnoreRules("")
        self._is_plain_folder = False
        self._copies: dict[str, str] = {}

    def changes(self, since: object = None) -> Changes:
        """As `Storage.changes`. A file that ceases to be memory is gone, and the reverse."""
        with self._updated():
            return self._log.since(since)

    def list(self) -> Mapping[str, Stamp]:
        """Each file with its stamp, as they are now."""
        return self.changes().stamps  # type: ignore[return-value]  # a full listing has no None

    def find(self, path: str) -> str | None:
        """The file of the memory that has this path, in whatever case."""
        with self._updated():
            listed = self._log.stamps
            alike = (name for name in listed if name.lower() == path.lower())
            return path if path in listed else next(alike, None)

    def spelling(self, path: str) -> str | None:
        """As `find`, but among all text files. A note file with our prefix comes first."""
        if folder := path.rpartition("/")[0]:
            listed = self._storage.list(folder, suffix=layout.TEXT_SUFFIXES)
            return next((name for name in listed if name.lower() == path.lower()), None)
        if path in layout.NOTE_FILES and (prefixed := self.spelling(layout.OUR_PREFIX + path)):
            return prefixed
        with self._updated():  # listing the top folder would list the whole store
            alike = (name for name in self._listed if len(name) == len(path))
            return min((name for name in alike if name.lower() == path.lower()), default=None)

    def has_text(self) -> bool:
        """Whether there is any text file, memory or not."""
        with self._updated():
            return bool(self._listed)

    def copies(self) -> dict[str, str]:
        """The conflict copies, each with its original."""
        with self._updated():
            return dict(self._copies)

    def ignore_rules(self) -> IgnoreRules:
        return self._rules_in(self._read_ignore_file())

    def _rules_in(self, ignore_file: bytes) -> IgnoreRules:
        return IgnoreRules(decode(layout.IGNORE, ignore_file).text, self._storage.root)

    def _read_ignore_file(self) -> bytes:
        try:
            return self._storage.read(layout.IGNORE) or b""
        except (StoreError, LimitError) as error:
            warn(f"all documents are left out, as {layout.IGNORE} may name any of them: {error}")
            return f"/*\n!/{layout.SESSIONS}".encode()

    @contextmanager
    def _updated(self) -> Iterator[None]:
        with self._reader.read() as changes:
            raw = self._read_ignore_file()
            if changes.stamps or changes.is_full or raw != self._ignore_file:
                self._update(changes, raw)
            yield

    def _update(self, changes: Changes, ignore_file: bytes) -> None:
        stamps = {path: stamp for path, stamp in changes.stamps.items() if layout.is_text(path)}
        if changes.is_full:
            self._listed = {}
        added_or_removed = [path for path in stamps if bool(stamps[path]) != (path in self._listed)]
        for path, stamp in stamps.items():
            if stamp:
                self._listed[path] = stamp
            else:
                self._listed.pop(path, None)
        is_all = changes.is_full or len(added_or_removed) > _MOST_NEW_NAMES
        if ignore_file != self._ignore_file:
            is_all, self._rules = True, self._rules_in(ignore_file)
            self._ignore_file = ignore_file
            for problem in self._rules.problems:
                warn(problem)
        if is_all or any(map(is_sign_of_store, added_or_removed)):
            was_plain, self._is_plain_folder = self._is_plain_folder, self._lacks_store_layout()
            is_all |= was_plain != self._is_plain_folder
        if is_all:
            self._copies = {}
            self._log.reset(self._select(self._listed))
            return
        paths = list(stamps)
        # A file is a copy only while its original is there, and its name starts as that one's does.
        if stems := tuple(splitext(path)[0] for path in added_or_removed):
            paths += [path for path in self._listed if path.startswith(stems)]
        memory, known = self._select(paths), self._log.stamps
        self._log.record({p: memory.get(p) for p in paths if memory.get(p) != known.get(p)})

    def _lacks_store_layout(self) -> bool:
        root = self._storage.root
        return bool(root and isinstance(self._storage, ReadOnlyStorage) and not was_store(root))

    def _select(self, paths: Iterable[str]) -> dict[str, Stamp]:
        """Those of the paths that are memory now. The copies among the rest are noted."""
        listed, rules = self._listed, self._rules
        rules.forget_links()
        for path in paths if self._copies else ():
            self._copies.pop(path, None)
        named = layout.memory_among(paths, with_skills=self._is_plain_folder)
        memory = {p: listed[p] for p in named if p in listed and not rules.excludes(p)}
        for copy, original in find_copies(memory, listed).items():
            if not rules.includes(copy, original):  # `!*.md` is no wish to read a sync tool's copy
                self._copies[copy] = original
                del memory[copy]
        return memory
