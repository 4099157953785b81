"""What macOS and Windows do differently, simulated from their documentation."""

import asyncio
import errno
import os
import shutil
import stat
from pathlib import Path

import pytest

from context_agent import ArgumentError, FileSessionManager, Memory, StoreError
from context_agent.store.backends.folder.storage import FolderStorage
from tests.helpers import markdown_files, said

fcntl = pytest.importorskip("fcntl")


@pytest.fixture
def alias(root, monkeypatch):
    """`alias(path, name)`: `path` opens its sibling `name`, and is not listed."""
    aliases, iterdir = set(), Path.iterdir

    def add(path, name):
        if not (root / path).exists():
            (root / path).symlink_to(name)
            aliases.add(root / path)

    monkeypatch.setattr(
        Path, "iterdir", lambda self: (p for p in iterdir(self) if p not in aliases)
    )
    return add


@pytest.mark.parametrize(("first", "second"), [("Alice", "alice"), ("straße-Ü", "Straße-ü")])
def test_an_id_that_would_open_another_sessions_folder_is_refused(
    make_agent, root, alias, first, second
):
    make_agent(session_id=first).chat("my secret?")
    alias("SESSIONS", "sessions")
    alias(f"sessions/{second}", first)
    before, other = markdown_files(root), make_agent(session_id="other")
    manager = FileSessionManager(root)
    for attempt in (
        lambda: make_agent(session_id=second),
        lambda: asyncio.run(other.state.load_session(second)),
        lambda: manager.load_conversation(second),
        lambda: manager.delete_session(second),
    ):
        with pytest.raises(ArgumentError, match=f"{second}.*{first}.*ignores case"):
            attempt()
    assert before.items() <= markdown_files(root).items()
    make_agent(session_id=first).chat("and again?")
    assert len(said(root, first)) == 4


def test_the_second_of_two_new_ids_is_refused_at_its_first_write(root, alias):
    late = FolderStorage(root)
    assert late.read("sessions/a/agents/bob/chat.md") is None
    FolderStorage(root).append("sessions/a/agents/Bob/chat.md", b"x")
    alias("SESSIONS", "sessions")
    alias("sessions/a/agents/bob", "Bob")
    with pytest.raises(ArgumentError, match="ignores case"):
        late.append("sessions/a/agents/bob/chat.md", b"y")
    assert late.read("sessions/a/agents/Bob/chat.md") == b"x"


def test_an_accent_that_is_listed_in_another_form_is_the_same_id(make_agent, root, alias):
    make_agent(session_id="Zoe\u0308").chat("hello?")
    alias("SESSIONS", "sessions")
    alias("sessions/Zo\u00eb", "Zoe\u0308")
    assert said(root, "Zo\u00eb")[0] == ("user", "hello?")


def test_where_case_counts_both_sessions_open_and_stay_apart(make_agent, root):
    (root / "probe").mkdir(parents=True)
    if (root / "PROBE").exists():
        pytest.skip("this file system ignores case")
    words = {"Alice": "otters?", "alice": "herons?"}
    for session_id, text in words.items():
        make_agent(session_id=session_id).chat(text)
    (root / "SESSIONS").mkdir()  # a folder of the user's own, which must mislead nothing
    for session_id, text in words.items():
        assert said(root, session_id)[::2] == [("user", text)]
        assert Memory(root).search(text)[0].path == f"sessions/{session_id}/chat.md"
    make_agent(session_id="alice").clear_chat_history()
    assert (len(said(root, "Alice")), len(said(root, "alice"))) == (2, 0)


@pytest.fixture
def syncs(monkeypatch):
    """The syncs that a system with F_FULLFSYNC is asked for. `.refusal` makes that one fail."""

    class Syncs(list):
        refusal = None

    def control(file, command):
        assert command == 51
        if calls.refusal:
            raise OSError(calls.refusal, os.strerror(calls.refusal))
        calls.append("full folder" if stat.S_ISDIR(os.fstat(file).st_mode) else "full file")

    calls = Syncs()
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("plain"))
    return calls


def test_macos_flushes_the_drives_cache(root, syncs):
    storage = FolderStorage(root)
    storage.replace("a.md", b"x", None)
    storage.append("a.md", b"y")
    assert syncs == ["full file", "full folder", "full file"]


@pytest.mark.parametrize("refusal", [errno.ENOTSUP, errno.EINVAL, errno.ENOTTY])
def test_a_drive_that_cannot_be_flushed_gets_a_plain_sync(root, syncs, refusal):
    syncs.refusal = refusal
    FolderStorage(root).replace("a.md", b"x", None)
    assert syncs == ["plain", "plain"]


def test_a_flush_that_fails_is_an_error(root, syncs):
    syncs.refusal = errno.EIO
    with pytest.raises(StoreError, match="Input/output error"):
        FolderStorage(root).replace("a.md", b"x", None)


@pytest.mark.parametrize("first_use", ["chat", "search", "remember"])
def test_a_store_that_is_deleted_under_an_agent_comes_back_private(make_agent, root, first_use):
    agent = make_agent()
    agent.chat("Do I keep bees?")
    agent.chat("And wasps?")
    shutil.rmtree(root)
    umask = os.umask(0o022)
    try:
        getattr(agent if first_use == "chat" else agent.memory, first_use)("I keep bees")
        agent.chat("And now?")
    finally:
        os.umask(umask)
    folders = [root, *(path for path in root.rglob("*") if path.is_dir())]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o700}
