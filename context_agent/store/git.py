"""A store in a git repository: what git leaves out of it, and how git merges the rest.

The merge driver and the files that it serves are entered in the clone's own `.git` folder. No
committed file names it, so a clone that lacks it gets git's ordinary merge. The command holds the
path of this Python, and nothing that came from the repository.
"""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.backends.folder.files import DRAFTS
from context_agent.store.backends.folder.listing import stamp_of, status_of
from context_agent.store.backends.storage import Storage

IGNORE = ".gitignore"
HEADER = "# Written by context-agent, which will not change it again.\n"
LOOSE_FILES = "/.lock", "/.lock-queue", f"/{layout.PENDING_ERASURE}", DRAFTS
"""The rules for which the `.gitignore` in the store's top folder is the only place."""

MERGED_STATUS, CONFLICT_STATUS = 10, 11
"""What the driver exits with. A program that is not the driver may well exit with 0 or 1."""

_DEFAULT_NAME = ".context_agent"
_FOLDERS = layout.HISTORY, layout.UNFINISHED
_SHARED = HEADER + "\n".join([*LOOSE_FILES, *(f"/{each}/" for each in (".cache", *_FOLDERS)), ""])
_PRIVATE = _SHARED + "# To commit this store, delete the next line.\n*\n"
_WITHOUT_SESSIONS = "# To commit the transcripts, delete the next line.\n{}*/\n"
"""Only the folders in `sessions/`, as the files there may be the user's own."""
_LAID_OUT = {*layout.NOTE_FILES, layout.SKILLS, layout.SESSIONS, layout.IMPORTED}
_OF_A_STORE = layout.NOTES, layout.OUR_PREFIX + layout.NOTES
"""Whoever commits one of these, or a transcript, wants the store in git."""
_NOTES = layout.NOTES, layout.TODO, layout.DECISIONS
_MERGED = {
    "notes": (*_NOTES, *(layout.OUR_PREFIX + name for name in _NOTES), layout.NOTE_ARCHIVE),
    "messages": (f"{layout.SESSIONS}/**/*.md",),
    "record": (layout.VERSIONS, layout.IMPORT_LEDGER, f"{layout.SESSIONS}/**/*.json"),
}
_TIMEOUT_SECONDS = 10


def working_tree(storage: Storage) -> Path | None:
    """The top folder of the working tree that the store lies in."""
    folders = (root, *root.parents) if (root := storage.root) else ()
    return next((each for each in folders if os.path.lexists(f"{each}/.git")), None)


class GitSetup:
    """Does for an open store what git needs of it."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._done_for: object = None
        self._has_driver = False

    def before_writing(self) -> None:
        """It is done again after `git init`, and once an ignore file is edited or deleted."""
        if (root := self._storage.root) and self._state(root) != self._done_for:
            # A write that matters reports the fault, and the next one tries this again.
            with suppress(StoreError, OSError):
                _add_ignore_files(self._storage, root)
                self._done_for = self._state(root)
            self.register_driver()

    def _state(self, root: Path) -> object:
        files = (status_of(str(root), f"{folder}/{IGNORE}") for folder in (".", *_FOLDERS))
        return working_tree(self._storage), [status and stamp_of(status) for status in files]

    def register_driver(self) -> None:
        """Have this clone merge the store with our driver, if git has a use for one."""
        root = self._storage.root
        if self._has_driver or not root or not (top := working_tree(self._storage)):
            return
        with suppress(StoreError, OSError):  # then git merges in its own way, which loses nothing
            # A store without the file may get the private one at its first write.
            self._has_driver = self._storage.read(IGNORE) not in (_PRIVATE.encode(), None)
            folder = root.relative_to(top)
            notes = f"./{folder / layout.NOTES}"
            if (
                self._has_driver
                and not ask_git(top, "check-ignore", "--", notes)
                and _define_drivers(top)
            ):
                _assign_drivers(top, folder)


def _add_ignore_files(storage: Storage, root: Path) -> None:
    """Write those that are missing, also outside a repository, as `git init` may come later."""
    present, top = storage.read(IGNORE), working_tree(storage)
    if present is None or (present == _PRIVATE.encode() and top == root):
        storage.replace(IGNORE, _rules(root, top).encode(), present)
    if present is None or present.startswith(HEADER.strip().encode()):
        return
    rules = dict.fromkeys(_FOLDERS, "*\n")  # the user's own file is never changed
    is_first_write = not os.path.lexists(root / layout.UNFINISHED)
    if is_first_write and _rules(root, top) != _SHARED:
        rules = {layout.SESSIONS: _WITHOUT_SESSIONS.format("")} | rules
    for folder, rule in rules.items():
        if not os.path.lexists(root / folder / IGNORE):
            storage.replace(f"{folder}/{IGNORE}", (HEADER + rule).encode(), None)


def _rules(root: Path, top: Path | None) -> str:
    """Git is kept from all of a folder that is ours alone, and from the sessions in the user's."""
    if not top:
        return _PRIVATE if root.name == _DEFAULT_NAME else _SHARED
    if top == root:
        return _SHARED
    folder = root.relative_to(top)
    listed = ask_git(top, "ls-files", "-z", "--", f":(literal){folder}") or ""
    tracked = [each.removeprefix(f"{folder.as_posix()}/") for each in listed.split("\0")[:-1]]
    if any(layout.kind_of(each) == "transcript" or each in _OF_A_STORE for each in tracked):
        return _SHARED
    names = {each.name for each in root.iterdir() if not each.name.startswith(".")}
    is_ours = root.name == _DEFAULT_NAME or names <= _LAID_OUT
    if is_ours and all(each.startswith(".") for each in tracked):  # such as `.gitkeep`
        return _PRIVATE
    return _SHARED + _WITHOUT_SESSIONS.format(f"/{layout.SESSIONS}/")


def _define_drivers(top: Path) -> bool:
    defined = (ask_git(top, "config", "--local", "--list") or "").splitlines()
    for kind in _MERGED:
        key, command = f"merge.context-agent-{kind}.driver", _command(kind)
        if f"{key}={command}" not in defined and ask_git(top, "config", key, command) is None:
            return False
    return True


def _command(kind: str) -> str:
    """If this Python is gone, git's own merge runs: a driver that fails would mark no conflict.

    Git starts it in the working tree, and `-P` keeps Python from importing anything from there.
    """
    python = shlex.quote(Path(sys.executable).as_posix()).replace("%", "%%")
    return (
        f"{python} -P -m context_agent.merge_driver {kind} %O %A %B; "
        f"case $? in {MERGED_STATUS}) exit 0;; {CONFLICT_STATUS}) exit 1;; "
        "*) git merge-file -L ours -L base -L theirs %A %O %B;; esac"
    )


def _assign_drivers(top: Path, folder: Path) -> None:
    if not (found := ask_git(top, "rev-parse", "--git-path", "info/attributes")):
        return
    file = top / found.removesuffix("\n")
    present = file.read_bytes().splitlines() if file.exists() else []
    # `?` stands for each character that would mean something in the file, such as a space.
    start = "".join(re.sub(r"[^\w.\x80-\U0010ffff-]", "?", part) + "/" for part in folder.parts)
    lines = [
        os.fsencode(f"/{start}{_in_any_case(pattern)} merge=context-agent-{kind}")
        for kind, patterns in _MERGED.items()
        for pattern in patterns
    ]
    if missing := [line for line in lines if line not in present]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as attributes:
            attributes.write(b"\n".join([b"", *missing, b""]))


def _in_any_case(pattern: str) -> str:
    return re.sub("[A-Z]", lambda letter: f"[{letter[0]}{letter[0].lower()}]", pattern)


def ask_git(top: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed.

    It runs in the top folder, as a folder below could have been committed to look like a repository
    with settings of its own. The variables that a git hook inherits would name another repository.
    """
    import subprocess

    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    command = ["git", "-C", str(top), "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, check=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
