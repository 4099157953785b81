"""Reading a memory's sources for one turn or command, whichever of them can be reached."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from context_agent.caches import clear_text_caches
from context_agent.errors import ArgumentError, LimitError, StoreError, warn, warnings_about
from context_agent.memory.report import Occurrence, SourceOccurrence
from context_agent.memory.sources.source import OpenSource
from context_agent.notes.format.note import Note
from context_agent.notes.search import NoteRanker
from context_agent.recall.hits import Hit
from context_agent.store.formats.private_comments import without_private
from context_agent.text.display import snippet

if TYPE_CHECKING:
    from context_agent.memory.scrubbing import Scrubber
    from context_agent.recall.recall import Recall

T = TypeVar("T")


@dataclass(frozen=True)
class SourceNotes:
    """What a source offers to every prompt. The notes' paths are those within the source."""

    label: str
    brief: str
    notes: Sequence[Note]
    ranker: NoteRanker


class SourceReader:
    """A source that fails, at any step, gets one warning and is left out from then on.

    Args:
        names: For each source's label, what a warning calls it.
        open_source: Opens the source that has this label.
    """

    def __init__(self, names: Mapping[str, str], open_source: Callable[[str], OpenSource]) -> None:
        self._names, self._open_source = names, open_source
        self._opened: dict[str, OpenSource] = {}
        self._faults: dict[str, str] = {}

    def search(self, own: "Recall", text: str, **options: Any) -> list[Hit]:
        """`Recall.search` over the user's store and the sources together."""
        while True:
            sources = self._each(_refreshed)
            try:
                return own.search(text, sources=sources, **options)
            except StoreError:
                if len(self._each(lambda source: source.store.version())) == len(sources):
                    raise  # it is the user's own store that failed

    def notes(self) -> list[SourceNotes]:
        found = self._each(
            lambda source: (source.brief(), list(source.notes()), source.notebook.ranker)
        )
        return [SourceNotes(label, *content) for label, content in found.items()]

    def index(self) -> None:
        self._each(lambda source: source.recall.complete())

    def read(self, labelled_path: str) -> str | None:
        """The text of a shared file, by the path that a hit has."""
        for label, listed in self._each(lambda source: source.store.files.list()).items():
            path = labelled_path.removeprefix(f"{label}:")
            if path != labelled_path and path in listed:
                return without_private(self._opened[label].store.read(path).text, path)
        return None

    def refuse_change(self, named: Callable[[Sequence[Note]], Sequence[Note]]) -> None:
        """Raise an error that says whose note it is, if `named` picks one of a source's."""
        for label, notes in self._each(_notes_and_tasks).items():
            for note in named(notes):
                raise ArgumentError(
                    f"“{snippet(note.text)}” is in the source {label} ({note.place}), which "
                    "is only read. Change it there, or save a note of your own, which wins over it."
                )

    def occurrences(self, text: str) -> list[Occurrence]:
        """Where an erasure leaves the text, or may leave it, in what the sources share."""
        from context_agent.memory.scrubbing import Scrubber  # a turn needs none

        if not self._names:
            return []
        scrubber = Scrubber(text)
        found = self._each(lambda source: list(_occurrences(source, scrubber)))
        clear_text_caches()  # the pattern that found the text spells it out
        stays: list[Occurrence] = [
            SourceOccurrence(f"{label}:{path}", line, words, "stays")
            for label, places in found.items()
            for path, line, words in places
        ]
        return stays + [
            SourceOccurrence(self._names[label], 0, f"(not searched: {fault})", "stays")
            for label, fault in self._faults.items()
        ]

    def _each(self, work: Callable[[OpenSource], T]) -> dict[str, T]:
        results = {}
        for label in (label for label in self._names if label not in self._faults):
            with warnings_about(f"source {self._names[label]}"):
                try:
                    if label not in self._opened:
                        self._opened[label] = self._open_source(label)
                    results[label] = work(self._opened[label])
                except StoreError as error:
                    self._faults[label] = str(error)
                    warn(f"left out for now: {error}")
        return results


def _refreshed(source: OpenSource) -> "Recall":
    source.recall.refresh()
    return source.recall


def _notes_and_tasks(source: OpenSource) -> list[Note]:
    return [*source.notes(), *source.notebook.tasks()]


def _occurrences(source: OpenSource, scrubber: "Scrubber") -> Iterator[tuple[str, int, str]]:
    for path in sorted(source.store.files.list()):
        if scrubber.finds(path):
            yield path, 0, "(in the name of the file)"
        try:
            text = without_private(source.store.read(path).text, path)
        except (StoreError, LimitError) as error:
            yield path, 0, f"(not searched: {error})"
        else:
            yield from ((path, line, sentence) for line, sentence in scrubber.places(text))
