"""A session file of tunacode. Its summary stands for messages that the file no longer holds."""

from dataclasses import asdict

from context_agent.errors import ArgumentError
from context_agent.importers.message_list import SessionBuilder
from context_agent.models.json_fields import Record, get, label
from context_agent.models.message_times import from_epoch
from context_agent.models.model import Usage
from context_agent.models.replies import words_in
from context_agent.sessions.found import FoundSession, Place

_SETTINGS = ("project_id", "working_directory", "selected_skill_names")


def recognises(record: Record) -> bool:
    return {"session_id", "project_id", "messages"} <= record.keys()


def read(record: Record, name: str, place: Place) -> FoundSession:
    own = label(record, "session_id")
    session = FoundSession("tunacode", own or name, has_identity=bool(own))
    session.created = place.time(record, "created_at")
    session.updated = place.time(record, "last_modified")
    session.info = {
        "model": label(record, "current_model"),
        "user_config": {key: record[key] for key in _SETTINGS if record.get(key)},
    }
    with place.guard():
        session.summary = get(get(record, "compaction", dict), "summary", str)
    with place.guard():
        session.thoughts += map(words_in, get(record, "thoughts", list))
    with place.guard():
        usage = get(record, "session_total_usage", dict)
        if usage:
            session.info["usage"] = asdict(Usage(_count(usage, "input"), _count(usage, "output")))
    SessionBuilder(session).add_all(map(_without_uptime, get(record, "messages", list)), place)
    return session


def _count(usage: Record, key: str) -> int:
    try:
        return int(usage.get(key) or 0)
    except (ValueError, TypeError, OverflowError) as error:
        raise ArgumentError(f"the usage's `{key}` should be a number") from error


def _without_uptime(message: object) -> object:
    """Times are milliseconds, but some count from the machine's start and could pass as seconds."""
    if isinstance(message, dict) and isinstance(count := message.get("timestamp"), int | float):
        return message | {"timestamp": count if from_epoch(count, 1000) else None}
    return message
