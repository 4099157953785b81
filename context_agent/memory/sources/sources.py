"""The sources of one memory: checked, labelled, and opened anew for each turn."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from context_agent.caches import StoreCaches
from context_agent.config import require_sources
from context_agent.errors import ArgumentError, StoreError
from context_agent.memory.sources.reading import SourceReader
from context_agent.memory.sources.source import OpenSource, source_for
from context_agent.store.backends.location import StoreIdentity, identify
from context_agent.store.sharing import private_folder_around
from context_agent.text.display import snippet

Location = str | os.PathLike[str]

_LABEL_CHARS = 60


class Sources:
    """What the store at `beside` reads beside itself. Nothing is opened until it is first read."""

    def __init__(
        self,
        locations: Sequence[Location],
        beside: Location,
        embeddings: Any = None,
    ) -> None:
        require_sources(locations)
        identities = _checked(locations, beside)
        self._identities = dict(zip(_labels(identities), identities, strict=True))
        self._sources = {
            label: source_for(identity, embeddings) for label, identity in self._identities.items()
        }
        self._erasures: dict[str, object] = {}
        self._dependent_caches: StoreCaches | None = None

    def __len__(self) -> int:
        return len(self._sources)

    @property
    def folders(self) -> list[Path]:
        return [identity.path for identity in self._identities.values() if identity.path]

    def clear_on_erasure(self, caches: StoreCaches) -> None:
        """Have an erasure in a source clear these caches, whose prompts may hold its text."""
        self._dependent_caches = caches

    def reader(self) -> SourceReader:
        """For one turn or search. A source that is out of reach is left out, with a warning."""
        names = {label: identity.shown for label, identity in self._identities.items()}
        return SourceReader(names, self._open)

    def notice_erasures(self) -> None:
        """As every reader does. This is for whoever is about to use an earlier prompt again."""
        for label in self._sources:
            with suppress(StoreError):  # the next reader warns of it
                self._open(label)

    def close(self) -> None:
        for source in self._sources.values():
            source.release(self)

    def _open(self, label: str) -> OpenSource:
        source = self._sources[label].open(self)
        known, self._erasures[label] = self._erasures.get(label, source.erasure), source.erasure
        if known != source.erasure and self._dependent_caches:
            self._dependent_caches.clear()
        return source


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
