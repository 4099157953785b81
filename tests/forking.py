"""Running part of a test in a forked child."""

import multiprocessing
import os
import threading
import traceback
from contextlib import contextmanager

import pytest

PATIENCE = 30  # seconds after which a wait counts as a hang

needs_fork = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]


@contextmanager
def child(work):
    """Fork, and run `work` in the child. Yields a function that waits for what it returns."""
    ours, theirs = multiprocessing.Pipe()

    def main():
        try:
            theirs.send((work(), None))
        except BaseException:  # noqa: BLE001  (reported by the parent)
            theirs.send((None, traceback.format_exc()))
        theirs.recv()  # it lives on, with whatever it inherited, until the block ends

    def result():
        assert ours.poll(PATIENCE), "the child hangs"
        value, failure = ours.recv()
        assert not failure, failure
        return value

    process = multiprocessing.get_context("fork").Process(target=main)
    process.start()
    try:
        yield result
    finally:
        process.kill()
        process.join()


def in_child(work):
    with child(work) as result:
        return result()


@contextmanager
def held_by_a_thread(lock):
    """Another thread is inside the context manager `lock` for the length of the block."""
    inside, leave = threading.Event(), threading.Event()

    def hold():
        with lock:
            inside.set()
            leave.wait()

    thread = threading.Thread(target=hold)
    thread.start()
    try:
        assert inside.wait(PATIENCE)
        yield
    finally:
        leave.set()
        thread.join()
