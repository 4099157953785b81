"""Threads, tasks, processes and an editor, all at once."""

import asyncio
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from context_agent import FileSessionManager, Memory, Message, StoreError, limits
from context_agent.store.backends.folder import files
from context_agent.store.store import Store
from context_agent.store.transcript import Transcript
from tests.helpers import said

TALK = """
import sys
from context_agent import ContextAgent, ScriptedModel
agent = ContextAgent(ScriptedModel(), storage_dir=sys.argv[1], session_id="main")
print(flush=True); input()
for n in range(8):
    agent.chat(f"Remember that hive {sys.argv[2]}{n} is full")
"""
HOLD = """
import sys
from context_agent.store.store import Store
with Store.open(sys.argv[1]).lock():
    print(flush=True); input()
"""
posix = pytest.mark.skipif(os.name == "nt", reason="Windows replaces no file that is open")


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def assert_each_once_and_whole(root, wanted):
    messages = said(root)
    assert sorted(text for _, text in messages[::2]) == sorted(f"Remember that {w}" for w in wanted)
    assert messages[1::2] == [("assistant", "OK.")] * len(wanted)
    assert sorted(note.text.lower() for note in Memory(root).notes()) == sorted(wanted)


def test_two_processes_in_one_session(root):
    processes = [start(TALK, root, name) for name in "ab"]
    for process in processes:
        process.stdout.readline()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda process: process.communicate("\n"), processes))
    assert [process.returncode for process in processes] == [0, 0]
    assert_each_once_and_whole(root, [f"hive {name}{n} is full" for name in "ab" for n in range(8)])


def test_threads_and_tasks_in_one_session(root, make_agent):
    agents, wanted = [make_agent(), make_agent()], [f"hive {n} is full" for n in range(8)]

    async def talk():
        turns = [(agents[n % 2], f"Remember that {text}") for n, text in enumerate(wanted)]
        threads = [asyncio.to_thread(agent.chat, text) for agent, text in turns[:4]]
        await asyncio.gather(*threads, *(agent.achat(text) for agent, text in turns[4:]))

    asyncio.run(talk())
    assert_each_once_and_whole(root, wanted)


def test_a_wait_is_bounded_and_a_dead_process_holds_no_lock(root, monkeypatch):
    memory = Memory(root)
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.05)
    with start(HOLD, root) as holder:
        holder.stdout.readline()
        with pytest.raises(StoreError, match="locked by another writer"):
            memory.remember("Tea")
        holder.kill()
    assert memory.remember("Tea")


def test_a_writer_that_waits_goes_before_one_that_comes_back(root, store):
    order = []

    def wait():
        with Store.open(root).lock():
            order.append("waiter")

    with store.lock():
        (waiter := threading.Thread(target=wait)).start()
        while not (root / ".lock-queue").exists():
            time.sleep(0.001)
        time.sleep(0.1)
    with store.lock():
        order.append("returner")
    waiter.join()
    assert order == ["waiter", "returner"]


def once_before(monkeypatch, owner, name, action):
    real = getattr(owner, name)

    def act_first(*arguments):
        monkeypatch.setattr(owner, name, real)
        action()
        return real(*arguments)

    monkeypatch.setattr(owner, name, act_first)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("moment", ["_swap", pytest.param("_rename", marks=posix)])
@pytest.mark.parametrize("appends", [True, False], ids=["append", "save in place"])
def test_an_editor_that_writes_during_an_edit_loses_nothing(
    root, store, monkeypatch, moment, appends
):
    (todo := root / "TODO.md").write_text("- [ ] Tea\n")

    def write():
        append(todo, "- Milk\n") if appends else todo.write_text("- Milk\n- [ ] Tea\n")

    once_before(monkeypatch, files, moment, write)
    store.edit("TODO.md", lambda text: text.replace("[ ]", "[x]"))
    assert sorted(todo.read_text().splitlines()) == ["- Milk", "- [x] Tea"]


def test_a_file_that_an_editor_is_saving_by_rename_is_not_created_over(root, store, monkeypatch):
    once_before(monkeypatch, os, "link", lambda: (root / "NOTES.md").write_text("- Tea\n"))
    store.ensure("NOTES.md")
    assert (root / "NOTES.md").read_text() == "- Tea\n"


@pytest.fixture
def long_chat(root, store, monkeypatch):
    texts = [f"Message {n}" for n in range(12)]
    FileSessionManager(root).save_conversation("main", map(Message.user, texts))
    monkeypatch.setattr("context_agent.store.transcript.ROLL_OVER_BYTES", 300)
    return Transcript(store, "sessions/main"), root / "sessions/main/chat.md", texts


@pytest.mark.parametrize("moment", ["_create", "_swap", pytest.param("_rename", marks=posix)])
def test_a_message_typed_during_a_roll_over_survives(long_chat, monkeypatch, moment):
    transcript, chat, texts = long_chat
    once_before(monkeypatch, files, moment, lambda: append(chat, "## User\nBy hand\n"))
    for _ in range(2):  # one that an editor gets in the way of is left to the next turn
        transcript.roll_over()
        assert [message.content for message in transcript.messages()] == [*texts, "By hand"]
    assert chat.stat().st_size < 300


def test_an_old_message_edited_during_a_roll_over_stays_edited(long_chat, monkeypatch):
    transcript, chat, texts = long_chat
    edited = chat.read_text().replace("Message 0", "Edited")
    once_before(monkeypatch, files, "_create", lambda: chat.write_text(edited))
    transcript.roll_over()
    assert [message.content for message in transcript.messages()] == ["Edited", *texts[1:]]


def test_an_editor_that_saves_the_chat_as_it_was_before_a_roll_over_doubles_nothing(long_chat):
    transcript, chat, texts = long_chat
    in_the_editor = chat.read_text().replace("Message 0", "Edited")
    transcript.roll_over()
    chat.write_text(in_the_editor)
    wanted = ["Edited", *texts[1:]]
    assert [message.content for message in transcript.forwards()] == wanted
    transcript.roll_over()
    assert [message.content for message in transcript.messages()] == wanted


def test_an_append_that_is_repeated_doubles_nothing(store):
    transcript = Transcript(store, "sessions/main")
    question, answer = Message.user("Hello").stamped(), Message.assistant("Hi").stamped()
    for messages in ([question], [question, answer], [question, answer]):
        transcript.append(messages)
    assert transcript.messages() == [question, answer]
