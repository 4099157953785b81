"""What an erasure makes of each of our files. Nothing here writes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from context_agent.errors import LimitError, StoreError
from context_agent.memory.scrubbing import Scrubber
from context_agent.messages import Message
from context_agent.notes.format.edits import remove_notes
from context_agent.notes.format.note import Note
from context_agent.store import layout
from context_agent.store.archive import relinked
from context_agent.store.formats.document import Document
from context_agent.store.formats.image_links import FOLDER
from context_agent.store.formats.json_records import dump_record, has_repeated_field, load_record
from context_agent.store.formats.merge import split_lines
from context_agent.store.formats.private_comments import has_private_comments, with_comments_kept
from context_agent.store.formats.transcript import Entry, message_key, parse
from context_agent.store.history import is_record, original_path
from context_agent.store.store import Store, body_of, dump_json
from context_agent.store.transcript import Transcript
from context_agent.text.display import snippet

_IMAGE_FORGOTTEN = "[image forgotten]"
_WORDS_IN_JSON = {"description", "agent_id", "title", "state", "thoughts", "user_config"}
"""The fields of our JSON files that can hold someone's words. The others are structure."""


class ErasurePlan:
    """Works out each file's text without the erased text, and without what was derived from it."""

    def __init__(self, text: str, traced: Mapping[str, Any]) -> None:
        """`traced` is what an interrupted erasure had found, in files that may be done by now."""
        self.whole, self._cut_off = Scrubber(text), Scrubber(text, cut_off=True)
        self._said = dict(each.partition("\n")[::2] for each in traced.get("sources", ()))
        """The messages that hold the text, as notes cite them, and the words of a user's."""
        self._sessions = set(traced.get("sessions", ()))
        self._summarised = set(traced.get("summarised", ()))
        self.images: set[str] = set()
        """Those sent in an exchange that holds the text, which they may show."""
        self._senders: set[str] = set()
        self.drop_cached_text()

    def trace(self, store: Store, transcripts: Iterable[Document]) -> dict[str, list[str]]:
        """Add what was derived from these files' messages, and return all that is `traced`."""
        erased: dict[str, set[str]] = {}
        said = dict(self._said)
        for document in (each for each in transcripts if self.whole.finds(each.text)):
            folder, sender = _folder_of(document), Message.user("")
            for message in (entry.message for entry in parse(document.text)):
                sender = message if message.role == "user" else sender
                if self.whole.message(message) != message:
                    erased.setdefault(folder, set()).add(key := message_key(message))
                    source = layout.source_of(folder, key)
                    words = message.content if message is sender else ""
                    said[source] = max(said.get(source, ""), words, key=len)
                    self.images |= {f"{folder}/{FOLDER}/{each.name}" for each in sender.attachments}
                    self._senders.add(message_key(sender))
        self._sessions |= erased.keys()
        self._summarised |= {each for each in erased if _is_summarised(store, each, erased[each])}
        if said != self._said:
            self._said = said
            self.drop_cached_text()
        return {
            "sources": [f"{source}\n{words}" for source, words in said.items()],
            "sessions": sorted(self._sessions),
            "summarised": sorted(self._summarised),
        }

    def drop_cached_text(self) -> None:
        self._note_quotes: set[str] = set()
        # The history has most versions of a file twice, and `confirm` goes over them all again.
        self._notes: dict[tuple[str, str], list[Note]] = {}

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
            rest = remove_notes(text, notes, scrubber.mark)
            rest = with_comments_kept(text, rest) if has_private_comments(path) else rest
            return scrubber.markdown(rest)
        if not (is_record(document.path) or scrubber.finds(text) or self._links_images(document)):
            return text
        if path.endswith(".json"):
            return self._scrubbed_json(text, scrubber)
        if layout.kind_of(path) == "transcript":
            folder = _folder_of(document)
            text = scrubber.transcript(text, partial(self._without_images, folder))
            return relinked(text) if path.startswith(f"{folder}/{layout.ARCHIVE}/") else text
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
        covering = self._summarised if path == document.path else self._sessions
        if layout.kind_of(path) != "summary" or layout.session_folder_of(path) not in covering:
            return False
        return not document.binary_line and bool(body_of(document.text))

    def sent_again(self, document: Document) -> Iterator[Entry]:
        """The messages of other exchanges that lose an image, as they sent the same one."""
        for entry in parse(document.text) if self._links_images(document) else ():
            loses_one = self._without_images(_folder_of(document), entry.message) != entry.message
            if loses_one and message_key(entry.message) not in self._senders:
                yield entry

    def _links_images(self, document: Document) -> bool:
        is_transcript = layout.kind_of(original_path(document.path)) == "transcript"
        return is_transcript and any(p.rpartition("/")[2] in document.text for p in self.images)

    def _without_images(self, folder: str, message: Message) -> Message:
        """A message that loses an image shows that something is gone."""
        images, content, mark = message.attachments, message.content, self.whole.mark
        kept = tuple(each for each in images if f"{folder}/{FOLDER}/{each.name}" not in self.images)
        if kept != images and mark not in content:
            sign = mark if self.whole.finds(_IMAGE_FORGOTTEN) else _IMAGE_FORGOTTEN
            content = f"{content}\n\n{sign}" if content else mark
        return replace(message, content=content, attachments=kept)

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


def _folder_of(transcript: Document) -> str:
    return layout.session_folder_of(original_path(transcript.path)) or ""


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
