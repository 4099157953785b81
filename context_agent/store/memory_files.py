"""Which files of a store are read as memory, worked out again only when something has changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from context_agent.errors import LimitError, StoreError, warn
from context_agent.store import layout
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Changes, Stamp, Storage
from context_agent.store.conflict_copies import PossibleCopy, possible_copies, reads_like_copy
from context_agent.store.formats.document import decode
from context_agent.store.ignoring import IgnoreRules
from context_agent.store.sharing import was_store


@dataclass(frozen=True)
class _ByName:
    """What the files' names and `.memoryignore` settle."""

    paths: frozenset[str] = frozenset()
    ignore_text: str = ""
    left_out: frozenset[str] = frozenset()
    copies: tuple[PossibleCopy, ...] = ()
    compared: dict[PossibleCopy, tuple[tuple[Stamp, Stamp], bool]] = field(default_factory=dict)
    """For a copy that its name does not settle: the two files' stamps, and the verdict."""
    links: dict[str, Stamp] = field(default_factory=dict)
    """A link keeps its name when it is made to lead elsewhere, but not its stamp."""


class MemoryFiles:
    """Lists the memory: the text files but for skills, ignored files and conflict copies."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._known = _ByName()
        self._latest: Mapping[str, Stamp] | None = None

    def list(self) -> Mapping[str, Stamp]:
        """Each file with its stamp, as they are now."""
        listed = self._storage.list(suffix=layout.TEXT_SUFFIXES)
        known = self._by_name(listed)
        unwanted = known.left_out | self._copies(known, listed).keys()
        if unwanted:
            listed = {path: stamp for path, stamp in listed.items() if path not in unwanted}
        self._latest = listed
        return listed

    def changes(self, since: object = None) -> Changes:
        return Changes(self.list(), is_full=True, cursor=None)

    def latest(self) -> Mapping[str, Stamp]:
        """What `list` last gave, for a caller that has just searched."""
        return self.list() if self._latest is None else self._latest

    def find(self, path: str) -> str | None:
        """The file of the memory that has this path, in whatever case."""
        listed = self.list()
        alike = (name for name in listed if name.lower() == path.lower())
        return path if path in listed else next(alike, None)

    def copies(self) -> dict[str, str]:
        """The conflict copies, each with its original."""
        listed = self._storage.list(suffix=layout.TEXT_SUFFIXES)
        return self._copies(self._by_name(listed), listed)

    def ignore_rules(self) -> IgnoreRules:
        return IgnoreRules(self._ignore_text(), self._storage.root)

    def _ignore_text(self) -> str:
        try:
            document = decode(layout.IGNORE, self._storage.read(layout.IGNORE))
        except (StoreError, LimitError) as error:
            warn(f"all documents are left out, as {layout.IGNORE} may name any of them: {error}")
            return f"*\n!/{layout.SESSIONS}/**"
        return document.text

    def _by_name(self, listed: Mapping[str, Stamp]) -> _ByName:
        known, text = self._known, self._ignore_text()
        is_relinked = any(listed.get(path) != stamp for path, stamp in known.links.items())
        if text != known.ignore_text or listed.keys() != known.paths or is_relinked:
            rules = IgnoreRules(text, self._storage.root)
            for problem in rules.problems:
                warn(problem)
            kind_of = layout.kind_if_listed if self._is_plain_folder() else layout.kind_of
            left_out = {path for path in listed if not kind_of(path) or rules.excludes(path)}
            copies = tuple(
                copy
                for copy in possible_copies(listed)
                if copy.path not in left_out
                # `!*.md` is no wish to read every sync tool's copy.
                and not rules.includes(copy.path, copy.original if copy.is_certain else None)
            )
            compared = {copy: known.compared[copy] for copy in copies if copy in known.compared}
            links = {path: listed[path] for path in rules.links}
            known = _ByName(frozenset(listed), text, frozenset(left_out), copies, compared, links)
            self._known = known
        return known

    def _is_plain_folder(self) -> bool:
        root = self._storage.root
        return bool(root and isinstance(self._storage, ReadOnlyStorage) and not was_store(root))

    def _copies(self, known: _ByName, listed: Mapping[str, Stamp]) -> dict[str, str]:
        found = {}
        for copy in known.copies:
            stamps = listed[copy.path], listed[copy.original]
            verdict = known.compared.get(copy)
            if not verdict or verdict[0] != stamps:
                verdict = known.compared[copy] = stamps, copy.is_certain or self._is_alike(copy)
            if verdict[1]:
                found[copy.path] = copy.original
        return found

    def _is_alike(self, copy: PossibleCopy) -> bool:
        paths = copy.path, copy.original
        try:
            text, original = (decode(path, self._storage.read(path)).text for path in paths)
        except (StoreError, LimitError):
            return False  # whoever reads the file as memory reports the fault
        return reads_like_copy(text, original, copy.original)
