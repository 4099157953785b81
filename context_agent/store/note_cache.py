"""A store's note files as they were last parsed, so that each is parsed once for all readers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

from context_agent.caches import StoreCaches, caches_of
from context_agent.errors import warn
from context_agent.runtime.shared import SharedObjects
from context_agent.store import layout
from context_agent.store.formats.note import Note
from context_agent.store.formats.notes import Outline, read_outline

T = TypeVar("T")

_TEXTS_KEPT = 2
"""A change reads a file's text from before it and from after it."""
_OTHER_FILES = ""


class _Parsed(NamedTuple):
    path: str
    text: str
    outline: Outline


class NoteCache:
    """Parses Markdown into notes. Of a file that it has seen, it parses only what has changed.

    It keeps the latest texts of each note file, and of all other files together. Entries are
    replaced and never changed, so threads need no lock: at worst two parse the same text.
    """

    def __init__(self, caches: StoreCaches) -> None:
        self.clear()
        self._caches = caches  # kept alive, as it knows the last erasure that was seen
        caches.register(self.clear)

    def parse(self, text: str, path: str, *, warns: bool = True) -> Sequence[Note]:
        """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
        if text in ("", layout.default_text(path)):  # which spares a new store the parser's import
            return ()
        outline = self.outline(text, path)
        for problem in outline.problems if warns else ():
            warn(problem)
        return outline.notes

    def outline(self, text: str, path: str) -> Outline:
        files = self._files  # what is parsed during an erasure goes into the dropped dict
        key = path if layout.note_file_like(path) else _OTHER_FILES
        kept = files.get(key, ())
        own = [each for each in kept if each.path == path]
        if known := next((each for each in own if each.text == text), None):
            return known.outline
        outline = read_outline(text, path, own[0].outline if own else None)
        files[key] = (_Parsed(path, text, outline), *kept)[:_TEXTS_KEPT]
        return outline

    def derived(self, kind: Callable[[], T]) -> T:
        """The store's one object of a class that keeps what is made of its notes."""
        objects = self._derived
        return cast("T", objects.get(kind) or objects.setdefault(kind, kind()))

    def clear(self) -> None:
        self._files: dict[str, tuple[_Parsed, ...]] = {}
        self._derived: dict[object, object] = {}


_shared: SharedObjects[NoteCache] = SharedObjects()


def note_cache_of(location: str) -> NoteCache:
    """The one `NoteCache` that all who have this store open in the process share."""
    return _shared.get(location, lambda: NoteCache(caches_of(location)))
