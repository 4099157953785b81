import tempfile

from hypothesis import given, settings, strategies as st

from context_agent import Memory
from context_agent.notes.changes import NoteChange
from context_agent.notes.notebook import Notebook

PIECES = [
    *("\n", "\r", "\u2028", " ", "a", "-", "- [x] ", "1. ", "# ", "> ", "|", "\\", "~", "~~", "`"),
    *("```", "<!--", "-->", "<!-- 2020-01-01 source=x/y -->", "\x1b[2J", "[bold]", "---", "*"),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=6), st.lists(st.sampled_from(PIECES), max_size=3))
def test_no_text_breaks_out_of_its_bullet_or_comment(before, after):
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        saved = memory.remember("".join([*before, "word", *after]))
        memory.remember("next")
        found = [(note.text, note.kind, note.source) for note in memory.notes()]
        assert found == [(saved.text, "note", None), ("next", "note", None)]
        assert "\x1b" not in saved.text
        memory._notes.apply([NoteChange("replace", "note", "new", memory.notes()[0])])
        assert [note.text for note in memory.notes()] == ["new", "next"]


def test_changes_made_together_are_undone_together(store, root):
    wanted = [
        NoteChange("add", "note", "I ski", source="main/abc"),
        NoteChange("add", "todo", "wax skis"),
    ]
    assert Notebook(store).apply(wanted * 2) == wanted
    with Memory(root) as memory:
        assert memory.notes()[0].source == "main/abc"
        memory.undo()
        assert memory.notes() == memory.todos() == []


def test_a_replacement_strikes_the_twins_and_keeps_every_other_byte(store, root):
    kept = "# Café\r\n\r\n*  odd   spacing\r\n"
    (root / "NOTES.md").write_bytes(f"{kept}* Porto\r\n* Porto\r\n".encode("cp1252"))
    notebook = Notebook(store)
    notebook.apply([NoteChange("replace", "note", "Ghent", notebook.current()[1])])
    assert [note.text for note in notebook.current()] == ["odd   spacing", "Ghent"]
    assert (root / "NOTES.md").read_bytes().startswith(f"{kept}* ~~Porto~~".encode("cp1252"))
