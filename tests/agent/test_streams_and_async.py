import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import ContextAgentError, ScriptedModel, ToolCall
from context_agent.context import session_lock
from tests.helpers import said, stored


async def collect(pieces):
    return [piece async for piece in pieces]


WAYS = {
    "chat": lambda agent, text: agent.chat(text),
    "achat": lambda agent, text: asyncio.run(agent.achat(text)),
    "stream": lambda agent, text: "".join(agent.stream(text)),
    "astream": lambda agent, text: "".join(asyncio.run(collect(agent.astream(text)))),
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_all_four_calls_run_the_same_turn(make_agent, root, way):
    def ping() -> str:
        return "pong"

    agent = make_agent(ScriptedModel([ToolCall("ping"), "<think>hm</think> It is up.\n"]), [ping])
    assert way(agent, "Remember that I like tea. Is it up?") == "It is up.\n"
    assert [role for role, _ in said(root)] == ["user", "assistant", "tool", "assistant"]
    assert "I like tea" in way(agent, "!notes")


def test_pieces_arrive_before_the_model_has_finished(make_agent):
    read = threading.Event()

    def model(prompt):
        yield "one"
        yield " two" if read.wait(10) else " too late"

    pieces = make_agent(model).stream("Count")
    assert next(pieces) == "one"
    read.set()
    assert list(pieces) == [" two"]


def test_a_stream_that_is_left_keeps_what_was_said(make_agent, root):
    agent = make_agent(ScriptedModel("one two three"))
    pieces = agent.stream("Count")
    next(pieces)
    assert agent.state.runtime.is_streaming
    pieces.close()
    assert said(root) == [("user", "Count"), ("assistant", "one")]
    assert stored(root)[1].status == "interrupted"
    assert not agent.state.runtime.is_streaming
    assert agent.chat("Go on") == "one two three"


def test_a_stream_that_is_left_open_gives_way_to_the_next_turn(make_agent, root, monkeypatch):
    monkeypatch.setattr(session_lock, "UNREAD_SECONDS", 0.01)
    agent = make_agent(ScriptedModel(["one two", "Sure."]))
    pieces = agent.stream("Count")
    next(pieces)
    agent.chat("Never mind")
    with pytest.raises(ContextAgentError, match="left unread"):
        next(pieces)
    assert [text for _, text in said(root)] == ["Count", "one", "Never mind", "Sure."]


def test_an_async_stream_that_is_left_keeps_what_was_said(make_agent, root):
    agent = make_agent(ScriptedModel(["one two", "Sure."]))

    async def main():
        async for _ in agent.astream("Count"):
            break
        await agent.achat("Never mind")

    asyncio.run(main())
    assert [text for _, text in said(root)] == ["Count", "one", "Never mind", "Sure."]


def test_chat_works_inside_a_running_loop_with_an_async_model(make_agent):
    async def model(prompt):
        await asyncio.sleep(0)
        return "From a coroutine."

    async def notebook_cell():
        return make_agent(model).chat("Hi")

    assert asyncio.run(notebook_cell()) == "From a coroutine."


def test_the_loop_runs_while_a_sync_model_a_tool_or_the_store_waits(make_agent, monkeypatch):
    loops = []

    def needs_the_loop(result=None):
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loops[0]).result(10)
        return result

    def ping() -> str:
        return needs_the_loop("pong")

    agent = make_agent(ScriptedModel([ToolCall("ping"), lambda _: needs_the_loop("Up.")]), [ping])
    storage = agent.memory._store.storage
    for name in ("read", "append", "replace", "list"):
        real = getattr(storage, name)
        monkeypatch.setattr(storage, name, lambda *a, real=real, **k: needs_the_loop(real(*a, **k)))

    async def main():
        loops.append(asyncio.get_running_loop())
        return await agent.achat("I keep bees. Remember that I like tea.")

    assert asyncio.run(main()) == "Up."


def test_cancelling_stops_the_tool_and_leaves_a_sound_store(make_agent, root):
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def wait() -> None:
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        agent = make_agent(ScriptedModel([ToolCall("wait"), "Fine."]), [wait])
        task = asyncio.create_task(agent.achat("Wait"))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.wait_for(cancelled.wait(), 10)
        return await agent.achat("Still there?")

    assert asyncio.run(main()) == "Fine."
    assert said(root)[2] == (
        "tool",
        "Error: the turn was interrupted; this call may still have run",
    )
    assert len(said(root)) == 5


@pytest.mark.parametrize("step", ["Recalling", "Asking the model", "Saving"])
def test_cancelling_at_any_step_stores_nothing_twice(make_agent, root, step):
    async def main():
        loop = asyncio.get_running_loop()

        def cancel_at_step(text):
            if text == step:
                loop.call_soon_threadsafe(task.cancel)

        task = asyncio.create_task(make_agent(progress_callback=cancel_at_step).achat("Hi"))
        await asyncio.wait([task])
        await make_agent().achat("Next")

    asyncio.run(main())
    *before, request, reply = said(root)
    assert (request, reply) == (("user", "Next"), ("assistant", "OK."))
    assert before == [("user", "Hi"), ("assistant", "OK.")][: len(before)]


def test_ctrl_c_keeps_the_message(make_agent, root):
    with pytest.raises(KeyboardInterrupt):
        make_agent(ScriptedModel(KeyboardInterrupt())).chat("A long question")
    assert said(root) == [("user", "A long question")]


def test_one_sessions_turns_each_see_the_one_before(make_agent):
    model = ScriptedModel(lambda prompt: f"seen {prompt.count('Assistant: seen')}")
    agents = [make_agent(model, enable_retrieval=False) for _ in range(2)]

    async def in_tasks():
        return await asyncio.gather(*(agents[0].achat(f"Task {n}?") for n in range(8)))

    with ThreadPoolExecutor(4) as pool:
        in_threads = [pool.submit(agents[1].chat, f"Thread {n}?") for n in range(4)]
        replies = [*asyncio.run(in_tasks()), *(future.result() for future in in_threads)]
    assert sorted(int(reply.split()[1]) for reply in replies) == list(range(12))


def test_waiting_turns_keep_their_order(make_agent, root):
    async def model(prompt):
        await asyncio.sleep(0.02)
        return "OK."

    async def main():
        agent = make_agent(model)
        await asyncio.gather(*(agent.achat(f"Number {n}?") for n in range(8)))

    asyncio.run(main())
    assert [text for _, text in said(root)[::2]] == [f"Number {n}?" for n in range(8)]


def test_chat_refuses_to_block_the_loop_of_the_turn_that_it_waits_for(make_agent):
    async def main():
        agent = make_agent()
        first = asyncio.create_task(agent.achat("First?"))
        await asyncio.sleep(0)
        with pytest.raises(ContextAgentError, match="use achat"):
            agent.chat("Second?")
        return await first

    assert asyncio.run(main()) == "OK."


def test_the_callers_context_variables_reach_the_model(make_agent):
    tenant = contextvars.ContextVar("tenant")
    tenant.set("north")
    assert make_agent(lambda _: tenant.get()).chat("Which?") == "north"
