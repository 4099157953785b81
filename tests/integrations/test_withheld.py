"""What other middleware blocks or makes up is not remembered, wherever it stands in the list."""

import asyncio
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    before_agent,
    before_model,
    wrap_model_call,
)
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from context_agent.integrations.langchain import MemoryMiddleware

THREAD = {"configurable": {"thread_id": "t"}}


class BadRequest(Exception):
    status_code = 400


def tide() -> str:
    """The next high tide."""
    return "06:40"


def stopping(hook, *notice):
    @hook(can_jump_to=["end"])
    def guard(state, runtime):
        if "diagnosis" in state["messages"][-1].text:
            return {"messages": [AIMessage(each) for each in notice], "jump_to": "end"}
        return None

    return guard


@wrap_model_call
def answering(request, handler):
    is_blocked = "diagnosis" in request.state["messages"][-1].text
    return AIMessage("Not here.") if is_blocked else handler(request)


@pytest.fixture(params=["checkpointer", "no history", "whole history"])
def talk(request, root, model):
    """`talk(other, place, *texts)`, with the memory at that place and a restart for each text."""

    def talk(other, place, *texts):
        saver, history = InMemorySaver() if request.param == "checkpointer" else None, []
        for text in texts:
            middleware = [other] if other else []
            middleware.insert(place, MemoryMiddleware(root))
            agent = create_agent(model, [tide], middleware=middleware, checkpointer=saver)
            history = [*(history if request.param == "whole history" else []), ("user", text)]
            with suppress(BadRequest, PermissionError):
                last = agent.invoke({"messages": history}, THREAD)["messages"][-1]
                history += [("ai", last.text)] if last.type == "ai" else []

    return talk


@pytest.mark.parametrize(
    ("guard", "place"),
    [
        (stopping(before_agent, "Not here."), 1),
        (stopping(before_model), 0),
        (answering, 0),
        (answering, 1),
    ],
)
def test_a_blocked_message_is_neither_stored_nor_sent(talk, model, root, stored, guard, place):
    talk(guard, place, "Remember that Jo's diagnosis is gout.", "How is Jo?")
    assert "gout" not in str([model.requests, model.upkeep_requests])
    assert not [
        each for each in root.rglob("*.*") if each.is_file() and b"gout" in each.read_bytes()
    ]
    assert stored() == ["How is Jo?", "Fine."]


@pytest.mark.parametrize("talk", ["checkpointer"], indirect=True)
def test_a_guardrail_may_block_by_raising(talk, model, stored):
    @before_model
    def guard(state, runtime):
        if "@" in state["messages"][-1].text:
            raise PermissionError

    talk(guard, 0, "Hello", "Write to jo@example.org", "Or to jo@example.com", "Well?", "Bye")
    assert "jo@" not in str([model.requests, model.upkeep_requests])
    assert stored()[::2] == ["Hello", "Well?", "Bye"]


@pytest.mark.parametrize("place", [0, 1])
def test_an_error_in_any_words_is_no_reply(talk, model, stored, place):
    model.replies = [OSError("down")]
    retry = ModelRetryMiddleware(max_retries=0, on_failure=lambda _: "Back in a jiffy!")
    talk(retry, place, "My berth is 14.", "Hello?")
    assert "berth is 14" in model.prompt and "jiffy" not in model.prompt
    assert stored() == ["My berth is 14.", "Hello?", "Fine."]


def test_the_notice_of_a_limit_is_no_reply(talk, model, stored):
    model.replies = [AIMessage("", tool_calls=[{"id": "c1", "name": "tide", "args": {}}])]
    talk(ModelCallLimitMiddleware(run_limit=1), 0, "Tide?")
    assert stored() == ["Tide?", "", "06:40"]


@pytest.mark.parametrize("place", [0, 1])
def test_a_reply_that_is_only_reworded_is_one(talk, stored, place):
    shout = wrap_model_call(lambda request, ask: AIMessage(ask(request).result[0].text.upper()))
    talk(shout, place, "Hello")
    assert stored() == ["Hello", "FINE."]


@pytest.mark.parametrize("failures", [1, 2])
def test_a_400_hides_a_message_only_from_a_request_that_fails_with_it(talk, model, failures):
    model.replies = [BadRequest("no") for _ in range(failures)]
    talk(None, 0, "My berth is 14.", "Which berth?")
    assert model.prompt.count("berth is 14") == 2 - failures
    assert len(model.requests) == 1 + failures


def test_an_async_error_is_no_reply_either(root, model, stored):
    model.replies = [OSError("down")]
    middleware = [MemoryMiddleware(root), ModelRetryMiddleware(max_retries=0)]
    asyncio.run(create_agent(model, middleware=middleware).ainvoke({"messages": ["Hi"]}, THREAD))
    assert stored() == ["Hi"]


def test_the_graphs_calls_keep_their_ids(make_graph, model):
    model.replies = [AIMessage("", tool_calls=[{"id": "toolu_7", "name": "tide", "args": {}}])]
    graph = make_graph([tide], checkpointer=InMemorySaver())
    for text in ("Tide?", "Thanks."):
        graph.invoke({"messages": [text]}, THREAD)
    assert model.requests[-1][2].tool_calls[0]["id"] == "toolu_7"


def test_there_is_no_store_that_users_share_unasked():
    with pytest.raises(TypeError, match="storage_dir"):
        MemoryMiddleware()


def test_private_text_reaches_the_model_and_no_file(talk, model, root):
    talk(None, 0, "Book <private>Quillfeather, room 5512</private> a taxi.", "And a table.")
    assert "Quillfeather, room 5512" in str(model.requests[0])
    files = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
    assert b"Quillfeather" not in files
    assert (root / "sessions/t/chat.md").read_text().count("Book [private] a taxi.") == 1


def test_a_blocked_message_with_private_text_is_not_sent_later(talk, model):
    talk(answering, 0, "My diagnosis is <private>gout</private>.", "When is the tide?")
    assert "diagnosis" not in model.prompt
