import os
import shutil
import subprocess
import sys

import pytest

from context_agent.errors import ContextAgentWarning
from context_agent.notes.notebook import open_recall
from context_agent.recall.index import cache, sync
from context_agent.recall.index.postings import keys_of
from context_agent.store.versions import WHOLE_STORE


def cached_bytes(root):
    return b"".join(file.read_bytes() for file in (root / ".cache").iterdir())


def erase(store, root):
    file = root / "sessions/a/chat.md"
    file.write_text(file.read_text().replace("swordfish", ""))
    store.bump_version(WHOLE_STORE)


@pytest.fixture
def secret(say, recall, root):
    """A store so large that taking out its secret is no reason to write the cache anew."""
    say("The word is swordfish")
    say(*(f"filler message {n} " * 20 for n in range(100)), session="b")
    recall.refresh()
    assert b"swordfish" in cached_bytes(root)


def test_the_cache_is_private_and_ignored_by_git(secret, root):
    assert (root / ".cache/.gitignore").read_text() == "*\n"
    assert os.name == "nt" or (root / ".cache").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"swordfish", b"swordfizz").replace(b"/a/", b"/c/"),
        lambda data: data[:-1] + b"\xff",
        lambda data: b"\xff" * len(data),
    ],
)
@pytest.mark.parametrize("name", ["index", "segment-*"])
def test_a_damaged_cache_is_rebuilt(secret, root, store, damage, name):
    (file,) = (root / ".cache").glob(name)
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert [hit.text for hit in open_recall(store).search("word")] == ["The word is swordfish"]
    assert file.read_bytes() != damaged


def test_a_cache_of_another_version_is_rebuilt(secret, root, store, monkeypatch):
    monkeypatch.setattr(cache, "VERSION", "the next one")
    assert open_recall(store).search("swordfish")
    assert b"the next one" in cached_bytes(root)


def test_the_cache_may_be_deleted_at_any_time(secret, root, say, found, recall):
    shutil.rmtree(root / ".cache")
    say("swordfish again")
    assert len(found("swordfish")) == 2
    recall.close()
    assert len(found("swordfish")) == 2


def test_wiping_leaves_no_byte(secret, root, store, recall):
    for name in ("index.tmp", "segment-0123"):
        (root / ".cache" / name).write_text("swordfish, left by a crash")
    erase(store, root)
    recall.wipe()
    assert b"swordfish" not in cached_bytes(root)
    assert keys_of(["swordfish"]).tobytes() not in cached_bytes(root)


def test_an_erasure_that_cannot_save_the_index_deletes_it(secret, root, store, recall, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    erase(store, root)
    monkeypatch.setattr(cache.IndexCache, "_write", full_disk)
    with pytest.warns(ContextAgentWarning, match="No space left"):
        recall.wipe()
    assert cached_bytes(root) == b"*\n"


def test_the_index_of_the_last_release_is_deleted(say, root, found):
    say("tea")
    (root / ".cache").mkdir()
    (root / ".cache/index").write_bytes(bytes(32) + b'{"version": "9"}\nswordfish')
    assert found("tea") == ["tea"]
    assert b"swordfish" not in cached_bytes(root)


@pytest.mark.parametrize("was_open", [True, False])
def test_an_erasure_elsewhere_clears_this_cache_too(secret, root, store, recall, was_open):
    erase(store, root)
    assert (recall if was_open else open_recall(store)).search("swordfish") == []
    assert b"swordfish" not in cached_bytes(root)


def test_text_erased_during_a_build_is_not_written_back(say, root, store, recall, monkeypatch):
    say("The word is swordfish")
    refresh = sync.IndexSync.refresh

    def overtaken(*arguments):
        refresh(*arguments)
        erase(store, root)
        open_recall(store).wipe()

    monkeypatch.setattr(sync.IndexSync, "refresh", overtaken)
    recall.refresh()
    assert b"swordfish" not in cached_bytes(root)


def test_without_a_writable_cache_recall_works_and_warns_once(say, root, found):
    say("tea")
    (root / ".cache").write_text("a file in the folder's place")
    with pytest.warns(ContextAgentWarning, match="kept in memory only"):
        assert found("tea") == ["tea"]
    say("more tea")
    assert len(found("tea")) == 2


WRITER = """
import sys
from context_agent.messages import Message
from context_agent.notes.notebook import open_recall
from context_agent.store.store import Store
from context_agent.store.transcript import Transcript

store = Store.open(sys.argv[1])
recall = open_recall(store)
for n in range(25):
    word = f"{sys.argv[2]}{n}x"
    Transcript(store, "sessions/a").append([Message.user(f"parcel {word}")])
    assert len(recall.search(word)) == 1
    if n % 5 == 0:
        recall.close()
"""


def test_processes_share_one_cache(store, root, found):
    command = [sys.executable, "-W", "error", "-c", WRITER, root]
    writers = [subprocess.Popen([*command, name]) for name in ("left", "right")]
    assert [writer.wait(60) for writer in writers] == [0, 0]
    assert len(found("parcel", limit=99)) == 50
