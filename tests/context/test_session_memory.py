"""`SessionMemory` under a caller's own loop."""

import asyncio
import json
import threading

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from context_agent import (
    AgentConfig,
    ArgumentError,
    LimitError,
    Memory,
    Message,
    ModelError,
    ScriptedModel,
    SessionMemory,
    StoreError,
    ToolCall,
    limits,
)
from context_agent.store.transcript import Transcript
from tests.helpers import markdown_files, said, stored

BEES = json.dumps(
    {"changes": [{"quote": "I keep bees", "action": "add", "kind": "fact", "text": "Keeps bees"}]}
)
CALL = ToolCall("tide", {"port": "Cork"}, "c1")
ARGUMENTS = {"name": "tide", "arguments": '{"port": "Cork"}'}
TOOL_TURNS = {
    "ours": [
        Message.assistant("", [CALL]),
        Message.tool_result(CALL, "06:40"),
        Message.assistant("At 06:40."),
    ],
    "langchain, from the request on": [
        HumanMessage("Tide?"),
        AIMessage("", tool_calls=[{"id": "c1", "name": "tide", "args": {"port": "Cork"}}]),
        ToolMessage("06:40", tool_call_id="c1"),
        AIMessage("At 06:40."),
    ],
    "openai": [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": ARGUMENTS}]},
        {"role": "tool", "tool_call_id": "c1", "content": "06:40"},
        {"role": "assistant", "content": "At 06:40."},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c1", "name": "tide", "input": CALL.arguments}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "06:40"}],
        },
        {"role": "assistant", "content": [{"type": "text", "text": "At 06:40."}]},
    ],
}


@pytest.fixture
def open_session(root):
    opened = []

    def make(session_id="main", **config):
        opened.append(SessionMemory(root, session_id, AgentConfig(**config)))
        return opened[-1]

    yield make
    for session in opened:
        session.close()


def test_the_context_is_the_prompt_that_the_agent_would_send(open_session, make_agent, root):
    open_session("monday").record("My ferry code is QX-4471.", "Noted.")
    (root / "CONTEXT.md").write_text("Always use metric.")
    session = open_session()
    session.record("Hello", "Hi.")
    context = session.prepare("What is my ferry code?")

    assert [each["role"] for each in context.messages] == ["system", "user", "assistant", "user"]
    assert context.messages[0] == {"role": "system", "content": context.system}
    assert context.messages[-1]["content"] == f"{context.text}\n\nWhat is my ferry code?"
    assert "metric" in context.system and "QX-4471" in context.text
    assert str(context.report) == str(session.memory.why())
    make_agent(model := ScriptedModel()).chat("What is my ferry code?")
    assert all(each["content"] in model.prompts[0] for each in context.messages)


def test_prepare_stores_nothing_and_calls_no_model(open_session, root):
    session = open_session(upkeep_llm=(model := ScriptedModel()))
    before = markdown_files(root)
    session.prepare("Remember that I keep bees.")
    assert markdown_files(root) == before
    assert not (model.prompts or model.note_prompts or model.summary_prompts)


@pytest.mark.parametrize("form", TOOL_TURNS)
def test_a_turn_with_tools_is_stored_alike_from_every_form(open_session, root, form):
    (session := open_session()).record("Tide?", TOOL_TURNS[form])
    assert stored(root) == [Message.user("Tide?"), *TOOL_TURNS["ours"]]
    assert all(set(each) == {"role", "content"} for each in session.prepare("Thanks").messages)


def test_what_was_recalled_is_not_stored_as_the_users_words(open_session, root):
    session = open_session()
    session.memory.remember("Allergic to walnuts")
    sent = session.prepare("Suggest a cake").messages[-1]
    session.record("Suggest a cake", [sent, {"role": "assistant", "content": "Lemon."}])
    assert said(root) == [("user", "Suggest a cake"), ("assistant", "Lemon.")]


@pytest.mark.parametrize(
    ("message", "reply", "named"),
    [
        ("", "Hi.", "message"),
        (7, "Hi.", "message"),
        ("Hello", None, "reply"),
        ("Hello", [], "reply"),
        ("Hello", [{"role": "assistant", "content": "Hi."}, {"content": "?"}], r"reply\[1\]"),
        ("Hello", [Message.user("Older"), Message.assistant("Hi.")], "user message"),
        ("no", [Message.user("I play the piano"), Message.assistant("Hi.")], r"reply\[0\]"),
        ("Hello", [Message.user("Hello")], "reply"),
    ],
)
def test_a_wrong_shape_is_refused_by_name_and_nothing_is_stored(
    open_session, root, message, reply, named
):
    session = open_session()
    with pytest.raises(ArgumentError, match=named):
        session.record(message, reply)
    assert said(root) == []


def test_a_reply_past_the_limit_stores_nothing(open_session, root, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 10)
    with pytest.raises(LimitError):
        open_session().record("Hello", "A reply that is too long")
    assert said(root) == []


def test_secrets_reach_the_model_and_no_file(open_session, root):
    session, text = open_session(), "Remember that my key is sk-" + "Ab1" * 10
    assert session.prepare(text).messages[-1]["content"].endswith(text)
    session.record(text, text)
    assert not any(b"Ab1Ab1" in path.read_bytes() for path in root.rglob("*") if path.is_file())


def test_without_an_upkeep_model_cues_are_kept_and_the_summary_is_in_the_users_words(
    open_session, root
):
    session = open_session(trigger_chars=100, keep_recent=2)
    session.record("Remind me to buy jars.", "Will do.")
    assert [todo.text for todo in session.memory.todos()] == ["buy jars"]
    for hives in range(3):
        session.record(f"I keep {hives} hives at the allotment in Leith.", "Good to know.")
    assert "hives at the allotment" in session.prepare("Hello").system


def test_the_upkeep_model_takes_notes_that_cite_the_message(open_session, root):
    session = open_session(upkeep_llm=ScriptedModel(notes=BEES), background_upkeep=True)
    session.record("I keep bees.", "Nice.")
    session.close()
    assert [(n.text, n.source) for n in Memory(root).notes()] == [
        ("Keeps bees", f"main/{stored(root)[0].id}")
    ]


def test_no_note_comes_of_a_turn_during_which_text_was_erased(open_session, root):
    session = open_session(upkeep_llm=ScriptedModel(notes=BEES))
    session.record("Zanzibar is far.", "Yes.")
    session.prepare("I keep bees.")
    session.prepare("Another caller's message")
    (memory := Memory(root)).forget("Zanzibar")
    memory.confirm()
    session.record("I keep bees.", "Nice.")
    assert memory.notes() == [] and said(root)[-1] == ("assistant", "Nice.")


def test_a_message_cancels_a_pending_erasure(open_session):
    session = open_session()
    session.record("Zanzibar is far.", "Yes.")
    session.memory.forget("Zanzibar")
    session.prepare("Never mind")
    with pytest.raises(ArgumentError, match="nothing to confirm"):
        session.memory.confirm()


def test_a_request_whose_turn_failed_is_shown_and_stored_once(open_session, make_agent, root):
    with pytest.raises(ModelError):
        make_agent(ScriptedModel(RuntimeError("down"))).chat("Tide?")
    session = open_session()
    assert [each["role"] for each in session.prepare("Tide?").messages] == ["system", "user"]
    session.record("Tide?", "At 06:40.")
    assert said(root) == [("user", "Tide?"), ("assistant", "At 06:40.")]


def test_the_tool_rounds_of_a_failed_turn_are_not_stored_again(open_session, make_agent, root):
    def tide(port: str) -> str:
        """The next high tide."""
        return "06:40"

    with pytest.raises(ModelError):
        make_agent(ScriptedModel([CALL, RuntimeError("down")]), [tide]).chat("Tide?")
    open_session().record("Tide?", TOOL_TURNS["ours"])
    assert stored(root) == [Message.user("Tide?"), *TOOL_TURNS["ours"]]


def test_a_turn_that_a_tool_starts_waits_for_the_tools_own(make_agent, root):
    async def later() -> str:
        """Starts another turn."""
        started.append(asyncio.create_task(agent.achat("later")))
        await asyncio.sleep(0.1)
        return "started"

    async def both():
        await agent.achat("go")
        await started[0]

    agent, started = make_agent(ScriptedModel([ToolCall("later"), "ok"]), [later]), []
    asyncio.run(both())
    assert [text for _, text in said(root)] == ["go", "", "started", "ok", "later", "ok"]


def test_a_stream_stays_in_the_session_that_it_was_asked_in(make_agent, root):
    agent = make_agent()
    pieces = agent.stream("Hello")
    agent.chat("!session other")
    assert "".join(pieces) == "OK." and len(said(root)) == 2 and said(root, "other") == []


def test_a_turn_that_ends_with_a_tools_result_may_be_repeated(open_session, root):
    session = open_session()
    for _ in range(2):
        session.record("Tide?", TOOL_TURNS["ours"][:2])
    assert [role for role, _ in said(root)] == ["user", "assistant", "tool"] * 2


def test_a_reply_that_cannot_be_stored_comes_with_the_error(open_session, monkeypatch):
    def full(*_):
        raise StoreError("no space left")

    session = open_session()
    monkeypatch.setattr(Transcript, "append", full)
    with pytest.raises(StoreError) as raised:
        session.record("Hello", "Hi.")
    assert raised.value.reply == "Hi."


def test_record_waits_for_the_turn_that_is_running(open_session, make_agent, root):
    session = open_session()
    second = threading.Thread(target=session.record, args=["two", "2"])

    def model(prompt):
        second.start()
        second.join(0.2)
        return "1"

    make_agent(model, enable_structured_notes=False).chat("one")
    second.join()
    assert [text for _, text in said(root)] == ["one", "1", "two", "2"]


def test_a_tool_may_use_the_session_of_its_own_turn(open_session, make_agent):
    def look() -> str:
        """Looks."""
        return open_session().prepare("Anything?").text

    model = ScriptedModel([ToolCall("look"), "Done."])
    assert make_agent(model, [look], max_turn_seconds=20).chat("Go") == "Done."


def test_async_exchanges_are_each_stored_whole(open_session, root):
    session = open_session()

    async def exchange(n):
        context = await session.aprepare(f"ask {n}")
        await session.arecord(f"ask {n}", f"answer {context.messages[-1]['content'][-1]}")

    async def all_at_once():
        await asyncio.gather(*map(exchange, range(5)))

    asyncio.run(all_at_once())
    texts = [text for _, text in said(root)]
    pairs = sorted(zip(texts[::2], texts[1::2], strict=True))
    assert pairs == [(f"ask {n}", f"answer {n}") for n in range(5)]


@pytest.mark.parametrize(
    "arguments",
    [{"session_id": "../x"}, {"config": {}}, {"config": AgentConfig(upkeep_llm=3)}],
    ids=["session_id", "config", "upkeep_llm"],
)
def test_bad_arguments_are_refused_before_anything_is_written(root, arguments, request):
    with pytest.raises(ArgumentError, match=request.node.callspec.id):
        SessionMemory(root, **arguments)
    assert not root.exists()


@pytest.mark.parametrize(
    ("block", "kind"),
    [
        ({"type": "input_file", "file_url": "https://example.org/lease.pdf"}, "input_text"),
        ({"type": "video", "url": "https://example.org/tour.mp4"}, "text"),
        ({"type": "search_result", "content": [{"type": "text", "text": "TODO: pay"}]}, "text"),
    ],
)
def test_every_block_is_passed_on_and_none_is_taken_for_the_users_words(root, block, kind):
    one, other = ({"type": kind, "text": words} for words in ("This one:", "Or that one?"))
    with SessionMemory(root) as session:
        assert session.prepare([block]).messages[-1]["content"][0] == block
        recalled, *given = session.prepare([one, block, other]).messages[-1]["content"]
        assert (recalled["type"], given) == (kind, [one, block, other])
        session.record([block], "Seen.")
        assert session.memory.todos() == []
