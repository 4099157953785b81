"""An undo keeps what was written since."""

import pytest

from context_agent import Memory, StoreError
from tests.helpers import said


def texts(memory):
    return [note.text for note in memory.notes()]


def test_undoing_a_note_keeps_lines_added_and_changed_by_hand(root):
    memory, notes = Memory(root), root / "NOTES.md"
    notes.write_text("# NOTES\n\n- Tea\n")
    memory.remember("Bees")
    notes.write_text(notes.read_text().replace("Tea", "Green tea") + "- Milk", newline="\r\n")
    memory.undo()
    assert notes.read_bytes() == b"# NOTES\r\n\r\n- Green tea\r\n- Milk\r\n"


def test_undoing_a_clear_puts_the_old_notes_before_the_new(root, make_agent):
    agent = make_agent()
    (root / "NOTES.md").write_text("# NOTES\n\n- Tea\n- Bees\n")
    agent.clear_notes_file()
    (root / "NOTES.md").write_text("# NOTES\n\n- Milk\n")
    agent.memory.undo()
    assert texts(agent.memory) == ["Tea", "Bees", "Milk"]


def test_undoing_a_cleared_chat_keeps_every_message_whole_even_repeated_ones(root, make_agent):
    agent = make_agent()
    for line in ("yes", "yes", "!clear_chat", "yes", "yes", "no", "!undo"):
        agent.chat(line)
    assert [text for _, text in said(root)] == ["yes", "OK."] * 4 + ["no", "OK."]


def test_undo_follows_a_file_that_was_renamed_to_another_case(root):
    memory = Memory(root)
    memory.remember("Tea")
    memory.remember("Bees")
    (root / "NOTES.md").rename(root / "notes.md")
    memory.undo()
    assert texts(memory) == ["Tea"]
    assert "NOTES.md" not in [path.name for path in root.iterdir()]


def test_a_copy_missing_from_the_history_does_not_delete_the_file(root):
    memory = Memory(root)
    memory.remember("Tea")
    (root / ".history/000001/before/NOTES.md").unlink()
    with pytest.raises(StoreError, match=r"before/NOTES.md is missing"):
        memory.undo()
    assert texts(memory) == ["Tea"]


def test_the_history_is_bounded(root, monkeypatch):
    monkeypatch.setattr("context_agent.store.history.MOST_ENTRIES", 2)
    memory = Memory(root)
    for text in ("Tea", "Bees", "Milk"):
        memory.remember(text)
    assert [bool(memory.undo()) for _ in range(3)] == [True, True, False]
    assert texts(memory) == ["Tea"]
