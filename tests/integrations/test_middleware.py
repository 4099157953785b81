import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents.middleware import PIIMiddleware, SummarizationMiddleware
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import ArgumentError, ContextAgentWarning, Memory, ScriptedModel, ToolCall
from context_agent.integrations.langchain import MemoryMiddleware
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.layout import safe_name
from context_agent.store.transcript import Transcript

BEES = json.dumps(
    {"changes": [{"quote": "I keep bees", "action": "add", "kind": "fact", "text": "Keeps bees"}]}
)


def thread(name="t"):
    return {"configurable": {"thread_id": name}}


def say(graph, text, name="t"):
    return graph.invoke({"messages": [HumanMessage(text)]}, thread(name))["messages"]


def calling(name, **arguments):
    return AIMessage("", tool_calls=[{"id": "c1", "name": name, "args": arguments}])


def tide(port: str) -> str:
    """The next high tide."""
    return f"{port}: 06:40"


def test_a_fact_from_one_thread_is_recalled_in_another(make_graph, model):
    graph = make_graph(checkpointer=InMemorySaver())
    say(graph, "The ferry booking code is QX-4471.", "week1")
    say(graph, "What is the ferry booking code?", "week2")
    assert "QX-4471" in model.prompt
    assert model.prompt.endswith("What is the ferry booking code?")
    assert "QX-4471" in str(make_graph.middleware[0].memory.why())


def test_the_prompt_can_be_explained_again_after_an_erasure(make_graph):
    graph, memory = make_graph(), make_graph.middleware[0].memory
    say(graph, "Is Zanzibar far?")
    memory.forget("Zanzibar")
    memory.confirm()
    assert memory.why() is None
    say(graph, "And by ferry?")
    assert "Recent messages" in str(memory.why())


def test_what_is_recalled_never_enters_the_state(make_graph, model, root):
    Memory(root).remember("Allergic to walnuts")
    graph = make_graph(checkpointer=InMemorySaver())
    say(graph, "Suggest a cake")
    assert "walnuts" in model.prompt
    assert [m.content for m in graph.get_state(thread()).values["messages"]] == [
        "Suggest a cake",
        "Fine.",
    ]


def test_what_the_graph_holds_is_not_recalled_again(make_graph, model):
    graph = make_graph(checkpointer=InMemorySaver(), config={"enable_structured_notes": False})
    say(graph, "The ferry booking code is QX-4471.")
    say(graph, "What is the ferry booking code?")
    assert model.prompt.count("QX-4471") == 1


def test_without_a_checkpointer_the_transcript_is_the_history(make_graph, model):
    model.replies = ["Adyen, Mollie and Stripe."]
    say(make_graph(), "List three payment providers")
    say(make_graph(), "More on the second one")
    assert [m.type for m in model.requests[-1]] == ["system", "human", "ai", "human"]
    assert model.requests[-1][2].text == "Adyen, Mollie and Stripe."


def test_history_from_before_a_lost_checkpoint_stays_in_the_prompt(make_graph, model):
    say(make_graph(checkpointer=InMemorySaver()), "one")
    graph = make_graph(checkpointer=InMemorySaver())
    say(graph, "two")
    say(graph, "three")
    asked = [m.text.split()[-1] for m in model.requests[-1] if m.type == "human"]
    assert asked == ["one", "two", "three"]


def test_the_agents_own_instructions_come_first_and_keep_their_blocks(make_graph, model, root):
    graph = make_graph(system_prompt="You are a pirate.")
    (root / "CONTEXT.md").write_text("# CONTEXT\n\nAlways use metric.\n")
    say(graph, "hello")
    system = model.requests[-1][0].text
    assert system.startswith("You are a pirate.")
    assert "Always use metric." in system
    assert "helpful assistant" not in system

    block = {"type": "text", "text": "You are a pirate.", "cache_control": {"type": "ephemeral"}}
    say(make_graph(system_prompt=SystemMessage([block])), "hello", "other")
    assert model.requests[-1][0].content[0] == block


def test_a_system_message_among_the_callers_stays_the_only_one(make_graph, model, stored):
    graph = make_graph()
    say(graph, "one")
    graph.invoke({"messages": [("system", "Be terse."), ("user", "two")]}, thread())
    assert [m.type for m in model.requests[-1]] == ["system", "human", "ai", "human"]
    assert model.prompt.startswith("Be terse.")
    assert stored() == ["one", "Fine.", "two", "Fine."]


def test_an_image_reaches_the_model_and_not_the_transcript(make_graph, model, stored):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    words = {"type": "text", "text": "Which bird is this?"}
    thinking = {"type": "reasoning", "reasoning": "Red breast."}
    model.replies = [AIMessage([thinking, {"type": "text", "text": "A robin."}])]
    say(make_graph(), [words, image])
    assert model.requests[-1][-1].content[1:] == [words, image]
    assert stored() == ["Which bird is this?\n[image]", "A robin."]


def test_tool_calls_and_results_are_stored_and_the_prompt_only_grows(make_graph, model, store):
    model.replies = [calling("tide", port="Cork"), "At 06:40."]
    say(make_graph([tide]), "When is high tide in Cork?")
    _, call, result, reply = Transcript(store, "sessions/t").messages()
    assert call.tool_calls == (ToolCall("tide", {"port": "Cork"}, "c1"),)
    assert (result.content, result.tool_call_id, result.name) == ("Cork: 06:40", "c1", "tide")
    assert reply.content == "At 06:40."
    first, second = model.requests
    assert second[: len(first)] == first


def test_notes_are_taken_and_cite_the_stored_message(make_graph, model, root, store):
    model.upkeep = BEES
    say(make_graph(), "I keep bees. Remind me to buy jars.")
    request = Transcript(store, "sessions/t").messages()[0]
    assert "Keeps bees" in (notes := (root / "NOTES.md").read_text())
    assert f"t/{request.id}" in notes
    assert "buy jars" in (root / "TODO.md").read_text().lower()


def test_upkeep_can_have_its_own_model_and_run_in_the_background(make_graph, model, root):
    config = {"upkeep_llm": ScriptedModel(notes=BEES), "background_upkeep": True}
    say(make_graph(config=config), "I keep bees.")
    make_graph.middleware[0].close()
    assert "Keeps bees" in (root / "NOTES.md").read_text()
    assert not model.upkeep_requests


def test_failing_upkeep_does_not_cost_the_reply(make_graph):
    graph = make_graph(config={"upkeep_llm": ScriptedModel(notes=RuntimeError("down"))})
    with pytest.warns(ContextAgentWarning, match="no notes were taken"):
        assert say(graph, "I keep bees.")[-1].text == "Fine."


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver()])
def test_a_summary_is_made_only_where_the_graph_holds_no_history(make_graph, model, checkpointer):
    upkeep = ScriptedModel(summaries="The user asked about the tides of several ports.")
    config = {"upkeep_llm": upkeep, "trigger_chars": 100, "keep_recent": 2}
    graph = make_graph(config=config, checkpointer=checkpointer)
    for port in range(6):
        say(graph, f"What are the tides like at the port with the number {port}?")
    assert bool(upkeep.summary_prompts) == ("several ports" in model.prompt) == (not checkpointer)


def test_upkeep_stays_out_of_every_stream(make_graph, model):
    model.upkeep = BEES
    graph, given = make_graph(), {"messages": [("user", "I keep bees.")]}
    assert [m.text for m, _ in graph.stream(given, thread("a"), stream_mode="messages")] == [
        "Fine."
    ]

    async def streams():
        messages = graph.astream(given, thread("b"), stream_mode="messages")
        assert [message.text async for message, _ in messages] == ["Fine."]
        events = [each["event"] async for each in graph.astream_events(given, thread("c"))]
        assert events.count("on_chat_model_start") == 1

    asyncio.run(streams())
    assert len(model.upkeep_requests) == 3


def test_async_runs_touch_no_file_on_the_loop(make_graph, model, root, stored, monkeypatch):
    model.replies, model.upkeep = [calling("tide", port="Cork"), "At 06:40."], BEES
    graph, threads = make_graph([tide]), set()
    for name in ("read", "append", "replace", "list", "lock"):

        def watched(*args, real=getattr(FolderStorage, name), **kwargs):  # noqa: B008
            threads.add(threading.current_thread())
            return real(*args, **kwargs)

        monkeypatch.setattr(FolderStorage, name, watched)
    asyncio.run(graph.ainvoke({"messages": [("user", "I keep bees. Tide?")]}, thread()))
    assert threads
    assert threading.current_thread() not in threads
    assert stored() == ["I keep bees. Tide?", "", "Cork: 06:40", "At 06:40."]
    assert "Keeps bees" in (root / "NOTES.md").read_text()


def test_concurrent_threads_each_have_their_own_session(make_graph, stored):
    graph, names = make_graph(checkpointer=InMemorySaver()), ["a", "user/7", "../up", 12]

    async def talk(name):
        for n in range(2):
            await graph.ainvoke({"messages": [("user", f"{name} {n}")]}, thread(name))

    async def all_talk():
        await asyncio.gather(*map(talk, names))

    asyncio.run(all_talk())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: say(graph, f"{name} 2", name), names))
    for name in names:
        assert stored(safe_name(str(name)))[::2] == [f"{name} {n}" for n in range(3)]


def test_a_session_scope_keeps_other_threads_out_of_the_prompt(make_graph, model):
    graph = make_graph(config={"recall_scope": "session", "enable_structured_notes": False})
    say(graph, "The ferry booking code is QX-4471.", "ada")
    say(graph, "What is the ferry booking code?", "bo")
    assert "QX-4471" not in model.prompt


def test_a_session_id_outranks_the_thread_and_there_is_a_default(make_graph, stored):
    say(make_graph(session_id="fixed"), "one")
    make_graph().invoke({"messages": [("user", "two")]})
    assert (stored("fixed")[0], stored("global_session")[0]) == ("one", "two")


def test_an_agent_within_a_tool_is_a_sub_agent_and_takes_no_notes(
    make_graph, make_model, model, root, stored
):
    inner = make_graph(llm=make_model(), name="scout")

    def scout(task: str) -> str:
        """Ask the scout."""
        return inner.invoke({"messages": [("user", task)]})["messages"][-1].text

    model.replies = [calling("scout", task="Remember that I own a yacht."), "Done."]
    say(make_graph([scout], checkpointer=InMemorySaver()), "Go")
    assert stored() == ["Go", "", "Fine.", "Done."]
    assert "yacht" in (root / "sessions/t/agents/scout/chat.md").read_text()
    assert "yacht" not in (root / "NOTES.md").read_text()


def test_secrets_and_what_other_middleware_redacts_are_not_stored(make_graph, stored):
    graph = make_graph(others=[PIIMiddleware("email", strategy="redact")])
    say(graph, "Mail kim@example.org my key sk-" + "Ab1" * 10)
    assert stored()[0] == "Mail [REDACTED_EMAIL] my key [redacted secret]"


def test_langchains_own_summary_is_not_stored_as_the_users_words(
    make_graph, make_model, model, stored
):
    summariser = SummarizationMiddleware(
        make_model(upkeep="Counting."), trigger=("messages", 4), keep=("messages", 1)
    )
    graph = make_graph(others=[summariser], checkpointer=InMemorySaver())
    for word in ("one", "two", "three", "four"):
        say(graph, word)
    assert "Counting." in model.prompt
    assert stored() == ["one", "Fine.", "two", "Fine.", "three", "Fine.", "four", "Fine."]


def test_the_budget_bounds_what_is_added_and_never_cuts_the_request(make_graph, model, root):
    graph = make_graph(config={"max_context_tokens": 900, "token_counter": len})
    (root / "NOTES.md").write_text("".join(f"- The tide table, page {n}\n" for n in range(500)))
    say(graph, request := "Which tide table? " * 200 + "Thanks")
    assert model.prompt.endswith(request)
    assert "table, page" in model.prompt
    assert len(model.prompt) - len(request) <= 900


@pytest.mark.parametrize("arguments", [{"session_id": "../x"}, {"config": {"window_size": 3}}])
def test_bad_arguments_are_refused_before_anything_is_written(root, arguments):
    with pytest.raises(ArgumentError, match=next(iter(arguments))):
        MemoryMiddleware(root, **arguments)
    assert not root.exists()


def test_a_conversation_that_is_over_keeps_no_thread_for_its_upkeep(make_graph):
    before = set(threading.enumerate())
    graph = make_graph(config={"background_upkeep": True, "upkeep_llm": ScriptedModel()})
    for n in range(5):
        request = {"messages": [("user", f"I have sown {n} rows of leeks.")]}
        graph.invoke(request, {"configurable": {"thread_id": f"plot{n}"}})
    workers = [each for each in set(threading.enumerate()) - before if "upkeep" in each.name]
    for worker in workers:
        worker.join(30)
    assert not any(worker.is_alive() for worker in workers)


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_a_cue_is_followed_though_its_reply_failed(make_graph, model, root, checkpointer):
    graph = make_graph(checkpointer=checkpointer and checkpointer())
    model.replies.append(OSError("down"))
    with pytest.raises(OSError, match="down"):
        say(graph, "Remind me to book the ferry.")
    say(graph, "Are you there?")
    assert [todo.text.lower() for todo in Memory(root).todos()] == ["book the ferry"]
