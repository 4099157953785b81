"""Erasing a piece of text from a whole store: its files, their copies in the history, the index.

The request to erase is stored before the first file changes and deleted after the last, and every
step can be repeated, so whoever opens the store next finishes an erasure that was interrupted.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from context_agent.errors import DamagedFileError, LimitError, StoreError
from context_agent.store import layout
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.note_edits import remove_notes
from context_agent.store.formats.notes import Note
from context_agent.store.formats.transcript import message_key
from context_agent.store.history import RECORD, History, original_path
from context_agent.store.retries import swap_attempts
from context_agent.store.scrubbing import Scrubber
from context_agent.store.store import Revision, Store, body_of, dump_json
from context_agent.store.transcript import Transcript
from context_agent.store.versions import WHOLE_STORE
from context_agent.text.display import snippet

_DERIVED = "sources", "sessions", "summarised"
_WORDS_IN_JSON = {"description", "agent_id", "title", "state", "thoughts", "user_config"}
"""The fields of our JSON files that can hold someone's words. The others are structure."""
_DRAFT = re.compile(r"(?:^|/)\.[^/]+\.(?:md|jsonl?)\.tmp$", re.IGNORECASE)


@dataclass(frozen=True)
class Occurrence:
    """A place in the store that an erasure changes, or cannot change."""

    path: str
    line: int
    text: str
    kind: Literal["text", "note", "summary", "stays"] = "text"
    """A sentence or list item that holds the text; a note or summary that was made from a message
    that does; or a place that cannot be changed, such as a file's name."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass
class Erasure:
    """One text to erase, and what was derived from the messages that hold it."""

    store: Store
    text: str
    sources: set[str] = field(default_factory=set)
    """Those messages, as notes cite them."""
    sessions: set[str] = field(default_factory=set)
    """The folders of their sessions."""
    summarised: set[str] = field(default_factory=set)
    """The folders whose summary covers one of them."""

    def __post_init__(self) -> None:
        self._whole, self._cut_off = Scrubber(self.text), Scrubber(self.text, cut_off=True)
        self._note_quotes: set[str] = set()

    @classmethod
    def interrupted(cls, store: Store) -> "Erasure | None":
        pending = store.read_json(layout.PENDING_ERASURE)
        derived = (set(pending.get(key, ())) for key in _DERIVED)
        return cls(store, str(pending["text"]), *derived) if pending.get("text") else None

    def preview(self) -> list[Occurrence]:
        """All that would go, and what would have to stay."""
        self._find_derived()
        return [each for document in self._documents() for each in self._occurrences(document)]

    def carry_out(self, wipe_cache: Callable[[], None]) -> list[Occurrence]:
        """Erase the text, and return where it still stands because it cannot be taken out."""
        faults = []
        with self.store.lock():
            self._find_derived()
            derived = {key: sorted(getattr(self, key)) for key in _DERIVED}
            self.store.write_json(layout.PENDING_ERASURE, {"text": self.text, **derived})
            for document in self._documents():
                try:
                    self._rewrite(document)
                except StoreError as error:  # one read-only file must not stop the rest
                    faults.append(error)
            self.store.bump_version(WHOLE_STORE)
            with suppress(DamagedFileError):  # `undo` reports it, and no text is left in it
                History(self.store).drop_idle()
        wipe_cache()
        if faults:
            raise StoreError(f"{faults[0]}. The erasure goes on at the next start.") from faults[0]
        with self.store.lock():
            if self.store.read_json(layout.PENDING_ERASURE).get("text") == self.text:
                self.store.storage.delete(layout.PENDING_ERASURE)
        return [each for d in self._documents() for each in self._left_in(d, d.text)]

    def _documents(self) -> Iterator[Document]:
        """Every file. History records come first, as they are matched against unerased notes."""
        storage = self.store.storage
        for path in sorted(storage.list(hidden=True), key=lambda p: (not _is_record(p), p)):
            if path not in (layout.PENDING_ERASURE, layout.VERSIONS):
                yield decode(path, storage.read(path))

    def _find_derived(self) -> None:
        keys: dict[str, set[str]] = {}
        for document in self._documents():
            path = original_path(document.path)
            if layout.kind_of(path) == "transcript" and (folder := layout.session_folder_of(path)):
                for entry in self._whole.messages(document.text):
                    keys.setdefault(folder, set()).add(message_key(entry.message))
        for folder, erased in keys.items():
            self.sessions.add(folder)
            self.sources |= {layout.source_of(folder, key) for key in erased}
            if self._is_summarised(folder, erased):
                self.summarised.add(folder)
        notes = (note for document in self._documents() for note in self._notes(document))
        self._note_quotes = {f"“{snippet(n.text, width)}”" for n in notes for width in (60, 100)}

    def _is_summarised(self, folder: str, erased: set[str]) -> bool:
        try:
            info = self.store.read_json(f"{folder}/{layout.SESSION_INFO}")
        except DamagedFileError:
            info = {}
        if not isinstance(summary := info.get("summary"), dict):
            # Nothing records a summary. With no session.json at all, one may cover anything.
            # The one in a Claude export covers the whole conversation.
            ledger = info.get("imported")
            return not info or (isinstance(ledger, dict) and ledger.get("format") == "claude")
        later: set[str] = set()
        for stored in Transcript(self.store, folder).backwards():
            if (key := message_key(stored.message)) == summary.get("through"):
                return not erased <= later
            later.add(key)
        return True

    def _occurrences(self, document: Document) -> Iterator[Occurrence]:
        path, text, scrubber = document.path, document.text, self._scrubber(document.path)
        stays = {each.text: each for each in self._left_in(document, self._scrubbed(document))}
        if self._drops_summary(document):
            yield Occurrence(path, 1, body_of(text), "summary")
        elif not document.binary_line:
            notes = self._notes(document)
            gone = {line for note in notes for line in range(note.line, note.last_line + 1)}
            for note in notes:
                is_drawn = note.source in self.sources and not scrubber.pattern.search(note.text)
                yield Occurrence(path, note.line, note.text, "note" if is_drawn else "text")
            for line, sentence in _sentences(scrubber, text):
                if line not in gone and sentence not in stays:
                    yield Occurrence(path, line, sentence)
        yield from stays.values()

    def _left_in(self, document: Document, text: str) -> Iterator[Occurrence]:
        if self._whole.pattern.search(document.path):
            yield Occurrence(document.path, 0, "(in the name of the file)", "stays")
        if document.binary_line:
            text = (document.raw or b"").replace(b"\0", b"").decode(errors="replace")
        for line, sentence in _sentences(self._whole, text):
            yield Occurrence(document.path, line, sentence, "stays")

    def _rewrite(self, document: Document) -> None:
        path = document.path
        if _DRAFT.search(path):  # a crash left it, and it may end within the text
            self.store.storage.delete(path)
            return
        for _ in swap_attempts(path):
            text = self._scrubbed(document)
            if text == document.text or self.store.apply(_revision(document, text)):
                return
            document = decode(path, self.store.storage.read(path))

    def _scrubbed(self, document: Document) -> str:
        path, text = original_path(document.path), document.text
        scrubber = self._scrubber(document.path)
        if document.binary_line:
            return text
        if self._drops_summary(document):
            return layout.default_text(path)
        if notes := self._notes(document):
            return scrubber.markdown(remove_notes(text, notes))
        if path.endswith(".json") and (_is_record(document.path) or scrubber.pattern.search(text)):
            return self._scrubbed_json(text, scrubber)
        if not scrubber.pattern.search(text):
            return text
        if layout.kind_of(path) == "transcript":
            return scrubber.transcript(text)
        if document.path == layout.INPUT_HISTORY:
            return "".join(line for line in split_lines(text) if not scrubber.pattern.search(line))
        if path.endswith(".jsonl"):
            return "".join(self._scrubbed_json(line, scrubber, None) for line in split_lines(text))
        return scrubber.markdown(text)

    def _scrubbed_json(self, text: str, scrubber: Scrubber, indent: int | None = 2) -> str:
        try:
            old = json.loads(text)
        except (ValueError, RecursionError):
            return scrubber.prose(text)
        if isinstance(old, dict) and "format_version" in old:
            new = old | {key: scrubber.value(old[key]) for key in _WORDS_IN_JSON & set(old)}
            if any(quoted in str(old.get("description")) for quoted in self._note_quotes):
                new["description"] = scrubber.mark
        else:
            new = scrubber.value(old)
        return text if new == old else dump_json(new, indent).decode()

    def _scrubber(self, path: str) -> Scrubber:
        holds_snippets = _is_record(path) or layout.kind_of(original_path(path)) == "checkpoint"
        return self._cut_off if holds_snippets else self._whole

    def _notes(self, document: Document) -> list[Note]:
        path = original_path(document.path)
        is_stray = path.lower().endswith(".md") and layout.is_stray_copy(path) and "/" not in path
        if document.binary_line or not (layout.kind_of(path) == "document" or is_stray):
            return []
        try:
            return self._whole.notes(document.text, path, self.sources)
        except LimitError:
            return []  # too large or deep to be read as notes, so it is scrubbed as prose

    def _drops_summary(self, document: Document) -> bool:
        """Nothing records how far a copy in the history reaches, so it may cover any message."""
        path = original_path(document.path)
        covering = self.summarised if path == document.path else self.sessions
        if layout.kind_of(path) != "summary" or layout.session_folder_of(path) not in covering:
            return False
        return not document.binary_line and bool(body_of(document.text))


def _is_record(path: str) -> bool:
    return path.startswith(f"{layout.HISTORY}/") and path.endswith(f"/{RECORD}")


def _sentences(scrubber: Scrubber, text: str) -> Iterator[tuple[int, str]]:
    line, place = 1, 0
    for start, end in scrubber.sentences(text):
        line, place = line + text.count("\n", place, start), start
        yield line, text[start:end]


def _revision(document: Document, text: str) -> Revision:
    """Unlike `Store.revise`, this sets no copy aside if the file's encoding has to change."""
    try:
        return Revision(document.path, document.raw, document.encode(text))
    except UnicodeEncodeError:
        return Revision(document.path, document.raw, text.encode(errors="replace"))
