"""The index's segments: shared, and each redone only when its own text changes."""

import gc
import os
import random
import shutil
from pathlib import Path
from unittest.mock import patch
from weakref import WeakSet

import pytest
from filelock import FileLock

from context_agent import Memory
from context_agent.errors import ContextAgentWarning
from context_agent.models.embeddings import resolve_embedder
from context_agent.notes.notebook import open_recall
from context_agent.recall import matches
from context_agent.recall.index import index, live, segment, segment_file
from context_agent.store.backends.storage import Changes
from context_agent.store.memory_files import MemoryFiles
from context_agent.store.store import Store
from tests.embeddings import SubjectEmbeddings

SESSIONS = "abcdef"


@pytest.fixture
def analysed(monkeypatch):
    """Every text that the index has analysed."""
    texts, terms = [], segment.passage_terms
    monkeypatch.setattr(segment, "passage_terms", lambda p: texts.append(p.text) or terms(p))
    return texts


@pytest.fixture
def large(say, recall, root, monkeypatch, analysed):
    """A store with a segment for each session."""
    monkeypatch.setattr(index, "SEGMENT_BYTES", 0)
    monkeypatch.setattr(index, "_BATCH", 50)
    for name in SESSIONS:
        say(*(f"parcel {name}{n}x is on its way" for n in range(50)), session=name)
    recall.refresh()
    assert len(segments(root)) == len(SESSIONS)
    analysed.clear()


def segments(root):
    return {file: file.stat().st_ino for file in (root / ".cache").glob("segment-*")}


def holding(root, word):
    (file,) = [file for file in segments(root) if word.encode() in file.read_bytes()]
    return file


def held(root, word):
    """How many segments in this process's memory have the word."""
    gc.collect()
    own = (each for (path, *_), each in segment_file._in_use.items() if root in path.parents)
    return sum(word.encode() in each.text.tobytes() for each in own)


def test_agents_share_their_segments_until_the_last_is_closed(large, root, store, recall):
    others = [open_recall(store) for _ in range(20)]
    assert all(other.search("c7x") for other in others)
    assert len({each._index.recent().rows.views[0].segment for each in (recall, *others)}) == 1
    for each in (recall, *others):
        each.close()
    assert not held(root, "c7x")


def test_an_edit_redoes_only_its_own_segment(large, root, recall, analysed):
    before, own = segments(root), holding(root, "c7x")
    chat = root / "sessions/c/chat.md"
    chat.write_text(chat.read_text().replace("c7x", "swordfish"))
    recall.complete()
    assert before.items() - segments(root).items() == {(own, before[own])}
    assert len(analysed) == 50


@pytest.mark.parametrize("is_open", [True, False])
def test_an_erasure_redoes_only_its_own_segment(large, root, analysed, is_open):
    before, own = segments(root), holding(root, "c7x")
    with Memory(root) as memory:
        if is_open:
            assert memory.search("c7x")
        memory.forget("c7x")
        memory.confirm()
        assert not memory.search("c7x")
    assert len(open_recall(Store.open(root)).search("parcel", limit=999)) == 299
    assert before.items() - segments(root).items() == {(own, before[own])}
    assert len(analysed) == 49


def test_an_erasure_also_takes_text_that_was_deleted_earlier(large, root, recall, monkeypatch):
    monkeypatch.setattr(live, "MAX_UNSAVED_SHARE", 99)
    (root / "sessions/c/chat.md").unlink()
    recall.refresh()
    assert holding(root, "c7x")
    Memory(root).purge()
    assert not any(b"c7x" in file.read_bytes() for file in segments(root))


def test_no_process_keeps_erased_text_in_a_segment(large, root, recall):
    assert held(root, "c7x")
    with Memory(root) as memory:
        memory.forget("c7x")
        memory.confirm()
        assert not recall.search("c7x")
        assert not held(root, "c7x")


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: os.truncate(file, 100)])
def test_a_damaged_segment_is_rebuilt(large, root, store, recall, damage):
    recall.close()
    damage(holding(root, "c7x"))
    assert len(open_recall(store).search("parcel", limit=999)) == 300
    assert holding(root, "c7x")


@pytest.mark.parametrize("size", [0, 100, None])
def test_overwriting_a_segment_in_use_does_no_harm(large, root, found, size):
    file = holding(root, "c7x")
    data = file.read_bytes().replace(b"on its way", b"gone again")
    file.write_bytes(data[:size])
    assert found("c7x") == ["parcel c7x is on its way"]


def test_processes_come_to_share_the_segments_that_one_has_saved(large, root, say, recall):
    other = open_recall(Store.open(root))
    other.refresh()
    for n in range(3):
        say(f"parcel number {n}", session="g")
        other.refresh()
    recall.complete()
    saved = segments(root)
    other.complete()
    assert segments(root) == saved
    assert other.search("number") == recall.search("number")


def test_a_saved_note_has_only_its_own_file_indexed_again(root, analysed):
    with Memory(root) as memory:
        (root / "NOTES.md").write_text("## Food\n\n- Likes figs\n\n## Boat\n\n- Has two oars\n")
        (root / "Harbour.md").write_text("The mooring is number nine.\n")
        before = memory.search("oars")[0].line
        analysed.clear()
        memory.remember("Likes rye bread", topic="Food")
        assert memory.search("oars")[0].line == before + 1
        assert analysed == ["Food › Likes figs", "Food › Likes rye bread", "Boat › Has two oars"]


def test_thresholds_leave_out_none_of_the_best_matches(say, recall, monkeypatch):
    chance, words = random.Random(0), ["oak", "tea", "ship", "moss", "kiln", "wren"]
    for name in "ab":
        texts = [chance.choices(words, [9, 7, 5, 3, 2, 1], k=1 + n % 9) for n in range(3000)]
        say(*(f"{' '.join(text)} n{n}" for n, text in enumerate(texts)), session=name)

    def results():
        queries = "oak wren", "my tea ship kiln", "moss"
        return [recall.search(q, limit=99, within=w) for q in queries for w in (None, "sessions/b")]

    quick, asked = results(), []
    monkeypatch.setattr(matches.PlainScores, "_thresholds", lambda *_: asked.append(1) or ())
    assert quick == results()
    assert asked


def test_the_last_sitting_is_found_behind_many_newer_rows(say, recall):
    say("The boiler is broken", "Call Ines", session="b", on="2026-01-05")
    say("The roof leaks", "Call Rui", session="a", on="2026-02-05")
    for day in range(10, 20):
        say("Look it up", "Done", session="a/agents/helper", on=f"2026-03-{day}")
    sitting, *_ = recall.sittings([], "sessions/c", None)
    assert [hit.text for hit in sitting.gist] == ["The roof leaks", "Call Rui"]


def test_an_erasure_does_not_save_a_damaged_segment_again(large, root, store):
    with Memory(root) as memory:
        memory.forget("c7x")
        assert memory.search("c8x")
        file = holding(root, "c7x")
        file.write_bytes(file.read_bytes().replace(b"on its way", b"gone again"))
        memory.confirm()
    assert not any(b"gone again" in file.read_bytes() for file in segments(root))


def test_an_erasure_and_a_reload_check_no_segment_again(large, root, say, recall, monkeypatch):
    checked, decoded = [], segment_file._decoded
    monkeypatch.setattr(segment_file, "_decoded", lambda data: checked.append(1) or decoded(data))
    with Memory(root) as memory:
        memory.forget("c7x")
        memory.confirm()
        memory.index()
        assert not recall.search("c7x")
    assert not checked


def test_a_purge_does_not_rely_on_changes_being_reported(large, root, monkeypatch):
    with Memory(root) as memory:
        assert memory.search("c7x")
        monkeypatch.setattr(MemoryFiles, "changes", lambda _, since: Changes({}, False, since))
        chat = root / "sessions/c/chat.md"
        chat.write_text(chat.read_text().replace("c7x", "c7y"))
        memory.purge()
        assert not any(b"c7x" in file.read_bytes() for file in segments(root))
        assert memory.search("c7y")


def test_a_segment_that_a_crash_left_goes_with_the_next_save(large, root, store):
    (orphan := root / ".cache/segment-0123").write_text("swordfish")
    open_recall(store).complete()
    assert not orphan.exists()


def test_a_save_that_found_the_lock_busy_is_made_up_for(large, root, recall):
    (root / "sessions/c/chat.md").unlink()
    with FileLock(root / ".cache/lock"):
        recall.refresh()
    assert holding(root, "c7x")
    recall.refresh()
    assert not any(b"c7x" in file.read_bytes() for file in segments(root))


def test_indexing_writes_a_deleted_cache_again(large, root, recall):
    shutil.rmtree(root / ".cache")
    recall.complete()
    assert holding(root, "c7x")


def test_an_index_that_was_in_use_during_an_erasure_is_not_kept(large, root, store, recall):
    def changes(since):
        store.caches.clear()
        return Changes({}, False, since)

    with patch.object(store.files, "changes", changes):
        recall.refresh()
    assert not held(root, "c7x")


def test_texts_that_wait_for_the_embedder_keep_no_old_segment(say, store):
    class Down(SubjectEmbeddings):
        def embed_documents(self, texts):
            raise ConnectionError("down")

    recall, seen = open_recall(store, embedder=resolve_embedder(Down())), WeakSet()
    with pytest.warns(ContextAgentWarning, match="down"):
        for n in range(30):
            say(f"I was in Chicago, on trip {n}")
            recall.search("Chicago")
            seen |= {view.segment for view in recall._index.recent().rows.views}
    assert len(seen) < 5


@pytest.mark.parametrize("was_noticed", [True, False])
def test_forgetting_text_that_was_deleted_by_hand_clears_the_cache(
    large, root, monkeypatch, was_noticed
):
    monkeypatch.setattr(live, "MAX_UNSAVED_SHARE", 99)
    with Memory(root) as memory:
        (root / "sessions/c/chat.md").unlink()
        if was_noticed:
            assert not memory.search("c7x")
        assert memory.forget("c7x") == []
        assert not any(b"c7x" in file.read_bytes() for file in segments(root))
