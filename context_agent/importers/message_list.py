"""Lists of messages in OpenAI's style or one of its dialects, with their ids and times."""

from collections.abc import Iterable
from dataclasses import replace

from context_agent import limits
from context_agent.errors import ArgumentError
from context_agent.models.foreign_messages import MessageReader, is_message
from context_agent.models.images import check_limits, split_images
from context_agent.models.json_fields import Record, checked, label
from context_agent.sessions.found import FoundSession, Place, is_our_id

_TIME_KEYS = "timestamp", "created_at", "create_time", "created", "time", "ts"


def is_conversation(value: object) -> bool:
    messages = value.get("messages") if isinstance(value, dict) else value
    return isinstance(messages, list) and any(map(is_message, messages))


def read(value: Record | list[object], name: str, place: Place) -> FoundSession:
    """A list of messages, or an object with one. `name` stands in for an id."""
    record = value if isinstance(value, dict) else {"messages": value}
    own = label(record, "session_id", "conversation_id", "thread_id")
    session = FoundSession("messages", own or name, has_identity=False)
    session.created = place.time(record, *_TIME_KEYS)
    session.updated = place.time(record, "updated_at", "update_time", "last_modified")
    session.info = {"title": label(record, "title", "name"), "model": label(record, "model")}
    SessionBuilder(session).add_all(record["messages"], place)
    return session


class SessionBuilder:
    """Adds an export's messages to a session. One that cannot be read is reported and skipped."""

    def __init__(self, session: FoundSession) -> None:
        self.session = session
        self._reader = MessageReader(session.thoughts)

    def add_all(self, records: Iterable[object], place: Place) -> None:
        for number, record in enumerate(records, 1):
            self.add(record, place.within(f"message {number}"))

    def add(self, value: object, place: Place) -> None:
        with place.guard():
            record = checked(value, dict, "a message")
            # The images of a message that we exported come back. Other exports' are read as a word.
            is_ours = record.get("role") == "user" and is_our_id(label(record, "id"))
            record, images = split_images(record) if is_ours else (record, ())
            check_limits(images, "the message")
            thoughts = len(self.session.thoughts)
            messages = self._reader.read(record)
            is_null = "role" in record and record.get("content", record.get("text")) is None
            if is_null and not messages and len(self.session.thoughts) == thoughts:
                raise ArgumentError("the message's `content` is null")
            own, time = label(record, "id"), place.time(record, *_TIME_KEYS)
            for n, message in enumerate(messages):
                limits.check(
                    "the message", len(message.content), limits.MESSAGE_CHARS, "characters"
                )
                key = f"{own}/{n}" if own and n else own or None
                message = replace(message, id=key, timestamp=time, attachments=() if n else images)
                self.session.messages.append(message)
