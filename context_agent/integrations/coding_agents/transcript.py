"""What is kept of a client's transcript, whichever client wrote it.

Each message gets an id that is the same whenever and wherever it is read, so it is stored once.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from context_agent import limits
from context_agent.messages import Message, ToolCall
from context_agent.models.json_fields import Record
from context_agent.sessions.found import FoundSession, Place, digest
from context_agent.store.layout import safe_name
from context_agent.text.tokens import cut_middle
from context_agent.text.wrappers import PrivateText, without_wrappers

if TYPE_CHECKING:
    from context_agent.sessions.intake import SessionUpdate, SessionWriter

_COMMAND_KEYS = "command", "cmd"
_PATH_KEYS = "file_path", "filePath", "notebook_path", "absolute_path", "dir_path", "path"
_LONGEST_COMMAND = 400


class Transcript:
    """An adapter tells it what was said, in order."""

    def __init__(self, client: str, place: Place) -> None:
        self.client, self.place = client, place
        self.session_id = ""
        self.is_sub_agent = False
        """Then its "user" is another model, and nothing of it is stored."""
        self._messages: dict[str, Message] = {}
        self._private = PrivateText()
        self._prompt_id = ""

    @property
    def messages(self) -> list[Message]:
        return [] if self.is_sub_agent else list(self._messages.values())

    def prompt(self, identity: object, text: str, time: datetime | None) -> None:
        """`identity` tells it from the same words at another time, and is the same in a fork."""
        words = self._kept(without_wrappers(text))
        self._prompt_id = digest(self.client, identity, words)
        if words:
            self._add(Message("user", words, id=self._prompt_id, timestamp=time))

    def reply(self, text: str, time: datetime | None) -> None:
        """It is known by its prompt and its words, as a hook may have it before the transcript."""
        if words := self._kept(text):
            key = self._id("".join(words.split()))
            self._add(Message("assistant", words, id=key, timestamp=time))

    def end_with(self, reply: str, time: datetime) -> None:
        """Add the reply that an event gives, unless the client has written it down already."""
        last = next(reversed(self._messages.values()), None)
        end = last.content if last and last.role == "assistant" else ""
        if last and not (end and self._kept(reply).endswith(end)):
            self.reply(reply, time)

    def call(self, name: object, arguments: object, time: datetime | None) -> None:
        """Only its command and its path are kept, since the rest is often a whole file."""
        given = arguments if isinstance(arguments, dict) else {}
        command, path = (
            self._kept(next((given[key] for key in keys if isinstance(given.get(key), str)), ""))
            for keys in (_COMMAND_KEYS, _PATH_KEYS)
        )
        kept = {"command": _start_of(command), "path": _start_of(path)}
        if kept := {key: value for key, value in kept.items() if value}:
            key = self._id(name, kept)
            calls = (ToolCall(str(name), kept, f"call_{key}"),)
            self._add(Message("assistant", "", tool_calls=calls, id=key, timestamp=time))

    def add_to(self, writer: "SessionWriter", holders: dict[str, str]) -> list["SessionUpdate"]:
        """A fork starts with a copy of its original. So a message stays where it was stored first.

        `holders` has the stored session's id by the message's, and gains this one's messages.
        """
        name, said = session_name(self.client, self.session_id), self.messages
        if not (own := [each for each in said if holders.setdefault(str(each.id), name) == name]):
            return []
        found = FoundSession(self.client, name, is_known_by_ids=True, messages=own)
        found.created = said[0].timestamp
        return writer.add(found, self.place)

    def _id(self, *content: object) -> str:
        return digest(self._prompt_id or self.session_id, *content)

    def _kept(self, text: str) -> str:
        return cut_middle(self._private.removed_from(text).strip(), limits.MESSAGE_CHARS)

    def _add(self, message: Message) -> None:
        self._messages.setdefault(str(message.id), message)


def _start_of(command: str) -> str:
    """Further lines are mostly a file's text. No word is cut: half a key would not be redacted."""
    line = command.replace("\\\n", " ").partition("\n")[0]
    if len(line) > _LONGEST_COMMAND:
        line = line[:_LONGEST_COMMAND].rpartition(" ")[0]
    return line if line == command else f"{line} …"


def json_lines(lines: Iterable[bytes], place: Place | None = None) -> Iterator[Record]:
    """One line at a time. An unfinished last line is no fault, as the client may be writing it."""
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            if place and line.endswith(b"\n") and line.strip():
                place.line(number).report("not valid JSON")
        else:
            if isinstance(record, dict):
                yield record


def dig(value: Any, *keys: str) -> Any:
    """A nested field, or None. Formats change often, so another shape is never an error."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects_in(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def text_in(content: object, separator: str = "\n") -> str:
    """From a string, or from the parts of a list that have a `text` and are no thought."""
    if isinstance(content, str):
        return content
    texts = (part.get("text") for part in objects_in(content) if not part.get("thought"))
    return separator.join(text for text in texts if isinstance(text, str))


def session_name(client: str, session_id: str) -> str:
    return safe_name(f"{client}-{session_id}")
