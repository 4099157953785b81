"""A Python method does all that its command does."""

import asyncio
import json
import threading

from context_agent import FileSessionManager, Memory, Message, ScriptedModel, StateManager, ToolCall

BEES = json.dumps(
    {"changes": [{"quote": "I keep bees", "action": "add", "kind": "fact", "text": "Keeps bees"}]}
)


def test_undo_waits_for_the_note_that_is_being_taken(make_agent):
    may_answer = threading.Event()
    model = ScriptedModel(notes=lambda _: may_answer.wait(30) and BEES)
    agent = make_agent(model, background_upkeep=True)
    agent.memory.remember("Rows on Sundays")
    agent.chat("I keep bees.")
    threading.Timer(0.1, may_answer.set).start()
    assert "Keeps bees" in agent.memory.undo().description
    assert [note.text for note in agent.memory.notes()] == ["Rows on Sundays"]


def test_a_progress_callback_may_undo_what_upkeep_has_just_saved(make_agent):
    def refuse(step):
        if step.startswith("Saved"):
            agent.memory.undo()

    agent = make_agent(ScriptedModel(notes=BEES), background_upkeep=True, progress_callback=refuse)
    agent.chat("I keep bees.")
    agent.close()
    assert agent.last_saved and agent.memory.notes() == []


def test_confirm_drops_the_text_from_the_agent_too(make_agent):
    agent = make_agent(ScriptedModel("<think>Zanzibar, then.</think>Noted."))
    agent.chat("Remember that I live in Zanzibar.")
    assert agent.last_saved and agent.state.conversation.thoughts
    agent.memory.forget("Zanzibar")
    agent.memory.confirm()
    assert agent.last_saved == [] and agent.state.conversation.thoughts == []


def test_load_session_leaves_the_last_sessions_skill_behind(make_agent):
    make_agent(session_id="other").chat("Hello")
    agent = make_agent()
    agent.chat("Help me debug this crash, here is the traceback")
    assert agent.chat("!active_skills") == "debugging"
    asyncio.run(agent.state.load_session("other"))
    assert agent.chat("!active_skills") == "No skill is active."
    assert agent.state.session.current_model == "scripted"


def test_saving_the_state_without_an_agent_keeps_the_models_name(make_agent, root):
    make_agent().chat("Hello")
    manager = StateManager(root, "main")
    make_agent(lambda prompt: "Hi.").chat("Hello")
    asyncio.run(manager.save_session())
    assert json.loads((root / "sessions/main/session.json").read_text())["model"] == "<lambda>"


def test_a_replaced_conversation_takes_its_summary_and_checkpoint_along(make_agent, root):
    def kiln() -> str:
        """Fires the kiln."""
        return "stoneware"

    model = ScriptedModel(
        [ToolCall("kiln"), "OK."], summaries="The user is building a kiln, to fire stoneware."
    )
    agent = make_agent(model, [kiln], keep_recent=0)
    agent.chat("Fire it.")
    agent.chat("!compact")
    FileSessionManager(root).save_conversation("main", [Message.user("A fresh start")])
    agent.chat("What is the user building, in stoneware?")
    assert "kiln" not in model.prompts[-1]

    Memory(root).undo()
    agent.chat("And now?")
    assert "building a kiln" in model.prompts[-1]
