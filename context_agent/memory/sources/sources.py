"""The sources of one memory: checked, labelled, and opened anew for each turn."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from context_agent.caches import StoreCaches, clear_text_caches
from context_agent.config import require_sources
from context_agent.errors import ArgumentError, LimitError, StoreError, warn, warnings_about
from context_agent.memory.sources.source import OpenSource, SourceNotes, source_for
from context_agent.recall.hits import Hit
from context_agent.store.backends.location import StoreIdentity, identify
from context_agent.store.formats.private_comments import without_private
from context_agent.store.sharing import private_folder_around
from context_agent.text.display import snippet

if TYPE_CHECKING:
    from context_agent.memory.report import Occurrence
    from context_agent.memory.scrubbing import Scrubber
    from context_agent.recall.recall import Recall

T = TypeVar("T")
Location = str | os.PathLike[str]

_LABEL_CHARS = 60


class Sources:
    """What the store at `beside` reads beside itself. Nothing is opened until it is first read."""

    def __init__(self, locations: Sequence[Location], beside: Location, embeddings: Any) -> None:
        require_sources(locations)
        found = _checked(locations, beside)
        labelled = dict(zip(_labels(found), found, strict=True))
        self.names = {label: each.shown for label, each in labelled.items()}
        """For each source's label, what a warning calls it."""
        self.folders: list[Path] = [each.path for each in found if each.path]
        self.dependent_caches: StoreCaches | None = None
        """An erasure in a source clears these, whose prompts may hold its text."""
        self._sources = {label: source_for(each, embeddings) for label, each in labelled.items()}
        self._erasures: dict[str, object] = {}

    def reader(self) -> "SourceReader":
        return SourceReader(self)

    def notice_erasures(self) -> None:
        """As every reader does. This is for whoever is about to use an earlier prompt again."""
        for label in self._sources:
            with suppress(StoreError):  # the next reader warns of it
                self.open(label)

    def close(self) -> None:
        for source in self._sources.values():
            source.release(self)

    def open(self, label: str) -> OpenSource:
        source = self._sources[label].open(self)
        known, self._erasures[label] = self._erasures.get(label, source.erasure), source.erasure
        if known != source.erasure and self.dependent_caches:
            self.dependent_caches.clear()
        return source


class SourceReader:
    """For one turn or search. A source that fails gets one warning, and is then left out."""

    def __init__(self, sources: Sources) -> None:
        self._names, self._open_source = sources.names, sources.open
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

    def occurrences(self, text: str) -> list["Occurrence"]:
        """Where an erasure leaves the text, or may leave it, in what the sources share."""
        from context_agent.memory.report import SourceOccurrence  # a turn needs neither
        from context_agent.memory.scrubbing import Scrubber

        found = self._each(lambda source: list(_occurrences(source, Scrubber(text))))
        if self._names:
            clear_text_caches()  # the pattern that found the text spells it out
        places = [(f"{s}:{path}", line, words) for s in found for path, line, words in found[s]]
        places += [(self._names[s], 0, f"(not searched: {why})") for s, why in self._faults.items()]
        return [SourceOccurrence(*place, "stays") for place in places]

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


def _checked(locations: Sequence[Location], beside: Location) -> list[StoreIdentity]:
    """Each source once. One that is private, or in reach of the store's writes, is refused."""
    found: list[StoreIdentity] = []
    for location in locations:
        source, store = identify(location, "a source"), identify(beside, "storage_dir")
        if source.is_within(store):
            where = "is the store itself" if store.is_within(source) else "lies inside the store"
            raise ArgumentError(
                f"The source {source.shown} {where}, which is searched and written to anyway. "
                "Leave it out of the sources, or keep the two apart."
            )
        if source.folder and (private := private_folder_around(source.folder)):
            raise ArgumentError(
                f"{source.shown} cannot be a source, as {private} is private to its store. "
                f"Name the store, {private.parent}, to read its notes and documents."
            )
        if not any(source.is_within(other) and other.is_within(source) for other in found):
            found.append(source)
    return found


def _labels(identities: Sequence[StoreIdentity]) -> list[str]:
    """Each source's name: with its parent's if another has the same, and then with a number."""
    alike = Counter(identity.names[0] for identity in identities)
    labels: list[str] = []
    for identity in identities:
        names = identity.names[: 2 if alike[identity.names[0]] > 1 else 1]
        label = snippet("/".join(reversed(names)), _LABEL_CHARS) or "source"
        labels.append(f"{label} {len(labels) + 1}" if label in labels else label)
    return labels
