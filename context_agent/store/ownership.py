"""Which of a store's files are memory or our own, as opposed to whatever else its folder holds."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from context_agent.store import layout
from context_agent.store.backends.folder.files import DRAFTS

_SESSION_RECORDS = layout.SESSION_INFO, layout.AGENT_STATE


def is_ours(path: str) -> bool:
    """Whether this is memory, bookkeeping, a sync tool's copy of either, or in the undo history."""
    if path.startswith(f"{layout.HISTORY}/"):
        return True
    if "/." in f"/{path}":  # recall reads nothing that is hidden
        return False
    return bool(layout.kind_of(path) or kind_of_stray_copy(path)) or _is_session_record(path)


def kind_of_stray_copy(path: str) -> layout.Kind | None:
    """How the file would be read if its name did not show it to be a sync tool's copy."""
    if not layout.is_stray_copy(path):
        return None
    file = PurePosixPath(path)
    return layout.kind_of(str(file.with_stem("original")))


def is_draft(path: str) -> bool:
    """Whether a write of ours that was cut off left this file, now or in an earlier version."""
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
    if layout.is_stray_copy(path) and name.endswith(".json"):
        return any(name.startswith(each.removesuffix(".json")) for each in _SESSION_RECORDS)
    return name in _SESSION_RECORDS
