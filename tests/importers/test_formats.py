import copy
import json
from datetime import UTC, datetime

import pytest

from context_agent import ArgumentError, FileSessionManager, Memory, ScriptedModel, ToolCall
from context_agent.importers import import_path
from context_agent.store.transcript import Transcript
from tests.importers import samples

NINE = datetime(2024, 3, 1, 9, tzinfo=UTC)


def test_chatgpt_gives_the_branch_that_the_user_last_saw(bring, messages, texts, info, root):
    report = bring([samples.chatgpt()])
    assert (report.sessions, report.messages, report.problems) == (["chatgpt-c1"], 4, [])
    assert texts("chatgpt-c1") == ["[image]\n\nFrames?", "", "30", "Thirty."]
    ask, run, out, say = messages("chatgpt-c1")
    assert run.tool_calls == (ToolCall("python", {"input": "3*10"}, out.tool_call_id),)
    assert (ask.timestamp, say.timestamp) == (NINE.replace(minute=1), NINE)
    assert info("chatgpt-c1")["thoughts"] == ["Ten frames a box."]
    (listed,) = FileSessionManager(root).list_sessions()
    assert (listed.title, listed.created_at) == ("Hive", NINE)
    assert listed.last_modified == NINE.replace(minute=10)


def test_chatgpt_without_a_current_node_gives_the_newest_branch(bring, texts):
    bring(samples.chatgpt(current_node=None, title=None))
    assert texts("chatgpt-c1")[-1] == "A rejected answer."


@pytest.mark.parametrize("parent", ["gone", "say"])
def test_a_broken_or_circular_tree_is_reported_and_its_end_comes_in(bring, texts, parent):
    record = samples.chatgpt()
    record["mapping"]["out"]["parent"] = parent
    (problem,) = bring([record]).problems
    assert f"node {parent}: missing or damaged" in problem
    assert texts("chatgpt-c1") == ["30", "Thirty."]


def test_a_name_in_a_chatgpt_card_stays_in_the_text(bring, texts):
    record = samples.chatgpt()
    card = 'Ask \ue200entity\ue202["city","Ghent","in Belgium"]\ue201.'
    record["mapping"]["say"] = samples.node("out", "assistant", card)
    bring(record)
    assert texts("chatgpt-c1")[-1] == "Ask Ghent."


def test_claude_replies_are_parted_into_calls_results_and_words(bring, messages, info, root):
    assert not bring([samples.claude()]).problems
    ask, call, result, reply = messages("claude-u1")
    assert ask.content == "When do bees swarm?\n\n[file: log.txt]\nQueen seen.\n\n[file: hive.png]"
    assert call.tool_calls == (ToolCall("web_search", {"query": "swarm"}, result.tool_call_id),)
    assert [call.content, result.content, reply.content] == ["One moment.", "May", "In May."]
    assert info("claude-u1")["title"] == "Swarms"
    assert "About swarming." in (root / "sessions/claude-u1/session_summary.md").read_text()


def test_claude_gives_the_last_branch_where_messages_name_their_parents(bring, texts):
    top = "00000000-0000-4000-8000-000000000000"
    said = [("a", top, "human"), ("old", "a", "assistant"), ("new", "a", "assistant")]
    listed = [{"uuid": k, "text": k, "parent_message_uuid": p, "sender": s} for k, p, s in said]
    bring(samples.claude(chat_messages=listed))
    assert texts("claude-u1") == ["a", "new"]


def test_tunacode_keeps_thoughts_usage_and_summary(bring, messages, make_agent):
    assert not bring(samples.tunacode()).problems
    ask, call, result, reply = messages("t1")
    assert call.tool_calls == (ToolCall("read_file", {"path": "a.toml"}, "k1"),)
    assert (result.name, result.status, result.tool_call_id) == ("read_file", "error", "k1")
    # The reply's time is an uptime of 20 days, which as seconds would pass for a date.
    assert (ask.timestamp, reply.timestamp) == (NINE, NINE.replace(hour=8))
    agent = make_agent(model := ScriptedModel(), session_id="t1")
    assert agent.state.conversation.thoughts == ["Check the port.", "Read it."]
    assert agent.state.usage.cumulative.total_tokens == 100
    agent.chat("Go on")
    assert all(said in model.prompts[0] for said in ("A hive monitor.", "Port?", "Unknown."))


@pytest.mark.parametrize("given", [".", "k", "k/conversation.json"])
def test_kader_keeps_state_checkpoints_and_sub_agents(
    write, tmp_path, root, store, messages, given
):
    for name, value in samples.kader().items():
        write(name, value)
    report = import_path(tmp_path / "in" / given, root)
    assert (report.sessions, report.messages, report.problems) == (["k"], 5, [])
    assert [message.timestamp for message in messages("k")] == [NINE, NINE]
    state = FileSessionManager(root).load_agent_state("k")
    assert (state.agent_id, state.to_dict()) == ("keeper", {"hives": 3})
    _, call, result = Transcript(store, "sessions/k/agents/scale-1").messages()
    assert call.tool_calls == (ToolCall("weigh", {"hive": 2}, "k1"),)
    assert (result.name, result.timestamp) == ("weigh", NINE)
    assert "all hives" in (root / "sessions/k/checkpoint.md").read_text()
    assert "hive 2" in (root / "sessions/k/agents/scale-1/checkpoint.md").read_text()


def test_a_damaged_kader_file_costs_only_itself(write, tmp_path, root, texts):
    for name, value in (samples.kader() | {"k/state.json": "{"}).items():
        write(name, value)
    (problem,) = import_path(tmp_path / "in", root).problems
    assert "state.json: not valid JSON" in problem
    assert texts("k") == ["How heavy?", "41 kg."]


CALLS = {
    "chat completions": [
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "7"},
    ],
    "functions": [
        {"role": "assistant", "content": None, "function_call": {"name": "f", "arguments": "{}"}},
        {"role": "function", "name": "f", "content": 7},
    ],
    "responses": [
        {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "7"},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "7"}]},
    ],
}


@pytest.mark.parametrize("dialect", CALLS)
def test_each_dialect_of_tool_calls_is_paired(bring, messages, dialect):
    assert not bring(CALLS[dialect]).problems
    call, result = messages()
    assert call.tool_calls == (ToolCall("f", {}, result.tool_call_id),)
    assert (result.role, result.name, result.content) == ("tool", "f", "7")


def test_a_block_of_an_unknown_type_gives_its_words_and_nothing_else(bring, texts):
    """Ledgers hold fingerprints of this text, so another would bring the conversation in twice."""
    blocks = ["See:", {"type": "excerpt", "content": "Oxalic acid"}, {"type": "breakpoint"}]
    bring([{"role": role, "content": blocks} for role in ("user", "assistant")])
    assert texts() == ["See:\n\nOxalic acid"] * 2


def test_a_tools_data_is_kept_whole(bring, texts):
    bring([{"role": "tool", "content": (data := {"type": "reading", "value": 4, "unit": "kg"})}])
    assert json.loads(texts()[0]) == data


@pytest.mark.parametrize(
    "time", [samples.MARCH, samples.MARCH * 1000, str(samples.MARCH), "2024-03-01 10:00+01:00"]
)
def test_a_time_is_read_in_any_usual_form(bring, messages, time):
    bring([{"role": "User", "content": "hi", "timestamp": time}])
    assert messages()[0].timestamp == NINE


def test_no_time_is_invented(bring, messages, info):
    (problem,) = bring([{"role": "user", "content": "hi", "timestamp": "01/03/2024"}]).problems
    assert "01/03/2024" in problem
    assert messages()[0].timestamp is None
    assert not {"created_at", "last_modified"} & info("talk").keys()


def test_what_was_imported_is_recalled_with_its_date(bring, root):
    bring([samples.claude()])
    assert Memory(root).search("Queen")[0].timestamp.date() == NINE.date()


def damaged(value):
    """Copies of a JSON value, each with one part replaced by something of another kind."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        for part in [None, 1e300, "x", [[]], {"type": {}}, *damaged(value[key])]:
            changed = copy.copy(value)
            changed[key] = part
            yield changed


@pytest.mark.parametrize(
    "record", [samples.chatgpt(), samples.claude(), samples.tunacode(), [CALLS["chat completions"]]]
)
def test_no_damage_to_a_record_keeps_the_next_one_out(write, root, record, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    lines = [*damaged(record), {"session_id": "last", "messages": samples.talk("still here")}]
    report = import_path(write("all.jsonl", "\n".join(map(json.dumps, lines))), root)
    assert report.problems
    assert all("all.jsonl:" in problem for problem in report.problems)
    assert report.sessions[-1] == "last"


@pytest.mark.parametrize("content", ['{"name": "x"}', "", "a,b\n1,2\n", b"\x89PNG\0\0", "[]", "{"])
def test_an_unknown_format_is_named_and_no_store_is_made(bring, root, content):
    with pytest.raises(ArgumentError, match=r"talk\.json: unknown format.*ChatGPT"):
        bring(content)
    assert not root.exists()


def test_claude_attachments_of_one_name_are_all_kept(bring, texts):
    pasted = [{"file_name": "paste.txt", "extracted_content": text} for text in ("one", "two")]
    bring(samples.claude(chat_messages=[{"sender": "human", "text": "See", "attachments": pasted}]))
    assert texts("claude-u1") == ["See\n\n[file: paste.txt]\none\n\n[file: paste.txt]\ntwo"]


def test_claude_parents_that_make_no_conversation_cost_no_message(bring, texts):
    top = {"parent_message_uuid": "00000000-0000-4000-8000-000000000000"}
    listed = [top | {"uuid": who, "text": who, "sender": who} for who in ("human", "assistant")]
    bring(samples.claude(chat_messages=listed))
    assert texts("claude-u1") == ["human", "assistant"]


def test_claudes_summary_goes_with_an_erased_message_and_stays_gone(bring, root):
    bring([samples.claude()])
    with Memory(root) as memory:
        memory.forget("Queen seen")
        memory.confirm()
    bring([samples.claude()])
    assert "swarming" not in (root / "sessions/claude-u1/session_summary.md").read_text()
