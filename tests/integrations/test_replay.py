"""Each message is stored once, however the agent's history reaches the middleware."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from context_agent import FileSessionManager, Memory

THREAD = {"configurable": {"thread_id": "t"}}


def calling(name, call_id="c1", **arguments):
    return AIMessage("", tool_calls=[{"id": call_id, "name": name, "args": arguments}])


def tide() -> str:
    """The next high tide."""
    return "06:40"


def send(graph, *messages):
    return graph.invoke({"messages": list(messages)}, THREAD)


@pytest.fixture(params=["checkpointer", "no history", "whole history", "last two", "numbered"])
def say(request, make_graph):
    """Talks as one kind of caller does, to an agent that is restarted for each turn."""
    saver, history = InMemorySaver() if request.param == "checkpointer" else None, []

    def say(text):
        given = {"whole history": history, "numbered": history, "last two": history[-2:]}
        messages = [*given.get(request.param, []), {"role": "user", "content": text}]
        if request.param == "numbered":
            messages = [each | {"id": str(n)} for n, each in enumerate(messages)]
        reply = send(make_graph([tide], checkpointer=saver), *messages)["messages"][-1].text
        history.extend([{"role": "user", "content": text}, {"role": "assistant", "content": reply}])

    return say


def test_replayed_history_is_stored_once_and_a_repeated_word_each_time(say, stored):
    for text in ("ok", "ok", "next", "ok"):
        say(text)
    assert stored() == ["ok", "Fine.", "ok", "Fine.", "next", "Fine.", "ok", "Fine."]


def test_history_with_tools_secrets_and_windows_line_ends_is_stored_once(say, model, stored):
    model.replies = [calling("tide"), "At 06:40."]
    say("Tide?\r\nsk-" + "Ab1" * 10)
    say("thanks")
    say("bye")
    assert stored()[:4] == ["Tide?\n[redacted secret]", "", "06:40", "At 06:40."]
    assert stored()[4:] == ["thanks", "Fine.", "bye", "Fine."]


def test_no_request_is_shown_to_the_model_twice(say, model):
    for text in ("alpha", "beta", "gamma", "delta"):
        say(text)
    asked = [m.text.split()[-1] for m in model.requests[-1] if m.type == "human"]
    assert asked == ["alpha", "beta", "gamma", "delta"]


def test_a_retry_after_a_failure_is_stored_once(say, model, stored):
    say("one")
    model.replies = [RuntimeError("down")]
    with pytest.raises(RuntimeError):
        say("two")
    assert stored() == ["one", "Fine.", "two"]
    say("two")
    say("three")
    assert stored() == ["one", "Fine.", "two", "Fine.", "three", "Fine."]


@pytest.mark.parametrize("removal", ["forget", "clear", "delete", "by hand"])
def test_a_replay_does_not_bring_back_what_was_removed(say, removal, root, make_agent, stored):
    say("hello")
    say("Zanzibar?")
    chat = root / "sessions/t/chat.md"
    if removal == "forget":
        (memory := Memory(root)).forget("Zanzibar")
        memory.confirm()
    elif removal == "clear":
        make_agent(session_id="t").clear_chat_history()
    elif removal == "delete":
        FileSessionManager(root).delete_session("t")
    else:
        chat.write_text(chat.read_text().rpartition("## user")[0])
    say("again")
    say("once more")
    assert "Zanzibar" not in chat.read_text()
    assert stored()[-4:] == ["again", "Fine.", "once more", "Fine."]


def test_turns_taken_without_the_middleware_are_caught_up_on(make_graph, model, stored):
    saver = InMemorySaver()
    plain, graph = create_agent(model, checkpointer=saver), make_graph(checkpointer=saver)
    for agent, text in ((plain, "ok"), (plain, "ok"), (graph, "a"), (plain, "b"), (graph, "c")):
        send(agent, HumanMessage(text))
    assert stored()[::2] == ["ok", "ok", "a", "b", "c"]


def test_a_turn_that_waits_for_approval_is_stored_once_across_a_restart(make_graph, model, stored):
    def restarted():
        return make_graph([tide], others=[HumanInTheLoopMiddleware({"tide": True})], **options)

    options, model.replies = {"checkpointer": InMemorySaver()}, [calling("tide"), "At 06:40."]
    send(restarted(), HumanMessage("Tide?"))
    assert stored() == ["Tide?"]
    restarted().invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert stored() == ["Tide?", "", "06:40", "At 06:40."]
    assert model.prompt.count("Tide?") == 1


def test_a_turn_that_ends_with_a_tools_result_may_be_repeated(make_graph, model, stored):
    model.replies = [calling("tide", "c1"), calling("tide", "c2")]
    graph = make_graph([tool(tide, return_direct=True)])
    send(graph, HumanMessage("Tide?"))
    send(graph, HumanMessage("Tide?"))
    assert stored() == ["Tide?", "", "06:40"] * 2


def test_a_structured_reply_is_stored_as_its_call(make_graph, model, root):
    class Answer(BaseModel):
        hour: int

    model.replies = [calling("Answer", hour=6)]
    result = send(make_graph(response_format=Answer), HumanMessage("Tide?"))
    assert result["structured_response"] == Answer(hour=6)
    _, call, _ = FileSessionManager(root).load_conversation("t")
    assert call.tool_calls[0].arguments == {"hour": 6}


def test_several_messages_in_one_request_are_all_stored(make_graph, stored):
    graph = make_graph()
    send(graph, HumanMessage("hi"))
    send(graph, HumanMessage("ok"), HumanMessage("ok"))
    assert stored() == ["hi", "Fine.", "ok", "ok", "Fine."]


def test_a_note_from_a_retry_cites_the_first_try(make_graph, model, root):
    graph, model.replies = make_graph(), [RuntimeError("down")]
    with pytest.raises(RuntimeError):
        send(graph, HumanMessage("Remember that I keep bees."))
    send(graph, HumanMessage("Remember that I keep bees."))
    request, _ = FileSessionManager(root).load_conversation("t")
    assert f"t/{request.id}" in (root / "NOTES.md").read_text()
