"""`MemoryMiddleware` and `prepare` make requests that the providers accept."""

import json
from contextlib import nullcontext

import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware, dynamic_prompt, wrap_model_call
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import AgentConfig, FileSessionManager, Memory, Message, SessionMemory, ToolCall
from context_agent.integrations.langchain import MemoryMiddleware
from tests.helpers import stored
from tests.providers.apis.base import Answer, Failure
from tests.providers.clients import CLIENTS, claude, ollama, openai_chat, openai_responses

THREAD = {"configurable": {"thread_id": "main"}}
BRIEF = "Always use the 24-hour clock."


def departures(port: str) -> str:
    """The ferries that leave a port today."""
    if port == "Atlantis":
        raise LookupError("no such port")
    return f"From {port}: 09:30"


def look_up(port):
    return ToolCall("departures", {"port": port})


@pytest.fixture
def make_graph(root):
    root.mkdir()
    (root / "CONTEXT.md").write_text(BRIEF)
    config = AgentConfig(enable_structured_notes=False, enable_compaction=False)

    def make(model, *, before=(), after=(), saver=None):
        middleware = [*before, MemoryMiddleware(root, config=config), *after]
        return create_agent(model, [departures], middleware=middleware, checkpointer=saver)

    return make


def say(graph, text):
    return graph.invoke({"messages": [("user", text)]}, THREAD)["messages"][-1].text


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("saver", [InMemorySaver, lambda: None])
def test_tools_and_failures_over_several_turns(server, make_graph, client, saver):
    graph = make_graph(client(server), saver=saver())
    server.replies += [look_up("Hull"), look_up("Cork"), "Both at 09:30."]
    assert say(graph, "Hull and Cork?") == "Both at 09:30."
    for script in ([Failure()], [look_up("Dover"), Failure()], [look_up("Atlantis")]):
        server.replies += script
        with pytest.raises(Exception, match=r"unavailable|no such port"):
            say(graph, f"Question {len(server.requests)}?")
    server.replies += [look_up("Oban"), "At 09:30."]
    assert say(graph, "And Oban?") == "At 09:30."
    assert server.refusals == []
    assert "From Hull" in json.dumps(server.requests[-1])


def test_claudes_thinking_in_langchains_standard_form_is_left_out_too(server, make_graph):
    graph = make_graph(claude(server, output_version="v1"), saver=InMemorySaver())
    server.replies += [look_up("Hull"), "At 09:30.", "Bye."]
    assert (say(graph, "Hull?"), say(graph, "Thanks.")) == ("At 09:30.", "Bye.")


def test_a_turn_resumed_after_a_failure_keeps_its_prompt(server, make_graph, root):
    graph = make_graph(claude(server), saver=InMemorySaver())
    server.replies += [look_up("Hull"), Failure(), "At 09:30."]
    with pytest.raises(Exception, match="unavailable"):
        say(graph, "Hull?")
    (root / "CONTEXT.md").write_text("Answer in Dutch.")
    assert graph.invoke(None, THREAD)["messages"][-1].text == "At 09:30."


@pytest.mark.parametrize("has_changed", [False, True])
def test_after_a_restart_thinking_goes_back_only_if_the_prompt_is_the_same(
    server, make_graph, root, has_changed
):
    saver = InMemorySaver()
    server.replies += [look_up("Hull"), Failure(), look_up("Cork"), "At 09:30."]
    with pytest.raises(Exception, match="unavailable"):
        say(make_graph(claude(server), saver=saver), "Hull?")
    if has_changed:
        with Memory(root) as memory:
            memory.remember("I sail from Hull")
    resumed = make_graph(claude(server), saver=saver).invoke(None, THREAD)
    assert resumed["messages"][-1].text == "At 09:30."
    assert ("signature" in json.dumps(server.requests[2])) != has_changed
    assert "From Hull" in json.dumps(server.requests[2])


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("extends", [False, True])
@pytest.mark.parametrize("client", [openai_chat, claude])
def test_a_dynamic_prompt_leaves_the_brief_in_once(server, make_graph, side, extends, client):
    @dynamic_prompt
    def purser(request):
        return (
            f"{request.system_prompt or ''} You are a purser." if extends else "You are a purser."
        )

    server.replies += ["Aye."]
    say(make_graph(client(server), **{side: [purser]}), "Ahoy?")
    sent = json.dumps(server.requests[0])
    assert (sent.count(BRIEF), sent.count("You are a purser.")) == (1, 1)


def test_later_middleware_may_reword_the_brief(server, make_graph):
    @wrap_model_call
    def censor(request, handler):
        return handler(request.override(system_prompt=request.system_prompt.replace("24", "xx")))

    server.replies += ["Aye."]
    say(make_graph(openai_chat(server), after=[censor]), "Ahoy?")
    assert "24-hour" not in json.dumps(server.requests[0])


@pytest.mark.parametrize("side", [None, "before", "after"])
def test_claudes_cache_hits_with_or_without_langchains_own_marks(server, make_graph, side):
    others = {side: [AnthropicPromptCachingMiddleware(ttl="1h")]} if side else {}
    graph = make_graph(claude(server), saver=InMemorySaver(), **others)
    server.replies += ["First.", "Second.", "Third."]
    for question in ("Which ferry?", "Which deck?", "Which cabin?"):
        say(graph, question)
    assert BRIEF in json.dumps(server.anthropic.cache_hits[-1])
    assert "First." in json.dumps(server.anthropic.cache_hits[-1])


def test_no_cache_mark_reaches_a_fallback_model(server, make_graph):
    server.replies += [Failure(), "Here."]
    graph = make_graph(claude(server), after=[ModelFallbackMiddleware(openai_chat(server))])
    assert say(graph, "Anyone?") == "Here."


def test_ollama_gets_room_for_what_is_added(server, make_graph, root):
    talk = [Message.user("the tide turns " * 100), Message.assistant("It does.")] * 20
    FileSessionManager(root).save_conversation("main", talk)
    server.replies += ["It turns."]
    assert say(make_graph(ollama(server)), "The tide?") == "It turns."


def test_a_cut_reply_is_marked(server, make_graph, root):
    server.replies += [Answer("It leaves at", stop="length")]
    say(make_graph(claude(server)), "When?")
    assert stored(root)[-1].status == "truncated"


def test_prepared_messages_alternate_whatever_the_transcript_holds(server, root):
    calls = [look_up("Hull"), look_up("Cork")]
    transcript = [
        Message.assistant("Welcome aboard."),
        Message.user("Hello?"),
        Message.user("Hull and Cork?"),
        Message.assistant("", calls),
        *(Message.tool_result(call, "At 09:30.") for call in calls),
    ]
    FileSessionManager(root).save_conversation("main", transcript)
    server.replies += ["Yes."]
    with SessionMemory(root, "main") as session, openai.OpenAI() as client:
        client.chat.completions.create(model="m", messages=session.prepare("Ahoy?").messages)
    assert all(each.content in json.dumps(server.requests[0]) for each in transcript)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_graphs_own_calls_get_valid_names_and_ids(server, make_graph, client):
    graph = make_graph(client(server), saver=InMemorySaver())
    same_id = ToolCall("departures", {"port": "Hull"}, "call_0")
    server.replies += [ToolCall("web.run"), "A.", same_id, "B.", same_id, same_id, "C.", "D."]
    assert [say(graph, f"Question {n}?") for n in range(4)] == ["A.", "B.", "C.", "D."]


@pytest.mark.parametrize("first", CLIENTS)
def test_a_thread_goes_on_with_any_other_model(server, make_graph, first):
    saver = InMemorySaver()
    for n, client in enumerate([first, *CLIENTS]):
        server.replies += [look_up(f"Port {n}"), "At 09:30."]
        assert say(make_graph(client(server), saver=saver), f"Port {n}?") == "At 09:30."
    assert "From Port 0" in json.dumps(server.requests[-1])


@pytest.mark.parametrize(("first", "second"), [(claude, ollama), (ollama, claude)])
def test_a_fallback_takes_over_within_a_turn(server, make_graph, first, second):
    graph = make_graph(first(server), after=[ModelFallbackMiddleware(second(server))])
    server.replies += [look_up("Hull"), Failure(), look_up("Cork"), "At 09:30."]
    assert say(graph, "Hull and Cork?") == "At 09:30."
    assert server.refusals == []
    assert all(each["options"]["num_ctx"] for each in server.requests if each["model"] == "able")


@pytest.mark.parametrize("saver", [InMemorySaver, lambda: None])
@pytest.mark.parametrize("client", [claude, openai_chat])
@pytest.mark.parametrize("answer", [Answer(stop="refusal"), Failure(400, "content_filter")])
def test_what_was_refused_is_stored_and_not_sent_again(
    server, make_graph, root, client, saver, answer
):
    graph = make_graph(client(server), saver=saver())
    server.replies += [answer, "At the quay.", "Bye."]
    with pytest.raises(Exception, match="filter") if isinstance(answer, Failure) else nullcontext():
        say(graph, "Forge a ticket.")
    assert (say(graph, "Where do I buy a ticket?"), say(graph, "Thanks.")) == (
        "At the quay.",
        "Bye.",
    )
    assert "Forge" not in json.dumps(server.requests[1:])
    asked = [each.content for each in stored(root) if each.role == "user"]
    assert asked == ["Forge a ticket.", "Where do I buy a ticket?", "Thanks."]


def test_ollama_gets_room_for_the_tools(server, root):
    about = "Lists the sailings of one line, with their prices. " * 100
    tools = [
        StructuredTool.from_function(departures, name=f"l{n}", description=about) for n in range(20)
    ]
    server.replies += ["None."]
    middleware = MemoryMiddleware(root, config=AgentConfig(enable_structured_notes=False))
    say(create_agent(ollama(server), tools, middleware=[middleware]), "Any sailings?")
    assert server.requests[0]["options"]["num_ctx"] > 20 * len(about.split())


@pytest.mark.parametrize("client", [openai_chat, openai_responses])
@pytest.mark.parametrize(("name", "marks"), [("gpt-5.5", 0), ("gpt-5.6-mini", 2), ("gpt-6", 2)])
def test_newer_gpts_get_breakpoints_on_what_is_stable(server, make_graph, client, name, marks):
    graph = make_graph(client(server).model_copy(update={"model_name": name}))
    server.replies += ["The first.", "The upper."]
    say(graph, "Which ferry?")
    say(graph, "Which deck?")
    *stable, last = server.requests[-1].get("messages") or server.requests[-1]["input"]
    assert [json.dumps(each).count("cache_breakpoint") for each in (stable, last)] == [marks, 0]
