"""The changes that `setup` makes to a client's files. Each can be repeated, and taken back.

An edit maps a file's text to its new text, and raises ValueError if the file is unfit for it.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from context_agent.integrations.coding_agents import jsonc

MODULE = "-P", "-m", "context_agent"
"""Follows Python in each of our commands. `-P` keeps it from importing the project's own files."""


def is_ours(text: str) -> bool:
    return bool(re.search(r"\W+".join(MODULE), text))


class Edit(Protocol):
    @property
    def file(self) -> Path: ...

    def added(self, text: str) -> str: ...

    def removed(self, text: str, keep: Collection[str]) -> str:
        """`keep` is from `empty_objects`, of the text before our first edit."""


class HookEntry(NamedTuple):
    """A group of hooks, at the end of a list in a JSON file."""

    file: Path
    keys: tuple[str, ...]
    group: dict[str, Any]

    def added(self, text: str) -> str:
        if self.group in (groups := self._groups(text)):
            return text
        if is_ours(json.dumps(groups)):
            text = self.removed(text, ())
        if jsonc.value_at(_object(text), self.keys) is None:
            return _with_value(text, self.keys, [self.group])
        return jsonc.with_member(text, self.keys, None, self.group)

    def removed(self, text: str, keep: Collection[str]) -> str:
        for n, group in reversed(list(enumerate(self._groups(text)))):
            hooks = group.get("hooks", []) if isinstance(group, dict) else []
            ours = [m for m, hook in enumerate(hooks) if is_ours(json.dumps(hook))]
            if ours and len(ours) == len(hooks):
                text = _without_value(text, (*self.keys, n), keep)
            elif ours:  # the user has put hooks of their own beside it
                text = _without_value(text, (*self.keys, n, "hooks", ours[0]), keep)
        return text

    def _groups(self, text: str) -> list[Any]:
        if not isinstance(groups := jsonc.value_at(_object(text), self.keys), list | None):
            raise ValueError(f"“{'.'.join(self.keys)}” is not a list")
        return groups or []


class ServerEntry(NamedTuple):
    """A named object in a JSON file. One that the user has made under that name is left alone."""

    file: Path
    keys: tuple[str, ...]
    server: dict[str, Any]

    def added(self, text: str) -> str:
        present = jsonc.value_at(_object(text), self.keys)
        if present is None:
            return _with_value(text, self.keys, self.server)
        if not is_ours(json.dumps(present)) or present | self.server == present:
            return text
        return _with_value(self.removed(text, ()), self.keys, present | self.server)

    def removed(self, text: str, keep: Collection[str]) -> str:
        present = jsonc.value_at(_object(text), self.keys)
        return _without_value(text, self.keys, keep) if is_ours(json.dumps(present)) else text


class Lines(NamedTuple):
    """Lines at the end of a file, between two comments."""

    file: Path
    subject: str
    lines: str = ""

    def added(self, text: str) -> str:
        block = f"\n# Added by {self.subject}\n{self.lines.strip()}\n# End of {self.subject}\n"
        block = block.replace("\n", "\r\n") if "\r\n" in text else block
        return text if block in text else self.removed(text, ()) + block

    def removed(self, text: str, keep: Collection[str]) -> str:
        subject = re.escape(self.subject)
        block = rf"(?s)(\r?\n)?# Added by {subject}\r?\n.*?# End of {subject}(\r?\n|\Z)"
        before, *_, after = [*re.split(block, text, maxsplit=1), ""][:4]
        return f"{before}\n{after}" if after and before[-1:].strip() else before + after


class TomlTable(NamedTuple):
    """As a `ServerEntry`, in a TOML file."""

    file: Path
    keys: tuple[str, str]
    server: dict[str, Any]

    def added(self, text: str) -> str:
        import tomllib

        import tomlkit

        group, name = self.keys
        present = jsonc.value_at(json.dumps(tomllib.loads(text), default=str), self.keys)
        if present and (not is_ours(json.dumps(present)) or present | self.server == present):
            return text
        table = tomlkit.dumps({group: {name: (present or {}) | self.server}})
        tomllib.loads(text := Lines(self.file, "context-agent setup", table).added(text))
        return text

    def removed(self, text: str, keep: Collection[str]) -> str:
        return Lines(self.file, "context-agent setup").removed(text, keep)


class WholeFile(NamedTuple):
    file: Path
    text: str

    def added(self, text: str) -> str:
        if text and not is_ours(text):
            raise ValueError("it is there already, and setup did not write it")
        return self.text

    def removed(self, text: str, keep: Collection[str]) -> str:
        return "" if is_ours(text) else text


def empty_objects(edit: Edit, text: str) -> list[str]:
    """What was there, though empty, on the way to a JSON entry. A removal would tidy it away."""
    if not isinstance(edit, HookEntry | ServerEntry) or not text.strip():
        return []
    ways = (edit.keys[:n] for n in range(len(edit.keys) + 1))
    return [repr(keys) for keys in ways if jsonc.value_at(text, keys) in ({}, [])]


def _object(text: str) -> str:
    return text if text.strip() else "{}\n"


def _with_value(text: str, keys: tuple[str, ...], value: object) -> str:
    text, (*outer, name) = _object(text), keys
    if (present := jsonc.value_at(text, outer)) is None:
        return _with_value(text, tuple(outer), {name: value})
    if name in present:  # as null
        text = jsonc.without_member(text, keys)
    return jsonc.with_member(text, outer, name, value)


def _without_value(text: str, keys: tuple[str | int, ...], keep: Collection[str]) -> str:
    """Also without the objects that are left empty."""
    text, outer = jsonc.without_member(text, keys), keys[:-1]
    if jsonc.value_at(text, outer) or repr(outer) in keep:
        return text
    if outer:
        return _without_value(text, outer, keep)
    return "" if text.strip() == "{}" else text
