"""A relevant note brings its sentence, and a message is marked once its note no longer stands."""

import re

import pytest

from context_agent import Memory, Message, ScriptedModel, messages
from context_agent.notes.changes import NoteChange
from context_agent.notes.format.citations import cite
from context_agent.notes.notebook import Notebook
from context_agent.store.transcript import Transcript
from tests.helpers import markdown_files

VAN = "The van is parked in bay 7. My two ferrets are well."


@pytest.fixture
def memory(root, set_clock):
    set_clock("2026-04-06 10:00", "UTC")
    return Memory(root)


@pytest.fixture
def noted(memory, store):
    """`noted(message, {note: its quote})` stores an exchange, and the notes taken from it."""
    count = iter(range(100))

    def noted(text, notes, *, replacing=None, reply="OK.", session="old", with_marks=True):
        key, time = f"u{next(count)}", messages.now()
        transcript = Transcript(store, f"sessions/{session}")
        transcript.append([Message("user", text, id=key, timestamp=time)])
        memory.search("van")  # so that the reply is indexed apart from its request
        transcript.append([Message("assistant", reply, id=f"a{key}", timestamp=time)])
        for words, quote in notes.items():
            start, source = text.index(quote), f"{session}/{key}"
            source = cite(source, text, start, start + len(quote)) if with_marks else source
            old = memory.notes(replacing)[0] if replacing else None
            change = NoteChange("replace" if old else "add", "note", words, old, source=source)
            Notebook(store).apply([change])

    return noted


@pytest.fixture
def ask(make_agent):
    sessions = (f"q{n}" for n in range(100))

    def ask(question, session=None, **config):
        model, session = ScriptedModel(), session or next(sessions)
        make_agent(model, session_id=session, enable_structured_notes=False, **config).chat(
            question
        )
        return model.prompts[-1]

    return ask


def said(memory, query):
    return [hit.text for hit in memory.search(query) if hit.role == "user"]


def test_a_relevant_note_brings_its_sentence_under_its_day(noted, ask, set_clock):
    noted("Long week. doc says make it 20 now. Anyway!", {"Takes ramipril 20 mg": "make it 20"})
    noted("got a boat", {"Owns a dinghy": "a boat"})
    set_clock("2026-04-16 10:00")
    prompt = ask("How much ramipril?")
    assert "[2026-04-06 Mon, 10 days ago]\nuser: …doc says make it 20 now.…\n</past>" in prompt
    assert "Owns a dinghy" in prompt and "got a boat" not in prompt


def test_a_relevant_note_in_the_profile_brings_it_outside_the_cached_part(noted, ask, memory):
    noted("doc says make it 20 now", {"Takes ramipril 20 mg": "make it 20"})
    memory.pin(memory.notes()[0].id)
    assert "doc says" in ask("How much ramipril?").partition("\n\nUser:")[2]
    assert "doc says" not in ask("Name a river.")


def test_an_older_note_brings_the_sentence_nearest_its_words(noted, ask):
    noted("Long week. Make it 20 mg now.", {"Takes ramipril 20 mg": "20"}, with_marks=False)
    assert "user: …Make it 20 mg now.\n" in ask("How much ramipril?")


def test_a_sentence_deep_in_a_long_message_is_found(noted, ask):
    filler = "Nothing much else has happened here. " * 40
    noted(f"{filler}She says twenty. {filler}", {"Takes ramipril twenty mg": "says twenty"})
    assert "user: …She says twenty.…\n" in ask("How much ramipril?")


@pytest.mark.parametrize("session", [None, "old"])
def test_a_sentence_is_not_shown_twice(noted, ask, session):
    noted(VAN, {"Parks the van in bay 7": "bay 7", "Has a van": "The van"})
    prompt = ask("Where is the van?", session)
    assert prompt.count("is parked in bay 7") == 1 and VAN in prompt


@pytest.mark.parametrize("config", [{"enable_retrieval": False}, {"recall_scope": "session"}])
def test_a_sentence_is_brought_only_from_where_recall_may_look(noted, ask, config):
    noted("doc says make it 20 now", {"Takes ramipril 20 mg": "make it 20"})
    assert "doc says" not in ask("How much ramipril?", **config)


@pytest.mark.parametrize("budget", [200, 260, 400])
def test_sentences_keep_to_the_budget(noted, make_agent, budget):
    for n in range(12):
        noted(f"number {n} goes there, " + "and so on " * 20, {f"Crate {n} is aft": "goes there"})
    agent = make_agent(max_context_tokens=budget, enable_structured_notes=False)
    agent.chat("Which crate?")
    assert agent.memory.why().tokens <= budget


@pytest.mark.parametrize("with_marks", [True, False])
def test_a_replaced_statement_is_marked_and_the_rest_is_not(noted, ask, memory, with_marks):
    noted(VAN, {"Van is in bay 7": "bay 7", "Has two ferrets": "ferrets"}, with_marks=with_marks)
    noted("moved it to 9", {"Van is in bay 9": "to 9"}, replacing="van", with_marks=with_marks)
    marked = (
        "The van is parked in bay 7. [outdated since 2026-04-06: “Van is in bay 7” is now "
        "“Van is in bay 9”] My two ferrets are well."
    )
    assert said(memory, "van parked") == [marked]
    assert marked in ask("Where is the van parked?") and marked in ask("Hello", "old")


def test_an_outdated_message_ranks_below_what_is_true_unless_it_matches_otherwise(noted, memory):
    noted(VAN, {"Van is in bay 7": "bay 7"})
    noted("Ferrets, I read in a long article on pets and their care, sleep a lot.", {})
    noted(
        "After much trouble with the neighbours the van went to 9",
        {"In 9": "to 9"},
        replacing="van",
    )
    first, *_, last = memory.search("van parked bay")
    assert "outdated" in last.text and memory.search("van parked bay", k=1) == [first]
    assert said(memory, "two ferrets")[0].startswith("The van")


def test_a_reply_is_marked_if_it_repeats_the_statement(noted, memory):
    noted("My locker is 31.", {"Locker is 31": "locker"}, reply="Noted: locker 31.")
    noted("My badge is 44.", {"Badge is 44": "badge"}, reply="Noted, and good luck.")
    for note in memory.notes():
        memory.remove(note.id)
    assert {hit.text for hit in memory.search("noted")} == {
        "Noted: locker 31. [withdrawn: a note on this was removed]",
        "Noted, and good luck.",
    }


def test_a_removal_leaves_no_words_and_is_undone_with_its_mark(noted, memory, root):
    noted("I row and I fence.", {"Rows": "I row", "Fences on Mondays": "I fence"})
    before = markdown_files(root)
    memory.remove(memory.notes("fences")[0].id)
    assert "ence" not in (root / "NOTES.md").read_text()
    assert said(memory, "fence") == [
        "I row and I fence. [withdrawn: a note on this was removed; still true: “Rows”]"
    ]
    memory.undo()
    assert markdown_files(root) == before and said(memory, "fence") == ["I row and I fence."]


def test_notes_added_after_a_removal_are_read_and_it_stays(noted, memory):
    noted("I fence.", {"Fences": "fence"})
    memory.remove(memory.notes()[0].id)
    memory.remember("Likes rye")
    memory.remember("Keeps bees", topic="Garden")
    memory.pin(memory.notes("rye")[0].id)
    memory.remove(memory.notes("bees")[0].id)
    assert [note.text for note in memory.notes()] == ["Likes rye"]
    assert "withdrawn" in said(memory, "fence")[0]


@pytest.mark.parametrize(
    ("pattern", "edit", "mark"),
    [
        ("Van is in bay 7", r"~~\g<0>~~", " [withdrawn: “Van is in bay 7”]"),
        ("bay 7", "bay 8", " [may be outdated: the note on this now reads “Van is in bay 8”]"),
        ("bay 7", "**bay 7**.", ""),
        ("- Van.*\n", "", ""),
    ],
)
def test_what_a_hand_edit_means(noted, memory, root, pattern, edit, mark):
    noted("It is parked in 7.", {"Van is in bay 7": "in 7"})
    (root / "NOTES.md").write_text(re.sub(pattern, edit, (root / "NOTES.md").read_text()))
    assert said(memory, "parked") == [f"It is parked in 7.{mark}"]


def test_a_note_that_its_owner_corrected_brings_no_sentence(noted, ask, memory):
    noted("doc says make it 20 now", {"Takes ramipril 20 mg": "make it 20"})
    memory.update(memory.notes()[0].id, "Takes ramipril 10 mg")
    assert "doc says" not in ask("How much ramipril?")


def test_a_statement_that_is_true_again_loses_its_mark(noted, memory):
    noted("It is parked in 7.", {"Van is in bay 7": "in 7"})
    noted("now 9", {"Van is in bay 9": "9"}, replacing="van")
    noted("back to 7", {"Van is in bay 7": "7"}, replacing="van")
    assert said(memory, "parked") == ["It is parked in 7."]


def test_another_sentence_under_the_same_id_gets_no_mark(noted, memory, root):
    noted("It is parked in 7.", {"Van is in bay 7": "in 7"})
    memory.remove(memory.notes()[0].id)
    chat = root / "sessions/old/chat.md"
    chat.write_text(chat.read_text().replace("in 7", "in the yard"))
    assert said(memory, "parked") == ["It is parked in the yard."]


def test_ticking_a_task_that_repeats_outdates_nothing(make_agent, memory):
    make_agent().chat("Remind me to feed the ferrets every Friday.")
    memory.done("ferrets")
    assert said(memory, "ferrets") == ["Remind me to feed the ferrets every Friday."]
