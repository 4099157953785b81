"""A store's note files as they were last parsed, so that each is parsed once for all readers."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from context_agent.caches import StoreCaches, caches_of
from context_agent.errors import warn
from context_agent.runtime.shared import SharedObjects
from context_agent.store import layout
from context_agent.store.formats.note import Note
from context_agent.store.formats.notes import NoteFile, Outline

T = TypeVar("T")


class NoteCache:
    """Entries are replaced and never changed, so threads need no lock: two may parse a text."""

    def __init__(self, caches: StoreCaches) -> None:
        self.clear()
        self._caches = caches  # kept alive, as it knows the last erasure that was seen
        caches.register(self.clear)

    def parse(self, text: str, path: str, *, warns: bool = True) -> Sequence[Note]:
        """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
        if text in ("", layout.default_text(path)):  # which spares a new store the parser's import
            return ()
        outline = self.file(path, text).outline
        for problem in outline.problems if warns else ():
            warn(problem)
        return outline.notes

    def file(self, path: str, text: str) -> NoteFile:
        return NoteFile(path, text, self._outlines if layout.note_file_like(path) else {})

    def derived(self, kind: Callable[[], T]) -> T:
        """The store's one object of a class that keeps what is made of its notes."""
        objects = self._derived
        return cast("T", objects.get(kind) or objects.setdefault(kind, kind()))

    def clear(self) -> None:
        self._outlines: dict[str, Outline] = {}
        self._derived: dict[object, object] = {}


_shared: SharedObjects[NoteCache] = SharedObjects()


def note_cache_of(location: str) -> NoteCache:
    """The one `NoteCache` that all who have this store open in the process share."""
    return _shared.get(location, lambda: NoteCache(caches_of(location)))
