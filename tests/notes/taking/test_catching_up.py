"""Notes that were missed in an outage, a timeout or a crash are taken later."""

import json
import re
import threading

import pytest

from context_agent import Memory, ModelError, ScriptedModel
from context_agent.notes.taking.taker import MOST_CALLS

pytestmark = pytest.mark.filterwarnings("ignore:.*no notes were taken")


def latest(prompt):
    return re.findall(r"latest message:\n<conversation_log>\n(.*)", prompt)[-1]


def take_notes(prompt):
    """Notes "I own X" as "Owns X", and each new home in place of the last."""
    changes = [
        {"quote": said[0], "action": "add", "text": f"Owns {said[1]}"}
        for said in re.finditer(r"I own (\w+)", latest(prompt))
    ]
    if said := re.search(r"I live in (\w+)", latest(prompt)):
        old = re.findall(r"(\d+)\. \(note\) .*ives? in", prompt)
        text = f"Lives in {said[1]}"
        changes.append({"quote": said[0], "action": "replace", "note": old, "text": text})
    return json.dumps({"changes": changes})


@pytest.fixture
def down(make_agent):
    return make_agent(ScriptedModel(notes=ConnectionError("down")))


@pytest.fixture
def resume(make_agent, root):
    """One turn after a restart, with a model that works. Returns the notes."""

    def resume(message="hello", **options):
        make_agent(resume.model, **options).chat(message)
        return [note.text for note in Memory(root).notes()]

    resume.model = ScriptedModel(notes=take_notes)
    return resume


def test_an_outage_is_caught_up_in_order_and_a_few_calls_at_a_time(down, resume):
    said = ["I live in Porto", *(f"I own boat{n}" for n in range(6)), "I live in Ghent"]
    for message in said:
        down.chat(message)
    resume()
    assert len(resume.model.note_prompts) == MOST_CALLS
    assert sorted(resume()) == ["Lives in Ghent", *(f"Owns boat{n}" for n in range(6))]
    resume()
    assert list(map(latest, resume.model.note_prompts)) == said


def test_a_late_note_has_its_messages_day_and_lead_up(set_clock, down, resume, root):
    set_clock("2026-03-02T12:00Z", "UTC")
    down.chat("the lake is calm")
    down.chat("I own kayaks")
    set_clock("2026-04-09T12:00Z")
    resume()
    assert all(each in resume.model.note_prompts[1] for each in ("2026-03-02", "lake is calm"))
    assert str(Memory(root).notes()[0].date) == "2026-03-02"


def test_a_timeout_is_caught_up(make_agent, resume):
    release = threading.Event()
    agent = make_agent(ScriptedModel(notes=lambda _: release.wait(30) and ""), max_turn_seconds=1)
    agent.chat("I own kayaks")
    release.set()
    assert resume() == ["Owns kayaks"]


def test_a_turn_that_is_cut_off_while_notes_are_taken_is_caught_up(make_agent, resume):
    with pytest.raises(KeyboardInterrupt):
        make_agent(ScriptedModel(notes=KeyboardInterrupt())).chat("I own kayaks")
    assert resume() == ["Owns kayaks"]


def test_older_history_and_what_was_said_with_notes_off_are_left(down, make_agent, resume, root):
    (root / "sessions/main/chat.md").write_text("## user\n\nI own yachts\n\n## assistant\n\nOK\n")
    down.chat("I own kayaks")
    make_agent(enable_structured_notes=False).chat("I own rafts")
    assert resume() == ["Owns kayaks"]


@pytest.mark.parametrize(
    "commands", [["!forget kayaks", "!confirm"], ["!clear_notes"], ["!clear_chat"]]
)
def test_what_was_erased_or_cleared_meanwhile_is_not_noted(down, resume, commands):
    down.chat("I own kayaks")
    for command in commands:
        down.chat(command)
    assert resume("I own rafts") == ["Owns rafts"]


def test_an_erasure_and_an_undo_cost_no_other_note(down, resume):
    down.chat("I own kayaks. I own rafts.")
    for command in ("!remember Likes figs", "!undo", "!forget kayaks", "!confirm"):
        down.chat(command)
    assert resume() == ["Owns rafts"]


@pytest.mark.parametrize(("command", "expected"), [("!notes", ["Owns kayaks"]), ("!undo", [])])
def test_a_cues_note_is_reworded_later_unless_it_was_undone(down, resume, command, expected):
    down.chat("Remember that I own kayaks")
    down.chat(command)
    assert resume() == expected


def test_a_late_message_outdates_nothing_that_was_said_after_it(set_clock, down, resume):
    set_clock("2026-03-02T12:00Z", "UTC")
    down.chat("I live in Porto")
    set_clock("2026-04-09T12:00Z")
    resume("I live in Ghent", session_id="other")
    assert resume() == ["Lives in Ghent"]


def test_nor_what_was_noted_or_edited_later_on_the_same_day(down, resume):
    down.memory.remember("Lives in Lyon")
    down.chat("I live in Porto")
    down.memory.update(down.memory.notes()[0].id, "Lives in Ghent")
    assert resume() == ["Lives in Ghent"]


def test_but_it_outdates_what_was_noted_before_it_on_that_day(down, resume):
    down.memory.remember("Lives in Lyon")
    down.chat("I live in Porto")
    assert resume() == ["Lives in Porto"]


def test_a_message_that_the_model_always_fails_on_is_given_up(make_agent):
    def choke(prompt):
        return ValueError("filtered") if latest(prompt) == "poison" else take_notes(prompt)

    agent = make_agent(ScriptedModel(notes=choke))
    for message in ("poison", "I own kayaks", "I own rafts", "hello"):
        agent.chat(message)
    assert {note.text for note in agent.memory.notes()} == {"Owns kayaks", "Owns rafts"}


@pytest.mark.parametrize("record", [7, {"waiting": [None]}, {"waiting": [], "used": ["x"]}])
def test_a_damaged_record_costs_no_new_note(down, resume, root, record):
    down.chat("I own rafts")
    (root / "sessions/main/session.json").write_text(json.dumps({"notes": record}))
    assert resume("I own kayaks") == ["Owns kayaks"]


@pytest.mark.parametrize("is_sent_again", [False, True])
def test_a_message_whose_reply_failed_is_heeded_once(make_agent, resume, root, is_sent_again):
    said = "I own skis. Remind me to wax them."
    with pytest.raises(ModelError):
        make_agent(ScriptedModel([OSError("down")])).chat(said)
    assert resume(said if is_sent_again else "Are you there?") == ["Owns skis"]
    (todo,) = Memory(root).todos()
    Memory(root).remove(todo.id)
    resume("What now?")
    assert Memory(root).todos() == []
    assert [latest(each) for each in resume.model.note_prompts].count(said) == 1
