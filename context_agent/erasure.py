"""Erasing a piece of text from a whole store: its files, their copies in the history, the index.

The order to erase is stored before the first file changes and deleted after the last, and every
step can be repeated, so whoever opens the store next finishes an erasure that was interrupted.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from context_agent.errors import DamagedFileError
from context_agent.store import layout
from context_agent.store.document import Document, decode
from context_agent.store.history import original_path
from context_agent.store.merge import split_lines
from context_agent.store.scrubbing import Scrubber
from context_agent.store.store import (
    ATTEMPTS,
    ERASED,
    MARKS,
    Store,
    body_of,
    dump_json,
    keeps_changing,
)
from context_agent.store.transcript import Transcript
from context_agent.store.transcript_format import message_key

ORDER = ".erasing.json"

_WORDS_IN_JSON = {"description", "agent_id", "title", "state", "thoughts", "user_config"}
"""The fields of our JSON files that can hold someone's words. The others are structure."""


@dataclass(frozen=True)
class Occurrence:
    path: str
    line: int
    text: str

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
        self._scrubber = Scrubber(self.text)

    @classmethod
    def interrupted(cls, store: Store) -> "Erasure | None":
        order = store.read_json(ORDER)
        derived = (set(order.get(key, ())) for key in ("sources", "sessions", "summarised"))
        return cls(store, order["text"], *derived) if order.get("text") else None

    def preview(self) -> list[Occurrence]:
        """Where the text stands, and the notes that would go with it."""
        self._trace()
        found: list[Occurrence] = []
        for document in self._documents():
            found += self._occurrences(document)
            if self.sources and layout.kind_of(document.path) == "document":
                drawn = self._scrubber.notes(document.text, document.path, self.sources)
                found += [Occurrence(note.path, note.line, note.text) for note in drawn]
        return list({each.place: each for each in reversed(found)}.values())[::-1]

    def carry_out(self, wipe_cache: Callable[[], None]) -> list[Occurrence]:
        """Erase the text, and return where it still stands because it cannot be taken out."""
        with self.store.lock():
            self._trace()
            derived = {
                key: sorted(vars(self)[key]) for key in ("sources", "sessions", "summarised")
            }
            self.store.write_json(ORDER, {"text": self.text, **derived})
            for document in self._documents():
                self._rewrite(document)
            self.store.mark(ERASED)
        wipe_cache()
        self.store.storage.delete(ORDER)
        return [each for document in self._documents() for each in self._occurrences(document)]

    def _documents(self) -> Iterator[Document]:
        storage = self.store.storage
        for path in sorted(storage.list(hidden=True), key=lambda path: (path[0] == ".", path)):
            if path not in (ORDER, MARKS):
                yield decode(path, storage.read(path))

    def _occurrences(self, document: Document) -> Iterator[Occurrence]:
        pattern, text = self._scrubber.pattern, document.text
        if pattern.search(document.path):
            yield Occurrence(document.path, 0, "(in the name of the file)")
        if document.binary_line:
            text = (document.raw or b"").replace(b"\0", b"").decode(errors="replace")
        line, place = 1, 0
        for match in pattern.finditer(text):
            line, place = line + text.count("\n", place, match.start()), match.start()
            before = text[max(0, place - 40) : place].rpartition("\n")[2]
            after = text[match.end() : match.end() + 60].partition("\n")[0]
            yield Occurrence(document.path, line, before + match[0] + after)

    def _trace(self) -> None:
        keys: dict[str, set[str]] = {}
        for document in self._documents():
            path = original_path(document.path)
            if layout.kind_of(path) == "transcript" and (folder := layout.session_folder_of(path)):
                for entry in self._scrubber.messages(document.text):
                    keys.setdefault(folder, set()).add(message_key(entry.message))
        for folder, erased in keys.items():
            self.sessions.add(folder)
            self.sources |= {layout.source_of(folder, key) for key in erased}
            if self._is_summarised(folder, erased):
                self.summarised.add(folder)

    def _is_summarised(self, folder: str, erased: set[str]) -> bool:
        try:
            reach = self.store.read_json(f"{folder}/{layout.SESSION_INFO}").get("summary")
        except DamagedFileError:
            return True  # nobody knows, so the summary cannot be trusted to be clean
        if not isinstance(reach, dict):
            return False  # written by someone else, of messages that are no longer here
        later: set[str] = set()
        for said in Transcript(self.store, folder).backwards():
            if (key := message_key(said.message)) == reach.get("through"):
                return not erased <= later
            later.add(key)
        return True

    def _rewrite(self, document: Document) -> None:
        path = document.path
        if re.fullmatch(r"\..+\.tmp", path.rpartition("/")[2]):  # a draft that a crash left
            self.store.storage.delete(path)
            return
        for _ in range(ATTEMPTS):
            text = document.text if document.binary_line else self._scrubbed(document)
            if text == document.text or self.store.apply(self.store.revise(document, text)):
                return
            document = decode(path, self.store.storage.read(path))
        raise keeps_changing(path)

    def _scrubbed(self, document: Document) -> str:
        path, text, scrubber = original_path(document.path), document.text, self._scrubber
        kind, folder = layout.kind_of(path), layout.session_folder_of(path)
        is_current = document.path.lower().endswith(layout.SUMMARY) and path == document.path
        covers_it = folder in (self.summarised if is_current else self.sessions)
        if kind in ("summary", "checkpoint") and covers_it and body_of(text):
            return layout.default_text(path)
        if kind == "document":
            return scrubber.document(text, path, self.sources)
        if not scrubber.pattern.search(text):
            return text
        if kind == "transcript":
            return scrubber.transcript(text)
        if path.endswith(".jsonl"):
            return "".join(line for line in split_lines(text) if not scrubber.pattern.search(line))
        return self._scrubbed_json(text) if path.endswith(".json") else scrubber.markdown(text)

    def _scrubbed_json(self, text: str) -> str:
        try:
            value = json.loads(text)
        except ValueError:
            return self._scrubber.prose(text)
        if isinstance(value, dict) and "format_version" in value:
            value |= {key: self._scrubber.value(value[key]) for key in _WORDS_IN_JSON & set(value)}
        else:
            value = self._scrubber.value(value)
        return dump_json(value).decode()
