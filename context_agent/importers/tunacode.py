"""A session file of tunacode. Its summary stands for messages that the file no longer holds."""

from dataclasses import asdict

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
    builder = SessionBuilder("tunacode", label(record, "session_id"), name, record, place)
    session = builder.session
    session.info["user_config"] = {key: record[key] for key in _SETTINGS if record.get(key)}
    with place.guard():
        session.summary = get(get(record, "compaction", dict), "summary", str)
        session.thoughts += map(words_in, get(record, "thoughts", list))
        if usage := get(record, "session_total_usage", dict):
            counts = {key: count for key, count in usage.items() if type(count) is int}
            session.info["usage"] = asdict(Usage(counts.get("input", 0), counts.get("output", 0)))
    builder.add_all(map(_without_uptime, get(record, "messages", list)), place)
    return session


def _without_uptime(message: object) -> object:
    """Times are milliseconds, but some count from the machine's start and could pass as seconds."""
    if isinstance(message, dict) and isinstance(count := message.get("timestamp"), int | float):
        return message | {"timestamp": count if from_epoch(count, 1000) else None}
    return message
