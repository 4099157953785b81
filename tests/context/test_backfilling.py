"""Recording a conversation under its own days."""

from datetime import UTC, date, datetime

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from context_agent import AgentConfig, ArgumentError, FileSessionManager, Memory, SessionMemory

THEN = datetime(2024, 2, 28, 23, 15, tzinfo=UTC)
ASKED = "Remind me to collect the kiln tomorrow."
DATED = {"role": "user", "content": ASKED, "timestamp": "2024-02-28T23:15:00Z"}


def record(root, message, reply, zone="UTC"):
    with SessionMemory(root, "old", AgentConfig(timezone=zone)) as session:
        session.record(message, reply)


def times(root):
    return [each.timestamp for each in FileSessionManager(root).load_conversation("old")]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        (DATED, "Will do."),
        (ASKED, [DATED, {"role": "assistant", "content": "Will do."}]),
        (ASKED, {"role": "assistant", "content": "Will do.", "created_at": THEN.timestamp()}),
        (HumanMessage(ASKED, additional_kwargs={"timestamp": THEN}), AIMessage("Will do.")),
    ],
)
@pytest.mark.parametrize(("zone", "due"), [("UTC", "2024-02-29"), ("Asia/Tokyo", "2024-03-01")])
def test_the_turn_and_its_cue_count_from_the_messages_time(root, message, reply, zone, due):
    record(root, message, reply, zone)
    assert times(root) == [THEN, THEN]
    [todo] = Memory(root).todos()
    assert todo.due == date.fromisoformat(due)
    assert (todo.due - todo.date).days == 1


def test_an_old_cue_leaves_newer_notes_alone(root):
    memory = Memory(root)
    memory.remember("I own a kiln")
    memory.todo("Fire the kiln", due=date(2040, 1, 1))
    before = memory.notes() + memory.todos()
    for words in ("Forget that I own a kiln.", "Move the kiln todo to Monday."):
        record(root, DATED | {"content": words}, "Done.")
    assert memory.notes() + memory.todos() == before


def test_a_reply_keeps_a_time_of_its_own(root):
    later = THEN.replace(minute=20)
    record(root, DATED, {"role": "assistant", "content": "Will do.", "timestamp": later})
    assert times(root) == [THEN, later]


def test_nothing_is_stored_under_a_wrong_day(root):
    with pytest.raises(ArgumentError, match="timestamp must be"):
        record(root, DATED | {"timestamp": "02/03/2024"}, "Will do.")
    assert times(root) == []
