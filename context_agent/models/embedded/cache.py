"""Keep converted models in the user's cache, as models/<source>/<format>/<version>/.

A version folder appears by one rename, after its files have reached the disk, so one that exists
is whole and is read without a lock. Builders hold a lock, and each deletes what a killed builder
or an older version left.
"""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import platformdirs
from filelock import FileLock, Timeout

from context_agent.errors import SetupError, describe
from context_agent.models.embedded.checkpoint import read_config
from context_agent.models.embedded.sources import Check, find_source

T = TypeVar("T")


def converted(
    source: str, format_name: str, convert: Callable[[Path, Path], None], check: Check = read_config
) -> Path:
    """The folder that `convert(checkpoint, folder)` filled, now or in an earlier process."""
    origin = find_source(source)
    home = _home(origin.name, format_name)
    models = home.parents[1]
    try:
        target = home / _digest(origin.version())
        if target.is_dir():
            return target
        home.parent.mkdir(parents=True, exist_ok=True)
        with _acquire_lock(home.with_name(f"{format_name}.lock"), source):
            if not target.is_dir():
                checkpoint = origin.fetch(check)
                print(f"Converting {source}. This happens once.", file=sys.stderr)
                _build(target, lambda draft: convert(checkpoint, draft))
    except OSError as error:
        raise SetupError(f"Cannot convert the model {source} into {models}: {error}") from error
    return target


def loaded(load: Callable[[Path], T], folder: Path) -> T:
    try:
        return load(folder)
    except (OSError, RuntimeError, ValueError) as error:
        raise SetupError(
            f"Cannot load the converted model ({describe(error)}). "
            f"To have it converted again, delete {folder}"
        ) from error


def is_converted(source: str, format_name: str) -> bool:
    """Whether `converted` would return at once."""
    origin = find_source(source)
    try:
        return (_home(origin.name, format_name) / _digest(origin.version())).is_dir()
    except OSError:  # which `converted` reports
        return False


def _home(name: str, format_name: str) -> Path:
    label = re.sub(r"[^\w.-]", "-", Path(name).name)[:48]
    models = platformdirs.user_cache_path("context-agent") / "models"
    return models / f"{label}-{_digest(name)}" / format_name


def _acquire_lock(path: Path, source: str) -> AbstractContextManager[object]:
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        # No time limit: a download may take hours, and the lock dies with its holder.
        print(f"Waiting for another process that is preparing {source}.", file=sys.stderr)
        return lock.acquire()


def _build(target: Path, fill: Callable[[Path], None]) -> None:
    shutil.rmtree(target.parent, ignore_errors=True)
    draft = target.with_name("draft")
    draft.mkdir(parents=True)
    try:
        fill(draft)
        for path in draft.rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
