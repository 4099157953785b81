"""One session's messages: `chat.md`, and the older parts of it in `archive/`.

Messages are only appended, or marked. Reading the latest costs the same however many there are.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from context_agent import limits
from context_agent.errors import StoreError, warn
from context_agent.messages import Message, is_discarded
from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.archive import Archive, without_copies
from context_agent.store.attachments import AttachmentStore
from context_agent.store.formats.document import Document
from context_agent.store.formats.transcript import (
    HEADING,
    message_key,
    parse,
    parse_backwards,
    render,
)
from context_agent.store.retries import retry_on_conflict
from context_agent.store.store import Store

ROLL_OVER_BYTES = 1_000_000

_ENDS_IN_BLANK_LINE = lazy_pattern(r"\n[ \t]*\n\Z")

_STATUS = lazy_pattern(r" status=\w+(?=[ )])")


class StoredMessage(NamedTuple):
    """A message, and the file and line where it is stored."""

    message: Message
    path: str
    line: int


class Transcript:
    """Appends to a session's messages and reads them, across `chat.md` and its archive."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder
        self.path = f"{folder}/{layout.CHAT}"
        self.attachments = AttachmentStore(store, folder)
        self._title = layout.session_title(folder)
        self._archive = Archive(store, folder)

    def archives(self) -> list[str]:
        """The paths of the rolled-over parts, oldest first."""
        return self._archive.paths()

    def messages(self) -> list[Message]:
        """Everything that was said, oldest first."""
        return [stored.message for stored in self.backwards()][::-1]

    def forwards(self) -> Iterator[Message]:
        """The messages from the oldest on, reading no further than the caller goes."""
        chat = list(parse(self.store.find(self.path).text))
        for path in self.archives():
            entries = without_copies(list(parse(self.store.read(path).text)), chat)
            yield from (entry.message for entry in entries)
        yield from (entry.message for entry in chat)

    def recent(self, exchanges: int, back_to: str | None = None) -> list[StoredMessage]:
        """The last `exchanges` exchanges, oldest first, or fewer if a message has the key given.

        Those that were discarded do not count, and are left out.
        """
        found: list[StoredMessage] = []
        whole = 0
        for stored in self.backwards():
            found.append(stored)
            if stored.message.role == "user":
                if is_discarded(stored.message):
                    del found[whole:]
                    continue
                exchanges, whole = exchanges - 1, len(found)
            if not exchanges or (back_to and message_key(stored.message) == back_to):
                break
        return found[::-1]

    def exchanges(self) -> Iterator[list[StoredMessage]]:
        """Each user's message with all that follows it, from the newest on."""
        exchange = []
        for stored in self.backwards():
            exchange.append(stored)
            if stored.message.role == "user":
                yield exchange[::-1]
                exchange = []

    def backwards(self) -> Iterator[StoredMessage]:
        """The messages from the newest on, reading no further than the caller goes."""
        chat, entries = self.store.find(self.path), []
        for entry in parse_backwards(chat):
            entries.append(entry)
            yield StoredMessage(entry.message, chat.path, entry.line)
        for path in reversed(self.archives()):
            older = without_copies(list(parse(self.store.read(path).text)), entries)
            yield from (StoredMessage(entry.message, path, entry.line) for entry in reversed(older))

    @retry_on_conflict
    def append(self, messages: Sequence[Message]) -> None:
        """Store the messages together, with their secrets redacted.

        A caller who cannot tell whether this succeeded may repeat it: nothing is stored twice.
        """
        rendered = [(m.id, render(self.storable(m))) for m in messages]
        if not rendered:
            return
        with self.store.lock():
            try:
                document = self.roll_over()
            except StoreError as error:
                document = self.store.find(self.path)
                warn(f"{self.path} was not rolled over: {error}")
            if text := _not_yet_in(document, rendered):
                self.attachments.save(messages)
                self._write(document, text)

    def mark(self, requests: Sequence[StoredMessage], status: str | None) -> None:
        """Set the status in these messages' headings. Read them and call it under one lock."""
        end = f" status={status})" if status else ")"

        def marked(path: str, text: str) -> str:
            lines = text.split("\n")
            for n in (each.line - 1 for each in requests if each.path == path and each.message.id):
                if n < len(lines) and HEADING.match(lines[n]):
                    lines[n] = end.join(_STATUS.sub("", lines[n]).rsplit(")", 1))
            return "\n".join(lines)

        for path in {each.path for each in requests}:
            self.store.edit(path, partial(marked, path))

    def _write(self, document: Document, text: str) -> None:
        def after(present: str) -> str:
            if document.binary_line:  # its text leaves out the noise that it may end with
                return "\n\n" + text
            is_after_blank_line = bool(_ENDS_IN_BLANK_LINE.search(present[-100:]))
            missing = 2 - present.endswith("\n") - is_after_blank_line
            return ("\n" * missing if present else self._title) + text

        try:
            self.store.storage.append(document.path, document.encode_addition(after(document.text)))
        except UnicodeError:
            self.store.edit(self.path, lambda present: present + after(present))

    def render(self, messages: Sequence[Message]) -> str:
        """The whole text of a `chat.md` that holds just these messages."""
        return self._title + "".join(map(render, map(self.storable, messages)))

    def roll_over(self) -> Document:
        """Move the start of a long `chat.md` into `archive/`. Returns the file as it then is."""
        chat = self.store.find(self.path)
        if len(chat.raw or b"") <= ROLL_OVER_BYTES or chat.binary_line:
            return chat
        del chat  # it may be huge, and is about to be read again
        with self.store.lock():
            self._archive.take_from(self.path, ROLL_OVER_BYTES)
            return self.store.find(self.path)

    def storable(self, message: Message) -> Message:
        """The message as it would be stored."""
        limits.check("the message", len(message.content), limits.MESSAGE_CHARS, "characters")
        return self.store.redact_message(message)


def _not_yet_in(document: Document, rendered: list[tuple[str | None, str]]) -> str:
    """The text of the messages after the one, known by its id, that the file already ends with."""
    stored = (
        n for n, (id_, text) in enumerate(rendered, 1) if id_ and document.text.endswith(text)
    )
    return "".join(text for _, text in rendered[next(stored, 0) :])
