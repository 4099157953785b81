"""Days are fixed when they are said, and todos and events come due. 2026-10-20 is a Tuesday."""

import json
from datetime import date

import pytest

from context_agent import ArgumentError, Memory, ScriptedModel
from context_agent.doctor import check_store
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.dates import read_days


@pytest.fixture
def memory(root, set_clock):
    set_clock("2026-10-20T12:00Z", "UTC")
    return Memory(root)


@pytest.fixture
def prompt_for(make_agent):
    def ask(question):
        config = {"enable_structured_notes": False, "enable_retrieval": False}
        make_agent(model := ScriptedModel(), session_id="later", **config).chat(question)
        return model.prompts[-1].rpartition("User:")[2]

    return ask


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("Remind me to send the roadmap by tomorrow", "send the roadmap 📅 2026-10-21"),
        ("Remind me on Friday to call Ada", "call Ada 📅 2026-10-23"),
        ("Remind me to buy tickets for Friday", "buy tickets for Friday"),
        ("Remind me to answer yesterday's letter", "answer yesterday's letter"),
        ("Remind me to pay the bill from 3 October", "pay the bill from 3 October"),
        ("Remind me to ski, not today but on Friday", "ski, not today but on Friday 📅 2026-10-23"),
        ("Remind me tomorrow to shop for Saturday", "shop for Saturday 📅 2026-10-21"),
        ("Remind me to pay by 03/04/2027", "pay by 03/04/2027"),
        ("Recuérdame llamar al dentista mañana", "llamar al dentista 📅 2026-10-21"),
        ("Remind me to buy the Sun on Saturday", "buy the Sun on Saturday 📅 2026-10-24"),
        ("Remind me to paint the door on the 2nd", "paint the door on the 2nd"),
        ("Remember that I see the vet tomorrow at 9", "I see the vet tomorrow at 9 📅 2026-10-21"),
        ("Remember that I saw the vet yesterday", "I saw the vet yesterday (2026-10-19)"),
        ("Remember that I knitted it in three days", "I knitted it in three days"),
        ("Remind me to ring Bo in three days", "ring Bo in three days 📅 2026-10-23"),
        ("Remind me to get a Sunday Times", "get a Sunday Times"),
        ("Recuérdame llamar a Domingo", "llamar a Domingo"),
        ("Remind me to ring Bo Friday at 5", "ring Bo Friday at 5 📅 2026-10-23"),
        ("Remind me to pay before 3 March", "pay before 3 March 📅 2027-03-03"),
        ("Remind me to ring Bo Friday", "ring Bo Friday 📅 2026-10-23"),
        ("Remind me to pay by the 3rd", "pay by the 3rd 📅 2026-11-03"),
        ("Remind me to pay on 5 January", "pay on 5 January 📅 2027-01-05"),
        ("Remind me to call Bo next week", "call Bo next week 📅 2026-11-01"),
        ("Remind me to print next week's menu", "print next week's menu"),
        ("Remind me to pay by next week", "pay by next week 📅 2026-11-01"),
        ("Remind me next week to pay", "pay next week 📅 2026-11-01"),
        ("Remember that choir is on Thursday", "choir is on Thursday"),
        ("Remember that I'm away next week", "I'm away next week 📅 2026-10-26 to 2026-11-01"),
    ],
)
def test_a_cue_gets_the_real_day(memory, make_agent, said, stored):
    make_agent().chat(said)
    assert [note.text for note in memory.notes() + memory.todos()] == [stored]


@pytest.mark.parametrize(
    ("now", "zone", "due"),
    [
        ("2026-12-31T23:30Z", "UTC", "2027-01-01"),
        ("2026-12-31T11:30Z", "Pacific/Auckland", "2027-01-02"),
        ("2027-01-01T07:30Z", "America/Los_Angeles", "2027-01-01"),
        ("2026-10-24T22:30Z", "Europe/Berlin", "2026-10-26"),
    ],
)
def test_tomorrow_is_the_users_own(make_agent, set_clock, now, zone, due):
    set_clock(now, zone)
    agent = make_agent()
    agent.chat("Remind me to vote tomorrow")
    assert [todo.text for todo in agent.memory.todos()] == [f"vote 📅 {due}"]


@pytest.mark.parametrize(
    ("text", "when", "stored", "is_past"),
    [
        ("Has flu", "2026-10-19/2026-10-25", "Has flu 📅 2026-10-19 to 2026-10-25", True),
        ("Exam on 2026-11-02", "2026-11-02", "Exam on 2026-11-02 📅 2026-11-02", True),
        ("Joins Acme on 2026-11-02", None, "Joins Acme on 2026-11-02", False),
        ("Is vegan from tomorrow", None, "Is vegan from tomorrow", False),
    ],
)
def test_a_change_is_saved_as_worded_and_only_its_when_ends_it(memory, text, when, stored, is_past):
    memory._notes.apply([NoteChange("add", "note", text, when=read_days(when))])
    [note] = memory.notes()
    assert (note.text, note.is_past(date(2026, 12, 1))) == (stored, is_past)


@pytest.mark.parametrize("value", ["soon", "2026-02-30", "2026-11-09/2026-11-02", "2026-11-02/", 7])
def test_days_that_do_not_parse_are_none(value):
    assert read_days(value) is None


def test_an_event_is_moved_by_replacing_it_with_other_days(memory):
    memory.remember("Dentist 📅 2026-10-22")
    moved = NoteChange(
        "replace", "note", "Dentist", memory.notes()[0], when=read_days("2026-10-27")
    )
    memory._notes.apply([moved])
    assert [note.text for note in memory.notes()] == ["Dentist 📅 2026-10-27"]


def test_days_in_older_notes_are_understood_and_stay(memory, root):
    page = (
        "- vet on Thursday (2026-10-22) at 9 <!-- 2026-10-18 -->\n"
        "- a cold this week (2026-10-19 to 2026-10-25) <!-- 2026-10-19 -->\n"
        "- adopted a cat today (2026-10-19) <!-- 2026-10-19 -->\n"
        "- vegan from Monday (2026-11-02) <!-- 2026-10-19 -->\n"
    )
    (root / "NOTES.md").write_text(page, encoding="utf-8")
    assert [note.text[:6] for note in memory.agenda()] == ["a cold", "vet on"]
    assert not any(note.is_past(date(2026, 12, 26)) for note in memory.notes())
    memory.remember("Likes figs")
    assert page in (root / "NOTES.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "is_past"),
    [
        ("The vet comes tomorrow", True),
        ("Away from 24 October 2026 to 3 November 2026", True),
        ("I cycle to work from tomorrow", False),
        ("I work nights starting next week", False),
    ],
)
def test_a_command_ends_with_a_day_to_come_unless_it_starts_then(memory, text, is_past):
    memory.remember(text)
    assert memory.notes()[0].is_past(date(2026, 12, 1)) == is_past


@pytest.mark.parametrize("old", ["The vet is coming", "The vet comes on 2026-10-22"])
def test_an_edit_gives_a_note_its_new_last_day(memory, old):
    memory.remember(old)
    memory.update(memory.notes()[0].id, "The vet comes on 2026-10-28")
    assert str(memory.notes()[0].when) == "2026-10-28"


def test_the_day_noted_cannot_pass_for_the_day_meant(memory, prompt_for):
    memory.remember("Choir is on Thursday")
    assert "on Thursday (noted 2026-10-20)" in prompt_for("Hello")


def test_a_long_trip_is_on_the_agenda_until_it_starts(memory, set_clock):
    memory.remember("In Peru 📅 2026-10-24 to 2026-12-24")
    assert len(memory.agenda()) == 1
    set_clock("2026-10-30T12:00Z", "UTC")
    assert not memory.agenda() and not memory.notes()[0].is_past(date(2026, 12, 24))


def test_the_agenda_lists_all_that_is_overdue(memory, make_agent, root):
    page = "".join(f"- [ ] crate {n} 📅 {2000 + n % 26}-03-01\n" for n in range(60))
    (root / "TODO.md").write_text(page, encoding="utf-8")
    assert make_agent().chat("!agenda").count("overdue since") == 60


def test_due_dates_are_read_in_each_form_and_from_old_words(memory, root):
    (root / "TODO.md").write_text(
        "- [ ] a 📅 2026-10-21\n- [ ] b due:2026-10-22\n- [ ] c [due:: 2026-10-23]\n"
        "- [ ] send it by tomorrow <!-- 2026-08-01 -->\n- [ ] d tomorrow\n- [ ] e ➕ 2026-10-01\n"
        "- [ ] f 📅 [[2026-10-24]]\n",
        encoding="utf-8",
    )
    days = [todo.due and todo.due.isoformat()[5:] for todo in memory.todos()]
    assert days == ["10-21", "10-22", "10-23", "08-02", None, None, "10-24"]


def test_the_agenda_lists_what_is_overdue_due_and_coming_in_order(memory, make_agent, set_clock):
    memory.todo("far off", due=date(2026, 12, 1))
    memory.remember("Physio is on 2026-10-23")
    memory.todo("file the report", due=date(2026, 10, 20))
    memory.todo("done with", due=date(2026, 10, 1))
    memory.done("done with")
    set_clock("2026-10-22T12:00Z", "UTC")
    assert [note.text[:6] for note in memory.agenda()] == ["file t", "Physio"]
    assert len(memory.agenda(days=0)) == 1 and len(memory.agenda(days=60)) == 3
    assert memory.agenda().headline() == "On your agenda: 1 overdue, 1 in the next 7 days."
    first, second = make_agent().chat("!agenda").splitlines()
    assert "(overdue since 2026-10-20) file" in first and "(tomorrow) Physio" in second
    with pytest.raises(ArgumentError, match="due must be a date"):
        memory.todo("x", due="soon")


def test_what_is_due_is_in_the_prompt_unasked_at_any_size(memory, root, prompt_for, set_clock):
    memory.todo("Send the roadmap by tomorrow")
    with (root / "TODO.md").open("a") as file:
        file.writelines(f"- [ ] crate {n} <!-- 2026-11-01 -->\n" for n in range(500))
    set_clock("2026-11-10T12:00Z", "UTC")
    assert "(overdue since 2026-10-21) Send the roadmap" in prompt_for("Tell me a joke")


def test_a_passing_fact_is_shown_as_past_and_only_when_relevant(memory, prompt_for, set_clock):
    for text in ("I have a cold this week", "I adopted a cat today", "My flight is tomorrow"):
        memory.remember(text)
    for text in (
        "I have driven a blue van since 2 May 2020, its service is due tomorrow",
        "I row every week, today too",
        "My son was born today",
    ):
        memory.remember(text)
    assert "cold" in prompt_for("Hello")
    set_clock("2027-01-20T12:00Z", "UTC")
    unasked = prompt_for("What is on tomorrow?")
    assert [word in unasked for word in ("cat", "van", "row", "son", "cold", "flight")] == [
        True
    ] * 4 + [False] * 2
    assert "(past) My flight is tomorrow 📅 2026-10-21" in prompt_for("When was my flight?")
    assert "flight" in prompt_for("What did I do on 21 October 2026?")


@pytest.mark.parametrize("due", ["due:", "📅 ", "📆 ", "🗓️ ", "🗓"])
@pytest.mark.parametrize(
    ("said", "change"),
    [
        ("Move the landlord call to Monday", None),
        ("Der Vermieter kann erst am Montag", {"action": "reschedule", "due": "2026-10-26"}),
    ],
)
def test_a_todo_is_rescheduled_in_place(memory, make_agent, root, due, said, change):
    line = f"* [/] call the landlord ⏫ {due}2026-10-23 🆔 k2 #flat ^a1\n"
    (root / "TODO.md").write_text(line, encoding="utf-8")
    changes = [change | {"quote": said, "note": 1}] if change else []
    make_agent(ScriptedModel(notes=json.dumps({"changes": changes}))).chat(said)
    assert (root / "TODO.md").read_text(encoding="utf-8") == line.replace("10-23", "10-26")


@pytest.mark.parametrize(
    ("old", "words", "new"),
    [
        (
            "mow #home 🔁 every week 📅 2026-10-28 ^ab",
            "mow the verge tomorrow",
            "mow the verge #home 🔁 every week 📅 2026-10-21 ^ab",
        ),
        ("mow ⛔ a1,b2 🏁 delete 🆔 c3", "rake", "rake ⛔ a1,b2 🏁 delete 🆔 c3"),
        ("mow 🆔 c3 🗓 2026-10-28", "rake 🔼", "rake 🔼 🆔 c3 🗓 2026-10-28"),
        ("mow #home ⏫ 🆔 c3", "rake #home 🔽", "rake #home 🔽 🆔 c3"),
        ("mow #home the lawn 📅 2026-10-28 twice", "rake", "rake #home 📅 2026-10-28"),
        ("mow [due:: 2026-10-28] [by:: Al]", "rake", "rake [due:: 2026-10-28] [by:: Al]"),
        ("⏫ mow 📆 2026-10-28", "rake", "rake ⏫ 📆 2026-10-28"),
        ("mow on Friday 📅 2026-11-06", "rake on Friday", "rake on Friday 📅 2026-11-06"),
    ],
)
def test_an_edit_keeps_a_tasks_fields(memory, root, old, words, new):
    (root / "TODO.md").write_text(f"- [ ] {old}\n", "utf-8")
    memory.update(memory.todos()[0].id, words)
    assert memory.todos()[0].text == new


def test_an_edit_keeps_a_notes_days(memory):
    memory.remember("Fair 🔁 every year 📅 2026-11-06 to 2026-11-08")
    memory.update(memory.notes()[0].id, "Book fair")
    assert memory.notes()[0].text == "Book fair 🔁 every year 📅 2026-11-06 to 2026-11-08"


def test_todos_are_read_and_ticked_as_people_write_them(memory, root):
    page = "- oil the hinges\n- [/] paint the shed\n  - green\n- [-] buy a pony\n"
    page += "\n## Done\n- dig\n"
    (root / "TODO.md").write_text(page, encoding="utf-8")
    assert [todo.status for todo in memory.todos()] == [
        "open",
        "in progress",
        None,
        "cancelled",
        "done",
    ]
    memory.done("hinges")
    memory.done("paint")
    ticked = page.replace("- oil", "- [x] oil").replace("[/]", "[x]")
    assert (root / "TODO.md").read_text(encoding="utf-8") == ticked


def test_a_todo_is_found_by_the_words_that_it_was_added_with(memory):
    memory.todo("call Ada tomorrow")
    assert memory.todo("Call Ada tomorrow.") is None
    assert memory.done("call Ada tomorrow").target.due == date(2026, 10, 21)


def test_an_impossible_date_is_named_by_the_doctor_and_the_todo_stays(memory, root):
    (root / "TODO.md").write_text("# TODO\n\n- [ ] pay 📅 2026-02-30\n", encoding="utf-8")
    assert [(todo.status, todo.due) for todo in memory.todos()] == [("open", None)]
    assert [(each.path, each.line) for each in check_store(root)] == [("TODO.md", 3)]


def test_a_note_whose_day_is_only_in_words_is_read_against_its_date(root, set_clock):
    set_clock("2026-03-02T12:00Z", "UTC")
    memory = Memory(root)
    (root / "NOTES.md").write_text("- The sweep comes tomorrow <!-- 2026-03-02 -->\n")
    assert [note.text for note in memory.agenda()] == ["The sweep comes tomorrow"]
