"""Picking up again: "Where did we leave off?" and "Summarise last week"."""

import pytest

from context_agent import AgentConfig, SessionMemory
from context_agent.messages import Message
from context_agent.sessions.session import Session
from context_agent.store.transcript import Transcript

LAST_TIME = "What did we talk about last time?"


@pytest.fixture
def talk(store, set_clock):
    set_clock("2026-12-25 10:00", "Pacific/Auckland")

    def talk(session, when, *texts):
        set_clock(when)
        roles = ("user", "assistant")
        said = [Message(roles[n % 2], text).stamped() for n, text in enumerate(texts)]
        Transcript(store, f"sessions/{session}").append(said)
        return said

    return talk


@pytest.fixture
def ask(root, set_clock):
    def ask(question, session="new", **config):
        set_clock("2026-12-25 10:00")
        with SessionMemory(root, session_id=session, config=AgentConfig(**config)) as memory:
            return memory.prepare(question)

    return ask


def fold(store, name, text, through):
    session = Session(store, f"sessions/{name}")
    session.replace_summary(session.summary(), text, through)


@pytest.mark.parametrize("question", [LAST_TIME, "Where did we leave off?", "我们上次聊了什么？"])
def test_a_short_session_gives_its_gist(talk, ask, question):
    talk("z", "2026-10-01 09:00", "Last weekend we talked about time off.", "Good.")
    talk("a", "2026-12-24 09:00", "Plan the Ghent trip.", "Train or car?", "Train.", "Booked.")
    assert (
        "[2026-12-24 Thu, yesterday]\n"
        "user: Plan the Ghent trip.\nassistant: Train or car?\n"
        "user: Train.\nassistant: Booked.\n</past>"
    ) in ask(question).text


@pytest.mark.parametrize("idle", ["Where did we leave off?", "Hi!", "Guten Morgen", "Recap please"])
def test_a_sitting_with_few_words_brings_the_one_before(talk, ask, idle):
    talk("a", "2026-12-22 09:00", "Hello", "Hello.", "Plan the Ghent trip.", "By train?")
    talk("b", "2026-12-23 09:00", idle, "At your service.", "Thanks", "Welcome.")
    text = ask("Where did we leave off?").text
    assert "Plan the Ghent trip." in text


def test_a_long_session_gives_its_summary_and_what_came_after(store, talk, ask):
    talk("a", "2026-12-23 09:00", "First, the roof tiles.", "Slate.")
    folded = talk("a", "2026-12-23 09:10", "And the gutters?", "Zinc.")
    fold(store, "a", "Chose materials for the house.", folded[-1])
    talk("a", "2026-12-23 09:30", "Now the windows.", "Oak frames?")
    context = ask(LAST_TIME)
    assert (
        "[2026-12-23 Wed, 2 days ago, sessions/a/session_summary.md]\n- Chose materials"
        in context.text
    )
    assert "Now the windows." in context.text
    assert "roof tiles" not in context.text
    assert "sessions/a/session_summary.md" in str(context.report)


def test_a_week_gives_each_of_its_sessions_by_local_days(store, talk, ask):
    talk("before", "2026-12-13 23:50", "About otters.", "Yes.")
    said = talk("monday", "2026-12-14 00:10", "About bees.", "Yes.")
    fold(store, "monday", "Planned a hive.", said[-1])
    talk("sunday", "2026-12-20 23:50", "About kayaks.", "Yes.")
    talk("after", "2026-12-21 00:10", "About tax.", "Yes.")
    text = ask("Summarise last week").text
    assert "Planned a hive." in text
    assert "[2026-12-20 Sun, 5 days ago]\nuser: About kayaks." in text
    assert "otters" not in text
    assert "tax" not in text


def test_a_summary_from_other_days_does_not_stand_for_the_week(store, talk, ask):
    talk("a", "2026-12-16 09:00", "About bees.", "Yes.")
    fold(store, "a", "All about tax.", talk("a", "2026-12-23 09:00", "About tax.", "Yes.")[-1])
    text = ask("Summarise last week").text
    assert "bees" in text
    assert "tax" not in text


def test_each_session_gets_a_line_within_a_small_budget(talk, ask):
    for day in range(14, 21):
        chatter = [f"Further thought number {n} of that day." for n in range(60)]
        talk(f"s{day}", f"2026-12-{day} 09:00", f"Opening {day}.", *chatter)
    context = ask("Summarise last week", max_context_tokens=400)
    assert context.report.tokens <= 400
    assert all(f"Opening {day}." in context.text for day in range(14, 21))


def test_the_present_sitting_and_sub_agents_are_not_last_time(talk, ask):
    talk("a", "2026-12-22 09:00", "About bees.", "Yes.")
    talk("a/agents/helper", "2026-12-23 09:00", "Count the hives.", "Four.")
    talk("new", "2026-12-25 09:59", "Good morning.", "Morning.")
    text = ask(LAST_TIME).text
    assert "bees" in text
    assert "hives" not in text


def test_in_one_long_session_last_time_is_the_sitting_before(talk, ask):
    talk("other", "2026-12-01 09:00", "About otters.", "Yes.")
    talk("main", "2026-12-22 09:00", "About bees. " * 10, "Yes.")
    talk("main", "2026-12-25 09:59", "Good morning.", "Morning.")
    text = ask(LAST_TIME, "main", window_size=1).text
    assert "bees" in text
    assert "otters" not in text


@pytest.mark.parametrize("config", [{"recall_scope": "session"}, {"enable_retrieval": False}])
@pytest.mark.parametrize("question", [LAST_TIME, "Summarise last week"])
def test_other_sessions_stay_out_where_recall_would_leave_them(store, talk, ask, config, question):
    fold(store, "a", "Kept bees.", talk("a", "2026-12-16 09:00", "About bees.", "Yes.")[-1])
    assert "bees" in ask(question).text
    assert "bees" not in ask(question, **config).text


def test_a_topic_is_searched_for_too(talk, ask):
    talk("a", "2026-12-01 09:00", "The Atlas budget is 40k.", "Noted.")
    talk("b", "2026-12-22 09:00", "About bees.", "Yes.")
    assert "40k" in ask("Where did we leave off with the Atlas budget?").text


def test_an_empty_store_has_no_last_time(talk, ask):
    assert "<past>" not in ask(LAST_TIME).text


def test_the_agents_first_call_has_it_and_why_shows_it(talk, make_agent):
    talk("a", "2026-12-22 09:00", "About bees.", "Yes.")
    prompts = []
    agent = make_agent(lambda prompt: prompts.append(prompt) or "Bees.")
    agent.chat(LAST_TIME)
    assert "About bees." in prompts[0]
    assert "sessions/a/chat.md" in agent.chat("!why")


@pytest.mark.parametrize("budget", [600, 8000])
def test_a_long_period_is_covered_from_its_first_week_to_its_last(talk, ask, budget):
    for month in range(7, 13):
        for day in range(1, 24, 2):
            talk(
                f"s{month}-{day}", f"2026-{month:02}-{day:02} 09:00", f"Plot {month}.{day}.", "Ok."
            )
    text = ask("Summarise the last six months", max_context_tokens=budget).text
    assert "[2026-07-01 " in text and "[2026-12-23 " in text
    assert all(f"[2026-{month:02}-" in text for month in range(7, 13))


@pytest.mark.parametrize("day", ["2026-12-24", "2026-12-21", "2019-03-01"])
def test_the_last_sitting_is_whole_however_long_ago_it_began(talk, ask, day):
    talk("z", "2018-10-01 09:00", "About otters.", "Good.")
    for hour in range(6, 14):
        talk("a", f"{day} {hour:02}:00", f"It is {hour} o'clock on the long walk.", "Go on.")
    text = ask("Where did we leave off?").text
    assert "It is 6 o'clock" in text and "It is 13 o'clock" in text and "otters" not in text


def test_a_request_for_everything_brings_old_and_new_sessions(store, talk, ask):
    fold(store, "a", "Planned a hive.", talk("a", "2021-03-01 09:00", "About bees.", "Yes.")[-1])
    talk("b", "2026-12-20 09:00", "About kayaks.", "Yes.")
    text = ask("Give me an overview of everything we discussed").text
    assert "Planned a hive." in text and "About kayaks." in text


def test_leaving_off_is_about_the_subject_that_is_named_and_not_about_leaving(talk, ask):
    talk("a", "2026-10-01 09:00", "Shall I leave the dough overnight?", "Yes.")
    talk("b", "2026-11-01 09:00", "The attic needs a floor. " * 5, "Spruce?")
    talk("c", "2026-12-24 09:00", "Plan a trip to Ghent. " * 5, "By train?")
    plain, named = (ask(f"Where did we leave off{end}?").text for end in ("", " with the attic"))
    assert "Ghent" in plain and "dough" not in plain
    assert "Spruce?" in named and "Ghent" not in named


def test_the_subject_is_not_looked_for_in_the_present_sitting(talk, ask):
    talk("b", "2026-11-01 09:00", "The attic needs a floor. " * 5, "Spruce?")
    talk("b", "2026-11-01 09:05", *["Wait.", "Yes."] * 10, "Order the boards.", "Ordered.")
    talk("new", "2026-12-25 09:50", "I am back in the attic.", "Welcome.")
    assert "Ordered." in ask("Where did we leave off with the attic?").text


def test_a_subject_that_a_sub_agent_named_last_leads_to_its_session(talk, ask):
    talk("b", "2026-11-01 09:00", "Find me a floor. " * 9, "Spruce is ordered.")
    talk("b/agents/buyer", "2026-11-01 09:01", "Price boards for the attic.", "900.")
    assert "Spruce is ordered." in ask("Where did we leave off with the attic?").text


@pytest.mark.parametrize("question", [LAST_TIME, "Summarise everything so far"])
def test_an_ignored_summary_is_not_read(store, root, talk, ask, question):
    fold(store, "a", "Planned a hive.", talk("a", "2026-12-01 09:00", "About bees.", "Yes.")[-1])
    (root / ".memoryignore").write_text("session_summary.md\n")
    text = ask(question).text
    assert "About bees." in text and "hive" not in text


def test_a_summary_that_the_search_finds_too_is_shown_once(store, talk, ask):
    said = talk("a", "2026-12-01 09:00", "The attic needs a floor.", "Spruce?")
    fold(store, "a", "- Chose spruce.\n- The attic leaks.\n", said[-1])
    text = ask("Where did we leave off with the attic?").text
    assert text.count("Chose spruce.") == text.count("The attic leaks.") == 1
