import re
import tracemalloc
from pathlib import Path

import pytest

from context_agent import ContextAgentWarning, LimitError, Memory, Message, limits
from context_agent.notes.format.outline import read_outline
from context_agent.store.formats.transcript import parse, render

GUARANTEES = Path(__file__).parents[2] / "docs/guarantees.md"


def test_the_docs_state_every_limit_as_it_is():
    stated = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+) \|", GUARANTEES.read_text("utf-8"), re.M)
    actual = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert {name: int(value.replace(",", "")) for name, value in stated} == actual


def test_a_message_or_note_past_its_limit_is_refused_and_nothing_is_written(root, make_agent):
    agent = make_agent()
    with pytest.raises(LimitError, match="the limit is 10,000,000"):
        agent.chat("a" * (limits.MESSAGE_CHARS + 1))
    with pytest.raises(LimitError, match="the note has 200,001 characters"):
        agent.memory.remember("a" * (limits.NOTE_CHARS + 1))
    assert max(path.stat().st_size for path in root.rglob("*.md")) < 20


@pytest.mark.parametrize("limit", ["FILE_BYTES", "NOTE_FILE_CHARS"])
def test_a_file_past_its_limit_is_refused_by_name(root, monkeypatch, limit):
    memory = Memory(root)
    (root / "NOTES.md").write_text(f"- {limit}\n" * 20)
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(LimitError, match=r"NOTES.md has \d+ \w+; the limit is 100"):
        memory.notes()


def test_a_file_far_past_its_limit_is_not_loaded(root):
    memory = Memory(root)
    memory.remember("The kiln is gas-fired")
    memory.search("kiln")
    with (root / "image.txt").open("wb") as file:
        file.truncate(60_000_000)
    tracemalloc.start()
    try:
        with pytest.warns(ContextAgentWarning, match="image.txt has 60,000,000 bytes"):
            assert memory.search("kiln")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_no_note_takes_its_file_past_the_limit(root, monkeypatch):
    memory = Memory(root)
    monkeypatch.setattr(limits, "NOTE_FILE_CHARS", 100)
    with pytest.raises(LimitError, match=r"NOTES.md with this note"):
        memory.remember("bees " * 20)
    assert memory.notes() == []


def test_lists_are_read_to_the_limit_of_nesting_and_refused_past_it():
    def nested(depth):
        return "".join(f"{'  ' * n}- item\n" for n in range(depth)) + "- last\n"

    assert len(read_outline(nested(limits.LIST_DEPTH), "a.md").notes) == limits.LIST_DEPTH + 1
    with pytest.raises(LimitError, match=r"a.md:51 has 51 levels of nesting"):
        read_outline(nested(limits.LIST_DEPTH + 1), "a.md")


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("a: &a [x]\nb: [" + "*a, " * 30 + "]", "aliases"),
        ("a: " + "[" * 60 + "]" * 60, "levels of nesting"),
        ("a: " + "x" * limits.FRONT_MATTER_CHARS, "characters"),
    ],
    ids=range(3),
)
def test_front_matter_past_a_limit_is_skipped_and_the_body_is_read(header, unit):
    outline = read_outline(f"---\ntitle: t\n{header}\n---\nTea\n", "a.md")
    assert re.search(f"a.md:1: the front matter has .* {unit}; the", str(outline.problems[0]))
    assert [note.text for note in outline.notes] == ["Tea"]


@pytest.mark.parametrize("unit", ["a", " ", "<!--", "~~ ", "\\", "source="])
def test_a_line_of_a_megabyte_is_read(unit):
    """In quadratic time this would not end."""
    line = f"Tea {unit * (1_000_000 // len(unit))} time"
    [note] = read_outline(f"- {line} <!-- {'source=' * 50_000} -->\n", "a.md").notes
    assert note.text == line
    assert [entry.message.content for entry in parse(render(Message.user(line)))] == [line]
