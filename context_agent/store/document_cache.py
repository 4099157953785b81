"""The files that a store decoded last. Bytes are compared on every read, so no edit is missed."""

from functools import partial

from context_agent.store import layout
from context_agent.store.backends.storage import Storage
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.encodings import encoding_of
from context_agent.store.known_encodings import cached_encoding_of

_IN_EVERY_PROMPT = layout.SUMMARY, layout.CHECKPOINT, layout.IGNORE
_MOST_FILES = 12
_MOST_BYTES = 2_000_000


class DocumentCache:
    """Threads share it without a lock. To empty it, replace it."""

    def __init__(self, storage: Storage) -> None:
        self._cached_encoding_of = partial(cached_encoding_of, storage)
        self._known: dict[str, Document] = {}

    def decode(self, path: str, raw: bytes | None) -> Document:
        document = self._known.pop(path, None)
        if not raw or len(raw) > _MOST_BYTES:
            return decode(path, raw)
        if not document or document.raw != raw:
            is_in_every_prompt = layout.is_note_file(path) or path.endswith(_IN_EVERY_PROMPT)
            document = decode(
                path, raw, self._cached_encoding_of if is_in_every_prompt else encoding_of
            )
        self._known[path] = document
        for oldest in list(self._known.copy())[:-_MOST_FILES]:
            self._known.pop(oldest, None)
        return document
