"""What was opened before `fork()` works in the child, and the parent is none the worse."""

import asyncio
import json
import multiprocessing
import os
import pkgutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest

from context_agent import (
    AgentConfig,
    ContextAgent,
    ContextAgentError,
    Memory,
    ScriptedModel,
    SessionMemory,
    ToolCall,
    limits,
)
from context_agent.caches import cached_property
from context_agent.recall.semantic import cache
from context_agent.runtime.fork import no_fork
from tests.embeddings import SubjectEmbeddings
from tests.forking import PATIENCE, child, held_by_a_thread, in_child, needs_fork
from tests.helpers import said
from tests.slow_upkeep import NOTE, SAID, SlowUpkeep

pytest_plugins = ["tests.postgres.fixtures"]
pytestmark = needs_fork


def echo(prompt):
    return "ok"


@pytest.fixture
def open_agent(location):
    agents = []

    def open_one(llm=echo, tools=None, progress_callback=None, **config):
        options = {"config": AgentConfig(**config), "progress_callback": progress_callback}
        agents.append(ContextAgent(llm, tools, storage_dir=location, session_id="main", **options))
        return agents[-1]

    yield open_one
    for agent in agents:
        agent.close()


def asked(location):
    return [text for role, text in said(location) if role == "user"]


class Pause:
    """Stops the first thread of this process that calls it, for the length of `during`."""

    def __init__(self):
        self._process, self._reached, self._go = os.getpid(), threading.Event(), threading.Event()

    def __call__(self):
        if os.getpid() == self._process:
            self._reached.set()
            self._go.wait(PATIENCE)

    @contextmanager
    def during(self, work):
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(work)
            try:
                assert self._reached.wait(PATIENCE)
                yield
            finally:
                self._go.set()
            result.result()


@pytest.mark.parametrize("used_before", [False, True])
def test_an_agent_answers_in_each_child_and_in_the_parent(open_agent, location, used_before):
    agent, before = open_agent(), ["before?"] if used_before else []
    for text in before:
        agent.chat(text)
    assert in_child(lambda: (agent.chat("first?"), agent.close())) == ("ok", None)
    assert in_child(lambda: asyncio.run(agent.achat("second?"))) == "ok"
    assert in_child(lambda: in_child(lambda: "".join(agent.stream("third?")))) == "ok"
    agent.chat("after?")
    assert asked(location) == [*before, "first?", "second?", "third?", "after?"]


def test_a_memory_and_a_session_memory_work_in_the_child(location):
    def work():
        memory.remember("I keep wasps")
        session.record("Otters?", "Yes.")
        return "wasps" in str(session.prepare("What do I keep?").messages)

    with Memory(location) as memory, SessionMemory(location, "main") as session:
        memory.remember("I keep bees")
        session.record("Herons?", "No.")
        assert in_child(work)
        assert [note.text for note in memory.notes()] == ["I keep bees", "I keep wasps"]
    assert asked(location) == ["Herons?", "Otters?"]


def test_an_async_model_gets_a_loop_of_its_own(open_agent):
    async def llm(prompt):
        await asyncio.sleep(0)
        return str(os.getpid())

    agent = open_agent(llm, enable_structured_notes=False)
    agent.chat("before?")
    assert in_child(lambda: agent.chat("child?") == str(os.getpid()))
    assert agent.chat("after?") == str(os.getpid())


def test_upkeep_runs_in_the_child_and_the_parents_is_not_repeated(open_agent):
    def work():
        upkeep.hurry()
        agent.close()  # would wait for ever for the parent's upkeep
        before = agent.memory.notes()
        agent.chat(SAID)
        agent.close()
        return before, [note.text for note in agent.memory.notes()]

    with SlowUpkeep() as upkeep:
        agent = open_agent(upkeep_llm=upkeep, background_upkeep=True)
        agent.chat(SAID)
        agent.chat(SAID)  # its upkeep is queued
        assert upkeep.asked.wait(PATIENCE)
        assert in_child(work) == ([], [NOTE])


@pytest.mark.parametrize("step", ["model", "tool", "index", "skills"])
def test_a_fork_in_the_middle_of_a_turn(open_agent, location, opened, monkeypatch, step):
    def llm(prompt):
        if step == "model":
            pause()
        is_first_call = step == "tool" and os.getpid() == parent and not calls
        return '<tool_call>{"name": "wait", "arguments": {}}</tool_call>' if is_first_call else "ok"

    def wait() -> str:
        """Take a while."""
        calls.append(pause())
        return "done"

    pause, parent, calls = Pause(), os.getpid(), []
    agent = open_agent(llm, [wait], enable_structured_notes=False)
    under_a_lock = {
        "index": "context_agent.recall.index.sync.IndexSync.refresh",
        "skills": "context_agent.skills.catalog.markdown_in_store",
    }
    if target := under_a_lock.get(step):
        real = pkgutil.resolve_name(target)
        monkeypatch.setattr(target, lambda *a, **k: pause() or real(*a, **k))
    with pause.during(lambda: agent.chat("parent?")):
        assert in_child(lambda: (agent.chat("child?"), agent.close())) == ("ok", None)
    assert sorted(asked(location)) == ["child?", "parent?"]
    assert said(location)[-1] == ("assistant", "ok")
    agent.close()
    info = json.loads(opened(location).read("sessions/main/session.json"))
    assert info["usage"]["calls"] == 2 + len(calls)


def test_a_tool_may_fork_and_use_the_agent_there(open_agent, location):
    def note() -> str:
        """Take a note in another process."""
        return in_child(lambda: agent.memory.remember("I keep bees") and "noted")

    agent = open_agent(ScriptedModel([ToolCall("note", {}), "Done."]), [note])
    assert agent.chat("Will you?") == "Done."
    assert ("tool", "noted") in said(location)


@pytest.mark.parametrize("in_the_child", ["closed", "read"])
def test_an_open_stream_stays_the_parents(open_agent, location, in_the_child):
    def work():
        if in_the_child == "read":
            with pytest.raises(ContextAgentError, match="began before fork"):
                list(stream)
        stream.close()
        return agent.chat("child?")

    agent = open_agent(ScriptedModel(["One two three.", "Four."]))
    first = next(stream := agent.stream("parent?"))
    assert in_child(work) == "Four."
    assert first + "".join(stream) == "One two three."
    assert [text for _, text in said(location)] == ["child?", "Four.", "parent?", "One two three."]


def test_the_parents_lock_keeps_the_child_out_and_ends_with_the_parents_hold(
    location, opened, monkeypatch
):
    def try_to_write():
        monkeypatch.setattr(limits, "LOCK_SECONDS", 0.3)
        with pytest.raises(ContextAgentError, match="locked by another writer"):
            storage.append("log", b"c")
        storage.close()

    storage = opened(location)
    hold = held_by_a_thread(storage.lock())
    hold.__enter__()
    with child(try_to_write) as result:
        try:
            result()
            in_child(try_to_write)  # so the first child has released nothing
        finally:
            hold.__exit__(None, None, None)
        opened(location).append("log", b"p")  # while the first child lives
    assert storage.read("log") == b"p"


def test_a_child_that_leaves_the_locked_block_releases_and_stores_nothing(
    location, opened, monkeypatch
):
    def leave_and_write():
        lock.__exit__(None, None, None)
        monkeypatch.setattr(limits, "LOCK_SECONDS", 0.3)
        with pytest.raises(ContextAgentError, match="locked by another writer"):
            storage.append("log", b"c")

    storage = opened(location)
    with (lock := storage.lock()):
        storage.append("log", b"p")
        in_child(leave_and_write)
    assert opened(location).read("log") == b"p"


DIES_WITH_THE_LOCK = """
import os, signal, sys
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres import tables
tables.IDLE_SECONDS = 600  # or the server would free the lock by itself
with open_storage(sys.argv[1]).lock():
    if os.fork():
        os.kill(os.getpid(), signal.SIGKILL)
    sys.stdin.read()
    os._exit(0)
"""


def test_a_child_does_not_keep_a_dead_parents_lock_alive(location, opened):
    command = [sys.executable, "-W", "ignore", "-c", DIES_WITH_THE_LOCK, location]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as parent:
        assert parent.wait(PATIENCE) == -signal.SIGKILL
        (storage := opened(location)).append("log", b"x")
    assert storage.read("log") == b"x"


def test_a_fork_while_a_cached_property_is_computed():
    class Slow:
        @cached_property
        def process(self):
            pause()
            return [os.getpid()]

    pause, slow = Pause(), Slow()
    with pause.during(lambda: slow.process):
        assert in_child(lambda: slow.process == Slow().process == [os.getpid()])
    assert slow.process is slow.process and slow.process == [os.getpid()]


def finds_by_meaning(memory):
    memory.remember("I was in Chicago")
    memory.index()
    return [memory.search(subject)[0].text for subject in ("pet", "city")]


def test_a_fork_while_the_parent_embeds(location):
    class Slow(SubjectEmbeddings):
        def embed_documents(self, texts):
            if "Owns a spaniel" in texts:
                pause()
            return super().embed_documents(texts)

    def work():
        go.recv()  # one process embeds at a time, so the child would wait for the paused parent
        return finds_by_meaning(memory)

    pause, (go, let_go) = Pause(), multiprocessing.Pipe()
    with Memory(location, embeddings=Slow()) as memory, ExitStack() as children:
        memory.remember("Owns a spaniel")
        with pause.during(memory.index):
            result = children.enter_context(child(work))
        let_go.send(None)
        assert result() == ["Owns a spaniel", "I was in Chicago"]
        assert memory.search("city")[0].text == "I was in Chicago"


@pytest.mark.filterwarnings("error::context_agent.ContextAgentWarning")
def test_a_fork_waits_for_a_transaction_on_the_vectors(location, monkeypatch):
    class Slow(sqlite3.Connection):
        def __exit__(self, *arguments):
            if self.total_changes > 1 and not writing.is_set():
                writing.set()
                time.sleep(0.5)  # not until the fork, which is meant to wait for this
            return super().__exit__(*arguments)

    writing = threading.Event()
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Slow))
    with (
        Memory(location, embeddings=SubjectEmbeddings()) as memory,
        ThreadPoolExecutor(1) as thread,
    ):
        memory.remember("Owns a spaniel")
        indexed = thread.submit(memory.index)
        assert writing.wait(PATIENCE)
        assert in_child(lambda: finds_by_meaning(memory)) == ["Owns a spaniel", "I was in Chicago"]
        indexed.result()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_sqlite_is_done_with_the_vectors_before_a_fork_may_go_ahead(root, monkeypatch):
    """SQLite closes a file under a global mutex, which a child would wait for without end."""

    class Gate:
        def __enter__(self):
            no_fork.acquire()

        def __exit__(self, *_):
            files = [os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()]
            was_open.append(any(name.endswith(cache.FILE_NAME) for name in files))
            no_fork.release()

    was_open = []
    monkeypatch.setattr(cache, "no_fork", Gate())
    with Memory(root, embeddings=SubjectEmbeddings()) as memory:
        memory.remember("Owns a spaniel")
        memory.index()
    assert set(was_open) == {False}


@pytest.mark.parametrize("embeds", [False, True])
def test_forks_at_random_moments_among_busy_threads(open_agent, location, embeds):
    agent = open_agent(background_upkeep=True, embeddings=SubjectEmbeddings() if embeds else None)
    stop = threading.Event()
    agent.chat("I like warm starts.")

    def keep_chatting():
        turns = 0
        while not stop.is_set():
            agent.chat(f"TODO: see dentist {(turns := turns + 1)} next Tuesday, as on 3 March")
        return turns

    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(keep_chatting)
        try:
            for n in range(15):
                text = f"TODO: see vet {n} next Friday, as we did two weeks ago"
                assert in_child(lambda text=text: (agent.chat(text), agent.close())[0])
        finally:
            stop.set()
    texts = asked(location)
    assert len(texts) == len(set(texts)) == 1 + busy.result() + 15
