"""A store as text: what everything else reads and writes through.

Every change is computed from what is stored at that moment, and keeps the file's encoding.
"""

import hashlib
import json
import os
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date, tzinfo
from pathlib import Path
from typing import Any, NamedTuple, Self

from context_agent.caches import caches_of
from context_agent.errors import DamagedFileError, StoreError, warn
from context_agent.messages import Message, today
from context_agent.store import layout, note_files
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Storage
from context_agent.store.backends.view import current_view
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.json_records import dump_record, load_object, map_strings
from context_agent.store.formats.merge import whole_lines
from context_agent.store.git import GitSetup
from context_agent.store.memory_files import MemoryFiles
from context_agent.store.retries import retry_on_conflict, swap_attempts
from context_agent.store.secrets.redaction import Redactor
from context_agent.store.versions import WHOLE_STORE, StoreVersion
from context_agent.text.wrappers import PrivateText

_MAX_APPEND_BYTES = 4096
_MOST_DECODED_FILES = 12
_MOST_DECODED_BYTES = 2_000_000


class Revision(NamedTuple):
    """A file's bytes before and after a change. None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None


class _LockState(threading.local):
    is_held = False


class Store:
    """Reads and writes a `Storage` as text and JSON, without overwriting anyone's edits."""

    def __init__(
        self, storage: Storage, *, redact_secrets: bool = True, zone: tzinfo | None = None
    ) -> None:
        self.storage = storage
        self.zone = zone
        """That of whoever opened the store, or None for the system's. No cache depends on it."""
        self.files = MemoryFiles(storage)
        self._redactor = Redactor() if redact_secrets else None
        self._private: list[PrivateText] = []
        self._spellings: dict[str, str] = {}
        self._decoded: dict[str, Document] = {}
        """The files read last. Their bytes are compared on every read, so no edit is missed."""
        self._lock_state = _LockState()
        self._git = GitSetup(storage)
        self.caches = caches_of(storage.location)
        self.caches.register(self._drop_text)

    @classmethod
    def open(
        cls,
        location: str | os.PathLike[str],
        *,
        redact_secrets: bool = True,
        read_only: bool = False,
        sources: Sequence[Path] = (),
        zone: tzinfo | None = None,
    ) -> Self:
        """What lies in the folders `sources` is not this store's, even if a link leads there."""
        storage = open_storage(location, read_only=read_only, sources=sources)
        store = cls(storage, redact_secrets=redact_secrets, zone=zone)
        store.version()  # raises if the store is in a newer format
        if read_only:
            return store
        if storage.root and note_files.has_namesakes(storage.root):
            is_new = not note_files.has_been_opened(storage.root)
            with suppress(StoreError), store.lock():  # another process may be recording it
                if is_new:  # said now, before the folder comes to look like a store
                    store.bump_version(note_files.AMONG_NAMESAKES)
        store._git.register_driver()  # a fresh clone may be merged into before it is written to
        return store

    @property
    def is_read_only(self) -> bool:
        return isinstance(self.storage, ReadOnlyStorage)

    @property
    def holds_lock(self) -> bool:
        return self._lock_state.is_held

    def today(self) -> date:
        return today(self.zone)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The storage's lock. Every write takes it, so this is where a store is made ready."""
        with self.storage.lock():
            if self._lock_state.is_held:
                yield
                return
            self._lock_state.is_held = True
            try:
                self._git.before_writing()
                self._before_writing()
                yield
            finally:
                self._lock_state.is_held = False

    def redact(self, text: str, *, is_note: bool = False) -> str:
        """The text as a file or a model may get it."""
        text = self._without_private(text)
        return self._redactor.text(text, is_note=is_note) if self._redactor else text

    def redact_json(self, value: Any) -> Any:
        value = map_strings(value, self._without_private) if self._private else value
        return self._redactor.json(value) if self._redactor else value

    def redact_message(self, message: Message) -> Message:
        calls = [replace(c, arguments=self.redact_json(c.arguments)) for c in message.tool_calls]
        if (content := self.redact(message.content)) == message.content and not calls:
            return message
        return replace(message, content=content, tool_calls=tuple(calls))

    @contextmanager
    def hiding_private(self, request: str) -> Iterator[None]:
        """Meanwhile, what the request has in `<private>` tags is redacted like a secret."""
        if (private := PrivateText()).removed_from(request) == request:
            yield
            return
        self._private.append(private)
        try:
            yield
        finally:
            self._private.remove(private)

    def _without_private(self, text: str) -> str:
        for private in self._private.copy():
            text = private.removed_from(text)
        return text

    def read(self, path: str) -> Document:
        return self.decode(path, self.storage.read(path))

    def decode(self, path: str, raw: bytes | None) -> Document:
        """A file's bytes as text, with a warning for whatever is ambiguous in it."""
        decoded = self._decoded  # threads share it without a lock, and an erasure replaces it
        if not (document := decoded.pop(path, None)) or document.raw != raw:
            document = self._decode_afresh(path, raw)
        if raw and len(raw) <= _MOST_DECODED_BYTES:
            decoded[path] = document
        for oldest in list(decoded.copy())[:-_MOST_DECODED_FILES]:
            decoded.pop(oldest, None)
        for problem in document.problems():
            warn(problem)
        return document

    def _decode_afresh(self, path: str, raw: bytes | None) -> Document:
        return decode(path, raw)

    def _before_writing(self) -> None:
        """For a subclass that has more to make ready. The lock has just been taken."""

    def find(self, path: str) -> Document:
        """Like `read`, but by the name that the file has here: `notes.md` may do for `NOTES.md`."""
        root = self.storage.root if layout.note_file_like(path) == path else None
        # On a disk that ignores case, reading `NOTES.md` would open a vault's `Notes.md`.
        for known in dict.fromkeys([None if root else path, self._spellings.get(path)]):
            if known and (document := self.read(known)).raw is not None:
                return document
        self._spellings.pop(path, None)
        if root:
            spelling: str | None = note_files.name_in(root, path, self.version)
        else:
            spelling = self.files.spelling(path)
        if spelling:
            self._spellings[path] = spelling
            return self.read(spelling)
        return Document(path, None)

    def ensure(self, *paths: str) -> None:
        """Create each file that is missing, with its heading."""
        for path in paths:
            if self.find(path).raw is None:
                self.edit(path, lambda text: text)

    def revise(self, document: Document, text: str) -> Revision:
        """The revision that gives a file this text, in the file's own encoding where it fits."""
        document.require_text()
        if document.converts(text):
            warn(
                f"{document.path}: converted from {document.encoding.name} to UTF-8, as the new "
                f"text did not fit. The old file is kept as {self.keep_copy(document.path)}"
            )
        return Revision(document.path, document.raw, document.encode(text))

    def keep_copy(self, path: str, data: bytes | None = None) -> str:
        """Set a copy aside of a file that is about to be replaced, and return its path."""
        data = data or self.storage.read(path) or b""
        copy = f"{layout.ORIGINALS}/{hashlib.sha256(data).hexdigest()[:10]}/{path}"
        self.write(copy, data)
        return copy

    def apply(self, revision: Revision) -> bool:
        """Carry a revision out, unless the file has changed since. Call it under the lock."""
        path, before, after = revision
        if after is not None and not _is_small_addition(before, after):
            return self.storage.replace(path, after, before)
        if self.storage.read(path) != before:
            return False
        if after is None:
            self.storage.delete(path)
        else:  # an append cannot undo a line that someone adds at this very moment
            self.storage.append(path, after[len(before or b"") :])
        return True

    @retry_on_conflict
    def edit(self, path: str, change: Callable[[str], str]) -> None:
        """Give a Markdown file the text that `change` makes of its present text."""
        with self.lock():
            for _ in swap_attempts(path):
                document = self.find(path)
                text = change(text_or_heading(document))
                if text == document.text or self.apply(self.revise(document, text)):
                    return

    @retry_on_conflict
    def write(self, path: str, data: bytes) -> None:
        """Replace a file that people do not edit, whatever it holds."""
        with self.lock():
            for _ in swap_attempts(path):
                if self.storage.replace(path, data, self.storage.read(path)):
                    return

    def read_json(self, path: str) -> dict[str, Any]:
        """A JSON object; empty if there is no file. One in a newer format is refused."""
        return load_object(path, self.storage.read(path))

    def write_json(self, path: str, value: dict[str, Any]) -> None:
        self.write(path, dump_record(value))

    def update_json(
        self, path: str, change: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> dict[str, Any]:
        """Store what `change` makes of a JSON object, and return it. A damaged one is set aside."""
        with self.lock():
            for _ in swap_attempts(path):
                raw = self.storage.read(path)
                try:
                    old = load_object(path, raw)
                except DamagedFileError:
                    warn(f"{path} was damaged; it is kept as {self.keep_copy(path, raw)}")
                    old = {}
                new = change(old)
                if self.storage.replace(path, dump_record(new), raw):
                    break
            return new

    def version(self) -> StoreVersion:
        """The present version. If it shows a new erasure, the process's caches are cleared.

        It never comes from a view, and nothing that a view gives afterwards is of an older one.
        """
        current_view().pop(self.storage.location, None)
        raw = self.storage.read(layout.VERSIONS)
        try:
            version = StoreVersion(load_object(layout.VERSIONS, raw))
        except DamagedFileError:  # any new token does the job
            version = StoreVersion({WHOLE_STORE: f"{zlib.crc32(raw or b''):08x}"})
        self.caches.observe(version.erasure)
        return version

    def bump_version(self, *paths: str) -> None:
        """Mark everything that was derived from these files as out of date."""
        with self.lock():
            self.write_json(layout.VERSIONS, dict(self.version().bumped(*paths).tokens))
            if WHOLE_STORE in paths:
                self.storage.expire_caches()

    def _drop_text(self) -> None:
        self._decoded = {}
        if self._redactor:
            self._redactor.drop_seen()


def text_or_heading(document: Document) -> str:
    return document.text or layout.default_text(document.path)


def cleared(document: Document) -> bytes:
    """The bytes of a file that holds nothing any more: its heading, under any front matter."""
    heading = layout.default_text(document.path)
    if document.binary_line:
        return heading.encode()
    header = document.text.removesuffix(read_front_matter(document.text).body)
    return document.encode("".join(whole_lines(header)) + heading)


def body_of(text: str) -> str:
    """A file's text without its front matter and its default title."""
    body = read_front_matter(text).body.strip()
    first, _, rest = body.partition("\n")
    second, _, after_rule = rest.partition("\n")
    if first.startswith("# "):
        first = first[2:]
    elif set(second.strip()) == {"="}:
        rest = after_rule
    else:
        return body
    title = first.strip().lower()
    is_default = title.startswith("session ") or f"{title}.md" in map(str.lower, layout.NOTE_FILES)
    return rest.strip() if is_default else body


def replace_body(text: str, body: str) -> str:
    """The file's text with another body, under the same front matter and title."""
    old = body_of(text)
    head = (text[: text.rindex(old)] if old else text).rstrip()
    return f"{head}\n\n{body}\n".lstrip("\n")


def dump_json(value: object, indent: int | None = 2) -> bytes:
    text = json.dumps(value, indent=indent, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # for a lone surrogate, this is JSON's own escape


def _is_small_addition(before: bytes | None, after: bytes) -> bool:
    if before is None:
        return False
    return len(after) - len(before) <= _MAX_APPEND_BYTES and after.startswith(before)
