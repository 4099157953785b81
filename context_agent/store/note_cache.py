"""A store's note files as they were last parsed, so that each is parsed once for all readers."""

from collections.abc import Sequence

from context_agent.errors import warn
from context_agent.store import layout
from context_agent.store.formats.note import Note
from context_agent.store.formats.notes import Outline, read_outline

_NOTE_FILES = {path.lower() for path in layout.NOTE_FILES}


class NoteCache:
    """Parses Markdown into notes, and keeps the result for the files that every turn reads."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, Outline]] = {}

    def parse(self, text: str, path: str) -> Sequence[Note]:
        """Every note in a file, struck ones too. Raises LimitError for a file past a limit."""
        outline = self.outline(text, path)
        for problem in outline.problems:
            warn(problem)
        return outline.notes

    def outline(self, text: str, path: str) -> Outline:
        files = self._files  # what is parsed during an erasure goes into the dropped dict
        if (known := files.get(path)) and known[0] == text:
            return known[1]
        outline = read_outline(text, path)
        if path.lower() in _NOTE_FILES:
            files[path] = text, outline
        return outline

    def clear(self) -> None:
        self._files = {}
