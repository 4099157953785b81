"""What the storage interface promises, held against each back end."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import LimitError, StoreError, limits

pytest_plugins = ["tests.postgres.fixtures"]


@pytest.fixture
def storage(location, opened):
    return opened(location)


@pytest.fixture
def other(location, opened):
    return opened(location)


def test_a_missing_file_differs_from_an_empty_one(storage, other):
    assert storage.read("a.md") is None
    assert storage.replace("a.md", b"", None)
    storage.append("b.md", b"")
    assert (other.read("a.md"), other.read("b.md")) == (b"", b"")
    assert not storage.replace("a.md", b"x", None)
    assert not storage.replace("c.md", b"x", b"")


@pytest.mark.parametrize("path", ["a.md", "x/y/z", "Zoë/牙医.md", "it's %s; -- $1 {a,b}.md"])
def test_any_bytes_come_back_under_any_name(storage, other, path):
    storage.append(path, bytes(range(256)))
    assert other.read(path) == bytes(range(256))
    assert list(other.list()) == [path]


def test_a_large_file_comes_back_whole(storage, other):
    data = bytes(range(251)) * 40_000
    storage.append("big", data)
    assert other.read("big") == data
    storage.append("big", data[7:])
    assert other.read("big") == data + data[7:]


def test_a_file_past_the_limit_is_refused_by_name(storage, monkeypatch):
    storage.append("big.md", b"x" * 11)
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(LimitError, match=r"big\.md"):
        storage.read("big.md")


def test_each_change_is_seen_at_once_by_another_client(storage, other):
    storage.append("a.md", b"one")
    assert other.read("a.md") == b"one"
    other.append("a.md", b" two")
    assert storage.read("a.md") == b"one two"
    assert storage.replace("a.md", b"six ten four", b"one two")
    assert other.read("a.md") == b"six ten four"
    storage.delete("a.md")
    storage.delete("a.md")
    assert (other.read("a.md"), other.list()) == (None, {})


def test_replace_leaves_a_file_that_has_changed(storage, other):
    storage.append("a.md", b"old")
    other.append("a.md", b"er")
    assert not storage.replace("a.md", b"new", b"old")
    assert other.read("a.md") == b"older"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, {"A.MD", "s/b.md", "s/c.json", "s/t/d.md", "st/e.md", "s_/f.md"}),
        ({"folder": "s"}, {"s/b.md", "s/c.json", "s/t/d.md"}),
        ({"folder": "s_"}, {"s_/f.md"}),
        ({"suffix": ".md"}, {"A.MD", "s/b.md", "s/t/d.md", "st/e.md", "s_/f.md"}),
        ({"folder": "s", "suffix": ".md", "hidden": True}, {"s/b.md", "s/t/d.md", "s/.u/g.md"}),
        ({"folder": ".history"}, {".history/h.md"}),
        ({"folder": "A.MD"}, set()),
        ({"folder": "nowhere"}, set()),
    ],
)
def test_list_selects_by_folder_suffix_and_dot(storage, other, arguments, expected):
    paths = "A.MD s/b.md s/c.json s/t/d.md st/e.md s_/f.md s/.u/g.md .history/h.md .history/.i"
    with storage.lock():
        for path in paths.split():
            storage.append(path, b"x")
        assert set(storage.list(**arguments)) == expected
    assert set(other.list(**arguments)) == expected


def test_a_stamp_starts_with_the_size_and_never_returns_for_other_bytes(storage, other):
    stamps = []
    for data in (b"aa", b"bb", b"cc"):
        storage.append("a.md", data)
        stamps.append(other.list()["a.md"])
        storage.replace("a.md", data.upper(), data)
        stamps.append(other.list()["a.md"])
        storage.delete("a.md")
    assert len(set(stamps)) == 6
    assert {stamp[0] for stamp in stamps} == {2}


def test_a_listing_does_not_change_after_it_was_returned(storage):
    storage.append("a.md", b"x")
    listed = storage.list()
    storage.append("b.md", b"x")
    assert list(listed) == ["a.md"]


def settled_cursor(storage):
    time.sleep(0.03)  # a folder's stamps change once more when the clock's tick is over
    return storage.changes().cursor


def test_changes_start_with_the_whole_listing(storage, other):
    for path in ("a.md", "s/b.txt", ".history/c.md", "s/.d.md"):
        other.append(path, b"x")
    settled_cursor(storage)
    changes = storage.changes()
    assert changes.is_full and changes.stamps == other.list()
    assert set(changes.stamps) == {"a.md", "s/b.txt"}


def test_changes_name_what_another_client_has_just_written_and_nothing_else(storage, other):
    for path in ("same.md", "grown.md", "replaced.md", "s/t/gone.md"):
        other.append(path, b"x")
    cursor = settled_cursor(storage)
    other.append("grown.md", b"x")
    other.replace("replaced.md", b"y", b"x")
    other.delete("s/t/gone.md")
    other.append("new/folder/new.md", b"xyz")
    other.append(".history/hidden.md", b"x")
    changes = storage.changes(cursor)
    sizes = {path: stamp and stamp[0] for path, stamp in changes.stamps.items()}
    assert sizes == {"grown.md": 2, "replaced.md": 1, "s/t/gone.md": None, "new/folder/new.md": 3}
    assert not changes.is_full


def test_without_a_write_there_are_no_changes(storage):
    storage.append("a.md", b"x")
    assert storage.changes(settled_cursor(storage))[:2] == ({}, False)


def test_cursors_are_independent_and_can_be_used_again(storage):
    first = storage.changes().cursor
    storage.append("a.md", b"x")
    second = settled_cursor(storage)
    storage.append("b.md", b"x")
    for _ in range(2):
        assert set(storage.changes(second).stamps) == {"b.md"}
        assert set(storage.changes(first).stamps) == {"a.md", "b.md"}


def test_changes_do_not_change_after_they_were_returned(storage):
    storage.append("a.md", b"x")
    changes = storage.changes()
    storage.append("b.md", b"x")
    storage.changes(changes.cursor)
    assert list(changes.stamps) == ["a.md"]


def test_no_change_is_lost_while_the_storage_is_closed_or_with_a_foreign_cursor(storage, other):
    cursor = storage.changes().cursor
    storage.close()
    other.append("a.md", b"x")
    assert set(storage.changes(cursor).stamps) == {"a.md"}
    assert storage.changes("no cursor").is_full


def test_the_lock_is_reentrant_and_reads_under_it_see_its_writes(storage, other):
    for path in ("grown", "gone", "reborn"):
        storage.append(path, b"1")
    with storage.lock(), storage.lock():
        storage.append("grown", b"2")
        storage.append("grown", b"3")
        storage.delete("gone")
        storage.delete("reborn")
        storage.append("reborn", b"4")
        storage.append("brief", b"5")
        assert storage.replace("brief", b"6", b"5")
        storage.delete("brief")
        inside = {path: storage.read(path) for path in storage.list()}
    assert inside == {"grown": b"123", "reborn": b"4"}
    assert {path: other.read(path) for path in other.list()} == inside


def test_an_error_caught_under_the_lock_keeps_the_writes(storage, other):
    with storage.lock():
        with pytest.raises(KeyError), storage.lock():
            storage.append("a.md", b"kept")
            raise KeyError
        storage.append("a.md", b" too")
    assert other.read("a.md") == b"kept too"


def test_an_error_lets_go_of_the_lock(storage, other):
    with pytest.raises(KeyError), storage.lock():
        raise KeyError
    other.append("a.md", b"x")
    assert storage.read("a.md") == b"x"


@pytest.mark.parametrize("same_object", [True, False])
def test_the_wait_for_the_lock_is_bounded_and_readers_do_not_wait(
    storage, other, same_object, monkeypatch
):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.05)
    rival = storage if same_object else other
    storage.append("a.md", b"x")
    with storage.lock(), ThreadPoolExecutor(1) as thread:
        assert thread.submit(rival.read, "a.md").result() == b"x"
        with pytest.raises(StoreError, match="locked by another writer"):
            thread.submit(rival.append, "a.md", b"y").result()
    assert storage.read("a.md") == b"x"


def test_threads_lose_no_update(storage, other):
    start = threading.Barrier(12)

    def count(each):
        start.wait()
        for _ in range(5):
            with each.lock():
                old = each.read("n")
                assert each.replace("n", b"%d" % (int(old or 0) + 1), old)

    with ThreadPoolExecutor(12) as threads:
        list(threads.map(count, [storage, other] * 6))
    assert storage.read("n") == b"60"


def test_processes_append_whole_lines(storage, location):
    program = (
        "import sys; from context_agent.store.backends.location import open_storage\n"
        "storage = open_storage(sys.argv[1])\n"
        "for n in range(25): storage.append('log', f'{sys.argv[2]}{n}\\n'.encode())"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, location, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    expected = [f"{name}{n}" for name in "ab" for n in range(25)]
    assert sorted(storage.read("log").decode().split()) == sorted(expected)


def test_a_closed_storage_can_be_used_again(storage, other):
    storage.append("a.md", b"1")
    storage.close()
    storage.close()
    other.append("a.md", b"2")
    assert storage.read("a.md") == b"12"


def test_clients_agree_on_the_location_and_never_list_the_cache(storage, other):
    storage.append("a.md", b"x")
    storage.cache_dir.mkdir(parents=True, exist_ok=True)
    (storage.cache_dir / "index.md").write_text("x")
    assert storage.location == other.location
    assert list(storage.list(hidden=True)) == ["a.md"]
