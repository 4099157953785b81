import asyncio
import threading

import pytest

from context_agent import (
    ContextAgentWarning,
    FileSessionManager,
    Message,
    ModelError,
    RollingSummary,
    ScriptedModel,
    ToolCall,
    search_memory,
)
from context_agent.text.tokens import estimate_tokens
from tests.helpers import said

ABOUT = "A question about the weather in the hills, at some length."
EAGER = {"trigger_chars": 200, "keep_recent": 2}


def talk(agent, turns, start=0):
    for n in range(start, start + turns):
        agent.chat(f"Question {n} about the weather in the hills, at some length?")


def numbered(**options):
    return ScriptedModel(
        summaries=[f"Summary number {n}. {ABOUT}" for n in range(1, 500)], **options
    )


@pytest.fixture
def summary(root):
    return root / "sessions/main/session_summary.md"


def test_nothing_is_folded_until_the_messages_are_long_and_half_are_older(make_agent):
    agent = make_agent(model := ScriptedModel(), trigger_chars=10, keep_recent=6)
    talk(agent, 5)
    assert model.summary_prompts == []
    talk(agent, 1, start=5)
    (prompt,) = model.summary_prompts
    assert ("Question 2 " in prompt, "Question 3 " in prompt) == (True, False)
    talk(make_agent(quiet := ScriptedModel(), session_id="short"), 10)
    assert quiet.summary_prompts == []


def test_the_summary_takes_the_place_of_what_it_covers(make_agent, root, summary):
    talk(make_agent(numbered(), **EAGER), 4)
    assert summary.read_text() == f"# Session main\n\nSummary number 1. {ABOUT}\n"
    resumed = ScriptedModel()
    make_agent(resumed, summary_prefix="[Earlier]", enable_retrieval=False).chat("Hello")
    assert "[Earlier]\n<prior_summary>\nSummary number 1." in resumed.prompts[0]
    assert [f"Question {n} " in resumed.prompts[0] for n in range(4)] == [False] * 3 + [True]
    assert len(said(root)) == 10


def test_each_summary_builds_on_the_last_and_the_brief_stays(make_agent, root):
    agent = make_agent(model := numbered(), **EAGER)
    (root / "CONTEXT.md").write_text("# CONTEXT\n\nAlways use metric\n")
    talk(agent, 9)
    assert "Summary number 1." in model.summary_prompts[1]
    assert "Question 0 " not in model.summary_prompts[1]
    assert all("Always use metric" in prompt for prompt in model.prompts)


def test_a_hand_edit_is_built_upon_and_stays_searchable(make_agent, summary):
    agent = make_agent(model := numbered(), **EAGER)
    talk(agent, 4)
    summary.write_text("---\ntags: trip\n---\n# Session main\n\nWe travel by narrowboat.\n")
    talk(agent, 3, start=4)
    assert "narrowboat" in model.prompts[4] and "narrowboat" in model.summary_prompts[1]
    assert summary.read_text().startswith(
        "---\ntags: trip\n---\n# Session main\n\nSummary number 2."
    )
    assert agent.memory.search("narrowboat")[0].path.endswith("earlier_summaries.md")
    agent.clear_session_summary()
    assert agent.memory.search("narrowboat") == []


def test_a_fact_that_the_summary_omits_is_still_recalled(make_agent):
    agent = make_agent(model := numbered(), **EAGER)
    agent.chat("My booking code is QX-4471.")
    talk(agent, 60)
    agent.chat("Capital of France?")
    assert "QX-4471" not in model.prompts[-1]
    agent.chat("What is my booking code?")
    assert "QX-4471" in model.prompts[-1]


@pytest.mark.parametrize(
    "config", [{"window_size": 3}, {"max_context_tokens": 500}, {"window_size": 1}], ids=str
)
def test_no_message_leaves_the_prompt_unsummarised(make_agent, config):
    model = numbered(replies="The hills are wet and windy today. " * 4)
    agent = make_agent(model, enable_retrieval=False, **config)
    for n in range(15):
        folded = "".join(model.summary_prompts)
        talk(agent, 1, start=n)
        assert [k for k in range(n) if f"Question {k} " not in folded + model.prompts[-1]] == []
        assert len(model.summary_prompts) <= n + 1


@pytest.mark.parametrize(
    "failure",
    [OSError("down"), "", "Usage limit reached", "User not found", "服务器繁忙，请稍后再试。"],
)
def test_a_failed_summary_costs_neither_the_old_one_nor_the_reply(make_agent, summary, failure):
    agent = make_agent(
        ScriptedModel(summaries=[f"The first. {ABOUT}", failure, f"The next. {ABOUT}"]), **EAGER
    )
    talk(agent, 6)
    with pytest.warns(ContextAgentWarning, match="the summary was not updated"):
        assert agent.chat("And what about the weather in the valleys, then?") == "OK."
    assert "The first." in summary.read_text()
    talk(agent, 1)
    assert "The next." in summary.read_text()


def test_long_replies_are_not_folded_while_the_budget_has_room(make_agent):
    agent = make_agent(model := ScriptedModel("Rain again. " * 330))
    talk(agent, 4)
    assert (model.summary_prompts, model.prompts[-1].count("Assistant: Rain")) == ([], 3)


def test_a_summary_of_a_talk_about_rate_limits_is_no_error(make_agent, summary):
    text = "The user keeps hitting a rate limit, and wants to add a backoff to the client."
    agent = make_agent(ScriptedModel(summaries=text), trigger_chars=10, keep_recent=0)
    agent.chat("Why do I hit the rate limit?")
    assert text in summary.read_text()


def test_after_a_huge_message_every_call_fits(make_agent, root):
    history = [Message.user("My log: " + "disk full again, " * 12_000), Message.assistant("Oh.")]
    FileSessionManager(root).save_conversation("main", history)
    agent = make_agent(model := ScriptedModel(), max_context_tokens=4000)
    for n in range(8):
        agent.chat(f"My disk {n} is full.")
    assert model.summary_prompts and model.note_prompts
    assert (
        max(map(estimate_tokens, model.prompts + model.summary_prompts + model.note_prompts))
        <= 4000
    )


def test_a_long_import_or_a_cleared_summary_sets_off_no_flood(make_agent, root):
    old = [Message(role, f"Old {n} " * 20) for n in range(800) for role in ("user", "assistant")]
    FileSessionManager(root).save_conversation("main", old)
    agent = make_agent(model := ScriptedModel())
    talk(agent, 4)
    agent.chat("!clear_summary")
    talk(agent, 4)
    assert len(model.summary_prompts) == 1


def test_upkeep_runs_on_its_own_model(make_agent):
    main, cheap = ScriptedModel(), ScriptedModel()
    agent = make_agent(main, upkeep_llm=cheap, **EAGER)
    talk(agent, 4)
    agent.chat("I keep bees.")
    assert (main.summary_prompts, main.note_prompts, cheap.prompts) == ([], [], [])
    assert len(cheap.summary_prompts) == 1 and "I keep bees." in cheap.note_prompts[-1]


def test_a_model_that_invents_is_not_asked_to_write_memory(make_agent, summary):
    model = ScriptedModel("Your cat is called Rex.")
    model.invents = True
    agent = make_agent(model, **EAGER)
    agent.chat("Hello! My dog is called Biscuit. What should he eat?")
    talk(agent, 8)
    assert summary.read_text().endswith("The user said: My dog is called Biscuit.\n")
    assert (model.summary_prompts, model.note_prompts) == ([], [])


def test_compact_folds_now(make_agent):
    agent = make_agent(numbered(), keep_recent=2)
    assert "nothing to fold" in agent.chat("!compact")
    talk(agent, 3)
    assert (
        agent.chat("!compact") == f"Folded 4 messages into the summary:\nSummary number 1. {ABOUT}"
    )
    agent.chat("!clear_summary")
    assert "Summary number 2." in agent.chat("!compact")


@pytest.fixture
def held(make_agent):
    """An agent whose summariser is at work in the background, and the call that lets it finish."""
    asked, release = threading.Event(), threading.Event()

    def slow(prompt):
        asked.set()
        return "Late marmalade." if release.wait(20) else "The reply waited for this."

    config = {"background_upkeep": True, "trigger_chars": 10, "keep_recent": 0}
    agent = make_agent(ScriptedModel(summaries=slow), **config)
    assert agent.chat("What about marmalade?") == "OK."
    assert asked.wait(20)
    return agent, release.set


def test_background_upkeep_delays_nothing_and_close_waits_for_it(held, summary):
    agent, release = held
    assert summary.read_text().strip() == "# Session main"
    release()
    agent.close()
    assert "Late marmalade." in summary.read_text()


@pytest.mark.parametrize("command", ["!clear_chat", "!clear_summary", "!reset_memory"])
def test_background_upkeep_brings_back_nothing_that_was_cleared(make_agent, held, summary, command):
    agent, release = held
    make_agent().chat(command)
    release()
    agent.close()
    assert summary.read_text().strip() == "# Session main"


@pytest.mark.parametrize("name", ["session_summary.md", "chat.md"])
def test_background_upkeep_yields_to_a_hand_edit(held, summary, name):
    agent, release = held
    summary.with_name(name).write_text("Mine.")
    release()
    agent.close()
    assert "Late marmalade." not in summary.read_text()


def test_the_rolling_summary_works_alone():
    rolling = RollingSummary(model := numbered(), trigger_chars=20, keep_recent=2)
    pairs = [[Message.user(f"{n}. {ABOUT}"), Message.assistant("Yes.")] for n in range(3)]
    rules = Message.system("Be brief.")
    assert rolling.fold([rules, *pairs[0]]) == [rules, *pairs[0]]
    once = rolling.fold([rules, *pairs[0], *pairs[1]])
    twice = asyncio.run(rolling.afold(once + pairs[2]))
    summary = Message.system(f"[Prior conversation summary]\nSummary number 2. {ABOUT}")
    assert twice == [rules, summary, *pairs[2]]
    assert "Summary number 1." in model.summary_prompts[1]


KILN = [
    "Can you help me build a kiln from firebrick? Sorry, my request for a quote went wrong.",
    "Try again later. Lay the floor on gravel, then raise the walls with a thin refractory mortar.",
    "How long does the mortar need, and which chimney suits a wood firing of stoneware bowls?",
    "Let it cure for a week. A steel flue of three metres draws well. Warm it slowly overnight.",
    "My neighbour Ilse lends me shelves, props, cones and a pyrometer until the spring market.",
    "Then stack the glazed pieces high, keep ash from the lids, and log the heat every hour.",
]


def folded(answer, texts=KILN):
    talk = [Message(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
    return RollingSummary(lambda _: answer, trigger_chars=1, keep_recent=0).fold(talk)[0].content


@pytest.mark.parametrize(
    "answer",
    [
        "I can't help with that.",
        "The conversation is too long.",
        "Palvelin ei vastaa juuri nyt.",
        "httpx.ConnectError: [Errno 111] Connection refused",
        '{"error": {"message": "No such model for this user", "type": "invalid_request"}}',
    ],
)
def test_a_text_that_is_not_about_the_conversation_is_no_summary(answer):
    with pytest.raises(ModelError, match="gave no summary"):
        folded(answer)


def test_a_summary_may_be_in_any_style_or_script():
    told = "The user is building a firebrick kiln, failed to get a quote, and borrows Ilse's gear."
    assert folded(told).endswith(told)
    told = "用户在建造窑，砂浆需要养护一周。"
    assert folded(told, ["我在建造窑，砂浆需要多久？", "养护一周。"]).endswith(told)


def test_what_a_search_found_is_neither_summarised_nor_recalled(make_agent):
    model = ScriptedModel([ToolCall("search_memory", {"query": "locker"}), "Found it."])
    agent = make_agent(model, [search_memory], keep_recent=0)
    agent.memory.remember("The locker opens with 5530")
    agent.chat("Look for my locker.")
    agent.memory.remove(agent.memory.notes()[0].id)
    agent.chat("!compact")
    agent.chat("What opens the locker?")
    assert "5530" not in model.summary_prompts[0] + model.prompts[-1]
    assert "5530" not in str(agent.memory.search("locker"))


GOOD = (
    "The user builds a firebrick kiln on gravel, with refractory mortar that cures for a week and "
    "a steel flue of three metres. Neighbour Ilse lends shelves, cones and a pyrometer."
)


def compact_twice(make_agent, second):
    agent = make_agent(ScriptedModel(summaries=[GOOD, second]), keep_recent=0)
    for _ in range(2):
        for text in KILN:
            agent.chat(text)
        answer = agent.chat("!compact")
    return answer


def test_a_refusal_that_names_the_topic_leaves_the_summary(make_agent, summary):
    refusal = "Sorry, I won't help with a wood firing of a kiln or its chimney: the heat is unsafe."
    assert "gave no summary" in compact_twice(make_agent, refusal)
    assert GOOD in summary.read_text()


@pytest.mark.parametrize(
    ("second", "is_kept"), [(" ".join(KILN[::5] + KILN[2:3]), True), (GOOD, False)]
)
def test_a_summary_is_kept_if_the_next_drops_most_of_it(make_agent, summary, second, is_kept):
    compact_twice(make_agent, second)
    earlier = summary.with_name("earlier_summaries.md")
    assert second in summary.read_text()
    assert (earlier.exists() and GOOD in earlier.read_text()) == is_kept


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_long_file_of_earlier_summaries_takes_only_the_users(make_agent, summary, is_edited):
    agent = make_agent(ScriptedModel("Fine.", summaries=GOOD))
    session, last = agent._conversation.session, Message.user("Fire the kiln").stamped()
    session.replace_summary(session.summary(), GOOD, last)
    earlier = summary.with_name("earlier_summaries.md")
    earlier.write_text(full := "An old summary of the glazes.\n\n" * 400)
    if is_edited:
        summary.write_text("# Session main\n\nWe travel by narrowboat.\n")
    session.replace_summary(session.summary(), "Tulips flower in April.", last)
    assert earlier.read_text() == full + ("We travel by narrowboat.\n" if is_edited else "")
