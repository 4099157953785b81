"""Sparing a process that gives one answer, such as a hook, what pays only in a long life."""

import atexit
import gc
import os

from context_agent.store.backends.folder.notifications import notifier


def prepare_for_one_answer() -> None:
    """It changes the whole process, so only the command line calls it, before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each idle thread would spin for a while
    notifier.is_wanted = False
    gc.set_threshold(200_000)  # imports make many objects, and next to no garbage
    atexit.register(gc.freeze)  # or the collector would walk them all once more, on the way out
