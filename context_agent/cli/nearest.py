"""Finding a project's store from any of its folders, as git finds its repository."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from context_agent.errors import SetupError

STORE_NAME = ".context_agent"


def nearest_store(folder: Path) -> Path | None:
    """The first store in `folder` or above it. A git worktree shares that of its main checkout."""
    for each in places_above(folder.resolve()):
        if os.path.lexists(store := each / STORE_NAME):
            _require_own(store)
            return store
    return None


def new_store(folder: Path) -> Path:
    """Where to make one. Removing a worktree would delete it, so there it goes in the checkout."""
    checkouts = filter(None, map(_main_checkout, [folder, *folder.parents]))
    return next(checkouts, folder) / STORE_NAME


def places_above(folder: Path) -> Iterator[Path]:
    upwards = [folder, *folder.parents]
    for depth, top in enumerate(upwards, 1):
        yield top
        if checkout := _main_checkout(top):
            yield from (checkout / each.relative_to(top) for each in upwards[:depth])


def _main_checkout(top: Path) -> Path | None:
    """A linked worktree's `.git` is a file, which leads to a folder inside the main `.git`."""
    try:
        own = top / _path_in(top / ".git").removeprefix("gitdir: ")
        common = (own / _path_in(own / "commondir")).resolve()
    except (OSError, ValueError):
        return None
    return common.parent if common.name == ".git" else None  # a bare repository has no checkout


def _path_in(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n") if file.is_file() else ""


def _require_own(store: Path) -> None:
    """Whoever owns a store can read what is said, and write the instructions in every prompt."""
    if sys.platform == "win32":
        return
    owners = {store.lstat().st_uid, store.stat().st_uid if store.exists() else os.geteuid()}
    if owners != {os.geteuid()}:
        raise SetupError(
            f"The nearest store, {store}, belongs to another user. If you trust it, name it with "
            "--dir or $CONTEXT_AGENT_DIR; or else name your own."
        )
