"""Which of a store's files are memory or our own, as opposed to whatever else its folder holds."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from context_agent.store import layout
from context_agent.store.backends.folder.files import DRAFTS
from context_agent.store.conflict_copies import find_copies

_SESSION_RECORDS = layout.SESSION_INFO, layout.AGENT_STATE


def is_ours(path: str) -> bool:
    """Whether this is memory, bookkeeping, a sync tool's copy of either, or in the undo history."""
    if path.startswith(f"{layout.HISTORY}/"):
        return True
    if "/." in f"/{path}":  # recall reads nothing that is hidden
        return False
    return layout.may_be_memory(path) or _is_session_record(path)


def is_draft(path: str) -> bool:
    """Whether a write of ours that was cut off left this file, now or in an earlier version."""
    if not path.endswith(".tmp"):
        return False
    file = PurePosixPath(path)
    if fnmatchcase(file.name, DRAFTS):
        return True
    if not fnmatchcase(file.name, ".?*.*.tmp"):
        return False
    target = str(file.with_name(file.stem[1:]))
    return is_ours(target) or target in (layout.PENDING_ERASURE, layout.VERSIONS)


def _is_session_record(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if folder != layout.session_folder_of(path):
        return False
    return name in _SESSION_RECORDS or bool(find_copies([name], _SESSION_RECORDS))
