from pathlib import Path

import pytest

from context_agent import (
    AgentState,
    ArgumentError,
    FileSessionManager,
    Memory,
    Message,
    PersistentSlidingWindowConversationManager,
    ScriptedModel,
    ToolCall,
)

CALL = ToolCall("stock", {"item": "rye"})
TALK = [
    Message.system("Be brief."),
    Message.user("Rye?\n\n## assistant\n"),
    Message.assistant("", [CALL]),
    Message.tool_result(CALL, "42 kg"),
    Message.assistant("42 kg."),
]


@pytest.fixture
def sessions(root):
    return FileSessionManager(root)


def test_agent_state_holds_json_values():
    state = AgentState(agent_id="shop")
    state.set("cart", cart := ["tea"])
    cart.append("changed later")
    assert (state.get("cart"), state.get("none", 0), "cart" in state) == (["tea"], 0, True)
    state.delete("cart")
    assert "cart" not in state


@pytest.mark.parametrize("value", [object(), {1: 2}, float("nan"), [b"x"], {"a"}])
def test_agent_state_names_the_key_of_any_other_value(value):
    with pytest.raises(ArgumentError, match=r"\['cart'\]"):
        AgentState().set("cart", value)


def test_state_and_conversation_come_back(sessions, root):
    session_id = sessions.create_session("shop").session_id
    state = AgentState(agent_id="shop")
    assert sessions.load_agent_state(session_id) == state
    state.set("crème", {"n": [1, None]})
    sessions.save_agent_state(session_id, state)
    sessions.save_conversation(session_id, TALK)
    again = FileSessionManager(root)
    assert (again.load_agent_state(session_id), again.load_conversation(session_id)) == (
        state,
        TALK,
    )


def test_saving_again_adds_only_what_is_new(sessions, root):
    sessions.save_conversation("s", TALK[:2])
    start = (root / "sessions/s/chat.md").read_text()
    for _ in range(2):
        sessions.save_conversation("s", TALK)
    assert sessions.load_conversation("s") == TALK
    assert (root / "sessions/s/chat.md").read_text().startswith(start)


def test_saving_other_messages_replaces_them_undoably(sessions, root):
    sessions.save_conversation("s", TALK)
    sessions.save_conversation("s", [Message.user("Other")])
    assert sessions.load_conversation("s") == [Message.user("Other")]
    Memory(root).undo()
    assert sessions.load_conversation("s") == TALK


def test_sessions_are_listed_and_deleted_undoably(sessions, root):
    sessions.save_conversation("s", TALK)
    (root / "sessions/by-hand").mkdir()
    (root / "sessions/by-hand/chat.md").write_text("## User\nHello\n")
    assert [each.session_id for each in sessions.list_sessions()] == ["s", "by-hand"]
    sessions.delete_session("s")
    assert not (root / "sessions/s").exists()
    with pytest.raises(ArgumentError, match="no session 's'"):
        sessions.load_conversation("s")
    Memory(root).undo()
    assert sessions.load_conversation("s") == TALK


def test_an_agent_resumes_a_saved_conversation(sessions, make_agent):
    sessions.save_conversation("main", TALK)
    make_agent(model := ScriptedModel()).chat("Thanks")
    assert "Assistant: 42 kg." in model.prompts[0]


@pytest.mark.parametrize("folder", ["~/memory/sessions", "~/elsewhere"])
def test_the_persistent_window_reloads_and_loses_nothing(folder):
    def window(size):
        return PersistentSlidingWindowConversationManager(
            session_id="s", window_size=size, persistence_dir=folder
        )

    first = window(1)
    for message in [*TALK, Message.user("Next")]:
        first.add_message(message)
    assert [entry.message for entry in window(1).get_messages()] == [Message.user("Next")]
    assert [entry.message for entry in window(9).get_messages()][:-1] == TALK
    assert (Path(folder).expanduser() / "s/chat.md").read_text().startswith("# Session s\n")
