"""Notes keep their words and their topics when real git merges two clones."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from context_agent import Memory, ScriptedModel
from context_agent.doctor import check_store
from context_agent.store.formats.superseded import hash_of
from tests.files.test_git import Clones, chat, git, texts

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture(params=["--no-rebase", "--rebase"])
def clones(request, tmp_path):
    return Clones(tmp_path, request.param)


@pytest.fixture(params=["written before git init", "written after"])
def start(request, clones):
    def start(*messages):
        if request.param == "written after":
            clones.init()
        chat(clones.here, *messages)
        clones.part()
        return Memory(clones.here), Memory(clones.there)

    return start


def named(memory, words):
    return next(note for note in memory.notes() + memory.todos() if words in note.text)


def problems(folder):
    return " ".join(finding.problem for finding in check_store(folder))


@pytest.mark.parametrize(
    "shape",
    [
        "{0} deploy:\ncd {0}\nmake deploy",
        "For {0}:\n```\nset -e\n\ncd app\nmake\nmake test\nmake {0}\n```",
        "```sh\nmake {0}\n```",
        "Deploy:\nmake {0}",
    ],
)
def test_notes_that_share_lines_stay_whole(clones, start, shape):
    here, there = start("!remember Keeps bees")
    staging, live = shape.format("staging"), shape.format("live")
    here.remember(staging)
    there.remember(live)
    clones.meet()
    assert texts(clones.here) == sorted(["Keeps bees", staging, live])
    here.undo()
    there.undo()
    assert texts(clones.here) == sorted(["Keeps bees", live])
    assert texts(clones.there) == sorted(["Keeps bees", staging])


def test_a_note_of_several_lines_is_edited_as_a_whole(clones, start):
    here, there = start("!remember Keeps bees")
    here.remember("Deploy:\ncd app\nmake old")
    clones.meet()
    here.update(named(here, "Deploy").id, "Deploy:\ncd app\nmake new")
    there.remember("Rows")
    clones.meet()
    assert texts(clones.there) == ["Deploy:\ncd app\nmake new", "Keeps bees", "Rows"]


@pytest.mark.parametrize("base", [None, "Boat"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([None], ["Mum"]),
        (["Profile"], [None]),
        (["Boat"], ["Car"]),
        (["Car", None], ["Boat", "Mum"]),
        (["Profile", "Car"], ["Profile"]),
        ([None, "Mum"], ["Mum", None, "Car"]),
    ],
)
def test_a_note_keeps_its_topic(clones, base, ours, theirs):
    Memory(clones.here).remember("Keeps bees", base)
    clones.part()
    wanted = {"Keeps bees": base}
    for folder, topics in ((clones.here, ours), (clones.there, theirs)):
        for topic in topics:
            Memory(folder).remember(text := f"Fact {len(wanted)}", topic)
            wanted[text] = topic
    clones.meet()
    memory = Memory(clones.here)
    assert {note.text: note.topic for note in memory.notes()} == wanted
    for topic in (None, "Mum", "Car"):
        memory.remember(text := f"Fact {len(wanted)}", topic)
        wanted[text] = topic
    assert {note.text: note.topic for note in memory.notes()} == wanted
    path = clones.here / "NOTES.md"
    path.write_text(re.sub(r"<!-- end of .*\n", "", path.read_text()))  # as a person reads it
    assert {note.text: note.topic for note in memory.notes()} == wanted


def test_a_note_moved_by_hand_takes_its_new_topic(root):
    memory, path = Memory(root), root / "NOTES.md"
    memory.remember("Hull is red", "Boat")
    git(root, "init")
    memory.remember("Is 80")
    memory.remember("Likes tea", "Mum")
    line = re.search(r"- Is 80.*\n", text := path.read_text())[0]
    path.write_text(text.replace(line, "").replace("- Likes tea", f"{line}- Likes tea"))
    memory.remember("Rows")
    assert (named(memory, "80").topic, named(memory, "Rows").topic) == ("Mum", None)


def test_a_pinned_note_stands_once(clones, start):
    here, there = start("!remember Keeps bees", "!remember Is vegan")
    chat(clones.here, f"!pin {named(here, 'vegan').id}")
    there.remember("Rows")
    clones.meet()
    found = sorted((note.text, note.in_profile) for note in there.notes())
    assert found == [("Is vegan", True), ("Keeps bees", False), ("Rows", False)]


def test_two_edits_are_reported_until_one_goes(clones, start):
    here, there = start("!remember Keeps bees", "!remember Sails", "!remember Likes rye")
    here.update(named(here, "rye").id, "Likes spelt")
    there.update(named(there, "rye").id, "Likes oats")
    clones.meet()
    assert texts(clones.here) == ["Keeps bees", "Likes oats", "Likes spelt", "Sails"]
    here.remember("Rows")
    assert "two clones changed the same note" in problems(clones.here)
    here.remove(named(here, "oats").id)
    assert not problems(clones.here)


def test_a_tick_against_an_edit_is_reported(clones, start):
    here, there = start("!todo Wax the hull")
    here.done("hull")
    there.update(named(there, "hull").id, "Wax the hull by 2030-01-01")
    clones.meet()
    assert "two clones changed the same note" in problems(clones.here)


def test_two_replacements_are_reported(clones, start):
    start("!remember Lives in Porto")
    for folder, town in ((clones.here, "Ghent"), (clones.there, "Oslo")):
        said = f"I live in {town}"
        change = {"action": "replace", "note": 1, "text": f"Lives in {town}", "quote": said}
        chat(folder, said, model=ScriptedModel(notes=json.dumps({"changes": [change]})))
    clones.meet()
    assert texts(clones.here) == ["Lives in Ghent", "Lives in Oslo"]
    assert "two clones changed the same note" in problems(clones.here)


def test_doubles_are_read_once_and_end_together(clones, start):
    here, there = start("!todo Buy rope", "!todo Tar the deck", "!todo Wax the hull")
    here.update(named(here, "rope").id, "Buy line")
    there.update(named(there, "hull").id, "Oil the hull")
    for memory in (here, there):
        memory.todo("Call Mia")
    clones.meet()
    assert texts(clones.here) == ["Buy line", "Call Mia", "Oil the hull", "Tar the deck"]
    here.done("Mia")
    here.remove(named(here, "deck").id)
    assert texts(clones.here) == ["Buy line", "Oil the hull"] and not problems(clones.here)


def test_a_heading_that_stands_twice_is_reported(root):
    Memory(root).remember("Rows")
    git(root, "init")
    (root / "NOTES.md").write_text("## Profile\n- a\n## A\n### X\n## B\n### X\n## Profile\n- b\n")
    assert [finding.line for finding in check_store(root)] == [7]


@pytest.mark.parametrize("first", ["", "!remove {}", "!edit {} PIN is in the safe", "!pin {}"])
def test_an_erased_text_leaves_no_hash_to_guess_it_from(clones, start, first):
    here, _ = start("!remember Keeps bees", "!remember PIN is 4471")
    note = named(here, "4471")
    chat(clones.here, *filter(None, [first.format(note.id)]), "!forget 4471", "!confirm")
    left = "".join(path.read_text() for path in clones.here.rglob("NOTES.md"))
    for key in ["", *re.findall(r"key=(\w+)", left)]:
        assert hash_of(replace(note, comment=note.comment._replace(key=key))) not in left


def test_an_erased_note_leaves_no_id_in_its_successor(root):
    chat(root, "!remember PIN is 4471")
    old = Memory(root).notes()[0]
    change = {"action": "replace", "note": 1, "text": "PIN is 9902", "quote": "My PIN is 9902"}
    chat(root, "My PIN is 9902", model=ScriptedModel(notes=json.dumps({"changes": [change]})))
    assert old.id in (root / "NOTES.md").read_text()
    chat(root, "!forget 4471", "!confirm")
    assert texts(root) == ["PIN is 9902"]
    assert not any(old.id in path.read_text() for path in root.rglob("NOTES.md"))


def test_erased_notes_stay_away_and_no_others_do(clones, start):
    todos = ["Buy rope", "Oil the oars", "Tar the deck", "Pay Ann", "Call Ann"]
    here, there = start(*(f"!todo {each}" for each in todos))
    here.done("deck")
    chat(clones.here, "!forget Pay", "!confirm", "!forget Ann", "!confirm")
    here.update(named(here, "rope").id, "Buy line")
    there.todo("Patch the sail")
    clones.meet()
    assert texts(clones.there) == ["Buy line", "Oil the oars", "Patch the sail"]
    here.undo()
    assert {"Buy rope", "Oil the oars", "Patch the sail"} <= set(texts(clones.here))


def test_an_erasure_holds_for_a_note_that_the_other_clone_pinned(clones):
    clones.init()
    chat(clones.here, "!remember Keeps bees", "!remember PIN is 4471")
    clones.part()
    chat(clones.here, "!forget 4471", "!confirm")
    chat(clones.there, f"!pin {named(Memory(clones.there), '4471').id}")
    clones.meet()
    assert texts(clones.there) == ["Keeps bees"]


def test_outside_a_repository_notes_get_no_marks(root):
    Memory(root).remember("Deploy:\nmake", "Work")
    wanted = r"# NOTES\n\n## Work\n\n- Deploy: <!-- [\d-]+; lines -->\n  make\n"
    assert re.fullmatch(wanted, (root / "NOTES.md").read_text())
