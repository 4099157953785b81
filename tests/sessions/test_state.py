import asyncio
import json

import pytest
from langchain_core.messages import AIMessage

from context_agent import (
    ArgumentError,
    ContextAgentWarning,
    ScriptedModel,
    SessionState,
    StateManager,
    StoreError,
    ToolCall,
)
from tests.helpers import Chat, said


@pytest.fixture
def info(root):
    return root / "sessions/main/session.json"


def test_the_state_follows_the_turn_and_the_files(make_agent, root):
    during = []

    def peek() -> str:
        during.append((agent.state.session.status, agent.state.runtime.iteration_count))
        return "seen"

    agent = make_agent(ScriptedModel([ToolCall("peek"), "Done."]), [peek], max_context_tokens=500)
    state = agent.state
    assert state.session.status == "configured"
    agent.chat("First request?")
    assert during == [("active", 1)]
    assert (state.runtime.iteration_count, state.runtime.tool_calls[0].name) == (2, "peek")
    first_id = state.runtime.request_id
    agent.chat("Second request?")
    assert (state.runtime.tool_calls, state.task.original_query) == ([], "First request?")
    assert state.runtime.request_id not in ("", first_id)
    assert len(state.conversation.messages) == 6
    assert state.conversation.context_used == state.update_token_count() / 500 > 0
    (root / "TODO.md").write_text("- [ ] Wash up\n- [x] Cook\n")
    assert [(t.content, t.status) for t in state.task.todos] == [
        ("Wash up", "pending"),
        ("Cook", "completed"),
    ]
    agent.clear_chat_history()
    assert (state.conversation.messages, state.conversation.total_tokens) == ([], 0)
    agent.close()
    assert state.session.status == "paused"


def test_token_counts_are_cached(make_agent):
    counted = []
    agent = make_agent(token_counter=lambda text: counted.append(text) or len(text))
    agent.chat("Hi")
    assert agent.state.update_token_count() == len("Hi") + len("OK.")
    counted.clear()
    agent.state.update_token_count()
    assert counted == []


def test_reported_usage_adds_up_across_agents_and_restarts(make_agent):
    reply = AIMessage(
        "Yo", usage_metadata={"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}
    )
    agents = [make_agent(Chat(script=[reply])) for _ in range(2)]
    for agent in agents * 2:
        agent.chat("Hi")
    usage = make_agent().state.usage
    assert (usage.last_call.total_tokens, usage.cumulative.total_tokens) == (11, 44)
    assert not usage.cumulative.estimated


def test_a_saved_session_loads_in_another_agent(make_agent):
    agent = make_agent(ScriptedModel("<think>Hm.</think>Hello."))
    agent.chat("Hi")
    agent.state.session.agent_state.set("cart", {"tea": 2})
    agent.state.session.user_config["theme"] = "dark"
    asyncio.run(agent.state.save_session())
    assert agent.state.session.status == "saved"
    other = make_agent(session_id="other")
    asyncio.run(other.state.load_session("main"))
    loaded = other.state.session
    assert (loaded.agent_state.get("cart"), loaded.user_config) == ({"tea": 2}, {"theme": "dark"})
    assert (loaded.conversation.thoughts, other.session_id) == (["Hm."], "main")
    assert loaded.last_modified == agent.state.session.last_modified is not None
    with pytest.raises(ArgumentError, match="no session 'nope'"):
        asyncio.run(other.state.load_session("nope"))


def test_the_state_works_without_an_agent(make_agent, root):
    assert (SessionState().status, SessionState().conversation.messages) == ("initial", [])
    state = StateManager(root, "main")
    state.session.user_config["theme"] = "dark"
    asyncio.run(state.save_session())
    assert make_agent().state.session.user_config == {"theme": "dark"}


def test_the_token_count_follows_the_summary(make_agent):
    agent = make_agent(ScriptedModel(summaries="Length"), keep_recent=0, token_counter=len)
    agent.chat("A question of some length?")
    agent.chat("!compact")
    assert (agent.state.conversation.messages, agent.state.update_token_count()) == ([], 6)


def test_saved_thoughts_go_with_the_transcript(make_agent):
    agent = make_agent(ScriptedModel("<think>Their PIN is 4471.</think>Hello."))
    agent.chat("Hi")
    asyncio.run(agent.state.save_session())
    agent.clear_chat_history()
    assert make_agent().state.conversation.thoughts == []


def test_agents_on_one_session_keep_each_others_keys(make_agent):
    first, second = make_agent(), make_agent()
    first.state.session.agent_state.set("a", 1)
    second.state.session.agent_state.set("b", 2)
    first.chat("Hi")
    second.close()
    first.state.session.agent_state.delete("a")
    first.close()
    assert make_agent().state.session.agent_state.to_dict() == {"b": 2}


@pytest.mark.parametrize("key", ["ghp_" + "a1B2" * 9, "q7Zr4Lx9Tb2Vm8Kc5Hd3"])
def test_a_secret_in_the_state_stays_usable_and_reaches_no_file(make_agent, root, key):
    agent = make_agent()
    agent.state.session.agent_state.set("api_key", key)
    agent.chat("Hi")
    agent.chat("Hi")
    assert agent.state.session.agent_state.get("api_key") == key
    assert key not in (root / "sessions/main/agent_state.json").read_text()


def test_a_value_that_cannot_be_saved_names_itself_and_nothing_is_written(make_agent, root, info):
    agent = make_agent()
    agent.state.session.agent_state.set("fine", 1)
    agent.state.session.user_config["hooks"] = [print]
    with pytest.raises(ArgumentError, match=r"user_config\['hooks'\]\[0\] cannot be saved"):
        asyncio.run(agent.state.save_session())
    assert list(root.rglob("sessions/**/*.json")) == []
    with pytest.warns(ContextAgentWarning, match="hooks"):
        agent.chat("Hi")
    assert len(said(root)) == 2
    agent.state.session.user_config.clear()


def test_a_newer_format_is_refused(make_agent, info):
    make_agent().chat("Hi")
    assert json.loads(info.read_text())["format_version"] == 1
    info.write_text('{"format_version": 2}')
    with pytest.raises(StoreError, match="format version 2 is newer"):
        make_agent()
    with pytest.warns(ContextAgentWarning, match="format version 2"):
        assert "main" in make_agent(session_id="other").chat("!sessions")
    info.unlink()


def test_a_damaged_session_file_is_kept_and_written_afresh(make_agent, root, info):
    make_agent().chat("Hi")
    info.write_text("{oops")
    with pytest.warns(ContextAgentWarning, match=r"session\.json"):
        assert make_agent().chat("Hi") == "OK."
    assert json.loads(info.read_text())["usage"]["calls"] == 1
    assert [copy.read_text() for copy in root.glob(".history/**/session.json")] == ["{oops"]


def test_the_debug_trail_is_capped(make_agent):
    agent = make_agent(ScriptedModel(["x" * 30_000, "OK."]), enable_compaction=False)
    for _ in range(60):
        list(agent.stream("Hi"))
    trail = agent.state.session.debug
    assert (len(trail.events), len(trail.raw_stream)) == (200, 20_000)
