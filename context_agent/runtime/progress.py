"""Telling the caller what a turn is doing."""

import sys
from collections.abc import Callable

from context_agent.config import require
from context_agent.errors import describe, warn
from context_agent.text.display import printable


class SavedNotice(str):
    """The step that lists what was changed in the notes. A display can tell it by its type."""

    @classmethod
    def of(cls, *changes: object) -> "SavedNotice":
        return cls("Saved: " + "; ".join(map(str, changes)))


class Progress:
    """Passes each step to stderr, to a callback, to both or to neither."""

    def __init__(self, bar: bool = False, callback: Callable[[str], object] | None = None) -> None:
        require("progress_bar", bar, isinstance(bar, bool), "True or False")
        require("progress_callback", callback, callback is None or callable(callback), "a function")
        self._bar, self._callback = bar, callback

    def step(self, text: str) -> None:
        if self._bar:
            print(f"· {printable(text)}", file=sys.stderr, flush=True)
        if self._callback:
            try:
                self._callback(text)
            except Exception as error:  # noqa: BLE001  (a display must not cost the turn)
                warn(f"progress_callback failed: {describe(error)}")

    def count(self, label: str, done: int, total: int) -> None:
        share = min(done / max(total, 1), 1)
        self.step(f"{label} {'█' * round(20 * share):░<20} {share:.0%}")
