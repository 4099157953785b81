"""Ids, and changing one note by its id."""

import re
import subprocess
import sys

import pytest

from context_agent import ArgumentError, Memory

PAGE = """\
# Notes

## Home

1. The gate sticks <!-- 2026-01-05 source=a/1 -->
2. Tools
   - a saw
   - a drill

| Room | Floor |
|---|---|
| Attic | pine |

A loose paragraph.

## Project Atlas launch

- Ships in spring
"""


@pytest.fixture
def memory(root):
    with Memory(root) as memory:
        (root / "NOTES.md").write_text(PAGE)
        yield memory


def id_of(memory, words):
    return next(note.id for note in memory.notes() + memory.todos() if words in note.text)


def texts(memory):
    return [note.text for note in memory.notes()]


def test_ids_are_short_and_the_same_in_another_process_and_write_nothing(memory, root):
    program = (
        "import sys, context_agent as c; print(*(n.id for n in c.Memory(sys.argv[1]).notes()))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, root], text=True).split()
    assert printed == [note.id for note in memory.notes()]
    assert len(set(printed)) == 7 and all(re.fullmatch(r"\w{6}", each) for each in printed)
    assert (root / "NOTES.md").read_text() == PAGE


@pytest.mark.parametrize("place", range(7))
@pytest.mark.parametrize("change", ["update", "update in lines", "remove", "pin"])
def test_each_change_touches_one_note_and_can_be_undone(memory, root, change, place):
    before = texts(memory)
    note, expected = memory.notes()[place], [*before[:place], *before[place + 1 :]]
    if change.startswith("update"):
        expected.append(words := "New words" if change == "update" else "New\n\n  - words")
        memory.update(note.id, words)
    elif change == "remove":
        memory.remove(note.id)
    else:
        memory.pin(note.id)
        pinned = next(each for each in memory.notes() if each.in_profile)
        assert pinned.text.endswith(note.text)
        expected.append(pinned.text)
    assert sorted(texts(memory)) == sorted(expected)
    memory.undo()
    assert (root / "NOTES.md").read_text() == PAGE


@pytest.mark.parametrize("above", ["## Mum\n", "**Mum**\n", "- Mum\n  "])
def test_a_pinned_note_still_says_whom_it_is_about(memory, root, above):
    (root / "NOTES.md").write_text(f"{above}- Is diabetic\n")
    assert memory.remember("Is diabetic")
    memory.pin(id_of(memory, "diabetic"))
    assert [note.text for note in memory.notes() if note.in_profile] == ["Mum: Is diabetic"]


def test_an_edit_keeps_the_bullet_and_the_source(memory, root):
    memory.update(id_of(memory, "gate"), "The gate squeaks")
    assert (root / "NOTES.md").read_text() == PAGE.replace("sticks", "squeaks")


def test_what_lay_under_a_removed_note_does_not_fall_under_its_neighbour(memory):
    memory.remove(id_of(memory, "Tools"))
    assert [note.context for note in memory.notes() if "saw" in note.text] == [("Home",)]


def test_an_id_that_is_unknown_or_out_of_date_is_refused(memory):
    old = id_of(memory, "gate")
    memory.update(old, "The gate is fixed")
    for note_id in (old, "nope"):
        with pytest.raises(ArgumentError, match=f"No note has the id “{note_id}”"):
            memory.remove(note_id)
    assert len(memory.history()) == 1


def test_equal_words_under_two_headings_have_ids_that_never_change_hands(memory, root):
    (root / "NOTES.md").write_text("## Mum\n- Is vegan\n- x\n\n## Dad\n- Is vegan\n")
    mums = memory.notes()[0].id
    memory.remove(mums)
    with pytest.raises(ArgumentError):
        memory.remove(mums)
    assert memory.notes()[-1].context == ("Dad",) and memory.notes()[-1].id != mums


@pytest.mark.parametrize(
    "text",
    [
        "Deploy with:\n```sh\nmake build\n\n\tmake ship  # <!-- a comment -->\n```",
        "```py\nx = 1\n```",
        "Packing\n- tent\n- stove\n\n# not a heading",
    ],
)
def test_a_note_of_several_lines_keeps_them(memory, text):
    memory.remember(text, "Home")
    memory.remember("The next one", "Home")
    assert texts(memory)[6:8] == [text, "The next one"]
    memory.pin(memory.notes()[6].id)
    assert texts(memory)[0] == text


def test_a_topic_gets_a_heading_and_the_profile_comes_first(root):
    with Memory(root) as memory:
        for text, topic in (
            ("a", "Work"),
            ("b", None),
            ("c", "Bees"),
            ("d", "profile"),
            ("e", "work"),
        ):
            memory.remember(f"note {text}", topic)
        memory.remember("note f")
    page = re.sub(" <!--.*", "", (root / "NOTES.md").read_text())
    assert page == (
        "# NOTES\n\n## Profile\n\n- note d\n\n## Work\n\n- note a\n- note e\n\n"
        "## Bees\n\n- note c\n\n## Added by the agent\n\n- note b\n- note f\n"
    )


def test_the_commands_show_ids_and_take_them(make_agent):
    agent = make_agent()
    for text in ("!remember I like tea", "!remember I am allergic to wasps", "!todo buy jars"):
        agent.chat(text)
    tea, wasps, jars = (id_of(agent.memory, word) for word in ("tea", "wasps", "jars"))
    assert wasps in agent.chat("!notes allergic") and tea not in agent.chat("!notes wasp")
    assert agent.chat(f"!pin {wasps}") == "Saved: filed “I am allergic to wasps” under Profile"
    assert agent.chat(f"!pin {jars}").endswith("the profile holds only notes.")
    assert agent.chat(f"!edit {jars} buy lids") == "Saved: edited “buy lids” (was “buy jars”)"
    assert agent.chat(f"!edit {tea}").startswith("Usage")
    assert agent.chat(f"!remove {tea}") == "Saved: removed “I like tea”"
    assert texts(agent.memory) == ["I am allergic to wasps"]
