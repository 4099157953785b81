"""A caller's timeout after the reply is stored, and the retry that follows it."""

import asyncio
import json
import threading
from datetime import timedelta
from itertools import count

import pytest

from context_agent import AgentConfig, ScriptedModel, SessionMemory, ToolCall
from context_agent.context import delivery
from context_agent.sessions.recorder import TurnRecorder
from tests.helpers import said, stored
from tests.slow_upkeep import SAID, SlowUpkeep


@pytest.fixture
def upkeep():
    with SlowUpkeep() as upkeep:
        yield upkeep


@pytest.fixture
def new_agent(make_agent, upkeep):
    numbers = count(1)
    return lambda: make_agent(lambda _: f"Reply {next(numbers)}", upkeep_llm=upkeep)


async def read(stream):
    return "".join([piece async for piece in stream])


CALLS = {"achat": lambda a: a.achat(SAID), "astream": lambda a: read(a.astream(SAID))}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("restarted", [False, True])
def test_the_retry_gets_the_stored_reply_and_the_notes_are_taken(
    new_agent, upkeep, root, call, restarted
):
    agent = new_agent()
    upkeep.time_out(call(agent))
    agent = new_agent() if restarted else agent
    assert asyncio.run(call(agent)) == "Reply 1"  # while upkeep is still as slow
    assert said(root) == [("user", SAID), ("assistant", "Reply 1")]
    upkeep.hurry()
    agent.close()
    (note,) = agent.memory.notes()
    assert note.source == f"main/{stored(root)[0].id}"
    assert agent.chat(SAID) == "Reply 2"


def test_a_retry_runs_no_tool_again(make_agent, upkeep, root):
    orders = []

    def order(item: str) -> str:
        """Place an order."""
        orders.append(item)
        return "placed"

    call = ToolCall("order", {"item": "hive"})
    agent = make_agent(ScriptedModel([call, "Ordered."]), [order], upkeep_llm=upkeep)
    upkeep.time_out(agent.achat(SAID))
    assert (agent.chat(SAID), orders, len(said(root))) == ("Ordered.", ["hive"], 4)
    upkeep.hurry()


def test_a_timeout_while_the_reply_is_being_written(new_agent, upkeep, root, monkeypatch):
    agent, save, cancelled = new_agent(), TurnRecorder.save, threading.Event()

    async def main():
        task, loop = asyncio.create_task(agent.achat(SAID)), asyncio.get_running_loop()

        def cancel_and_save(*arguments):
            loop.call_soon_threadsafe(lambda: (task.cancel(), cancelled.set()))
            cancelled.wait()
            save(*arguments)

        monkeypatch.setattr(TurnRecorder, "save", cancel_and_save)
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    upkeep.hurry()
    assert (agent.chat(SAID), len(said(root))) == ("Reply 1", 2)


@pytest.mark.parametrize("between", ["another message", "a clear", "a long wait"])
def test_the_same_words_are_otherwise_a_new_request(new_agent, upkeep, monkeypatch, between):
    agent = new_agent()
    upkeep.time_out(agent.achat(SAID))
    upkeep.hurry()
    if between == "another message":
        assert agent.chat("Hello?") == "Reply 2"
    elif between == "a clear":
        agent.clear_chat_history()
    else:
        later = delivery.now() + delivery.RETRY_WINDOW + timedelta(seconds=1)
        monkeypatch.setattr(delivery, "now", lambda: later)
    assert agent.chat(SAID) != "Reply 1"


WITH_A_KEY = f"{SAID} Deploy with API_KEY=a8Kd92LmQ0zX7bN1"


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        ("a8Kd92LmQ0zX7bN1", "Reply 1"),
        ("Zp31Vv8Hh5Ttq9W2", "Reply 2"),
        ("[redacted secret]", "Reply 2"),
    ],
)
def test_a_request_with_another_secret_is_no_retry(new_agent, upkeep, root, key, reply):
    upkeep.time_out(new_agent().achat(WITH_A_KEY))
    upkeep.hurry()
    assert new_agent().chat(f"{SAID} Deploy with API_KEY={key}") == reply
    asked = {text for role, text in said(root) if role == "user"}
    assert asked == {f"{SAID} Deploy with API_KEY=[redacted secret]"}


def test_the_store_alone_cannot_confirm_a_held_requests_secret(new_agent, upkeep, monkeypatch):
    upkeep.time_out(new_agent().achat(WITH_A_KEY))
    upkeep.hurry()
    monkeypatch.setattr(delivery, "_HMAC_KEY", b"that of another process")
    assert new_agent().chat(WITH_A_KEY) == "Reply 2"


def test_a_timeout_before_the_reply_does_not_hold_the_last_one(make_agent, upkeep):
    agent = make_agent(lambda _: "First", enable_structured_notes=False)
    agent.chat("next")
    agent.llm = upkeep
    upkeep.time_out(agent.achat("next"))
    agent.llm = lambda _: "Second"
    assert agent.chat("next") == "Second"


def test_a_reader_who_stops_after_the_last_piece_has_had_the_reply(new_agent, upkeep):
    agent = new_agent()
    upkeep.hurry()
    stream = agent.stream(SAID)
    assert next(stream) == "Reply 1"
    stream.close()
    assert agent.chat(SAID) == "Reply 2"


@pytest.mark.parametrize(("again", "replies"), [("Nice.", ["Nice."]), ("Oh!", ["Nice.", "Oh!"])])
def test_recording_again_stores_only_another_reply(root, upkeep, again, replies):
    with SessionMemory(root, "main", AgentConfig(upkeep_llm=upkeep)) as session:
        upkeep.time_out(session.arecord(SAID, "Nice."))
        upkeep.hurry()
        session.record(SAID, again)
    assert [text for _, text in said(root)[1::2]] == replies
    assert len(session.memory.notes()) == 1


@pytest.mark.parametrize("mark", ["x", {"id": 1}, {"since": "never"}])
def test_a_damaged_mark_holds_nothing(new_agent, upkeep, root, mark):
    upkeep.time_out(new_agent().achat(SAID))
    upkeep.hurry()
    info = json.loads((path := root / "sessions/main/session.json").read_text())
    info["held_reply"] = info["held_reply"] | mark if isinstance(mark, dict) else mark
    path.write_text(json.dumps(info))
    assert new_agent().chat(SAID) == "Reply 2"
