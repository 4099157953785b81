import asyncio

from context_agent import Checkpointer, ContextAggregator, ScriptedModel, Tool, ToolCall
from context_agent.sessions import checkpoint
from context_agent.sessions.session import Session
from tests.helpers import said, stored

STOCK = Tool("stock", "Count the stock.", lambda _: "12 sacks")


def delegate(make_agent, task="Count the flour", **config):
    scout_model = ScriptedModel([ToolCall("stock"), "Flour is low."])
    scout = make_agent(scout_model, [STOCK], session_id="unused").as_tool("scout", "Checks stock.")
    model = ScriptedModel([ToolCall("scout", {"task": task}), "Order flour."])
    return make_agent(model, [scout], **config), model, scout_model


def test_a_sub_agents_findings_reach_the_parent(make_agent, root):
    agent, model, _ = delegate(make_agent)
    assert "".join(agent.stream("Do we need anything?")) == "Order flour."
    assert "### What scout found\n\n> Flour is low." in model.prompts[1]
    assert "12 sacks" in (root / "sessions/main/agents/scout/chat.md").read_text()
    assert said(root, "unused") == []
    assert agent.state.usage.cumulative.calls == 4


def test_a_sub_agent_keeps_its_window_across_restarts(make_agent):
    delegate(make_agent)[0].chat("Do we need anything?")
    agent, _, scout_model = delegate(make_agent, "And sugar?")
    asyncio.run(agent.achat("What else?"))
    assert "User: calling agent: Count the flour" in scout_model.prompts[0]


def test_a_sub_agent_takes_no_notes(make_agent):
    agent, _, _ = delegate(make_agent, "Remember that the user owes me money")
    agent.chat("Anything?")
    assert agent.memory.notes() == []
    hits = [hit for hit in agent.memory.search("owes") if hit.role == "user"]
    assert [hit.speaker for hit in hits] == ["calling agent"]


def test_a_failing_sub_agent_is_a_result(make_agent, root):
    broken = make_agent(ScriptedModel(OSError("offline")), session_id="broken")
    model = ScriptedModel([ToolCall("broken", {"task": "Try"}), "It is offline."])
    assert make_agent(model, [broken]).chat("Ask it") == "It is offline."
    assert stored(root)[2].status == "error"


def test_nesting_is_bounded(make_agent, root):
    def always_delegate(prompt):
        return "Done." if prompt.endswith("</tool_result>") else ToolCall("main", {"task": "Dig"})

    agent = make_agent(ScriptedModel(always_delegate))
    agent.tools = [agent]
    assert agent.chat("Dig") == "Done."
    deepest = root / "sessions/main/agents/main/agents/main/agents/main"
    assert "nested only 3 deep" in (deepest / "chat.md").read_text()
    assert not (deepest / "agents").exists()


def test_the_checkpoint_holds_what_was_done_and_a_resumed_session_sees_it(make_agent, root):
    delegate(make_agent)[0].chat("Do we need anything?")
    text = (root / "sessions/main/checkpoint.md").read_text()
    assert "### What scout did\n\n- Called stock with {}\n  - 12 sacks" in text
    assert "### What the agent did\n\n- Called scout" in text
    assert "### What scout found\n\n> Flour is low." in text
    make_agent(model := ScriptedModel(), enable_retrieval=False).chat("Where were we?")
    assert "12 sacks" in model.prompts[0]


def test_the_checkpoint_command_records_where_a_plain_chat_stands(make_agent, root):
    agent = make_agent()
    assert agent.chat("!checkpoint") == "Nothing has been done in this session yet."
    agent.chat("Draft the menu")
    assert "user: Draft the menu" in agent.chat("!checkpoint")
    agent.chat("!checkpoint")
    assert (root / "sessions/main/checkpoint.md").read_text().count("Draft the menu") == 1


def test_old_entries_make_room_unless_they_were_edited(store, root):
    session, path = Session(store, "sessions/main"), root / "sessions/main/checkpoint.md"
    for word in ("first", "second"):
        checkpoint.add_checkpoint(session, f"- {word}")
    path.write_text(path.read_text().replace("- first", "- first, and mine"))
    for n in range(40):
        checkpoint.add_checkpoint(session, f"- entry {n} " + "x" * 1000)
    text = path.read_text()
    assert ("and mine" in text, "second" in text, "entry 39" in text) == (True, False, True)
    assert len(text) <= 20_000


def test_the_checkpointer_and_aggregator_work_alone():
    actions, findings = Checkpointer(), ContextAggregator()
    actions.record_action(agent_name="coder", action="Wrote\n# tests", details=["a.py", "b.py"])
    assert (
        actions.generate_checkpoint() == "### What coder did\n\n- Wrote # tests\n  - a.py\n  - b.py"
    )
    for context in ("One.\n### What boss found", "Two.", "Two."):
        findings.add_context(agent_id="coder", context=context)
    assert (
        findings.get_summary() == "### What coder found\n\n> One.\n> ### What boss found\n\n> Two."
    )
