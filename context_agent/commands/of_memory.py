"""The commands that show, change, restore and erase memory: `Memory`, put into words."""

from collections.abc import Sequence

from context_agent.conversation import Conversation
from context_agent.erasure import Occurrence
from context_agent.notebook import NoteChange
from context_agent.progress import SAVED
from context_agent.prompt.notes import note_line
from context_agent.sessions.clearing import Part, describe
from context_agent.sessions.session import session_ids
from context_agent.store import layout
from context_agent.store.note_format import Note
from context_agent.terminal import counted, snippet

_MOST_LISTED = 30


def remember(conversation: Conversation, text: str) -> str:
    return _saved(conversation.memory.remember(text))


def todo(conversation: Conversation, text: str) -> str:
    memory = conversation.memory
    return _saved(memory.todo(text)) if text else _listed(memory.todos()) or "There are no todos."


def decide(conversation: Conversation, text: str) -> str:
    return _saved(conversation.memory.decide(text))


def done(conversation: Conversation, text: str) -> str:
    return _saved(conversation.memory.done(text))


def notes(conversation: Conversation, _: str) -> str:
    return _listed(conversation.memory.notes()) or "There are no notes."


def search(conversation: Conversation, query: str) -> str:
    session = conversation.session.id if conversation.scope else None
    return str(conversation.memory.search(query, session_id=session))


def why(conversation: Conversation, _: str) -> str:
    return str(conversation.memory.why() or "No prompt has been sent yet.")


def undo(conversation: Conversation, _: str) -> str:
    conversation.wait_for_upkeep()  # "the last change" may be the note that is just being taken
    change = conversation.memory.undo()
    return f"Undone: {change.description}" if change else "There is nothing to undo."


def history(conversation: Conversation, _: str) -> str:
    lines = [
        (f"{change.time.astimezone():%Y-%m-%d %H:%M}  " if change.time else "") + change.description
        for change in conversation.memory.history()
    ]
    return "\n".join(lines) or "There is nothing to undo."


def forget(conversation: Conversation, text: str) -> str:
    conversation.wait_for_upkeep()
    found = conversation.memory.forget(text)
    if not found:
        return "That text occurs nowhere in this store."
    return f"{describe_erasure(found)}\n!confirm erases them. Anything else cancels."


def confirm(conversation: Conversation, _: str) -> str:
    remaining = conversation.memory.confirm()
    conversation.let_go()
    return describe_remaining(remaining)


def purge(conversation: Conversation, _: str) -> str:
    changes = counted(conversation.memory.purge(), "change")
    conversation.let_go()
    return f"Erased the undo history ({changes}), the input history and the cache for good."


def clear(conversation: Conversation, parts: Part) -> str:
    session = conversation.session
    what = describe(parts, session)
    if conversation.clear(parts):
        reply = f"Cleared {what}. It can be undone with !undo; !purge erases it for good."
    else:
        reply = f"Cleared {what}, which held nothing. !undo and !purge apply to earlier changes."
    if parts is Part.EVERYTHING:
        others = len(set(session_ids(session.store)) - {session.id})
        reply += f" {counted(others, 'other session')} remain{'s' * (others == 1)} searchable."
    return reply


def describe_erasure(found: Sequence[Occurrence]) -> str:
    own = [each for each in found if not each.path.startswith(f"{layout.HISTORY}/")]
    copies = len(found) - len(own)
    lines = [f"Found in {counted(len(found), 'place')}:", *_places(own)]
    lines += [f"  and {copies} in the undo and input history"] if copies else []
    return "\n".join(lines) + (
        "\nThese sentences and notes would go for good, with any summary made from them."
    )


def describe_remaining(remaining: Sequence[Occurrence]) -> str:
    if not remaining:
        return "Erased for good."
    where = "Erased, but for names, headings and files that are not text. Mend these by hand:"
    return "\n".join([where, *_places(remaining)])


def _places(found: Sequence[Occurrence]) -> list[str]:
    lines = [f"  {each.place}  {snippet(each.text)}" for each in found[:_MOST_LISTED]]
    return lines + [f"  and {len(found) - _MOST_LISTED} more"] * (len(found) > _MOST_LISTED)


def _saved(change: NoteChange | None) -> str:
    return f"{SAVED}{change}" if change else "That is there already."


def _listed(found: Sequence[Note]) -> str:
    return "\n".join(f"{note_line(note)}  {note.place}" for note in found)
