"""What an erasure makes of each of our files. Nothing here writes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from context_agent.caches import cached_property
from context_agent.errors import LimitError, StoreError
from context_agent.memory.scrubbing import Scrubber
from context_agent.notes.format.edits import remove_notes
from context_agent.notes.format.note import Note
from context_agent.store import layout
from context_agent.store.formats.document import Document
from context_agent.store.formats.json_records import dump_record, has_repeated_field, load_record
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.private_comments import has_private_comments, with_comments_kept
from context_agent.store.formats.transcript import message_key
from context_agent.store.history import is_record, original_path
from context_agent.store.store import Store, body_of, dump_json
from context_agent.store.transcript import Transcript
from context_agent.text.display import snippet

_WORDS_IN_JSON = {"description", "agent_id", "title", "state", "thoughts", "user_config"}
"""The fields of our JSON files that can hold someone's words. The others are structure."""


@dataclass
class Derived:
    """What was made from the messages that hold the text."""

    sources: set[str] = field(default_factory=set)
    """Those messages, as notes cite them. After a line break follow the words of a user's."""
    sessions: set[str] = field(default_factory=set)
    """The folders of their sessions."""
    summarised: set[str] = field(default_factory=set)
    """The folders whose summary covers one of them."""


class ErasurePlan:
    """Works out each file's text without the erased text, and without what was derived from it."""

    def __init__(self, text: str, derived: Derived) -> None:
        self.derived = derived
        self.whole = Scrubber(text)
        self._text = text
        self._said: dict[str, str] = {}
        self._note_quotes: set[str] = set()
        # The history has most versions of a file twice: after one change, and before the next.
        self._notes: dict[tuple[str, str], list[Note]] = {}
        self._without_notes: dict[tuple[str, str], str] = {}

    def trace(self, store: Store, transcripts: Iterable[Document]) -> None:
        """Add what was derived from these files' messages."""
        keys: dict[str, set[str]] = {}
        for document in transcripts:
            if folder := layout.session_folder_of(original_path(document.path)):
                for entry in self.whole.messages(document.text):
                    keys.setdefault(folder, set()).add(key := message_key(entry.message))
                    words = entry.message.content if entry.message.role == "user" else ""
                    self.derived.sources.add(f"{layout.source_of(folder, key)}\n{words}")
        for folder, erased in keys.items():
            self.derived.sessions.add(folder)
            if _is_summarised(store, folder, erased):
                self.derived.summarised.add(folder)
        said = dict(each.partition("\n")[::2] for each in sorted(self.derived.sources, key=len))
        if said != self._said:
            self._said = said
            self.drop_cached_text()

    def drop_cached_text(self) -> None:
        self._notes, self._without_notes, self._note_quotes = {}, {}, set()

    def scrubber(self, path: str) -> Scrubber:
        holds_snippets = is_record(path) or layout.kind_of(original_path(path)) == "checkpoint"
        return self._cut_off if holds_snippets else self.whole

    def scrubbed(self, document: Document) -> str:
        """The file's new text. Ask for a history record after the copies that it describes."""
        path, text = original_path(document.path), document.text
        scrubber = self.scrubber(document.path)
        if document.binary_line:
            return text
        if self.drops_summary(document):
            return layout.default_text(path)
        if notes := self.notes(document):
            if (new := self._without_notes.get((path, text))) is None:
                rest = remove_notes(text, notes, scrubber.mark)
                rest = with_comments_kept(text, rest) if has_private_comments(path) else rest
                new = self._without_notes[path, text] = scrubber.markdown(rest)
            return new
        if not is_record(document.path) and not scrubber.finds(text):
            return text
        if path.endswith(".json"):
            return self._scrubbed_json(text, scrubber)
        if layout.kind_of(path) == "transcript":
            return scrubber.transcript(text)
        if document.path == layout.INPUT_HISTORY:
            return "".join(line for line in split_lines(text) if not scrubber.finds(line))
        return scrubber.markdown(text)

    def notes(self, document: Document) -> list[Note]:
        """The notes that go whole."""
        path = original_path(document.path)
        is_beside_chat = path.rpartition("/")[0] == layout.session_folder_of(path)
        if document.binary_line or layout.kind_of(path) != "document" or is_beside_chat:
            return []
        if (notes := self._notes.get((path, document.text))) is None:
            try:
                notes = self.whole.notes(document.text, path, self._said)
            except LimitError:
                notes = []  # too large or deep to be read as notes, so it is scrubbed as prose
            if notes or path != document.path:
                self._notes[path, document.text] = notes
            self._note_quotes |= {f"“{snippet(n.text, size)}”" for n in notes for size in (60, 100)}
        return notes

    def drops_summary(self, document: Document) -> bool:
        """Nothing records how far a copy in the history reaches, so it may cover any message."""
        path = original_path(document.path)
        covering = self.derived.summarised if path == document.path else self.derived.sessions
        if layout.kind_of(path) != "summary" or layout.session_folder_of(path) not in covering:
            return False
        return not document.binary_line and bool(body_of(document.text))

    @cached_property
    def _cut_off(self) -> Scrubber:
        return Scrubber(self._text, cut_off=True)

    def _scrubbed_json(self, text: str, scrubber: Scrubber) -> str:
        try:
            old = load_record(text)
        except (ValueError, RecursionError):
            return scrubber.prose(text)
        if isinstance(old, dict) and "format_version" in old:
            new = old | {key: scrubber.value(old[key]) for key in _WORDS_IN_JSON & set(old)}
            if any(quoted in str(old.get("description")) for quoted in self._note_quotes):
                new["description"] = scrubber.mark
            # After a merge a field may stand twice, and the value that does not count may hold it.
            is_unchanged = new == old and not has_repeated_field(text)
            return text if is_unchanged else dump_record(new).decode()
        new = scrubber.value(old)
        return text if new == old else dump_json(new).decode()


def _is_summarised(store: Store, folder: str, erased: set[str]) -> bool:
    try:
        info = store.read_json(f"{folder}/{layout.SESSION_INFO}")
    except (StoreError, LimitError):
        info = {}
    if not isinstance(summary := info.get("summary"), dict):
        # Nothing records a summary. With no session.json at all, one may cover anything.
        # The one in a Claude export covers the whole conversation.
        ledger = info.get("imported")
        return not info or (isinstance(ledger, dict) and ledger.get("format") == "claude")
    later: set[str] = set()
    with suppress(StoreError, LimitError):  # a part that cannot be read may be covered
        for stored in Transcript(store, folder).backwards():
            if (key := message_key(stored.message)) == summary.get("through"):
                return not erased <= later
            later.add(key)
    return True
