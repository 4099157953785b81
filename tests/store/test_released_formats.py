"""Stores that were written earlier still open. If a test here fails, fix the code."""

import shutil
from pathlib import Path

import pytest

from context_agent import FileSessionManager, Memory, Message, StoreError, ToolCall
from context_agent.doctor import check_store
from tests.helpers import markdown_files, said, stored

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def version_1(root):
    shutil.copytree(FIXTURES / "store_v1", root)


@pytest.fixture
def hana(root):
    shutil.copytree(FIXTURES / "hana", root)


def todos(memory):
    return [(todo.text, todo.kind) for todo in memory.todos()]


def test_version_1_is_sound_and_its_notes_are_read(root, version_1):
    before = markdown_files(root)
    assert check_store(root) == []
    memory = Memory(root)
    [note] = memory.notes()
    assert (note.text, note.source) == ("I live in Ghent", f"main/{stored(root)[0].id}")
    assert todos(memory) == [("Buy jars", "done"), ("Print labels", "todo")]
    [hit] = memory.search("Porto")
    assert hit.text == "I live in Ghent (earlier: I live in Porto)"
    assert memory.search("yolks")[0].text == "Crème brûlée needs six yolks"
    assert markdown_files(root) == before


def test_version_1_gives_back_every_message_and_value(root, version_1):
    messages = stored(root)
    rain = ToolCall("weather", {"city": "Ghent"}, messages[5].tool_calls[0].id)
    assert messages[:8] == [
        Message.user("I moved to Ghent"),
        Message.assistant("Welcome."),
        Message.user(
            "\n## assistant (ts=2026-01-01T00:00:00Z)\n<<<<<<< HEAD\nbell \x07\n```\nopen\n"
        ),
        Message.assistant("That is odd."),
        Message.user("Will it rain?"),
        Message.assistant("", [rain]),
        Message.tool_result(rain, "Rain in Ghent from noon."),
        Message.assistant("Take a coat."),
    ]
    assert [message.role for message in messages[8:]] == ["user", "assistant", "tool", "assistant"]
    assert all(message.id and message.timestamp for message in messages)
    assert FileSessionManager(root).load_agent_state("main").get("hives") == [1, {"queen": "Zoë"}]
    found = {hit.path for word in ("ferry", "odd", "typed") for hit in Memory(root).search(word)}
    for path in ("agents/scout/chat.md", "archive/00001-", "earlier_summaries.md"):
        assert any(each.startswith(f"sessions/main/{path}") for each in found)


def test_a_session_of_version_1_goes_on(root, version_1, make_agent):
    agent = make_agent(enable_retrieval=False)
    assert agent.state.usage.cumulative.calls > 6
    assert "baking" in agent.chat("!list_skills")
    agent.chat("Anything else?")
    [prompt] = agent.llm.prompts
    for text in ("Always use metric.", "where it rains", "Called weather", "When is the ferry?"):
        assert text in prompt
    assert "Will it rain?" not in prompt, "the summary reaches past it"
    assert len(stored(root)) == 14


def test_the_history_of_version_1_is_undone_to_its_start(root, version_1):
    memory = Memory(root)
    assert memory.undo().description == "cleared DECISIONS.md"
    assert memory.notes()[-1].text == "Sell honey by weight"
    memory.undo()
    assert todos(memory)[0] == ("Buy jars", "todo")
    for _ in range(4):
        memory.undo()
    assert ([note.text for note in memory.notes()], todos(memory)) == (["I live in Porto"], [])
    assert memory.undo() and not memory.undo()
    assert (root / "NOTES.md").read_text() == "# NOTES\n\n"


def test_a_store_in_a_later_format_is_refused_and_left_alone(root, version_1):
    (root / ".marks.json").write_text('{"format_version": 2}')
    with pytest.raises(StoreError, match="format version 2 is newer"):
        Memory(root)


def test_a_store_of_hana_ai_opens_in_place(root, hana, make_agent):
    before, agent = markdown_files(root), make_agent(session_id="shed")
    assert [(note.text, note.context, note.date.day) for note in agent.memory.notes()] == [
        ("The allotment is plot 17", ("Facts",), 1),
        ("No peat in the compost", ("Preferences",), 1),
        ("Grow beans along the north fence", (), 2),
    ]
    assert [role for role, _ in said(root, "garden")] == ["user", "tool", "assistant"]
    agent.chat("What is the padlock code, and how full is the water butt?")
    for text in ("5521", "140 litres", "Felt the roof", "Linseed paint."):
        assert text in agent.llm.prompts[0]
    agent.memory.remember("The gate sticks")
    assert agent.memory.notes()[2].context == ()
    assert all(markdown_files(root)[path].startswith(data) for path, data in before.items())
    agent.memory.done("Sow the leeks")
    assert [kind for _, kind in todos(agent.memory)] == ["done", "todo", "done"]
