"""The commands that show and change notes and todos: `Memory`, put into words."""

from context_agent.context.conversation import Conversation
from context_agent.errors import ArgumentError
from context_agent.memory.note_changes import NoteChange
from context_agent.memory.note_display import listing
from context_agent.runtime.progress import SavedNotice
from context_agent.text.display import counted, snippet


def remember(session: Conversation, text: str) -> str:
    return _saved(session.memory.remember(text))


def todo(session: Conversation, text: str) -> str:
    if text:
        return _saved(session.memory.todo(text))
    return listing(session.memory.todos(), session.memory.store.today()) or "There are no todos."


def decide(session: Conversation, text: str) -> str:
    return _saved(session.memory.decide(text))


def done(session: Conversation, text: str) -> str:
    return _saved(session.memory.done(text))


def notes(session: Conversation, query: str) -> str:
    found = listing(session.memory.notes(query), session.memory.store.today())
    return found or ("No note matches." if query else "There are no notes.")


def agenda(session: Conversation, days: str) -> str:
    if days and not (days.isdecimal() and len(days) < 6):
        raise ArgumentError(f"DAYS must be a whole number, not “{snippet(days, 40)}”.")
    return str(session.memory.agenda(int(days)) if days else session.memory.agenda())


def edit(session: Conversation, argument: str) -> str:
    note_id, *text = argument.split(None, 1)
    if not text:
        raise ArgumentError("Usage: !edit ID TEXT. Nothing was changed.")
    return _saved(session.memory.update(note_id, text[0]))


def remove(session: Conversation, note_id: str) -> str:
    return _saved(session.memory.remove(note_id))


def pin(session: Conversation, note_id: str) -> str:
    return _saved(session.memory.pin(note_id))


def tidy(session: Conversation, _: str) -> str:
    plan = session.memory.tidy()
    lines = [str(plan)]
    if plan.loose:
        loose = counted(len(plan.loose), "note")
        lines.append(f"No model has filed {loose}. !pin ID moves one to the profile.")
    if plan:
        lines.append("!confirm makes these changes. Anything else cancels.")
    return "\n".join(lines)


def _saved(change: NoteChange | None) -> str:
    return SavedNotice.of(change) if change else "That is there already."
