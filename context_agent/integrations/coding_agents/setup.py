"""Setting a project up for a client, and taking that back."""

import json
import sys
from codecs import BOM_UTF8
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
from context_agent.store.git import ask_git


class FileChange(NamedTuple):
    """None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None


class Setup:
    """Every change is worked out before the first is made, so an unfit file stops all."""

    def __init__(
        self, client: Client, project: Path, options: Sequence[str], with_server: bool, remove: bool
    ) -> None:
        self._project, self._options, self._remove = project, options, remove
        self._state = HookState(project, client.name)
        self._empty: dict[str, list[str]] = self._state.read(*SETUP).get("empty", {})
        """By file, what was there before us though it held nothing. A removal leaves that."""
        ours = sys.executable, *MODULE
        edits = client.hook_edits(project, [*ours, "hook", client.name, *options])
        if with_server or remove:
            edits.append(client.server_edit(project, [*ours, "mcp", "--beside-hooks", *options]))
        own = dict.fromkeys(edit.file for edit in edits if edit.file.is_relative_to(project))
        self.tracked = [path for path in own if ask_git(project, "ls-files", "--", str(path))]
        """The files that are committed, so that no rule can hide our changes from git."""
        if exclude := ask_git(project, "rev-parse", "--git-path", "info/exclude"):
            rules = tuple(f"**/{path.relative_to(project).as_posix()}" for path in own)
            file = project / exclude.removesuffix("\n")
            edits.append(IgnoreRules(file, f"# context-agent setup {client.name}", rules))
        changes = (self._change(path, edits) for path in dict.fromkeys(e.file for e in edits))
        self.changes = [change for change in changes if change.after != change.before]

    def carry_out(self) -> None:
        self._state.write(*SETUP, {"options": self._options, "empty": self._empty})
        for path, before, after in self.changes:
            target = path.resolve()  # it may be a link into the user's dotfiles
            try:
                files.make_folder(target.parent)
                if after is None:
                    target.unlink()
                elif not files.replace(target, after, before):
                    raise SetupError(f"{path} was changed just now. Run this again.")
            except OSError as error:
                raise SetupError(f"{path} cannot be written: {error}") from error
            with suppress(OSError):  # as far up as the folders are empty
                for folder in (each for each in path.parents if self._project in each.parents):
                    folder.rmdir()
        if self._remove:
            self._state.delete(*SETUP)

    def _change(self, path: Path, edits: Sequence[Edit]) -> FileChange:
        empty, raw = self._empty.setdefault(str(path), []), None
        try:
            if path.exists():
                limits.check("it", path.stat().st_size, limits.FILE_BYTES, "bytes")
                raw = path.read_bytes()
            text = before = (raw or b"").decode("utf-8-sig")
            for edit in (each for each in edits if each.file == path):
                empty += [] if self._remove or raw is None else empty_objects(edit, before)
                text = edit.removed(text, empty) if self._remove else edit.added(text)
        except (OSError, ValueError, RecursionError) as error:
            is_syntax = isinstance(error, json.JSONDecodeError)
            cause = f"it is not valid JSON ({error})" if is_syntax else error
            raise SetupError(f"{path}: {cause}. No file was changed.") from error
        bom = BOM_UTF8 if raw and raw.startswith(BOM_UTF8) else b""
        after = bom + text.encode() if text or empty else None
        return FileChange(path, raw, raw if text == before else after)
