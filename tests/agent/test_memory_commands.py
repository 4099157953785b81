import json
import re

import pytest

from context_agent import ScriptedModel


@pytest.fixture
def agent(make_agent):
    return make_agent()


def test_notes_and_todos_are_saved_and_shown_without_a_model(agent):
    assert (agent.chat("!notes"), agent.chat("!todo")) == (
        "There are no notes.",
        "There are no todos.",
    )
    assert agent.chat("!remember I ski") == "Saved: note “I ski”"
    assert agent.chat("!remember I ski") == "That is there already."
    agent.chat("!decide go in March")
    agent.chat("!todo wax skis")
    assert agent.chat("!done wax") == "Saved: done “wax skis”"
    assert agent.chat("!done wax").startswith("No open todo")
    listed = agent.chat("!todo")
    assert re.fullmatch(r"- \[x\] wax skis \(noted .{10}\)  t\w{5}  TODO.md:3", listed)
    assert re.search(r"I ski .*NOTES.md:3\n- Decided: go in March", agent.chat("!notes"))
    assert re.match(r"1\. DECISIONS.md:3  \d{4}-\d\d-\d\d\n   go in", agent.chat("!search March"))
    assert agent.llm.prompts == agent.llm.note_prompts == []


def test_a_clear_is_undone_after_a_restart_and_what_came_since_stays(agent, make_agent, root):
    agent.chat("Remember that I ski")
    reply = agent.chat("!reset_memory")
    assert "!undo" in reply and "!purge" in reply
    agent.chat("Is it snowing?")
    agent.close()
    with (root / "NOTES.md").open("a") as file:
        file.write("- by hand\n")

    again = make_agent()
    assert re.fullmatch(r".{16}  cleared .*\n.{16}  note “I ski”", again.chat("!history"))
    assert again.chat("!undo").startswith("Undone: cleared")
    assert [note.text for note in again.memory.notes()] == ["I ski", "by hand"]
    asked = [each.content for each in again.state.conversation.messages if each.role == "user"]
    assert asked == ["Remember that I ski", "Is it snowing?"]


def test_purge_leaves_nothing_of_what_was_cleared(agent, root):
    agent.chat("Remember that I like quinces")
    agent.chat("!search quinces")
    agent.chat("!reset_memory")
    assert "(2 changes)" in agent.chat("!purge")
    assert agent.chat("!undo") == "There is nothing to undo."
    assert not [p for p in root.rglob("*") if p.is_file() and b"quinc" in p.read_bytes()]


def test_forget_shows_what_would_go_and_why(make_agent):
    change = {"quote": "I ski", "action": "add", "kind": "fact", "text": "Skis"}
    agent = make_agent(ScriptedModel(notes=json.dumps({"changes": [change]})))
    agent.chat("My pin is 7-7-1 and I ski.")
    assert agent.chat('!forget "7-7-1"').split("\n") == [
        "Found in 4 places.",
        "These sentences and list items would go for good:",
        "  sessions/main/chat.md:5  My pin is 7-7-1 and I ski.",
        "These notes would go, as they were drawn from a sentence that holds it:",
        "  NOTES.md:3  Skis",
        "It would also go from the undo and input history:",
        "  copies of NOTES.md  1 place",
        "  the descriptions of changes  1 place",
        "!confirm erases what would go. Anything else cancels.",
    ]


@pytest.mark.parametrize("between", ["!notes", "!nonsense", "Wait, no", "!forget absent"])
def test_anything_else_cancels_a_forget(agent, between):
    for line in ("!remember I ski", "!forget ski", between):
        agent.chat(line)
    assert "nothing to confirm" in agent.chat("!confirm")
    assert len(agent.memory.notes()) == 1


@pytest.mark.parametrize("command", ["!notes", "!todo", "!search bees", "!why", "!forget bees"])
def test_stored_text_sends_no_escape_sequence(agent, root, command):
    for name, box in (("NOTES.md", ""), ("TODO.md", "[ ] ")):
        (root / name).write_text(f"- {box}bees \x1b[2J\x9b31m\u202e\n", encoding="utf-8")
    agent.chat("What about bees?")
    reply = agent.chat(command)
    assert "bees" in reply and not re.search("[\x1b\x9b\u202e]", reply)
