"""Todos and notes that repeat. 2026-10-20 is a Tuesday."""

from datetime import date

import pytest

from context_agent import ArgumentError, Memory
from context_agent.doctor import check_store
from context_agent.notes.changes import NoteChange
from context_agent.notes.said_days import with_said_days

TODAY = date(2026, 10, 20)


@pytest.fixture
def memory(root, set_clock):
    set_clock("2026-10-20T12:00Z", "UTC")
    return Memory(root)


@pytest.fixture
def ticked(memory, root):
    """What a file holds once its task "mow" is done."""

    def tick(page, name="TODO.md"):
        (root / name).write_bytes(page.encode())
        memory.done("mow")
        return (root / name).read_bytes().decode()

    return tick


@pytest.mark.parametrize(
    ("rule", "days"),
    [
        ("every day", "2026-12-31 2027-01-01"),
        ("every weekday", "2026-10-22 2026-10-23 2026-10-26"),
        ("every Sunday", "2026-10-20 2026-10-25 2026-11-01"),
        ("every week on Tuesday, Friday", "2026-10-20 2026-10-23 2026-10-27"),
        ("every Mon and Thu", "2026-10-19 2026-10-22 2026-10-26"),
        ("every 3 weeks on Friday", "2026-10-23 2026-11-13"),
        ("every month", "2026-12-31 2027-01-31 2027-02-28 2027-03-28"),
        ("every 3 months", "2026-08-31 2026-11-30 2027-02-28"),
        ("every month on the 31st", "2027-01-31 2027-03-31 2027-05-31"),
        ("every month on the last", "2028-01-31 2028-02-29 2028-03-31"),
        ("every month on the 1st and last", "2026-11-01 2026-11-30 2026-12-01"),
        ("every month on the last Friday", "2026-10-30 2026-11-27"),
        ("every month on the 2nd last Friday", "2026-10-23 2026-11-20"),
        ("every month on the 1st and 3rd Monday", "2026-11-02 2026-11-16 2026-12-07"),
        ("every 6 months on the 2nd Wednesday", "2026-10-14 2027-04-14"),
        ("every February on the last", "2027-02-28 2028-02-29"),
        ("every April and December on the 1st and 24th", "2026-12-01 2026-12-24 2027-04-01"),
        ("every November on the 4th Thursday", "2026-11-26 2027-11-25"),
        ("every year", "2028-02-29 2029-02-28 2030-02-28"),
        ("every February on the 29th", "2028-02-29 2032-02-29"),
        ("every 10 days when done", "2026-01-05 2026-10-30"),
        ("every month on the 1st when done", "2027-06-01 2026-11-01"),
    ],
)
def test_each_tick_gives_the_next_day(memory, rule, days):
    first, *following = map(date.fromisoformat, days.split())
    memory.todo("mow", due=first, repeats=rule)
    for day in following:
        assert str(memory.done("mow")).endswith(f"(next on {day})")
        assert [todo.due for todo in memory.todos() if todo.status == "open"] == [day]


@pytest.mark.parametrize(
    "rule",
    [
        *("weekly", "every", "every 0 days", "every hour", "every day for 3 times", "every the", 7),
        *(
            "every 2 months in March",
            "every February on the 30th",
            "every month on the 6th Monday",
            "every month on the 0th",
        ),
    ],
)
def test_a_rule_that_is_none_is_refused(memory, rule):
    with pytest.raises(ArgumentError, match="repeats must be a rule"):
        memory.todo("mow", repeats=rule)
    assert not memory.todos()


@pytest.mark.parametrize("name", ["TODO.md", "Garden.md"])
def test_the_next_task_goes_above_with_its_days_shifted_and_undo_takes_it_back(
    memory, root, ticked, name
):
    old = (
        "  * [/] mow #lawn 🆔 m1 ⛔ f2,g3 🔼 🔁 every 2 weeks 🏁 keep ➕ 2026-01-01 "
        "🛫 2026-10-15 ⏳ 2026-10-17 📆 2026-10-18"
    )
    new = (
        "  * [ ] mow #lawn 🔼 🔁 every 2 weeks 🏁 keep ➕ 2026-10-20 "
        "🛫 2026-10-29 ⏳ 2026-10-31 📆 2026-11-01"
    )
    page = f"* Outside\r\n{old} ^a1\r\n    * edges too\r\n"
    done = old.replace("[/]", "[x]") + " ✅ 2026-10-20"
    assert ticked(page, name) == page.replace(old, f"{new}\r\n{done}")
    memory.undo()
    assert (root / name).read_bytes() == page.encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "- [ ] mow 🔁 every week ⏳ 2026-10-19 <!-- 2026-10-01 --> %% shh %%",
            "- [ ] mow 🔁 every week ⏳ 2026-10-26 <!-- 2026-10-01 --> %% shh %%\n"
            "- [x] mow 🔁 every week ⏳ 2026-10-19 ✅ 2026-10-20 <!-- 2026-10-01 --> %% shh %%",
        ),
        (
            "- [ ] mow 🔁 every day ^a1\n  short",
            "- [ ] mow 🔁 every day\n  short\n- [x] mow 🔁 every day ✅ 2026-10-20 ^a1\n  short",
        ),
        ("- mow 🔁 every day", "- mow 🔁 every day\n- [x] mow 🔁 every day ✅ 2026-10-20"),
        (
            "- [ ] mow [repeat:: every day] [due:: 2026-10-20]",
            "- [ ] mow [repeat:: every day] [due:: 2026-10-21]\n"
            "- [x] mow [repeat:: every day] [due:: 2026-10-20]  [completion:: 2026-10-20]",
        ),
        (
            "- [ ] mow 🔁 every day 🏁 delete due:2026-10-20",
            "- [ ] mow 🔁 every day 🏁 delete due:2026-10-21",
        ),
        (
            "| a | b |\n|-|-|\n| [ ] mow | 🔁 every day 📅 2026-10-20 |",
            "| a | b |\n|-|-|\n| [ ] mow | 🔁 every day 📅 2026-10-21 |\n"
            "| [x] mow | 🔁 every day 📅 2026-10-20 ✅ 2026-10-20 |",
        ),
        ("- [ ] mow 🔁 every blue moon", "- [x] mow 🔁 every blue moon"),
        ("- [ ] mow 🔁 every day 📅 9999-12-31", "- [x] mow 🔁 every day 📅 9999-12-31"),
    ],
)
def test_ticking_in_other_shapes(ticked, before, after):
    assert ticked(f"{before}\n") == f"{after}\n"


def test_cancelling_ends_the_series(memory, make_agent):
    memory.todo("mow", repeats="every week")
    make_agent().chat("Cancel the mow todo")
    assert [todo.status for todo in memory.todos()] == ["cancelled"]


def test_a_series_is_not_added_twice(memory):
    memory.todo("water ferns every Monday")
    memory.done("ferns")
    assert memory.todo("Water ferns every Monday.") is None


def test_tasks_that_repeat_with_no_due_date_are_on_the_agenda(memory, root):
    page = "- [ ] mow 🔁 every Friday\n- [ ] rake 🔁 every month ⏳ 2026-10-21\n"
    page += "- [ ] dig 🔁 every week\n"
    (root / "Garden.md").write_text(page, encoding="utf-8")
    assert [task.next_day(TODAY).day for task in memory.agenda()] == [21, 23]


@pytest.mark.parametrize(
    ("line", "today", "next_day"),
    [
        ("Ida's birthday 🔁 every year 📅 1990-03-14", "2031-03-15", "2032-03-14"),
        ("Bo's birthday 🔁 every year 📅 2024-02-29", "2027-01-01", "2027-02-28"),
        ("Bo's birthday 🔁 every year 📅 2024-02-29", "2028-01-01", "2028-02-29"),
        ("Fair 🔁 every year 📅 2025-11-06 to 2025-11-08", "2026-11-07", "2026-11-07"),
        ("Bins 🔁 every Thursday", "2026-10-23", "2026-10-29"),
        ("Glass 🔁 every 2 weeks 📅 2026-10-01", "2026-10-16", "2026-10-29"),
    ],
)
def test_a_note_comes_round_and_is_never_past(memory, set_clock, line, today, next_day):
    memory.remember(line)
    [note], day = memory.notes(), date.fromisoformat(today)
    assert (str(note.next_day(day)), note.is_past(day)) == (next_day, False)
    set_clock(f"{next_day}T12:00Z", "UTC")
    assert memory.agenda(days=0) == [note]


@pytest.mark.parametrize(
    ("when", "words", "stored"),
    [
        ("", "mow every Friday", "mow every Friday 🔁 every Friday 📅 2026-10-23"),
        (
            "",
            "pay on the 3rd of each month",
            "pay on the 3rd of each month 🔁 every month on the 3rd 📅 2026-11-03",
        ),
        ("every Monday at 9", "swim", "swim every Monday at 9 🔁 every Monday 📅 2026-10-26"),
        ("", "mow every 3 days #home", "mow every 3 days #home 🔁 every 3 days 📅 2026-10-20"),
        *(
            ("", words, words)
            for words in (
                "ask if they open on Mondays",
                "mow every week until May",
                "mow every 3 days until 2026-11-01",
                "stretch daily",
                "read every day's post",
                "run every day except Sunday",
                "report every second Friday",
            )
        ),
    ],
)
def test_a_todos_words_give_its_rule(when, words, stored):
    change = with_said_days(NoteChange("add", "todo", words), TODAY, when)
    assert change.with_signs(change.text, TODAY) == stored


@pytest.mark.parametrize(
    ("said", "signs"),
    [
        ("I swim every Monday", ""),
        ("Ida's birthday is on 14 March", " 🔁 every year 📅 2027-03-14"),
        ("Bo's birthday is on 29 February", " 🔁 every year 📅 2024-02-29"),
        ("my birthday is not 9 June", ""),
        ("I walk every day", ""),
        ("I no longer row every Friday", ""),
    ],
)
def test_a_cues_note_keeps_its_words_and_gains_the_signs(memory, make_agent, said, signs):
    make_agent().chat(f"Remember that {said}")
    assert [note.text for note in memory.notes()] == [said + signs]


def test_a_note_is_forgotten_by_its_words_without_the_signs(memory, make_agent):
    agent = make_agent()
    agent.chat("Remember that Ida's birthday is on 22 October")
    assert memory.agenda()
    agent.chat("Forget that Ida's birthday is on 22 October")
    assert not memory.notes()


@pytest.mark.parametrize("said", ["Remind me every week to mow", "!todo mow every week"])
def test_a_cue_or_a_command_starts_a_series(memory, make_agent, said):
    make_agent().chat(said)
    assert [todo.text for todo in memory.todos()] == ["mow every week 🔁 every week 📅 2026-10-20"]


def test_the_doctor_names_a_rule_that_cannot_be_read(memory, root):
    (root / "TODO.md").write_text("- [ ] a 🔁 every week\n- [ ] b 🔁 weekly\n", encoding="utf-8")
    assert [(each.path, each.line) for each in check_store(root)] == [("TODO.md", 2)]
