"""Clearing parts of memory, undoably. The layout stays, and each file keeps its heading."""

from enum import Flag, auto

from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.attachments import is_attachment
from context_agent.store.history import History
from context_agent.store.store import Revision, cleared
from context_agent.store.versions import StoreVersion


class MemoryPart(Flag):
    """What can be cleared."""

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
_CLEARED = ":cleared"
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
    """Clear these parts as one change, and return whether there was anything to clear."""
    store, description = session.store, f"cleared {describe(parts, session)}"
    with store.lock():
        store.ensure(*_kept_files(parts, session))
        marks = (_NAMES[part] + _CLEARED for part in parts & MemoryPart.NOTE_FILES)
        store.bump_version(*_kept_files(parts, session), *marks)
        return bool(
            History(store).commit(lambda: (description, revisions_to_clear(parts, session)))
        )


def clear_marks(version: StoreVersion) -> dict[str, object]:
    """For each note file that was ever cleared, a token that only the next clear will change."""
    tokens = {path: version.tokens.get(path.lower() + _CLEARED) for path in layout.NOTE_FILES}
    return {path: token for path, token in tokens.items() if token}


def revisions_to_clear(parts: MemoryPart, session: Session) -> list[Revision]:
    store = session.store
    documents = {each.path: each for each in map(store.find, _kept_files(parts, session))}
    revisions = [Revision(path, each.raw, cleared(each)) for path, each in documents.items()]
    for path in session.files():
        if path not in documents and _part_of(path, session) & parts:
            revisions.append(Revision(path, store.storage.read(path), None))
    return revisions


def _kept_files(parts: MemoryPart, session: Session) -> list[str]:
    """The files that are emptied. The others are deleted."""
    own = [session.path(_NAMES[part]) for part in parts & (MemoryPart.CHAT | MemoryPart.SUMMARY)]
    return [*(_NAMES[part] for part in parts & MemoryPart.NOTE_FILES), *own]


def _part_of(path: str, session: Session) -> MemoryPart:
    if is_attachment(path):
        return MemoryPart.CHAT
    part = _KINDS.get(layout.kind_of(path) or "", MemoryPart(0))
    # All that a sub-agent's session holds was made from its transcript, and goes with that.
    return MemoryPart.CHAT if part and layout.session_folder_of(path) != session.folder else part
