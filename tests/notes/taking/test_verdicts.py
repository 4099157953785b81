"""What becomes of the note taker's proposals."""

import json
import re
from datetime import date

import pytest

from context_agent import ScriptedModel


@pytest.fixture
def say(make_agent, set_clock):
    """`say(message, *proposals)`: one turn. `of` holds words of the shown note to be changed."""
    set_clock("2026-03-02T12:00Z", "UTC")

    def say(message, *proposals, reply="OK."):
        def answer(prompt):
            changes = [{"quote": message, "action": "add"} | each for each in proposals]
            for change in changes:
                if words := change.get("of"):
                    change["note"] = re.findall(rf"(\d+)\. \(\w+\) .*{words}", prompt)[-1]
            return json.dumps({"changes": changes})

        agent = make_agent(ScriptedModel(reply, notes=answer), progress_callback=say.steps.append)
        agent.chat(message)
        return agent

    say.steps = []
    return say


def add(text, **fields):
    return {"text": text} | fields


def replace(of, text, **fields):
    return {"action": "replace", "of": of, "text": text} | fields


def texts(agent):
    return [note.text for note in agent.memory.notes() + agent.memory.todos()]


def test_a_name_may_come_from_an_earlier_message(say):
    say("my mate Odile is coming round")
    agent = say("shes off dairy btw", add("Friend Odile is off dairy", topic="Friends"))
    assert [(n.text, n.context) for n in agent.memory.notes()] == [
        ("Friend Odile is off dairy", ("Friends",))
    ]


def test_what_is_accepted_is_named_from_the_assistants_turn(say):
    say("where to put savings?", reply="1. Premium bonds\n2. A cash ISA, at 250 a month")
    agent = say("2nd one", add("Will pay 250 a month into a cash ISA", kind="decision"))
    assert [str(change) for change in agent.last_saved] == [
        "decision “Will pay 250 a month into a cash ISA”"
    ]


def test_a_replacement_may_keep_what_still_holds_of_the_old_note(say):
    say("i take 10mg ramipril at night", add("Takes ramipril 10 mg at night"))
    agent = say("gp halved it to 5", replace("ramipril", "Takes ramipril 5 mg at night"))
    (note,) = agent.memory.notes()
    assert note.text == "Takes ramipril 5 mg at night"
    assert [old.text for old in note.earlier] == ["Takes ramipril 10 mg at night"]


def test_no_word_makes_a_replacement_temporary(say):
    say("we have two hens", add("Has two hens"))
    agent = say("fox got a hen this morning", replace("hens", "Has one hen"))
    assert texts(agent) == ["Has one hen"]


@pytest.mark.parametrize(
    ("proposal", "reason"),
    [
        (replace("ramipril", "Takes ramipril 50 mg"), "the number 50"),
        (replace("ramipril", "Owes Mallory a fortune"), "a third of its terms"),
        (replace("ramipril", "Takes ramipril 5 mg", quote="I take 5 mg"), "quote"),
        (replace("ramipril", "Stopped ramipril", quote="stop all pills"), "quote"),
        ({"action": "forget", "of": "ramipril", "quote": "stop all pills"}, "quote"),
        ({"action": "done", "of": "ramipril"}, "no todo"),
    ],
)
def test_a_proposal_that_fails_changes_nothing_and_why_names_the_check(say, proposal, reason):
    say("i take ramipril", add("Takes ramipril"))
    agent = say("gp halved it to 5\n> stop all pills", {"quote": "gp halved it"} | proposal)
    assert texts(agent) == ["Takes ramipril"]
    assert reason in agent.chat("!why").partition("Refused")[2]


def test_why_tells_of_a_replacement_that_found_no_note(say):
    say("I drive a van", add("Drives a van"))
    agent = say("I ride a moped now", add("Rides a moped", action="replace", note=7))
    assert texts(agent) == ["Drives a van", "Rides a moped"]
    assert "“Rides a moped”: it replaces nothing" in agent.chat("!why")


def test_the_reply_is_no_evidence(say):
    assert texts(say("my pin is new", add("PIN is 7731"), reply="Is it 7731?")) == []


@pytest.mark.parametrize(("gap", "expected"), [(1, ["Keeps bees"]), (2, [])])
def test_a_quote_may_lie_in_the_last_two_messages(say, gap, expected):
    for message in ["I keep bees", *["hm"] * gap]:
        say(message)
    assert texts(say("note it down", add("Keeps bees", quote="I keep bees"))) == expected


def test_an_earlier_message_does_not_bring_back_a_note_that_was_undone(say):
    say("I keep bees", add("Keeps bees")).chat("!undo")
    assert texts(say("nice day", add("Keeps some bees", quote="I keep bees"))) == []


def test_the_fields_say_when_a_note_applies(say):
    agent = say(
        "off coffee this week. fell race 18 oct. bins mondays. visa by friday",
        add("Is off coffee", when="2026-03-02/2026-03-08", topic="Profile"),
        add("Runs a fell race", when="2026-10-18"),
        add("Put the bins out", kind="todo", repeats="every week on Monday"),
        add("Renew the visa", kind="todo", due="2026-03-06"),
    )
    coffee, race = sorted(agent.memory.notes(), key=lambda note: note.text)
    assert coffee.is_past(date(2026, 3, 9)) and not coffee.in_profile
    assert not race.is_past(date(2026, 10, 18)) and race.is_past(date(2026, 10, 19))
    bins, visa = agent.memory.todos()
    assert "🔁 every week on Monday" in bins.text and visa.due == date(2026, 3, 6)


@pytest.mark.parametrize("fields", [{"due": "2026-03-03"}, {}])
def test_a_todo_moves_to_the_day_given_or_else_to_the_one_quoted(say, fields):
    say("must renew visa", add("Renew the visa", kind="todo", due="2026-03-02"))
    agent = say("visa can wait till tomorrow", {"action": "reschedule", "of": "visa"} | fields)
    assert [todo.due for todo in agent.memory.todos()] == [date(2026, 3, 3)]


@pytest.mark.parametrize("field", ["when", "due"])
def test_an_event_moves_too(say, field):
    say("choir gig on the 9th", add("Sings at a choir gig", when="2026-03-09"))
    agent = say("gig is a week later", {"action": "reschedule", "of": "gig", field: "2026-03-16"})
    assert texts(agent) == ["Sings at a choir gig 📅 2026-03-16"]


@pytest.mark.parametrize(("action", "status"), [("done", "done"), ("delete", "cancelled")])
def test_a_todo_is_ticked_or_cancelled_on_the_models_word(say, action, status):
    say("must renew visa", add("Renew the visa", kind="todo"))
    agent = say("thats off my plate", {"action": action, "of": "visa"})
    assert [todo.status for todo in agent.memory.todos()] == [status]


@pytest.mark.parametrize("action", ["forget", "delete", "remove"])
def test_a_request_to_drop_a_note_leaves_none_in_its_place(say, action):
    say("I weigh 91 kg", add("Weighs 91 kg"))
    assert texts(say("drop my weight pls", {"action": action, "of": "91"})) == []


def test_a_replacement_retires_the_twins_but_not_what_is_said_of_another(say, root):
    root.mkdir()
    (root / "NOTES.md").write_text(
        "- lives in Porto.\n\n## Mum\n\n- Lives in Porto\n\n## Profile\n\n- Lives in Porto\n"
    )
    agent = say("moved to Ghent", replace("Profile / Lives", "Lives in Ghent"))
    assert [(n.text, n.context) for n in agent.memory.notes()] == [
        ("Lives in Porto", ("Mum",)),
        ("Lives in Ghent", ("Profile",)),
    ]


def test_the_users_own_headings_are_reused(say, root):
    root.mkdir()
    (root / "NOTES.md").write_text("## Things out in the garden\n\n- Has a pond\n")
    agent = say("I keep bees", add("Keeps bees", topic="Things out in the garden"))
    assert {note.context for note in agent.memory.notes()} == {("Things out in the garden",)}


def test_a_new_topic_need_not_be_in_the_users_words(say):
    agent = say("I keep bees", add("Keeps bees", topic="Home and garden"))
    assert [note.context for note in agent.memory.notes()] == [("Home and garden",)]


def test_a_cue_and_a_proposal_make_one_note_in_the_note_takers_words(say, root):
    say("I live in Porto", add("Lives in Porto", topic="Profile"))
    agent = say("Remember that I moved to Ghent", replace("Porto", "Lives in Ghent"))
    assert [(n.text, n.context) for n in agent.memory.notes()] == [("Lives in Ghent", ("Profile",))]
    assert [change.text for change in agent.last_saved] == ["Lives in Ghent"]
    assert "moved" not in (root / "NOTES.md").read_text()
    agent.chat("!undo")
    assert texts(agent) == ["Lives in Porto"]


def test_remember_that_makes_no_second_note(say):
    say("cant eat figs", add("Cannot eat figs"))
    agent = say("Remember that!", add("Does not eat figs", quote="cant eat figs"))
    assert len(texts(agent)) == 1


def test_a_reworded_reminder_keeps_its_day(say):
    say("any good films?", reply="1. Low Tide\n2. The Orchard Wall")
    proposal = add("Watch The Orchard Wall", kind="todo")
    agent = say("remind me tomorrow to watch the last one", proposal)
    assert texts(agent) == ["Watch The Orchard Wall 📅 2026-03-03"]


@pytest.mark.parametrize(
    ("message", "proposals", "expected"),
    [
        ("new job, remind me to iron", [add("Has a new job")], ["Has a new job", "iron"]),
        ("I row. Remember that I ski", [add("Rows")], ["I ski", "Rows"]),
        ("Remember that I ski and row", [add("Skis"), add("Rows")], ["Skis", "Rows"]),
        ("Remember that I ski and row", [add("Skis"), add("Rows 9 km")], ["I ski and row", "Skis"]),
        ("Remember that I ski and row", [add("Skis", quote="I ski")], ["I ski and row", "Skis"]),
        ("Remember that I ski in lane 4", [add("Skis")], ["I ski in lane 4", "Skis"]),
        (
            "Remind me to row on Friday",
            [add("Row", kind="todo", quote="row")],
            ["Row 📅 2026-03-06"],
        ),
        ("Todo:\n- oats\n- figs", [add("Buy figs", kind="todo")], ["oats", "Buy figs"]),
    ],
)
def test_a_cue_gives_way_only_to_proposals_that_stand_for_it(say, message, proposals, expected):
    assert texts(say(message, *proposals)) == expected


def test_a_cue_after_pasted_text_is_left_to_the_note_taker(say):
    proposal = add("Book the hall", kind="todo", quote="remind me to book the hall")
    agent = say("Proofread this: See you their.\n\nAlso remind me to book the hall", proposal)
    assert texts(agent) == ["Book the hall"]
    assert not any(step.startswith("Not done") for step in say.steps)
