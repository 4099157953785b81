import itertools
import warnings
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, strategies as st
from langchain_core.messages import AIMessage

from context_agent import (
    ContextAgentWarning,
    FileSessionManager,
    Message,
    ScriptedModel,
    SlidingWindowConversationManager,
    Tool,
    ToolCall,
    ToolOutputCompressor,
    messages,
)
from context_agent.text.tokens import estimate_tokens
from tests.helpers import ToolChat

QUIET = {"enable_compaction": False, "enable_structured_notes": False}
COUNTERS = {
    "estimate": estimate_tokens,
    "quarters": lambda text: len(text) // 4,
    "words": lambda text: len(text.split()),
    "characters": len,
}


def parallel_calls():
    calls = [ToolCall("look", {"at": "a"}), ToolCall("look", {"at": "b"})]
    results = [Message.tool_result(call, "harbour " * 60) for call in calls]
    return [
        Message.user("Look"),
        Message.assistant("", calls),
        *results,
        Message.assistant("Seen."),
    ]


@pytest.fixture
def crowded(root, store):
    """A store with too much of everything, all of it about harbours."""
    sessions = FileSessionManager(root)
    for name in ("main", "other"):
        talk = [Message.user(f"{name} harbour talk {n} " + "boats " * 30) for n in range(60)]
        sessions.save_conversation(name, talk + parallel_calls())
    lines = "".join(f"- harbour fact number {n}\n" for n in range(400))
    for name in ("NOTES.md", "CONTEXT.md", "sessions/main/session_summary.md"):
        (root / name).write_text(lines)
    (root / "sessions/main/checkpoint.md").write_text(lines)
    (root / "skills/harbour").mkdir(parents=True)
    sections = "".join(f"## Step {n}\n\n{'Moor with care. ' * 12}\n\n" for n in range(90))
    (root / "skills/harbour/SKILL.md").write_text(f"---\ndescription: Harbours.\n---\n{sections}")


@pytest.mark.filterwarnings("ignore:.*left no room for all of")
@pytest.mark.parametrize("count", COUNTERS.values(), ids=COUNTERS)
@pytest.mark.parametrize("budget", [30, 120, 750, 4000])
def test_the_whole_request_fits_the_budget(make_agent, crowded, budget, count):
    model = ScriptedModel()
    agent = make_agent(model, max_context_tokens=budget, token_counter=count, **QUIET)
    agent.chat("!enable_skill harbour")
    agent.chat("Which harbour?")
    assert count(model.prompts[0]) == agent.memory.why().tokens <= budget
    assert model.prompts[0].endswith("Which harbour?")
    assert budget < 750 or count(model.prompts[0]) > 0.8 * budget


def test_every_layer_gets_a_share_in_the_designed_order(make_agent, crowded):
    agent = make_agent(model := ScriptedModel(), **QUIET)
    (agent.memory._store.storage.root / "CONTEXT.md").write_text("Be brief.")
    agent.chat("!enable_skill harbour")
    agent.chat("Which harbour?")
    marks = ["You are", "<standing_brief>", "[Prior conversation summary]", "Assistant: Seen."]
    marks += ["<skill>", "<past>", "<saved_notes>", "Today is", "Which harbour?"]
    places = [model.prompts[0].index(mark) for mark in marks]
    assert places == sorted(places)


def test_a_message_past_the_budget_is_sent_whole_with_a_warning(make_agent, root, crowded):
    (root / "CONTEXT.md").write_text("Always use metric")
    agent = make_agent(model := ScriptedModel(), max_context_tokens=200, **QUIET)
    with pytest.warns(ContextAgentWarning, match=r"more than max_context_tokens \(200\)"):
        agent.chat(message := "harbour " * 500 + "?")
    assert model.prompts[0].endswith(message)
    assert "Always use metric" in model.prompts[0]
    assert "boats" not in model.prompts[0]


def test_a_brief_that_has_to_be_cut_is_warned_of(make_agent, root):
    agent = make_agent(max_context_tokens=1000, token_counter=len, system_prompt="", **QUIET)
    (root / "CONTEXT.md").write_text("Always use metric")
    with pytest.warns(ContextAgentWarning, match=r"no room for all of CONTEXT\.md"):
        agent.chat("x" * 990 + "?")


def test_the_users_own_tags_are_left_alone(make_agent):
    make_agent(model := ScriptedModel()).chat(text := "Is <skill name='a'/> or <summary> valid?")
    assert model.prompts[0].endswith(text)


def test_the_prompts_start_is_the_same_from_turn_to_turn(make_agent, root, monkeypatch):
    topics = ["anchor", "beacon", "compass", "dinghy", "ensign"]
    for topic in topics:
        make_agent(session_id=topic).chat(f"The {topic} is in locker {len(topic)}.")
    (root / "CONTEXT.md").write_text("Always use metric")
    noon = datetime(2030, 1, 1, 12).astimezone(UTC)
    times = (noon + timedelta(minutes=n) for n in itertools.count())
    monkeypatch.setattr(messages, "now", lambda: next(times))
    agent = make_agent(model := ScriptedModel())
    for topic in topics:
        agent.chat(f"Where is the {topic}?")
        assert f"The {topic} is in locker" in model.prompts[-1]
    for earlier, later in itertools.pairwise(model.prompts):
        start = earlier.rpartition("\n\nUser: ")[0]
        assert later.startswith(start) and "Always use metric" in start


def test_what_is_in_the_window_is_not_recalled_again(make_agent):
    agent = make_agent(model := ScriptedModel())
    agent.chat("The kayak is orange.")
    agent.chat("What colour is the kayak?")
    assert model.prompts[1].count("The kayak is orange.") == 1


def test_an_old_yes_is_recalled_though_the_window_holds_another(make_agent):
    make_agent(ScriptedModel("Yes."), session_id="old").chat("Is the kayak insured?")
    agent = make_agent(model := ScriptedModel("Yes."))
    agent.chat("Is it raining?")
    agent.chat("Remind me about the kayak insurance")
    assert "Is the kayak insured?\nassistant: Yes." in model.prompts[1]


def test_a_model_that_invents_is_not_reminded_of_old_replies(make_agent):
    make_agent(ScriptedModel("The kayak is purple."), session_id="old").chat("My kayak is orange.")
    model = ScriptedModel()
    model.invents = True
    make_agent(model).chat("What colour is the kayak?")
    assert ("orange" in model.prompts[0], "purple" in model.prompts[0]) == (True, False)


def test_a_model_that_invents_is_told_which_words_to_reply_to(make_agent):
    model = ScriptedModel()
    model.invents = True
    make_agent(model, session_id="old").chat("My kayak is orange.")
    make_agent(model, system_prompt="Be a pirate.").chat("What colour is the kayak?")
    first, second = model.prompts
    assert "earlier words" not in first and "new message" not in first
    assert "Be a pirate." in second and "my new message: What colour" in second


def test_retrieval_top_k_bounds_the_excerpts(make_agent, root, crowded):
    (root / "CONTEXT.md").unlink()
    agent = make_agent(session_id="new", retrieval_top_k=3)
    agent.chat("boats?")
    assert [len(each.items) for each in agent.memory.why().layers if each.name == "Excerpts"] == [3]


def assert_paired(sent):
    calls = [call["id"] for message in sent for call in getattr(message, "tool_calls", ())]
    assert calls == [message.tool_call_id for message in sent if message.type == "tool"]
    return len(calls)


def test_calls_and_results_stay_together_at_every_budget(make_agent, root):
    tools, counts = [Tool("look", "Look.", lambda _: "harbour " * 60)], set()
    for budget in range(10, 700, 15):
        FileSessionManager(root).save_conversation(f"s{budget}", parallel_calls())
        calls = [{"name": "look", "args": {}, "id": name} for name in "cd"]
        model = ToolChat(script=[AIMessage("", tool_calls=calls), "Seen."])
        agent = make_agent(
            model, tools, session_id=f"s{budget}", max_context_tokens=budget, **QUIET
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ContextAgentWarning)  # the least budgets hold no tool
            agent.chat("Again?")
        counts |= {assert_paired(sent) for sent in model.seen}
    assert counts == {0, 2, 4}


@pytest.mark.parametrize(("deleted", "pairs"), [(1, 0), (2, 1)])
def test_a_call_or_result_deleted_by_hand_takes_its_partner_along(make_agent, root, deleted, pairs):
    kept = [message for n, message in enumerate(parallel_calls()) if n != deleted]
    FileSessionManager(root).save_conversation("main", kept)
    make_agent(model := ToolChat(script=["Hm."]), [Tool("look", "Look.", str)]).chat("Again?")
    assert assert_paired(model.seen[0]) == pairs


@given(st.text(max_size=400), st.integers(1, 300), st.sampled_from(["truncate", "first_last"]))
def test_compressed_output_is_never_longer_than_allowed_or_than_it_was(output, length, style):
    compressed = ToolOutputCompressor(length, style).compress(tool_name="t", output=output)
    assert compressed == output if len(output) <= length else len(compressed) <= length


def test_compression_keeps_the_start_or_both_ends_and_says_how_much_went():
    output = "A" * 10_000 + "Z" * 10_000
    both, start = (
        ToolOutputCompressor(max_length=100, summary_type=style).compress("t", output)
        for style in ("first_last", "truncate")
    )
    assert both == "A" * 36 + "\n[… 19928 characters cut …]\n" + "Z" * 36
    assert start == "A" * 72 + "\n[… 19928 characters cut …]\n"


def test_the_window_counts_exchanges_and_caches_tokens():
    counted = []
    window = SlidingWindowConversationManager(
        2, token_counter=lambda t: counted.append(t) or len(t)
    )
    exchanges = [Message.user("old"), *parallel_calls(), Message.user("new")]
    for message in exchanges:
        window.add_message(message)
    assert [entry.message for entry in window.get_messages()] == exchanges[1:]
    assert (window.get_messages()[-1].tokens, len(counted)) == (3, len(exchanges))


def test_the_windows_token_limit_drops_whole_exchanges():
    window = SlidingWindowConversationManager(max_tokens=150)
    for message in parallel_calls():
        window.add_message(message)
    assert len(window.get_messages()) == 5
    window.add_message(Message.user("new"))
    assert [entry.message.content for entry in window.get_messages()] == ["new"]


def test_the_estimate_does_not_undercount_chinese():
    assert estimate_tokens("下周三去杭州看牙医" * 10) >= 90
    assert 9 <= estimate_tokens("The quick brown fox jumps over the lazy dog") <= 13
