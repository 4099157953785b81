"""Clearing parts of memory, undoably. The layout stays, and each file keeps its heading."""

from enum import Flag, auto

from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.history import History
from context_agent.store.store import Revision, cleared


class MemoryPart(Flag):
    NOTES = auto()
    TODO = auto()
    DECISIONS = auto()
    CONTEXT = auto()
    CHAT = auto()
    SUMMARY = auto()
    CHECKPOINT = auto()

    NOTE_FILES = NOTES | TODO | DECISIONS | CONTEXT
    SESSION = CHAT | SUMMARY | CHECKPOINT
    EVERYTHING = NOTE_FILES | SESSION


_NAMES = {
    MemoryPart.NOTES: layout.NOTES,
    MemoryPart.TODO: layout.TODO,
    MemoryPart.DECISIONS: layout.DECISIONS,
    MemoryPart.CONTEXT: layout.CONTEXT,
    MemoryPart.CHAT: layout.CHAT,
    MemoryPart.SUMMARY: layout.SUMMARY,
    MemoryPart.CHECKPOINT: layout.CHECKPOINT,
}
_KINDS = {
    "transcript": MemoryPart.CHAT,
    "summary": MemoryPart.SUMMARY,
    "checkpoint": MemoryPart.CHECKPOINT,
}


def describe(parts: MemoryPart, session: Session) -> str:
    shared, own = (
        ", ".join(_NAMES[part] for part in parts & group)
        for group in (MemoryPart.NOTE_FILES, MemoryPart.SESSION)
    )
    return " and ".join(filter(None, [shared, own and f"session {session.id} ({own})"]))


def clear(parts: MemoryPart, session: Session) -> bool:
    """Whether there was anything to clear."""
    store = session.store
    kept = [_NAMES[part] for part in parts & MemoryPart.NOTE_FILES]
    kept += [session.path(_NAMES[part]) for part in parts & (MemoryPart.CHAT | MemoryPart.SUMMARY)]

    def plan() -> tuple[str, list[Revision]]:
        documents = {each.path: each for each in map(store.find, kept)}
        revisions = [Revision(p, each.raw, cleared(each)) for p, each in documents.items()]
        for path in session.files():
            if path not in documents and _part_of(path, session) & parts:
                revisions.append(Revision(path, store.storage.read(path), None))
        return f"cleared {describe(parts, session)}", revisions

    with store.lock():
        store.ensure(*kept)
        store.bump_version(*kept)
        return bool(History(store).commit(plan))


def _part_of(path: str, session: Session) -> MemoryPart:
    part = _KINDS.get(layout.kind_of(path) or "", MemoryPart(0))
    # All that a sub-agent's session holds was made from its transcript, and goes with that.
    return MemoryPart.CHAT if part and layout.session_folder_of(path) != session.folder else part
