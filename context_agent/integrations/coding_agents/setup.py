"""Setting a project up for a client, and taking that back."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from context_agent import limits
from context_agent.errors import SetupError
from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.edits import MODULE, Edit, IgnoreRules, empty_objects
from context_agent.integrations.coding_agents.state import SETUP, HookState
from context_agent.store.backends.folder import files
from context_agent.store.formats.encodings import Encoding, encoding_of
from context_agent.store.git import ask_git


class FileChange(NamedTuple):
    path: Path
    raw: bytes | None
    encoding: Encoding
    before: str
    after: str

    def carry_out(self) -> None:
        target = self.path.resolve()  # it may be a link into the user's dotfiles
        try:
            if not self.after and self.raw:
                target.unlink()
                return
            files.make_folder(target.parent)
            data = self.encoding.bom + self.after.encode(self.encoding.name)
            if not files.replace(target, data, self.raw):
                raise SetupError(f"{self.path} was changed just now. Run this again.")
        except (OSError, UnicodeError) as error:
            raise SetupError(f"{self.path} cannot be written: {error}") from error


class Setup:
    """Every change is worked out before the first is made, so an unfit file stops all."""

    def __init__(
        self, client: Client, project: Path, store: str, options: Sequence[str], with_server: bool
    ) -> None:
        self._project, self._state = project, HookState(store, client.name)
        ours = sys.executable, *MODULE
        self._edits = client.hook_edits(project, [*ours, "hook", client.name, *options])
        if with_server:
            server = [*ours, "mcp", "--beside-hooks", *options]
            self._edits.append(client.server_edit(project, server))
        own = dict.fromkeys(e.file for e in self._edits if e.file.is_relative_to(project))
        self.tracked = [path for path in own if ask_git(project, "ls-files", "--", str(path))]
        """The files that are committed, so that no rule can hide our changes from git."""
        if exclude := ask_git(project, "rev-parse", "--git-path", "info/exclude"):
            rules = tuple(f"**/{path.relative_to(project).as_posix()}" for path in own)
            file = project / exclude.removesuffix("\n")
            self._edits.append(IgnoreRules(file, f"# context-agent setup {client.name}", rules))
        self._empty: dict[str, list[str]] = self._state.read(SETUP, str(project)).get("empty", {})

    def changes(self, *, remove: bool) -> list[FileChange]:
        changes: dict[Path, FileChange] = {}
        for edit in self._edits:
            try:
                change = changes.get(edit.file) or _unchanged(edit.file)
                changes[edit.file] = change._replace(after=self._edited(edit, change, remove))
            except (OSError, ValueError, RecursionError) as error:
                is_syntax = isinstance(error, json.JSONDecodeError)
                cause = f"it is not valid JSON ({error})" if is_syntax else error
                raise SetupError(f"{edit.file}: {cause}. No file was changed.") from error
        return [change for change in changes.values() if change.after != change.before]

    def carry_out(self, changes: Sequence[FileChange], *, remove: bool) -> None:
        name = str(self._project)
        self._state.write(SETUP, name, {"project": name, "empty": self._empty})
        for change in changes:
            change.carry_out()
            inner = (each for each in change.path.parents if self._project in each.parents)
            with suppress(OSError):  # as far up as the folders are empty
                for folder in inner:
                    folder.rmdir()
        if remove:
            self._state.delete(SETUP, name)

    def _edited(self, edit: Edit, change: FileChange, remove: bool) -> str:
        empty = self._empty.setdefault(str(edit.file), [])
        if remove:
            return edit.removed(change.after, empty)
        empty += empty_objects(edit, change.before)
        return edit.added(change.after)


def _unchanged(path: Path) -> FileChange:
    if not path.exists():
        return FileChange(path, None, Encoding(), "", "")
    limits.check("it", path.stat().st_size, limits.FILE_BYTES, "bytes")
    encoding = encoding_of(raw := path.read_bytes())
    text = raw.removeprefix(encoding.bom).decode(encoding.name)
    return FileChange(path, raw, encoding, text, text)
