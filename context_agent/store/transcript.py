"""One session's messages: `chat.md`, and the older parts of it in `archive/`.

Messages are only ever appended. Reading the latest ones costs the same however many there are.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from context_agent import limits
from context_agent.messages import Message, now
from context_agent.store import layout
from context_agent.store.document import Document
from context_agent.store.store import Revision, Store, keeps_changing
from context_agent.store.transcript_format import (
    HEADING,
    message_key,
    parse,
    parse_backwards,
    preamble,
    render,
)

ROLL_OVER_BYTES = 1_000_000


class Said(NamedTuple):
    """A stored message, and where."""

    message: Message
    path: str
    line: int


class Transcript:
    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder
        self.path = f"{folder}/{layout.CHAT}"
        self._title = layout.session_title(folder)

    def archives(self) -> list[str]:
        """The paths of the rolled-over parts, oldest first."""
        listed = self.store.storage.list(f"{self.folder}/{layout.ARCHIVE}", suffix=".md")
        return sorted(path for path in listed if not layout.is_stray_copy(path))

    def messages(self) -> list[Message]:
        """Everything that was said, oldest first."""
        return [said.message for said in self.backwards()][::-1]

    def forwards(self) -> Iterator[Message]:
        """The messages from the oldest on, reading no further than the caller goes."""
        for path in [*self.archives(), self.path]:
            yield from (entry.message for entry in parse(self.store.find(path).text))

    def recent(self, exchanges: int, back_to: str | None = None) -> list[Said]:
        """The last `exchanges` exchanges, oldest first, or fewer if a message has the key given."""
        found = []
        for said in self.backwards():
            found.append(said)
            exchanges -= said.message.role == "user"
            if not exchanges or (back_to and message_key(said.message) == back_to):
                break
        return found[::-1]

    def backwards(self) -> Iterator[Said]:
        """The messages from the newest on, reading no further than the caller goes."""
        newer_ids: set[str | None] = set()
        for document in self._documents_backwards():
            ids: set[str | None] = set()
            for entry in parse_backwards(document.text):
                # An interrupted roll-over leaves messages in two files until the next one.
                if not entry.message.id or entry.message.id not in newer_ids:
                    ids.add(entry.message.id)
                    yield Said(entry.message, document.path, entry.line)
            newer_ids = ids if document.path.lower() == self.path.lower() else newer_ids

    def append(self, messages: Sequence[Message]) -> None:
        """Store the messages together, as they are but for their secrets."""
        text = "".join(render(self.storable(message)) for message in messages)
        if not text:
            return
        with self.store.lock():
            document = self.roll_over()
            if not document.raw:
                text = self._title + text
            elif not document.text.endswith("\n\n"):
                text = ("\n" if document.text.endswith("\n") else "\n\n") + text
            try:
                self.store.storage.append(document.path, document.encode_addition(text))
            except UnicodeEncodeError:
                self.store.edit(self.path, lambda present: present + text)

    def render(self, messages: Sequence[Message]) -> str:
        """The whole text of a `chat.md` that holds just these messages."""
        return self._title + "".join(map(render, map(self.storable, messages)))

    def roll_over(self) -> Document:
        """Move the start of a long `chat.md` into `archive/`, and return the file as it then is."""
        document = self.store.find(self.path)
        if len(document.raw or b"") <= ROLL_OVER_BYTES or document.binary_line:
            return document
        del document  # it may be huge, and is about to be read again
        with self.store.lock():
            document = self.store.find(self.path)
            cuts = _cuts(document)
            if len(cuts) < 2:
                return document
            # The copies come first: a crash then leaves messages twice, and never not at all.
            written = self._archive(document.text, cuts)
            if not self.store.apply(self._without(document, cuts[0], cuts[-1])):
                for path in written:  # edited meanwhile, so the next turn starts afresh
                    self.store.storage.delete(path)
            return self.store.find(self.path)

    def _without(self, document: Document, start: int, end: int) -> Revision:
        raw, head, tail = document.raw or b"", document.text[:start], document.text[end:]
        if raw.startswith(head.encode()) and raw.endswith(tail.encode()) and not document.bom:
            # Matching a huge file's lines, to keep their bytes, would take five times its size.
            return Revision(document.path, raw, (head + tail).encode())
        return self.store.revise(document, head + tail)

    def _archive(self, text: str, cuts: list[int]) -> list[str]:
        storage, archives = self.store.storage, self.archives()
        numbers = [re.match(r"\d*", path.rpartition("/")[2]) for path in archives]
        number = max((int(found[0] or 0) for found in numbers if found), default=0)
        stamps = storage.list(f"{self.folder}/{layout.ARCHIVE}", suffix=".md")
        written = []
        for start, end in pairwise(cuts):
            part = (self._title + text[start:end]).encode()
            if any(
                stamps[path][0] == len(part) and storage.read(path) == part for path in archives
            ):
                continue  # copied before a crash
            number += 1
            path = f"{self.folder}/{layout.ARCHIVE}/{number:05}-{now():%Y%m%d-%H%M%S}.md"
            if not storage.replace(path, part, None):
                raise keeps_changing(path)
            written.append(path)
        return written

    def _documents_backwards(self) -> Iterator[Document]:
        yield self.store.find(self.path)
        for path in reversed(self.archives()):
            yield self.store.read(path)

    def storable(self, message: Message) -> Message:
        """The message as it would be stored."""
        limits.check("the message", len(message.content), limits.MESSAGE_CHARS, "characters")
        redact = self.store.redact_json
        calls = [replace(call, arguments=redact(call.arguments)) for call in message.tool_calls]
        return replace(message, content=redact(message.content), tool_calls=tuple(calls))


def _cuts(document: Document) -> list[int]:
    """Where the parts start and end. Later appends do not move these, so a retry cuts alike."""
    text = document.text
    bytes_per_char = len(document.raw or b"") / max(len(text), 1)
    part = int(0.75 * ROLL_OVER_BYTES / max(1, round(bytes_per_char + 0.25)))
    cuts = [len(preamble(text))]
    while (len(text) - cuts[-1]) * bytes_per_char > 0.95 * ROLL_OVER_BYTES:
        if not (heading := HEADING.search(text, cuts[-1] + part)):
            break
        cuts.append(heading.start())
    return cuts
