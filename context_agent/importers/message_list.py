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


def recognises(record: Record) -> bool:
    return isinstance(messages := record.get("messages"), list) and any(map(is_message, messages))


def read(record: Record, name: str, place: Place) -> FoundSession:
    own = label(record, "session_id", "conversation_id", "thread_id")
    builder = SessionBuilder("messages", "", own or name, record, place)
    builder.add_all(record["messages"], place)
    return builder.session


class SessionBuilder:
    """Makes a session of an export's messages. One that cannot be read is reported and skipped.

    `head` has the conversation's times, title and model. `name` stands in if it has no `own` id.
    """

    def __init__(self, tool: str, own: str, name: str, head: Record, place: Place) -> None:
        self.session = session = FoundSession(tool, own or name, has_identity=bool(own))
        session.created = place.time(head, *_TIME_KEYS)
        session.updated = place.time(head, "updated_at", "update_time", "last_modified")
        session.info["title"] = label(head, "title", "name")
        session.info["model"] = label(head, "model", "default_model_slug", "current_model")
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
