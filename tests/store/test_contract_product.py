"""The product behaves alike on each back end."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from context_agent import (
    AgentConfig,
    AgentState,
    ContextAgent,
    FileSessionManager,
    Memory,
    Message,
    ModelError,
    ScriptedModel,
    ToolCall,
    read_skill,
)
from context_agent.store import transcript
from context_agent.store.layout import PENDING_ERASURE

pytest_plugins = ["tests.postgres.fixtures"]

CHAT = "sessions/main/chat.md"


@pytest.fixture
def start(location):
    with ExitStack() as agents:

        def start(llm=None, tools=None, *, session="main", **config):
            settings = {"storage_dir": location, "config": AgentConfig(**config)}
            agent = ContextAgent(llm or ScriptedModel(), tools, session_id=session, **settings)
            return agents.enter_context(agent)

        yield start


@pytest.fixture
def storage(location, opened):
    return opened(location)


def said(location, session="main"):
    return [each.content for each in FileSessionManager(location).load_conversation(session)]


def everything(storage):
    return {path: storage.read(path) for path in storage.list(hidden=True)}


def test_a_turn_is_stored_as_markdown_and_resumed(start, storage):
    start(ScriptedModel("Stripe, Adyen, Mollie")).chat("List three payment providers")
    model = ScriptedModel()
    start(model).chat("More on the second one")
    assert "Adyen" in model.prompts[0]
    assert storage.read(CHAT).startswith(b"# Session main\n\n## user (ts=")


def test_what_one_agent_hears_another_recalls_in_its_next_turn(start):
    model = ScriptedModel()
    listener = start(model, session="week2")
    listener.chat("Good morning")
    start(session="week1").chat("The ferry booking is QX-4471")
    listener.chat("What is the ferry booking?")
    assert "QX-4471" in model.prompts[-1]


@pytest.mark.parametrize("text", ["a\0b", "'; DROP TABLE x; -- %s $1", "## assistant (ts=x)\n```"])
def test_awkward_text_round_trips(start, location, text):
    start(ScriptedModel(text)).chat(text)
    assert said(location) == [text, text]


def test_streams_and_async_turns_are_stored(start, location):
    agent = start(ScriptedModel(["one two", "three"]))
    assert "".join(agent.stream("first")) == "one two"
    assert asyncio.run(agent.achat("second")) == "three"
    assert said(location) == ["first", "one two", "second", "three"]


def test_a_retry_after_a_failed_model_stores_the_message_once(start, location):
    agent = start(ScriptedModel([RuntimeError("down"), "Back."]))
    with pytest.raises(ModelError):
        agent.chat("Are you there?")
    agent.chat("Are you there?")
    assert said(location) == ["Are you there?", "Back."]


def test_agents_in_one_session_store_each_exchange_whole(start, location):
    agents = [start(enable_compaction=False) for _ in range(3)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda n: agents[n % 3].chat(f"message {n}"), range(12)))
    stored = said(location)
    assert sorted(stored[::2]) == sorted(f"message {n}" for n in range(12))
    assert stored[1::2] == ["OK."] * 12


def test_the_summary_is_stored_and_used(start, storage):
    model = ScriptedModel(summaries="They discussed harbour tides.")
    agent = start(model, trigger_chars=100, keep_recent=2)
    for n in range(6):
        agent.chat(f"Tell me more about the tides in harbour number {n}")
    assert b"They discussed harbour tides." in storage.read("sessions/main/session_summary.md")
    assert "They discussed harbour tides." in model.prompts[-1]


def test_a_clear_is_not_recalled_and_can_be_undone(start, storage):
    agent, onlooker = start(), start(session="other")
    agent.chat("The gate code is zebra")
    agent.chat("!remember I keep bees")
    before = storage.read(CHAT), storage.read("NOTES.md")
    assert onlooker.memory.search("zebra")
    agent.chat("!reset_memory")
    assert (storage.read(CHAT), storage.read("NOTES.md")) == (b"# Session main\n\n", b"# NOTES\n\n")
    assert not onlooker.memory.search("zebra")
    onlooker.chat("!undo")
    assert (storage.read(CHAT), storage.read("NOTES.md")) == before
    assert agent.memory.search("zebra")


def test_undo_keeps_what_was_written_since(start, storage):
    memory = start().memory
    memory.remember("I keep bees")
    storage.append("NOTES.md", b"- Typed by hand\n")
    memory.undo()
    assert [note.text for note in memory.notes()] == ["Typed by hand"]


def test_forget_reaches_files_history_and_cache(start, storage):
    agent = start()
    agent.chat("The gate code is zebrafish. The bins go out on Monday.")
    agent.chat("!remember The gate code is zebrafish")
    agent.chat("!clear_notes")
    assert agent.memory.search("zebrafish")
    agent.chat("!forget zebrafish")
    agent.chat("!confirm")
    assert not agent.memory.search("zebrafish")
    assert agent.memory.search("bins")
    files = everything(storage)
    cached = [path.read_bytes() for path in storage.cache_dir.rglob("*") if path.is_file()]
    assert cached
    assert not any(b"zebrafish" in data for data in [*files.values(), *cached])


def test_opening_finishes_an_interrupted_erasure(start, storage, location):
    start().chat("The gate code is zebrafish")
    storage.append(PENDING_ERASURE, b'{"text": "zebrafish"}')
    Memory(location).close()
    assert not any(b"zebrafish" in data for data in everything(storage).values())


def test_purge_empties_the_history(start, storage):
    memory = start().memory
    memory.remember("I keep bees")
    assert memory.purge() == 1
    assert not storage.list(".history", hidden=True)


def test_a_long_transcript_rolls_over_and_loses_nothing(start, storage, location, monkeypatch):
    monkeypatch.setattr(transcript, "ROLL_OVER_BYTES", 1500)
    agent, texts = start(), [f"Parcel p{n}x has arrived" for n in range(25)]
    for text in texts:
        agent.chat(text)
    assert len(storage.list("sessions/main/archive")) > 1
    assert said(location)[::2] == texts
    assert "p0x" in agent.memory.search("p0x")[0].text


def test_a_skill_in_the_store_is_chosen_and_its_files_are_read(start, storage):
    model = ScriptedModel([ToolCall("read_skill", {"name": "sourdough", "path": "flour.md"}), "OK"])
    agent = start(model, [read_skill])
    skill = "---\nname: sourdough\ndescription: Bake sourdough bread.\n---\nFeed the starter.\n"
    storage.append("skills/sourdough/SKILL.md", skill.encode())
    storage.append("skills/sourdough/flour.md", b"Rye rises slowly.")
    agent.chat("How do I bake sourdough bread?")
    assert "Feed the starter." in model.prompts[0]
    assert "Rye rises slowly." in model.prompts[1]


def test_sessions_are_saved_listed_deleted_and_restored(location, start):
    manager, state = FileSessionManager(location), AgentState(agent_id="clerk")
    session = manager.create_session("clerk").session_id
    state.set("step", 3)
    manager.save_agent_state(session, state)
    manager.save_conversation(session, [Message.user("Hello"), Message.assistant("Hi")])
    assert [info.session_id for info in manager.list_sessions()] == [session]
    manager.delete_session(session)
    assert manager.list_sessions() == []
    start().memory.undo()
    assert said(location, session) == ["Hello", "Hi"]
    assert manager.load_agent_state(session).get("step") == 3
