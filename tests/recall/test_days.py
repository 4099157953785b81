"""Recall by the day that something is about, with a moved clock."""

from datetime import date

import pytest

from context_agent import Memory, SessionMemory
from context_agent.notes.notebook import open_recall

ZONES = ["UTC", "America/Los_Angeles", "Pacific/Auckland", "Asia/Kolkata"]


@pytest.fixture
def tell(root, set_clock):
    def tell(when, text, zone=None):
        set_clock(when, zone)
        with SessionMemory(root, session_id=f"on-{when[:10]}") as session:
            session.record(text, "Noted.")

    return tell


@pytest.fixture
def ask(root, set_clock):
    def ask(when, question, zone=None):
        set_clock(when, zone)
        with SessionMemory(root, session_id="asking") as session:
            return session.prepare(question).text

    return ask


@pytest.mark.parametrize("zone", ZONES)
def test_a_coming_day_is_found_and_an_old_tomorrow_is_not(tell, ask, zone):
    tell("2026-10-02 10:00", "The sweep comes tomorrow.", zone)
    tell("2026-12-25 10:00", "I have physio next Tuesday at 9.")
    recalled = ask("2026-12-28 08:00", "What's on tomorrow?")
    assert "physio next Tuesday at 9. [next Tuesday = 2026-12-29]" in recalled
    assert "sweep" not in recalled


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("eve", "day"),
    [("2026-12-31", "2027-01-01"), ("2026-03-08", "2026-03-09"), ("2026-04-04", "2026-04-05")],
)
def test_tomorrow_becomes_today_at_local_midnight(tell, ask, zone, eve, day):
    tell(f"{eve} 23:59", "The plumber comes tomorrow.", zone)
    assert "plumber" in ask(f"{eve} 23:59:30", "What is on tomorrow?")
    assert f"[tomorrow = {day}]" in ask(f"{day} 00:01", "What is on today?")
    assert "plumber" not in ask(f"{day} 00:01", "What is on tomorrow?")


def test_a_day_has_its_own_offset_after_the_clocks_change(tell, set_clock, found):
    tell("2026-03-06 23:30", "Late soup.", "America/Los_Angeles")
    tell("2026-03-07 23:30", "Late stew.")
    set_clock("2026-03-20 12:00")
    assert set(found("7 March 2026")) == {"Late stew.", "Noted."}


@pytest.mark.parametrize(
    ("statement", "question"),
    [
        ("Ich habe nächsten Dienstag Physio.", "Was steht morgen an?"),
        ("Tengo fisio el 29 de diciembre.", "¿Qué tengo mañana?"),
        ("来週の火曜日に歯医者に行きます。", "明日の予定は？"),
        ("The viva is on 29.12.2026.", "Am I free on Tuesday?"),
        ("We are in Ghent next week.", "What's on tomorrow?"),
        ("The viva is on December 30.", "What's coming up this week?"),
    ],
)
def test_the_day_is_the_same_in_any_words(tell, ask, statement, question):
    tell("2026-12-25 10:00", statement, "Europe/Berlin")
    assert statement in ask("2026-12-28 08:00", question)


def test_a_weekday_recalls_a_habit_but_not_another_week(tell, ask):
    tell("2026-10-02 10:00", "The sweep comes on Monday.", "UTC")
    tell("2026-10-20 10:00", "I swim every Monday.")
    recalled = ask("2026-12-25 08:00", "What's on Monday?")
    assert "swim" in recalled
    assert "sweep" not in recalled


@pytest.mark.parametrize("question", ["What was on 28 September 2026?", "And 5 October 2026?"])
def test_a_bare_weekday_is_found_on_both_sides_and_gets_no_day(tell, ask, question):
    tell("2026-10-02 10:00", "The sweep on Monday, you know.", "UTC")
    recalled = ask("2026-12-25 08:00", question)
    assert "The sweep on Monday" in recalled
    assert "Monday =" not in recalled


def test_the_assistants_words_get_no_day(root):
    with SessionMemory(root) as session:
        session.record("Draft a notice.", "The plumber comes tomorrow.")
        assert [hit.relative_days for hit in session.memory.search("plumber")] == [()]


def test_a_day_does_not_recall_its_whole_month(tell, ask):
    tell("2026-11-02 10:00", "I might take up chess next month.", "UTC")
    assert "chess" not in ask("2026-12-25 08:00", "What's on tomorrow?")
    assert "chess" in ask("2026-12-25 08:00", "What's on this month?")


@pytest.mark.parametrize("zone", ZONES)
def test_notes_and_documents_are_found_by_their_days(store, root, set_clock, found, zone):
    (root / "NOTES.md").write_text(
        "- Flight tomorrow <!-- 2026-12-28 -->\n"
        "- Physio next Tuesday (2026-12-29)\n"
        "- Sweep tomorrow (2026-10-03) <!-- 2026-12-28 -->\n"
        "- Said nobody knows when: tomorrow\n"
    )
    (root / "TODO.md").write_text("- [ ] Roadmap 📅 2026-12-29\n", encoding="utf-8")
    (root / "trip.md").write_text("The ferry leaves on 29 December 2026.\n")
    set_clock("2026-12-28 20:00", zone)
    texts = " ".join(found("tomorrow"))
    assert all(word in texts for word in ("Flight", "Physio", "Roadmap", "ferry"))
    assert "Sweep" not in texts
    assert "nobody" not in texts


def test_the_index_follows_a_change_of_time_zone(store, say, set_clock, recall):
    say("The plumber comes tomorrow.", on="2026-03-10T02:30")
    for zone, day in [("Asia/Tokyo", 11), ("America/Los_Angeles", 10), ("Asia/Tokyo", 11)]:
        set_clock("2026-03-20 12:00", zone)
        for each in (open_recall(store), recall):  # from the cache, and from memory
            [hit] = each.search("plumber")
            assert hit.relative_days == (("tomorrow", date(2026, 3, day)),)


def test_days_follow_an_edit_and_survive_the_cache(store, root, set_clock):
    set_clock("2026-12-28 08:00", "UTC")
    with Memory(root) as memory:
        (root / "b.md").write_text("Viva on 2026-12-29\n")
        assert len(memory.search("tomorrow")) == 1
        (root / "a.md").write_text("Ferry on 2026-12-29\n")
        (root / "b.md").write_text("Viva on 2026-12-30\n")
        assert [hit.path for hit in memory.search("tomorrow")] == ["a.md"]
    assert [hit.path for hit in open_recall(store).search("the day after tomorrow")] == ["b.md"]


@pytest.mark.parametrize("time", ["0001-01-01T00:00:01", "9999-12-31T23:59:59"])
def test_a_time_at_the_calendars_end_does_no_harm(say, found, time):
    say("The plumber came yesterday and comes tomorrow.", on=time)
    assert found("plumber today")
