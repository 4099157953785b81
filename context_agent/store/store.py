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
from context_agent.store import layout
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Storage
from context_agent.store.backends.view import current_view
from context_agent.store.document_cache import DocumentCache
from context_agent.store.formats.document import Document
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.json_records import dump_record, load_record
from context_agent.store.formats.merge import whole_lines
from context_agent.store.git import add_ignore_files, register_merge_driver
from context_agent.store.memory_files import MemoryFiles
from context_agent.store.note_files import AMONG_NAMESAKES, has_been_opened, note_files_in
from context_agent.store.retries import retry_on_conflict, swap_attempts
from context_agent.store.secrets.redaction import Redactor
from context_agent.store.versions import WHOLE_STORE, StoreVersion

_MAX_APPEND_BYTES = 4096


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
        self._spellings: dict[str, str] = {}
        self._documents = DocumentCache()
        self._lock_state = _LockState()
        self._has_driver = False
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
        if storage.root and not read_only:
            store._settle_note_files(storage.root)
        if not read_only:  # a fresh clone may be merged into before anything is written to it
            store._has_driver = register_merge_driver(storage)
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
                add_ignore_files(self.storage)
                self._has_driver = self._has_driver or register_merge_driver(self.storage)
                self._before_writing()
                yield
            finally:
                self._lock_state.is_held = False

    def redact(self, text: str, *, is_note: bool = False) -> str:
        """The text as a file or a model may get it."""
        return self._redactor.text(text, is_note=is_note) if self._redactor else text

    def redact_json(self, value: Any) -> Any:
        return self._redactor.json(value) if self._redactor else value

    def redact_message(self, message: Message) -> Message:
        calls = [replace(c, arguments=self.redact_json(c.arguments)) for c in message.tool_calls]
        return replace(message, content=self.redact(message.content), tool_calls=tuple(calls))

    def watch_for_echoes(self, text: str) -> None:
        """Have this text's secrets redacted wherever they are repeated, before it is stored."""
        self.redact(text)

    def read(self, path: str) -> Document:
        return self.decode(path, self.storage.read(path))

    def decode(self, path: str, raw: bytes | None) -> Document:
        """A file's bytes as text, with a warning for whatever is ambiguous in it."""
        document = self._documents.decode(path, raw)
        for problem in document.problems():
            warn(problem)
        return document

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
        spelling: str | None
        if root:
            spelling = self._note_file(root, path)
        elif folder := path.rpartition("/")[0]:
            listed = self.storage.list(folder, suffix=layout.TEXT_SUFFIXES)
            spelling = next((name for name in listed if name.lower() == path.lower()), None)
        else:  # listing the top folder would list the whole store
            prefixed = path in layout.NOTE_FILES and self.files.spelling(layout.OUR_PREFIX + path)
            spelling = prefixed or self.files.spelling(path)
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
        return _json_object(path, self.storage.read(path))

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
                    old = _json_object(path, raw)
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
        if view := current_view():
            view.up_to_date.pop(self.storage.location, None)
        raw = self.storage.read(layout.VERSIONS)
        try:
            version = StoreVersion(_json_object(layout.VERSIONS, raw))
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

    def _note_file(self, root: Path, path: str) -> str:
        if layout.is_note_file(name := note_files_in(root).get(path, path)):
            return name
        may_be_ours = path in layout.NOTE_FILES and AMONG_NAMESAKES not in self.version().tokens
        is_ours = may_be_ours and has_been_opened(root)
        return name if is_ours else layout.OUR_PREFIX + path

    def _settle_note_files(self, root: Path) -> None:
        """Record that namesakes are not ours, before the folder comes to look like a store."""
        if not all(map(layout.is_note_file, note_files_in(root).values())):
            is_new = not has_been_opened(root)
            with suppress(StoreError), self.lock():  # another process may be recording it
                if is_new:
                    self.bump_version(AMONG_NAMESAKES)

    def _drop_text(self) -> None:
        self._documents = DocumentCache()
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


def _json_object(path: str, raw: bytes | None) -> dict[str, Any]:
    try:  # `json` tells the Unicode encodings apart itself
        value = load_record(raw) if raw and raw.strip() else {}
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise DamagedFileError.at(path, line, "not valid JSON. Fix it or delete it.") from error
    if not isinstance(value, dict):
        raise DamagedFileError.at(path, 1, "not a JSON object. Fix it or delete it.")
    version = value.get("format_version", 1)
    if not isinstance(version, int):
        raise DamagedFileError.at(path, 1, "format_version is no number. Fix it or delete it.")
    if version > layout.FORMAT_VERSION:
        problem = (
            f"format version {version} is newer than this context-agent, which "
            f"reads up to version {layout.FORMAT_VERSION}. Upgrade context-agent."
        )
        raise StoreError.at(path, 1, problem)
    return value


def _is_small_addition(before: bytes | None, after: bytes) -> bool:
    if before is None:
        return False
    return len(after) - len(before) <= _MAX_APPEND_BYTES and after.startswith(before)
