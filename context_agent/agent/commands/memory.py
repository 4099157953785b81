"""The commands that show, change, restore and erase memory: `Memory`, put into words."""

import re
from collections.abc import Sequence

from context_agent.context.session_memory import Conversation
from context_agent.memory.erasure import Occurrence
from context_agent.memory.notes import NoteChange
from context_agent.prompt.notes import note_line
from context_agent.runtime.progress import SAVED
from context_agent.sessions.clearing import MemoryPart, describe
from context_agent.sessions.session import session_ids
from context_agent.store import layout
from context_agent.store.formats.notes import Note
from context_agent.text.display import counted, printable, snippet

_MOST_LISTED = 30
_FATES = {
    "text": "These sentences and list items would go for good:",
    "note": "These notes would go, as they were drawn from a message that holds it:",
    "summary": "These summaries would go, as they may retell it. !compact writes a new one:",
    "stays": "It would stay in these names, dates, ids and files that are not text:",
}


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
    return str(
        conversation.memory.why() or "No prompt has been sent since the start, or the last erasure."
    )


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
    quoted = re.fullmatch(r"[\"“'‘](.*\S.*)[\"”'’]", text)
    found = conversation.memory.forget(quoted[1] if quoted else text)
    if not found:
        return "That text occurs nowhere in this store."
    return f"{describe_erasure(found)}\n!confirm erases them. Anything else cancels."


def confirm(conversation: Conversation, _: str) -> str:
    remaining = conversation.memory.confirm()
    conversation.let_go()
    return describe_remaining(remaining)


def purge(conversation: Conversation, _: str) -> str:
    conversation.wait_for_upkeep()
    changes = counted(conversation.memory.purge(), "change")
    conversation.let_go()
    return f"Erased the undo history ({changes}), the input history and the cache for good."


def clear(conversation: Conversation, parts: MemoryPart) -> str:
    session = conversation.session
    what = describe(parts, session)
    if conversation.clear(parts):
        reply = f"Cleared {what}. It can be undone with !undo; !purge erases it for good."
    else:
        reply = f"Cleared {what}, which held nothing. !undo and !purge apply to earlier changes."
    if parts is MemoryPart.EVERYTHING:
        others = len(set(session_ids(session.store)) - {session.id})
        reply += f" {counted(others, 'other session')} remain{'s' * (others == 1)} searchable."
    return reply


def describe_erasure(found: Sequence[Occurrence]) -> str:
    own = [each for each in found if not each.path.startswith(f"{layout.HISTORY}/")]
    lines = [f"Found in {counted(len(found), 'place')}."]
    for kind, title in _FATES.items():
        if group := [each for each in own if each.kind == kind]:
            lines += [title, *_places(group)]
    if copies := len(found) - len(own):
        lines.append(
            f"{counted(copies, 'place')} in the undo and input history would be erased too."
        )
    return printable("\n".join(lines))


def describe_remaining(remaining: Sequence[Occurrence]) -> str:
    if not remaining:
        return "Erased for good."
    where = "Erased, but for names, dates, ids and files that are not text. Mend these by hand:"
    return printable("\n".join([where, *_places(remaining)]))


def _places(found: Sequence[Occurrence]) -> list[str]:
    lines = [f"  {each.place}  {snippet(each.text, 700)}" for each in found[:_MOST_LISTED]]
    if rest := found[_MOST_LISTED:]:
        lines.append(f"  and {len(rest):,} more, in {counted(len({r.path for r in rest}), 'file')}")
    return lines


def _saved(change: NoteChange | None) -> str:
    return f"{SAVED}{change}" if change else "That is there already."


def _listed(found: Sequence[Note]) -> str:
    return "\n".join(f"{note_line(note)}  {note.place}" for note in found)
