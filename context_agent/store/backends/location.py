"""Opening the back end that a `storage_dir` names."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from context_agent.errors import ArgumentError, needs_extra
from context_agent.store import layout
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Storage


def names_folder(location: str) -> bool:
    """False for all that looks like a database address, lest a password become a folder's name."""
    return not re.search(r"://|^postgres(ql)?:|(^|\s)password\s*=", location)


def open_storage(
    location: str | os.PathLike[str], *, read_only: bool = False, sources: Sequence[Path] = ()
) -> Storage:
    """Open the folder or the `postgresql://` namespace that `location` names.

    With `read_only`, nothing is created or changed there: no folder, table, lock or cache.
    """
    storage = _open_back_end(location, not read_only, sources)
    return ReadOnlyStorage(storage) if read_only else storage


def _open_back_end(
    location: str | os.PathLike[str], create: bool, sources: Sequence[Path]
) -> Storage:
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        shown = repr(location) if names_folder(repr(location)) else type(location).__name__
        raise ArgumentError(f"storage_dir must be a folder or a database URL, not {shown}")
    text = os.fspath(location)
    if text.startswith(("postgresql://", "postgres://")):
        with needs_extra("postgres", "A store in PostgreSQL"):
            from context_agent.store.backends.postgres.storage import PostgresStorage
        return PostgresStorage(text, create=create)
    if not names_folder(text):
        start = re.split("[:=]", text)[0]
        raise ArgumentError(
            "storage_dir must be a folder, or a string that starts with postgresql://; "
            f"it starts with {text[: len(start) + 1]}"
        )
    return FolderStorage(Path(text), create=create, sources=sources)


def require_store(location: str | os.PathLike[str], *, laid_out: bool = False) -> None:
    """Refuse a place with no files or, if `laid_out`, with no note file or session among them."""
    text = os.fspath(location)
    # Unlike pathlib's, these calls do not raise on an unknown ~user or an overlong name.
    if text and names_folder(text) and not os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        raise ArgumentError(f"There is no store at {text}: there is no such folder.")
    with closing(open_storage(location)) as storage:
        paths = list(storage.list(hidden=True))
    if not any(map(_is_laid_out, paths) if laid_out else paths):
        raise ArgumentError(f"There is no store at {storage.location}: it holds no memory.")


def _is_laid_out(path: str) -> bool:
    """A plain folder may have a `sessions` folder too, with documents in it."""
    name = path.lower()
    is_of_session = layout.session_folder_of(name) and layout.kind_of(name) != "document"
    return bool(layout.note_file_like(path) or is_of_session)
