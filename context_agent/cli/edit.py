"""`context-agent edit FILE`: change one of the store's files in the user's own editor."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

from context_agent.cli.parser import Parser
from context_agent.cli.settings import load_settings
from context_agent.errors import SetupError
from context_agent.notes.upgrade import UpgradingStore
from context_agent.store.editing import edit_file
from context_agent.text.display import printable

_IS_WINDOWS = os.name == "nt"


def edit(parser: Parser) -> int:
    parser.add_argument("file", metavar="FILE", help="a path inside the store, such as NOTES.md")
    arguments, command = parser.read(), _editor()
    store = UpgradingStore.open(load_settings(arguments).announced_store())
    with closing(store.storage):
        saved = edit_file(store, arguments.file, lambda draft: _open(command, draft))
    print(printable(f"Saved {arguments.file}." if saved else f"{arguments.file} is unchanged."))
    return 0


def _editor() -> list[str]:
    settings = (os.environ.get(name, "").strip() for name in ("VISUAL", "EDITOR"))
    setting = next(filter(None, settings), "notepad" if _IS_WINDOWS else "vi")
    try:
        words = shlex.split(setting, posix=not _IS_WINDOWS)
    except ValueError as error:
        raise SetupError(f"$VISUAL or $EDITOR is not a command ({error}): {setting}") from error
    return [word.strip('"') for word in words] if _IS_WINDOWS else words


def _command_line(words: list[str]) -> list[str] | str:
    """Windows itself looks only for an `.exe`, but `code` is `code.cmd`."""
    program = shutil.which(words[0]) if _IS_WINDOWS else None
    if not program or not program.lower().endswith((".cmd", ".bat")):
        return words
    # cmd.exe runs it, and takes an `&` outside quotes for the start of another command.
    quoted = (word if re.fullmatch(r"[\w/-]+", word) else f'"{word}"' for word in words[1:])
    return " ".join([f'"{program}"', *quoted])


def _open(command: list[str], draft: Path) -> None:
    try:
        status = subprocess.call(_command_line([*command, str(draft)]))
    except OSError as error:
        raise SetupError(
            f"cannot start {command[0]}: {error.strerror}. Set $VISUAL or $EDITOR to your editor."
        ) from error
    if status:
        raise SetupError(f"{command[0]} ended with status {status}")
