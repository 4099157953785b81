"""The commands that need a memory and no session. Each is a bang command and a subcommand.

`context-agent --help` reads these rows, so this module imports nothing heavy until one is run.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from context_agent.errors import ArgumentError
from context_agent.text.display import snippet

if TYPE_CHECKING:
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.notes.agenda import Agenda
    from context_agent.notes.changes import NoteChange
    from context_agent.notes.format.note import Note
    from context_agent.store.history import Change


class Chore(NamedTuple):
    usage: str
    help: str
    run: Callable[["SharedMemory", str], str]
    items: Callable[["SharedMemory", str], Sequence["Note | Change"]] | None = None
    """What it lists, if it does."""
    adds: bool = False
    """Whether its argument is something to add, which is worth creating a store for."""


def _todo(memory: "SharedMemory", text: str) -> str:
    if text:
        return _saved(memory.todo(text))
    return _listing(memory, memory.todos()) or "There are no todos."


def _notes(memory: "SharedMemory", query: str) -> str:
    found = _listing(memory, memory.notes(query))
    return found or ("No note matches." if query else "There are no notes.")


def _agenda(memory: "SharedMemory", days: str) -> "Agenda":
    if days and not (days.isdecimal() and len(days) < 6):
        raise ArgumentError(f"DAYS must be a whole number, not “{snippet(days, 40)}”.")
    return memory.agenda(int(days)) if days else memory.agenda()


def _undo(memory: "SharedMemory", _: str) -> str:
    change = memory.undo()
    return f"Undone: {change.description}" if change else "There is nothing to undo."


def _history(memory: "SharedMemory", _: str) -> str:
    lines = [
        (f"{change.time.astimezone(memory.store.zone):%Y-%m-%d %H:%M}  " if change.time else "")
        + change.description
        for change in memory.history()
    ]
    return "\n".join(lines) or "There is nothing to undo."


def edit(memory: "SharedMemory", argument: str) -> str:
    """No chore, since `context-agent edit` opens a file."""
    note_id, *text = argument.split(None, 1)
    if not text:
        raise ArgumentError("Usage: !edit ID TEXT. Nothing was changed.")
    return _saved(memory.update(note_id, text[0]))


def _listing(memory: "SharedMemory", notes: Sequence["Note"]) -> str:
    from context_agent.notes.display import listing

    return listing(notes, memory.store.today())


def _saved(change: "NoteChange | None") -> str:
    from context_agent.runtime.progress import SavedNotice

    return SavedNotice.of(change) if change else "That is there already."


ON_NOTES = (
    Chore("!remember TEXT", "Add a note", lambda m, text: _saved(m.remember(text)), adds=True),
    Chore("!todo [TEXT]", "Add a todo, or show them", _todo, lambda m, _: m.todos(), adds=True),
    Chore("!decide TEXT", "Record a decision", lambda m, text: _saved(m.decide(text)), adds=True),
    Chore("!done TEXT", "Tick a todo", lambda m, text: _saved(m.done(text))),
    Chore(
        "!agenda [DAYS]",
        "Show what is overdue, due or coming up",
        lambda m, days: str(_agenda(m, days)),
        _agenda,
    ),
    Chore(
        "!notes [QUERY]",
        "Show the notes and decisions, with their ids",
        _notes,
        lambda m, query: m.notes(query),
    ),
    Chore("!remove ID", "Delete a note or todo", lambda m, id: _saved(m.remove(id))),
    Chore("!pin ID", "Move a note to the profile", lambda m, id: _saved(m.pin(id))),
)
ON_HISTORY = (
    Chore("!undo", "Reverse the last change to memory", _undo),
    Chore("!history", "List the changes that can be undone", _history, lambda m, _: m.history()),
)
CHORES = {each.usage.split()[0].removeprefix("!"): each for each in (*ON_NOTES, *ON_HISTORY)}
