"""The changes that `setup` makes to a client's files. Each can be repeated, and taken back.

An edit maps a file's text to its new text, and raises ValueError if the file is unfit for it. A
removal's `keep` is from `empty_objects`, of the text before our first edit.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from context_agent.integrations.coding_agents import jsonc

MODULE = "-P", "-m", "context_agent"
"""Follows Python in each of our commands. `-P` keeps it from importing the project's own files."""
SERVER_NAME = "context-agent"


def is_ours(value: object) -> bool:
    return bool(re.search(r"\W+".join(MODULE), str(value)))


class HookEntry(NamedTuple):
    """A hook, in a group of its own at the end of a list in a JSON file."""

    file: Path
    keys: tuple[str, ...]
    hook: dict[str, Any]

    def added(self, text: str) -> str:
        if (group := {"hooks": [self.hook]}) in (groups := self._groups(text)):
            return text
        if is_ours(groups):
            text = self.removed(text, ())
        if jsonc.value_at(_object(text), self.keys) is None:
            return _with_value(text, self.keys, [group])
        return jsonc.with_member(text, self.keys, None, group)

    def removed(self, text: str, keep: Collection[str]) -> str:
        for n, group in reversed(list(enumerate(self._groups(text)))):
            hooks = group.get("hooks", []) if isinstance(group, dict) else []
            for m in reversed([m for m, hook in enumerate(hooks) if is_ours(hook)]):
                text = _without_value(text, (*self.keys, n, "hooks", m), keep)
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
        if not is_ours(present) or present | self.server == present:
            return text
        return _with_value(self.removed(text, ()), self.keys, present | self.server)

    def removed(self, text: str, keep: Collection[str]) -> str:
        present = jsonc.value_at(_object(text), self.keys)
        return _without_value(text, self.keys, keep) if is_ours(present) else text


class IgnoreRules(NamedTuple):
    """Lines at the end of git's `info/exclude`, under a comment."""

    file: Path
    title: str
    rules: tuple[str, ...]

    def added(self, text: str) -> str:
        block = "\n".join(["", self.title, *self.rules, ""])
        return text if block in text else self.removed(text, ()) + block

    def removed(self, text: str, keep: Collection[str]) -> str:
        rules = "|".join(map(re.escape, self.rules))
        before, *after = re.split(rf"\n{re.escape(self.title)}\n(?:(?:{rules})\n)*", text)
        return "\n".join([before, *filter(None, after)])


class TomlTable(NamedTuple):
    """As a `ServerEntry`, in a TOML file."""

    file: Path
    keys: tuple[str, str]
    server: dict[str, Any]

    def added(self, text: str) -> str:
        import tomlkit

        document, (group, name) = tomlkit.parse(text), self.keys
        present = self._present(document.unwrap())
        if present is None and not isinstance(document.get(group), tomlkit.items.InlineTable):
            return text + self._as_text(self.server, text)
        if present is None or is_ours(present):
            servers: Any = document[group]
            servers.setdefault(name, {})
            servers[name].update(self.server)
        return document.as_string()

    def removed(self, text: str, keep: Collection[str]) -> str:
        import tomlkit

        document, (group, name) = tomlkit.parse(text), self.keys
        if not is_ours(present := self._present(document.unwrap())):
            return text
        # tomlkit would leave our blank line, and take along a comment that follows the table.
        before, table, after = text.partition(self._as_text(present, text))
        if table:
            return f"{before}\n{after}" if after and before[-1:].strip() else before + after
        servers: Any = document[group]
        del servers[name]
        return document.as_string()

    def _present(self, settings: dict[str, Any]) -> Any:
        if not isinstance(servers := settings.get(self.keys[0], {}), dict):
            raise ValueError(f"“{self.keys[0]}” is not a table")
        return servers.get(self.keys[1])

    def _as_text(self, server: dict[str, Any], within: str) -> str:
        import tomlkit

        table = "\n" + tomlkit.dumps({self.keys[0]: {self.keys[1]: server}})
        return table.replace("\n", "\r\n") if "\r\n" in within else table


class WholeFile(NamedTuple):
    file: Path
    text: str

    def added(self, text: str) -> str:
        if text and not is_ours(text):
            raise ValueError("it is there already, and setup did not write it")
        return self.text

    def removed(self, text: str, keep: Collection[str]) -> str:
        return "" if is_ours(text) else text


Edit = HookEntry | ServerEntry | IgnoreRules | TomlTable | WholeFile


def empty_objects(edit: Edit, text: str) -> list[str]:
    """What was there, though empty, on the way to an entry. A removal would tidy it away."""
    if not text.strip():
        return ["the file"]
    if not isinstance(edit, HookEntry | ServerEntry):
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
