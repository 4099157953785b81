import importlib
import os
import subprocess
import sys
import threading
import weakref

from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from tests.forking import PATIENCE, held_by_a_thread, in_child, needs_fork

pytestmark = needs_fork


class Owner:
    def __init__(self):
        self.reset()
        renew_after_fork(self.reset)

    def reset(self):
        self.process = os.getpid()


def test_an_object_is_renewed_in_each_child_and_grandchild_but_not_in_the_parent():
    owner = Owner()

    def is_renewed():
        return owner.process == os.getpid()

    assert in_child(lambda: (is_renewed(), in_child(is_renewed))) == (True, True)
    assert is_renewed()


def test_an_object_is_not_kept_alive():
    reference = weakref.ref(Owner())
    assert reference() is None


def test_a_lock_that_another_thread_held_is_free_in_the_child():
    lock = ForkSafeLock()

    def enter():
        with lock:
            return "entered"

    with held_by_a_thread(lock):
        assert in_child(enter) == "entered"


def test_the_thread_that_forked_keeps_its_hold():
    lock, order = ForkSafeLock(), []

    def enter():
        with lock:
            order.append("other")

    def leave_while_another_waits():
        other = threading.Thread(target=enter)
        other.start()
        other.join(0.1)
        order.append("holder")
        lock.__exit__()
        other.join()
        return order

    with lock:
        assert in_child(leave_while_another_waits) == ["holder", "other"]


def test_a_module_that_a_turn_is_importing_is_whole_in_the_child(make_agent, tmp_path, monkeypatch):
    def llm(prompt):
        return importlib.import_module("slow_library").ANSWER

    source = "import sys, time\nsys.import_began.set()\ntime.sleep(0.5)\nANSWER = 'ok'\n"
    (tmp_path / "slow_library.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "import_began", threading.Event(), raising=False)
    agent = make_agent(llm)
    turn = threading.Thread(target=agent.chat, args=["parent?"])
    turn.start()
    try:
        assert sys.import_began.wait(PATIENCE)
        assert in_child(lambda: agent.chat("child?")) == "ok"
    finally:
        turn.join()
        del sys.modules["slow_library"]


def test_a_program_that_leaves_a_session_open_exits_in_silence(root):
    program = (
        "from context_agent import *\n"
        "def call(f): return f()\n"  # its globals and the session are then collected together
        f"session = SessionMemory({str(root)!r})\n"
        "call(lambda: session.record('Hi.', 'Hello.'))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stderr == b""
