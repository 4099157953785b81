import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from context_agent import limits
from context_agent.errors import ContextAgentWarning, StoreError
from context_agent.messages import Message, ToolCall
from context_agent.notes.notebook import open_recall
from context_agent.recall.hits import Hit
from context_agent.recall.index import segment, sync


@pytest.fixture
def analysed(monkeypatch):
    """Every text that the index has analysed."""
    texts, terms = [], segment.passage_terms
    monkeypatch.setattr(
        segment, "passage_terms", lambda each: texts.append(each.text) or terms(each)
    )
    return texts


def test_a_hit_says_where_when_and_by_whom(say, recall):
    say("Hello.", "The code is QX-4471.", names=(None, "Ada"))
    [hit] = recall.search("code")
    when = datetime(2026, 3, 2, tzinfo=UTC)
    assert hit == Hit(hit.text, "sessions/a/chat.md", 9, 7, hit.score, when, "assistant", "Ada")
    assert (hit.text, hit.place) == ("The code is QX-4471.", "sessions/a/chat.md:9")


@pytest.mark.parametrize("query", ["owner: mia", 'say "hi', "tea OR", "*", "", "\ud800", "it"])
def test_no_query_is_an_error(say, found, query):
    assert found(query) == []
    say("Unrelated.")
    assert found(query) == found(query, with_neighbours=True) == []


def test_construction_touches_nothing(store, root):
    open_recall(store).close()
    assert list(root.iterdir()) == []


def test_a_long_message_gives_the_passage_and_its_line(say, recall, root):
    say("\n\n" + "Filler line.\n" * 300 + "The safe opens with 9051.\n" + "More filler.\n" * 300)
    [hit] = recall.search("safe")
    lines = (root / hit.path).read_text().split("\n")
    shown = hit.text.strip("…").split("\n")
    assert "The safe opens with 9051." in shown and len(hit.text) < 700
    assert lines[hit.line - 1 :][: len(shown)] == shown


def test_one_line_of_100_kb_gives_the_matching_part(root, found):
    (root / "dump.md").write_text("lorem ipsum " * 5000 + "the safe code " + "dolor sit " * 5000)
    [text] = found("safe")
    assert "safe" in text and len(text) < 700


def test_the_last_of_5000_bullets_is_found(root, found):
    (root / "long.md").write_text("".join(f"- item {n}\n" for n in range(5000)) + "- key: shed\n")
    assert found("Where is the key?") == ["key: shed"]


def test_notes_keep_their_context_state_and_date_and_struck_ones_are_gone(root, recall):
    (root / "garden.md").write_text(
        "## Roses\n\n- [ ] prune <!-- 2026-02-01 -->\n- [x] feed\n- ~~move them~~\n"
    )
    hits = sorted(recall.search("roses"), key=lambda hit: hit.line)
    assert [hit.text for hit in hits] == ["[ ] Roses › prune", "[x] Roses › feed"]
    assert (hits[0].kind, hits[0].timestamp) == ("document", datetime(2026, 2, 1, tzinfo=UTC))


def test_tool_calls_and_results_are_searchable(say, found):
    call = ToolCall("write_file", {"text": "first\nsecond"})
    say("Go.", Message.assistant("", [call]), Message.tool_result(call, "disk is full"))
    assert found("second") == ['write_file({"text": "first second"})']
    assert found("disk") == ["disk is full"]


def test_text_before_the_first_heading_counts_but_the_title_does_not(root, recall):
    (root / "sessions/tea").mkdir(parents=True)
    (root / "sessions/tea/chat.md").write_text(
        "# Session tea\n\nleft of a reply\n\n## User\n\nHm\n"
    )
    assert [(hit.text, hit.line) for hit in recall.search("tea reply")] == [("left of a reply", 3)]


def test_skills_history_and_stray_copies_are_not_memory(root, found):
    for path in ("skills/a/SKILL.md", ".history/a.md", "NOTES (1).md", "a.py"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("tea")
    (root / "NOTES.md").write_text("milk")
    assert found("tea") == []


def test_within_and_skip_narrow_the_search(say, root, recall):
    for session in ("a", "ab", "a/agents/helper"):
        say(f"tea in {session}", session=session)
    for path in ("NOTES.md", "more.md", "sessions/ab/session_summary.md"):
        (root / path).write_text(f"tea in {path}")
    hits = recall.search("tea", within="sessions/a", skip=["NOTES.md"], with_neighbours=True)
    paths = {"sessions/a/chat.md", "sessions/a/agents/helper/chat.md", "more.md"}
    assert {hit.path for hit in hits} == paths


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_file_is_found_however_it_was_saved(root, say, found, encoding):
    (root / "sessions/a").mkdir(parents=True)
    (root / "sessions/a/chat.md").write_bytes("## User\r\n\r\nZoë’s café".encode(encoding))
    assert found("zoe") == ["Zoë’s café"]
    say("Zoë left")
    assert set(found("zoe")) == {"Zoë’s café", "Zoë left"}


def test_an_edit_that_keeps_size_and_time_counts(say, found, root, store):
    say("The dentist is on Monday.")
    assert found("Monday")
    file = root / "sessions/a/chat.md"
    before = file.stat()
    file.write_text(file.read_text().replace("Monday", "Friday"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found("Monday") == [] == open_recall(store).search("Monday")
    assert found("Friday") == ["The dentist is on Friday."]


def test_a_deleted_session_is_gone(say, found, root):
    say("tea")
    assert found("tea")
    shutil.rmtree(root / "sessions/a")
    assert found("tea") == []


def test_a_turn_indexes_only_what_is_new_and_an_edit_only_its_file(say, recall, root, analysed):
    say("one", "two")
    say("other", session="b")
    recall.refresh()
    analysed.clear()
    say("three")
    (root / "sessions/b/chat.md").touch()
    recall.refresh()
    assert analysed == ["three"]
    (root / "sessions/b/chat.md").write_text("## User\n\nedited\n")
    recall.refresh()
    assert analysed == ["three", "edited"]


def test_a_new_process_indexes_only_what_came_after_the_cache(say, recall, store, analysed):
    say(*(f"message number {n}" for n in range(100)))
    recall.refresh()
    say("fresh")
    analysed.clear()
    assert len(open_recall(store).search("fresh 7 number", limit=999)) == 101
    assert analysed == ["fresh"]


def test_a_file_past_a_limit_is_warned_of_once_and_the_rest_is_found(root, found, monkeypatch):
    monkeypatch.setattr(limits, "NOTE_FILE_CHARS", 50)
    (root / "big.md").write_text("tea " * 50)
    (root / "small.md").write_text("green tea")
    with pytest.warns(ContextAgentWarning, match="big.md is left out of recall.*limit is 50"):
        assert found("tea") == ["green tea"]
    (root / "big.md").write_text("black tea")
    assert len(found("tea")) == 2


def test_a_file_that_cannot_be_read_is_tried_again(say, store, found, monkeypatch):
    say("tea")
    read = store.storage.read

    def failing(path):
        if path.endswith(".md"):
            raise StoreError("no permission")
        return read(path)

    with monkeypatch.context() as patch, pytest.warns(ContextAgentWarning, match="no permission"):
        patch.setattr(store.storage, "read", failing)
        assert found("tea") == []
    assert found("tea") == ["tea"]


def test_an_interruption_leaves_no_half_indexed_file(say, found, monkeypatch):
    say("tea one")
    found("tea")
    say("tea two")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(segment, "invert", interrupt)
        found("tea")
    assert sorted(found("tea")) == ["tea one", "tea two"]


def test_progress_is_shown_only_for_long_work(say, store, monkeypatch):
    monkeypatch.setattr(sync, "LONG_BYTES", 1000)
    steps = []
    recall = open_recall(store, lambda label, done, total: steps.append(done / total))
    for session in "abc":
        say("tea " * 200, session=session)
    recall.refresh()
    assert steps == pytest.approx([0, 1 / 3, 2 / 3, 1])
    say("more")
    recall.refresh()
    assert len(steps) == 4


def test_threads_each_find_what_they_just_stored(say, found):
    def work(n):
        say(f"parcel p{n}x", session=f"s{n % 3}")
        return found(f"p{n}x")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [[f"parcel p{n}x"] for n in range(40)]
