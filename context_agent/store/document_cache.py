"""The files that a store decoded last. Bytes are compared on every read, so no edit is missed."""

from context_agent.store.formats.document import Document, decode

_MOST_FILES = 12
_MOST_BYTES = 2_000_000


class DocumentCache:
    """Threads share it without a lock. To empty it, replace it."""

    def __init__(self) -> None:
        self._known: dict[str, Document] = {}

    def decode(self, path: str, raw: bytes | None) -> Document:
        document = self._known.pop(path, None)
        if not document or document.raw != raw:
            document = decode(path, raw)
        if raw and len(raw) <= _MOST_BYTES:
            self._known[path] = document
        for oldest in list(self._known.copy())[:-_MOST_FILES]:
            self._known.pop(oldest, None)
        return document
