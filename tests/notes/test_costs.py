"""Work on the notes is done once, and what it gives is kept with their store."""

import gc
from contextlib import ExitStack

import pytest

from context_agent import Memory
from context_agent.notes.format import note, reader
from context_agent.recall import bm25
from context_agent.runtime.shared import MOST_IDLE

CRATES = "".join(
    f"## Shed {shed}\n\n" + "".join(f"- Crate {shed}x{n} is full\n" for n in range(100))
    for shed in range(3)
)


def spy(monkeypatch, module, name):
    """The first argument of each call of a function."""
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a[0]) or function(*a, **k))
    return calls


def test_a_saved_note_has_few_others_parsed_or_analysed_again(make_agent, root, monkeypatch):
    agent = make_agent()
    (root / "NOTES.md").write_text(CRATES, encoding="utf-8")
    agent.memory.remember("Owns a barrow", topic="Shed 0")
    agent.chat("Which crate is full?")
    work = [(reader, "tokenize"), (bm25, "terms"), (note, "days_about"), (note, "repeat_key")]
    calls = [spy(monkeypatch, *each) for each in work]
    agent.memory.remember("Owns a ladder", topic="Shed 1")
    agent.chat("Where is the ladder?")
    assert agent.memory.notes("ladder")[0].context == ("Shed 1",)
    assert all("".join(texts).count("ladder") > 0 for texts in calls)
    assert all("".join(texts).count("Crate") <= 50 for texts in calls)


def test_many_stores_do_not_displace_each_others_notes(tmp_path, monkeypatch):
    with ExitStack() as stack:
        memories = [stack.enter_context(Memory(tmp_path / str(n))) for n in range(20)]
        for n, memory in enumerate(memories):
            memory.remember(f"Crate {n} is full")
            memory.notes("full")
        parsed, analysed = spy(monkeypatch, reader, "tokenize"), spy(monkeypatch, bm25, "terms")
        assert all(memory.notes("full") for memory in memories)
    assert parsed == [] and set(analysed) == {"full"}


def open_other_stores(memory):
    root = memory._store.storage.root
    for n in range(MOST_IDLE):
        Memory(root.with_name(f"other {n}")).close()


@pytest.mark.parametrize(
    ("then", "is_parsed_again"),
    [(Memory.close, False), (Memory.purge, True), (open_other_stores, True)],
)
def test_parsed_notes_serve_the_next_agent_unless_erased_or_long_idle(
    root, monkeypatch, then, is_parsed_again
):
    with Memory(root) as memory:
        memory.remember("Crate 1 is full")
        memory.notes("full")
        then(memory)
    del memory
    gc.collect()
    parsed, analysed = spy(monkeypatch, reader, "tokenize"), spy(monkeypatch, bm25, "terms")
    assert Memory(root).notes("full")
    assert ("Crate" in "".join(parsed)) == ("Crate" in "".join(analysed)) == is_parsed_again
