"""Telling which store a `storage_dir` names, without showing its password, and opening it."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from context_agent.errors import ArgumentError, needs_extra
from context_agent.store import layout
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Storage
from context_agent.store.links import is_inside


@dataclass(frozen=True)
class StoreIdentity:
    """Equal for two spellings of one folder. Two logins to one database stay apart."""

    location: str = field(repr=False)
    """What opens it: an absolute path, or the URL with its password."""
    shown: str
    """What messages call it."""
    names: tuple[str, ...]
    """Its own name, then those of what holds it: its parent folders, or its database."""
    folder: Path | None = None
    namespace: tuple[str, ...] = field(default=(), repr=False)
    """All that decides which rows of which database it is, whoever logs in."""
    path: Path | None = field(default=None, compare=False)
    """The way to the folder as it was given. A link on it may be repointed later."""

    def is_within(self, other: "StoreIdentity") -> bool:
        """Whether this is the other store, or a folder somewhere inside it."""
        if not self.folder or not other.folder:
            return self.namespace == other.namespace
        return is_inside(self.folder, other.folder)


def identify(location: object, argument: str) -> StoreIdentity:
    """`argument` is what an error calls the location."""
    text = os.fspath(location) if isinstance(location, str | os.PathLike) else None
    if isinstance(text, str) and text.startswith(("postgresql://", "postgres://")):
        return _of_namespace(text)
    if not isinstance(text, str) or not text.strip() or not names_folder(text):
        shown = repr(location) if names_folder(f"{location} {location!r}") else "another address"
        raise ArgumentError(f"{argument} must be a folder or a postgresql:// URL, not {shown:.80}")
    try:
        path = Path(text).expanduser().absolute()
        folder = path.resolve()
    except (ValueError, RuntimeError, OSError) as error:
        raise ArgumentError(f"{argument} cannot be {text!r:.80}: {error}") from error
    if os.path.isfile(folder):  # noqa: PTH113 (pathlib's raises if the folder is forbidden)
        raise ArgumentError(f"{argument} must be a folder, but {folder} is a file")
    # `atlas/.context_agent` is known as atlas.
    names = tuple(name for name in reversed(folder.parts) if not name.startswith("."))
    return StoreIdentity(str(folder), str(folder), names, folder, path=path)


def _of_namespace(url: str) -> StoreIdentity:
    with needs_extra("postgres", "A store in PostgreSQL"):
        from context_agent.store.backends.postgres.address import is_ambiguous, parse
    address, namespace = parse(url)
    shown = "a store in PostgreSQL" if is_ambiguous(url) else f"{address}#{namespace}"
    names = namespace, str(address).rpartition("/")[2]
    rows = str(address), dict(address.parameters).get("options", ""), namespace
    return StoreIdentity(url, shown, names, namespace=rows)


def names_folder(location: str) -> bool:
    """False for all that looks like a database address, lest a password become a folder's name."""
    return not re.search(r"://|^postgres(ql)?:|(^|\s)password\s*=", location)


def open_storage(
    location: str | os.PathLike[str], *, read_only: bool = False, sources: Sequence[Path] = ()
) -> Storage:
    """Open the folder or the `postgresql://` namespace that `location` names.

    With `read_only`, nothing is created or changed there: no folder, table, lock or cache.
    """
    storage: Storage
    if path := (identity := identify(location, "storage_dir")).path:
        storage = FolderStorage(path, create=not read_only, sources=sources)
    else:
        from context_agent.store.backends.postgres.storage import PostgresStorage

        storage = PostgresStorage(identity.location, create=not read_only)
    return ReadOnlyStorage(storage) if read_only else storage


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
