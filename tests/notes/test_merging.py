"""What two clones made of one file, merged without git. In the texts, `|` ends a line."""

import pytest
from hypothesis import given, strategies as st

from context_agent import Memory, Message
from context_agent.merge_driver import merge_messages
from context_agent.notes.format.outline import IN_CONFLICT, NoteFile, read_outline
from context_agent.notes.format.placement import add_items
from context_agent.notes.merging import merge_notes
from context_agent.store.formats.transcript import render

BASE = "# NOTES||## Boat||- Oars are red|- Hull is oak||## Bees||- Two hives|"
MOVED = BASE.replace("- Oars are red|", "") + "- Oars are red|"
SWAPPED = BASE.replace("Oars are red|- Hull is oak", "Hull is oak|- Oars are red")


def merged(*texts):
    return merge_notes(*(text.replace("|", "\n") for text in texts)).replace("\n", "|")


def notes(text):
    return read_outline(text.replace("|", "\n"), "NOTES.md").notes


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        ("# N||", "# N||- a|", "# N||- b|", "# N||- a|- b|"),
        ("", "# N||- a|", "# N||- b|", "# N||- a|- b|"),
        ("- a", "- a|- b", "- a|- c", "- a|- b|- c|"),
        ("- a|- b|", "- x|- b|", "- a|- y|", "- x|- y|"),
        ("- a|- b|", "- b|", "- a|- c|- b|", "- c|- b|"),
        ("- [ ] a|", "- [x] a|- b|", "- [x] a|- c|", "- [x] a|- b|- c|"),
        ("One.|", "One.||Two.|", "One.||Three.|", "One.||Two.||Three.|"),
        ("- a|", "- a|- b|", "- a|  - under a|", "- a|  - under a|- b|"),
        ("- a|", "- a||Pack:||- b|", "- a|- c|", "- a|- c||Pack:||- b|"),
        ("## A||- a|", "## A||- x||## B||- b|", "## A||- a|- c|", "## A||- x|- c||## B||- b|"),
        ("- a|", "- a||## B||- b|", "- a||## B||- c|", "- a||## B||- b|- c|"),
        ("## A||- a|", "## Z||- a|", "## A||- a|- b|", "## Z||- a|- b|"),
        ("# N||## A||- a|", "# M||## A||- a|", "# N||## A||- x|", "# M||## A||- x|"),
        ("- z||## A||- a|", "- z|", "- z||## A||- a|- b|", "- z||## A||- b|"),
        ("- z||## A||- a|", "- z|", "- z|- y||## A||- a|", "- z|- y|"),
        ("## A|- a|## B|- b|", "## B|- b|## A|- a|", "## A|- a|- c|## B|- b|", None),
    ],
)
def test_changes_to_different_notes_merge(base, ours, theirs, result):
    if result:
        assert merged(base, ours, theirs) == result
    wanted = {(n.text, n.context) for n in notes(result or theirs)}
    assert {(n.text, n.context) for n in notes(merged(base, theirs, ours))} == wanted


@pytest.mark.parametrize(
    ("ours", "theirs", "disputed"),
    [
        (BASE.replace("red", "blue"), BASE.replace("red", "green"), "Oars are blue|Oars are green"),
        (BASE.replace("Oars are red", "Paddles"), BASE.replace("- Oars are red|", ""), "Paddles"),
        (MOVED, BASE.replace("red", "blue"), "Oars are red|Oars are blue"),
        (MOVED, BASE.replace("- Oars are red|", ""), "Oars are red"),
        (SWAPPED, BASE.replace("- Hull is oak|", ""), "Hull is oak"),
        (
            MOVED.replace("red", "red now"),
            MOVED.replace("red", "blue"),
            "Oars are red now|Oars are blue",
        ),
        (
            BASE.replace("Two hives", "~~Two hives~~|- Three"),
            BASE.replace("Two hives", "~~Two hives~~|- None left"),
            "Three|None left",
        ),
    ],
)
def test_two_changes_to_one_note_conflict_and_nothing_else_does(ours, theirs, disputed):
    for sides in ((ours, theirs), (theirs, ours)):
        read = [note for note in notes(merged(BASE, *sides)) if not note.struck]
        assert {n.text for n in read if IN_CONFLICT in n.context} == set(disputed.split("|"))
        assert len([n for n in read if IN_CONFLICT not in n.context]) == 2


topics = st.lists(st.sampled_from([None, "Profile", "Boat", "Mum"]), max_size=3)


@given(topics, topics, topics)
def test_notes_that_share_lines_stay_whole_and_under_their_topics(shared, ours, theirs):
    wanted = []

    def with_notes(text, added):
        for topic in added:
            wanted.append((f"Job {len(wanted)}\ncd app\n\nmake", topic))
            item = wanted[-1][0].replace("\n", " <!-- 2026-01-05; lines -->\n", 1)
            add_items(file := NoteFile("NOTES.md", text), [(topic, item)])
            text = file.text
        return text

    base = with_notes("# NOTES\n\n", shared)
    text = merge_notes(base, with_notes(base, ours), with_notes(base, theirs))
    assert sorted((note.text, note.topic) for note in notes(text)) == wanted
    assert "<<<" not in text and text.count("## Boat") < 2


def test_two_erasures_in_one_message_conflict():
    def chat(words):
        return render(Message("user", words, id="m1")) + render(Message("assistant", "OK", id="m2"))

    text = merge_messages(chat("One. Two."), chat("[x] Two."), chat("One. [x]"))
    assert text.startswith("<<<<<<<") and text.count("id=m1") == 2 and text.count("id=m2") == 1
    assert merge_messages(chat("One. Two."), chat("[x]"), chat("[x]")) == chat("[x]")


@pytest.mark.filterwarnings("ignore:.*merge conflict")
def test_a_conflicts_ancestor_is_not_read_and_new_notes_stay_outside(root):
    text = "<<<<<<< a\n- Tea\n||||||| base\n- Water\n=======\n- Milk\n>>>>>>> b\n"
    memory = Memory(root)
    (root / "NOTES.md").write_text(f"## Drinks\n\n{text}")
    memory.remember("Cider", topic="Drinks")
    read = [(note.text, IN_CONFLICT in note.context) for note in memory.notes()]
    assert read == [("Tea", True), ("Milk", True), ("Cider", False)]
    assert text in (root / "NOTES.md").read_text()
