"""A full disk, a passing fault and a kill at every write, rename and sync of each operation.

A kill is played by copying the store just before the call, since a dead process runs no handler.
"""

import errno
import itertools
import os
import shutil
import stat
import warnings
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from context_agent import (
    AgentConfig,
    ContextAgent,
    FileSessionManager,
    Memory,
    Message,
    ScriptedModel,
    StoreError,
)
from tests.helpers import markdown_files, said

CALLS = "write", "fsync", "replace", "link", "unlink", "mkdir"
EARLIER = [f"Message {n} about {'the swordfish' if n == 2 else 'bees'}." for n in range(8)]
CHAT = "sessions/main/chat.md"


@contextmanager
def intercepted(before):
    """Call `before(name, arguments)` ahead of each call that changes the disk."""
    real, busy = {name: getattr(os, name) for name in CALLS}, []
    real["fsync"] = lambda _: None  # nothing here can tell, and it is slow

    def wrap(name):
        def call(*arguments, **options):
            if not busy:
                busy.append(True)
                try:
                    before(name, arguments)
                finally:
                    busy.pop()
            return real[name](*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        for name in CALLS:
            patch.setattr(os, name, wrap(name))
        yield


def open_agent(root):
    config = AgentConfig(enable_skills=False, enable_retrieval=False, enable_compaction=False)
    return ContextAgent(ScriptedModel("Noted."), storage_dir=root, session_id="main", config=config)


def texts(root):
    return [text for _, text in said(root)]


def notes(root):
    return [note.text for note in Memory(root).notes()]


def check_turn(root, finished):
    turn = ["Remember that I keep goats", "Noted."]
    assert texts(root)[: len(EARLIER)] == EARLIER
    assert texts(root)[len(EARLIER) :] in ([turn] if finished else [[], turn])
    assert notes(root) in (["Tea", "A swordfish"], ["Tea", "A swordfish", "I keep goats"])
    open_agent(root).chat("Next")
    assert texts(root)[-2:] == ["Next", "Noted."]


def check_clear(root, finished):
    assert not finished or (texts(root), notes(root)) == ([], [])
    open_agent(root).chat("Next")
    Memory(root).undo()
    assert texts(root) == [*EARLIER, "Next", "Noted."]
    assert notes(root) == ["Tea", "A swordfish"]


def clear_and_go_on(agent):
    agent.reset_memory()
    agent.chat("Since")


def check_undo(root, finished):
    assert not finished or not Memory(root).history()
    open_agent(root).chat("Next")
    Memory(root).undo()
    assert texts(root) == [*EARLIER, "Since", "Noted.", "Next", "Noted."]
    assert notes(root) == ["Tea", "A swordfish"]


def forget(agent):
    agent.memory.forget("swordfish")
    agent.memory.confirm()


def check_forget(root, finished):
    """It is done or not begun, once the store has been opened again."""
    if notes(root) == ["Tea", "A swordfish"] and not finished:
        assert texts(root) == EARLIER
        return
    assert notes(root) == ["Tea"]
    assert texts(root) == [*EARLIER[:2], "[forgotten]", *EARLIER[3:]]
    assert not [p for p in root.rglob("*") if p.is_file() and b"swordfish" in p.read_bytes()]


def check_roll_over(root, finished):
    turn = ["Hello", "Noted."]
    assert texts(root) in [EARLIER + turn, *([] if finished else [EARLIER])]
    open_agent(root).chat("Next")
    stored = b"".join(markdown_files(root).values()).decode()
    assert [stored.count(text) for text in EARLIER] == [1] * len(EARLIER)
    assert texts(root)[: len(EARLIER)] == EARLIER
    assert list((root / "sessions/main/archive").iterdir())


class Operation(NamedTuple):
    act: object
    check: object
    prepare: object = None


OPERATIONS = {
    "turn": Operation(lambda agent: agent.chat("Remember that I keep goats"), check_turn),
    "clear": Operation(ContextAgent.reset_memory, check_clear),
    "undo": Operation(lambda agent: agent.memory.undo(), check_undo, clear_and_go_on),
    "forget": Operation(forget, check_forget, lambda agent: agent.memory.todo("Feed swordfish")),
    "roll-over": Operation(lambda agent: agent.chat("Hello"), check_roll_over),
}


@pytest.fixture(params=OPERATIONS)
def operation(request, root, monkeypatch):
    """The operation, with the store ready for it. Half of the messages are typed by hand."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    FileSessionManager(root).save_conversation("main", map(Message.user, EARLIER[:4]))
    with (root / CHAT).open("a") as chat:
        chat.writelines(f"## User\n\n{text}\n\n" for text in EARLIER[4:])
    (root / "NOTES.md").write_text("# NOTES\n\n- Tea\n- A swordfish\n")
    operation, agent = OPERATIONS[request.param], open_agent(root)
    if operation.prepare:
        operation.prepare(agent)
    if request.param == "roll-over":
        monkeypatch.setattr("context_agent.store.transcript.ROLL_OVER_BYTES", 150)
    return operation


def test_a_kill_at_any_point_loses_nothing_and_leaves_no_file_half_written(root, operation):
    snapshots, agent = [], open_agent(root)

    def snapshot(name, _):
        if name != "fsync":  # what a kill leaves before a sync, it also leaves after it
            snapshots.append(shutil.copytree(root, root.with_name(f"killed-{len(snapshots)}")))

    with intercepted(snapshot):
        operation.act(agent)
    assert len(snapshots) > 10
    for killed in snapshots:
        assert all(data.endswith(b"\n") for data in markdown_files(killed).values())
        operation.check(killed, finished=False)
    operation.check(root, finished=True)


@pytest.mark.parametrize("stays_full", [True, False], ids=["full disk", "passing fault"])
def test_a_failure_at_any_point_is_a_clear_error_and_loses_nothing(root, operation, stays_full):
    for point in itertools.count():
        copy = shutil.copytree(root, root.with_name(f"failed-{point}"))
        agent, calls = open_agent(copy), itertools.count()

        def fail(name, arguments, point=point, calls=calls):
            if name == "unlink" or (name == "mkdir" and os.path.isdir(arguments[0])):  # noqa: PTH112
                return
            if (number := next(calls)) == point or (stays_full and number > point):
                raise OSError(errno.ENOSPC, "No space left on device")

        finished = False
        with intercepted(fail):
            try:
                operation.act(agent)
                finished = True
            except StoreError as error:
                assert "No space left on device" in str(error)
                assert error.reply == ("Noted." if agent.llm.prompts else None)
        operation.check(copy, finished)
        if next(calls) <= point:
            break
    assert point > 5


def test_a_disk_that_fills_within_a_write_leaves_the_file_as_it_was(root, make_agent, monkeypatch):
    agent, write, room = make_agent(), os.write, [30]
    before = markdown_files(root)

    def write_a_part(file, data):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(file, data[: room.pop()])

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left") as caught:
        patch.setattr(os, "write", write_a_part)
        agent.chat("Hello")
    assert caught.value.reply == "OK."
    assert markdown_files(root) == before


def test_a_turn_is_synced_before_chat_returns(root, make_agent):
    agent, synced = make_agent(), []

    def note(name, arguments):
        if name == "fsync" and stat.S_ISREG((status := os.fstat(arguments[0])).st_mode):
            synced.append((status.st_ino, status.st_size))

    with intercepted(note):
        agent.chat("Hello")
    assert ((root / CHAT).stat().st_ino, (root / CHAT).stat().st_size) in synced


def test_a_torn_last_message_does_not_swallow_the_next(root, make_agent):
    agent = make_agent(ScriptedModel(["```python\nprint('牙医')\n```", "OK."]))
    agent.chat("Hello")
    whole = (root / CHAT).read_bytes()
    (root / CHAT).write_bytes(whole[: whole.index("医".encode()) + 1])
    agent.chat("Привет")
    assert said(root)[2:] == [("user", "Привет"), ("assistant", "OK.")]
