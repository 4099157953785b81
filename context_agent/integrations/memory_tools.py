"""The tools that someone else's agent is given, whether through LangChain or MCP.

A tool's name, parameters and docstring are what the model reads. None erases anything for good.
Some clients send null for an argument that they leave out, so each optional one takes None.
"""

import datetime
import functools
from collections.abc import Callable

from context_agent.context.prepared import context_outside_sessions
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError, ContextAgentError
from context_agent.notes.changes import NoteChange
from context_agent.notes.display import listing
from context_agent.notes.search import search_notes
from context_agent.runtime.progress import SavedNotice
from context_agent.store import layout
from context_agent.store.formats.private_comments import without_private
from context_agent.text.display import counted
from context_agent.tools import ready_made

READ_ONLY = ("search_memory", "get_context", "list_notes", "list_todos", "show_agenda", "read_file")
CHANGES_A_NOTE = ("update_note", "replace_note", "remove_note")

_MOST_LISTED = 200


def tools_of(
    memory: Callable[[], SharedMemory], failure: type[Exception]
) -> list[Callable[..., str]]:
    """`memory` is asked at each call. The framework shows a `failure`'s text to the model."""

    def search_memory(query: str) -> str:
        return ready_made.search(memory(), query)

    search_memory.__doc__ = ready_made.search.__doc__

    def get_context(request: str) -> str:
        """Fetch what the memory holds for a request: the user's profile, notes and related past.

        Call it with the user's message before you answer.
        """
        context = context_outside_sessions(memory(), request)
        return f"{context.system}\n\n{context.text}".strip()

    def remember(text: str, topic: str | None = None) -> str:
        """Save one lasting fact or preference, as a sentence that makes sense by itself.

        The topic is a heading. Use "Profile" for who the user is and how they want to be answered.
        End an event with "📅 2026-03-02", and a birthday with "🔁 every year 📅 2026-03-02".
        """
        return _outcome(memory().remember(text, topic or None))

    def record_decision(text: str) -> str:
        """Save a decision that the user has made, with its reason if there is one."""
        return _outcome(memory().decide(text))

    def add_todo(text: str, due: str | None = None, repeats: str | None = None) -> str:
        """Add one task to the user's todo list. A due date is written as 2026-03-02.

        repeats is such as "every week on Monday", "every 3 days" or "every month on the last".
        """
        return _outcome(memory().todo(text, _day(due) if due else None, repeats or None))

    def complete_todo(text: str) -> str:
        """Tick an open todo. Give its text, or words that only it has."""
        return _outcome(memory().done(text))

    def list_todos() -> str:
        """List the user's open todos."""
        lines = [f"- {todo.text}" for todo in memory().todos() if todo.kind == "todo"]
        return "\n".join(lines) or "No open todos."

    def show_agenda(days: int | None = 7) -> str:
        """List what is overdue, and the todos and events of the next days."""
        return str(memory().agenda(7 if days is None else days))

    def list_notes(query: str | None = None) -> str:
        """List the notes, decisions and todos, or those that match a query, each with its id."""
        notes = memory().notes() + memory().todos()
        if notes and query and query.strip():
            ranker = memory().notebook.ranker
            notes = search_notes(notes, query, ranker, memory().recall.semantic)
            if not notes:
                return "No note matches. Leave the query out to list them all."
        rest = counted(len(notes) - _MOST_LISTED, "more note")
        more = f"\n({rest}; give a narrower query)" if notes[_MOST_LISTED:] else ""
        return listing(notes[:_MOST_LISTED], memory().store.today()) + more or "No notes."

    def update_note(id: str, text: str) -> str:
        """Reword or correct one note, decision or todo. list_notes gives the ids."""
        return _outcome(memory().update(id, text))

    def replace_note(id: str, text: str) -> str:
        """Replace a note or decision that was true and no longer is. It is kept as history."""
        return _outcome(memory().replace(id, text))

    def remove_note(id: str) -> str:
        """Delete one note, decision or todo, which the user can undo. list_notes gives the ids."""
        return _outcome(memory().remove(id))

    def read_file(path: str, offset: int | None = None) -> str:
        """Read a file of the memory, such as NOTES.md or one that a search result names."""
        store = memory().store
        if (text := memory().sources.reader().read(path)) is None:
            if not (found := store.files.find(layout.check_path(path))):
                raise ArgumentError(f"{path!r} is not a file of this memory")
            text = without_private(store.read(found).text, found)
        return ready_made.page(store.redact(text, is_note=layout.is_note_file(path)), offset or 0)

    tools: list[Callable[..., str]]
    tools = [search_memory, remember, record_decision, add_todo, complete_todo, list_todos]
    tools += [show_agenda, list_notes, update_note, replace_note, remove_note]
    tools += [read_file, get_context]
    return [_for_a_model(tool, memory, failure) for tool in tools]


def _day(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError as error:
        raise ArgumentError(f"due must be a day such as 2026-03-02, not {text!r:.40}") from error


def _outcome(change: NoteChange | None) -> str:
    return str(SavedNotice.of(change)) if change else "That is saved already."


def _for_a_model(
    tool: Callable[..., str], memory: Callable[[], SharedMemory], failure: type[Exception]
) -> Callable[..., str]:
    @functools.wraps(tool)
    def call(**arguments: object) -> str:
        try:
            return memory().store.redact(tool(**arguments), is_note=True)
        except ContextAgentError as error:
            raise failure(str(error)) from error

    return call
