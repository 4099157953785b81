"""A session's `archive/`: moving the start of a long `chat.md` there, so that it stays editable.

The parts are written before `chat.md` is cut, so a crash may duplicate messages but loses none.
Readers skip the copies in the archive, and the next roll-over removes them.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from context_agent.errors import StoreError
from context_agent.messages import now
from context_agent.store import layout
from context_agent.store.conflict_copies import find_copies
from context_agent.store.formats.document import Document
from context_agent.store.formats.image_links import one_folder_down
from context_agent.store.formats.transcript import HEADING, Entry, message_key, parse, preamble
from context_agent.store.retries import keeps_changing
from context_agent.store.store import Store


class Archive:
    """The numbered files that hold a session's older messages."""

    def __init__(self, store: Store, session_folder: str) -> None:
        self._store = store
        self._folder = f"{session_folder}/{layout.ARCHIVE}"
        self._title = layout.session_title(session_folder)

    def paths(self) -> list[str]:
        """The parts, oldest first."""
        listed = self._store.storage.list(self._folder, suffix=".md")
        copies = find_copies(listed).keys()
        return sorted(filter(layout.kind_of, listed.keys() - copies))

    def take_from(self, path: str, most_bytes: int) -> None:
        """Leave less than `most_bytes` in the transcript at `path`. Call it under the lock."""
        chat = self._store.find(path)
        if len(cuts := _cuts(chat, most_bytes)) < 2:
            return
        self._remove_copies(chat)
        try:
            self._write_parts(chat, cuts)
            rest = chat.text[: cuts[0]] + chat.text[cuts[-1] :]
            if not self._store.apply(self._store.revise(chat, rest)):
                self._remove_copies(chat)  # it was edited meanwhile, so the next turn starts afresh
        except StoreError:
            self._remove_copies(self._store.find(path))  # on a full disk, this also makes room
            raise

    def _write_parts(self, chat: Document, cuts: list[int]) -> None:
        numbers = (re.match(r"\d{1,9}", path.rpartition("/")[2]) for path in self.paths())
        last = max((int(number[0]) for number in numbers if number), default=0)
        for number, (start, end) in enumerate(pairwise(cuts), last + 1):
            path = f"{self._folder}/{number:05}-{now():%Y%m%d-%H%M%S}.md"
            if not self._store.storage.replace(path, self._part(chat, start, end), None):
                raise keeps_changing(path)

    def _part(self, chat: Document, start: int, end: int) -> bytes:
        """In UTF-8, unless that would make a guessed code page permanent."""
        text = self._title + relinked(chat.text[start:end])
        return chat.encode(text) if chat.encoding.guess else text.encode()

    def _remove_copies(self, chat: Document) -> None:
        paths = self.paths()
        current = list(parse(chat.text)) if paths else []
        for path in reversed(paths):
            part = self._store.read(path)
            entries = list(parse(part.text))
            own = without_copies(entries, current)
            if len(own) == len(entries):
                return
            if own:
                text = preamble(part.text) + "".join(part.text[e.start : e.end] for e in own)
                self._store.apply(self._store.revise(part, text))
            else:
                self._store.storage.delete(path)


def without_copies(part: Sequence[Entry], chat: Sequence[Entry]) -> Sequence[Entry]:
    """The messages of an archived part that are not also in `chat.md`."""
    current = {_identity(entry): entry.message for entry in chat}
    keys = [_identity(entry) for entry in part]
    # Words can be said twice, and people copy a heading with its id, but not for most of a part.
    if 2 * len(current.keys() & keys) > len(keys):
        return [entry for entry, key in zip(part, keys, strict=True) if key not in current]
    return [e for e in part if not e.message.id or e.message != current.get(_identity(e))]


def relinked(text: str) -> str:
    """The messages with links to their images that work from the archive."""
    if one_folder_down(text) == text:
        return text
    parts = ((entry.message, text[entry.start : entry.end]) for entry in parse(text))
    moved = (one_folder_down(part) if message.attachments else part for message, part in parts)
    return preamble(text) + "".join(moved)


def _identity(entry: Entry) -> tuple[object, ...]:
    """An id alone will not do, as other programs count from 1 again each day."""
    return message_key(entry.message), entry.message.role, entry.message.timestamp


def _cuts(chat: Document, most_bytes: int) -> list[int]:
    """Where in the text the parts start and end."""
    most = most_bytes * len(chat.text) / max(len(chat.raw or b""), 1)
    cuts = [len(preamble(chat.text))]
    while len(chat.text) - cuts[-1] > 0.95 * most:
        if not (heading := HEADING.search(chat.text, cuts[-1] + max(1, int(0.75 * most)))):
            break
        cuts.append(heading.start())
    return cuts
