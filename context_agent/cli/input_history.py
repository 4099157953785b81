"""What the user has typed, kept in the store so that `!forget` and `!purge` reach it.

It is read anew for every prompt, so text that anyone has erased cannot be called up again.
"""

import json
from collections.abc import AsyncGenerator

from prompt_toolkit.history import History

from context_agent.agent.commands.parser import parse
from context_agent.errors import StoreError, warn
from context_agent.store.layout import INPUT_HISTORY
from context_agent.store.store import Store, dump_json
from context_agent.text.display import printable

MOST_ENTRIES = 500
LONGEST_ENTRY = 10_000


class InputHistory(History):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store

    def load(self) -> AsyncGenerator[str, None]:
        self._loaded = False
        return super().load()

    def load_history_strings(self) -> list[str]:
        try:
            return [printable(entry) for line in reversed(self._lines()) if (entry := _entry(line))]
        except StoreError as error:
            warn(f"the input history was not read: {error}")
            return []

    def store_string(self, string: str) -> None:
        command = parse(string)
        if (command and command.name == "forget") or not 0 < len(string.strip()) <= LONGEST_ENTRY:
            return
        line = dump_json(self._store.redact(string), indent=None).rstrip()
        try:
            with self._store.lock():
                lines = [*self._lines(), line][-MOST_ENTRIES:]
                self._store.write(INPUT_HISTORY, b"\n".join(lines) + b"\n")
        except StoreError as error:
            warn(f"the input history was not saved: {error}")

    def _lines(self) -> list[bytes]:
        return (self._store.storage.read(INPUT_HISTORY) or b"").strip().splitlines()


def _entry(line: bytes) -> str:
    """A line that is no JSON string, as after a hand edit, stands for itself."""
    text = line.decode(errors="replace")
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text
