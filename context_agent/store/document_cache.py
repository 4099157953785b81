"""The files that a store decoded last. Bytes are compared on every read, so no edit is missed."""

from context_agent.store import layout
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.growth import grown

_MOST_FILES = 12
_MOST_BYTES = 2_000_000


class DocumentCache:
    """Threads share it without a lock. To empty it, replace it."""

    def __init__(self) -> None:
        self._known: dict[str, Document] = {}

    def decode(self, path: str, raw: bytes | None) -> Document:
        document = self._known.pop(path, None)
        if not raw or len(raw) > _MOST_BYTES:
            return decode(path, raw)
        if document and document.raw != raw:
            document = grown(document, raw) if layout.kind_of(path) == "transcript" else None
        document = self._known[path] = document or decode(path, raw)
        for oldest in list(self._known.copy())[:-_MOST_FILES]:
            self._known.pop(oldest, None)
        return document
