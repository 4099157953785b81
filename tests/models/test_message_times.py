from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from openai.types.chat import ChatCompletionMessage

from context_agent import ArgumentError, Message
from context_agent.models.message_reader import read_reply, read_request
from context_agent.models.message_times import with_shared_times
from context_agent.text.dates.local import local_day

THEN = datetime(2025, 4, 7, 9, 30, tzinfo=UTC)
DENVER = ZoneInfo("America/Denver")


def stored_time(value, key="timestamp"):
    request = read_request({"role": "user", "content": "Hello", key: value})
    return with_shared_times([request], DENVER)[0].timestamp


@pytest.mark.parametrize(
    "value",
    [
        THEN,
        "2025-04-07T09:30:00Z",
        "2025-04-07 11:30:00.123456789+02:00",
        "2025-04-07T03:30",
        THEN.astimezone(DENVER).replace(tzinfo=None),
        THEN.timestamp(),
        int(THEN.timestamp()) * 1000,
        f"{THEN.timestamp():.6f}",
    ],
)
@pytest.mark.parametrize("key", ["timestamp", "created_at"])
def test_a_time_is_read_in_any_common_form(key, value):
    assert stored_time(value, key) == THEN


@pytest.mark.parametrize("value", ["2025-04-07", date(2025, 4, 7), "2025-04-07T18:00:00-06:00"])
def test_a_message_stays_on_the_users_day(value):
    assert local_day(stored_time(value), DENVER) == date(2025, 4, 7)


@pytest.mark.parametrize("value", ["at noon", "07/04/2025", 12.5, "nan", True, [1], "0001-01-01"])
def test_a_timestamp_that_is_no_time_is_refused(value):
    with pytest.raises(ArgumentError, match="message: timestamp must be"):
        stored_time(value)
    assert stored_time(value, "time") is None


@pytest.mark.parametrize(
    "message",
    [
        Message("user", "Hello", timestamp=THEN),
        HumanMessage("Hello", additional_kwargs={"timestamp": THEN.isoformat()}),
        HumanMessage("Hello", response_metadata={"timestamp": THEN}),
        HumanMessage([{"type": "text", "text": "Hello"}], timestamp=THEN),
    ],
)
def test_a_request_keeps_its_time_in_any_shape(message):
    assert read_request(message).timestamp == THEN


def test_each_part_of_a_reply_keeps_its_time():
    call = {"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"}
    reply = [
        call | {"timestamp": THEN},
        {"type": "function_call_output", "call_id": "a", "output": "Rain", "timestamp": THEN},
        AIMessage("Wet.", additional_kwargs={"created_at": THEN}),
        ChatCompletionMessage(role="assistant", content="Take a coat.", timestamp=THEN),
    ]
    assert [each.timestamp for each in read_reply(reply)] == [THEN] * 4


def test_a_providers_clock_is_not_the_messages():
    [reply] = read_reply(AIMessage("Wet.", response_metadata={"created_at": THEN.timestamp()}))
    assert reply.timestamp is None


def test_messages_without_a_time_take_a_neighbours():
    later = THEN.replace(hour=10)
    turn = [Message("user", "", timestamp=time) for time in (None, THEN, None, later, None)]
    assert [each.timestamp for each in with_shared_times(turn, None)] == [THEN] * 3 + [later] * 2
    assert with_shared_times(turn[:1], None)[0].timestamp is None
