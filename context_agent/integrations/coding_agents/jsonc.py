"""Adding and deleting one member of a JSON text, and leaving every other character as it is.

Clients allow comments in their settings, which a parse and a dump would lose.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

Keys = Sequence[str | int]

_STRING = r'("(?:[^"\\]|\\.)*+")'
_DECODER = json.JSONDecoder()


def value_at(text: str, keys: Keys) -> Any:
    """None if there is none. Raises ValueError if the text, or a value on the way, is unfit."""
    value: Any = json.loads(_plain(text))
    for key in keys:
        if not isinstance(value, dict if isinstance(key, str) else list):
            raise ValueError(f"what should hold “{key}” is not an object")
        if (value := value.get(key) if isinstance(value, dict) else value[int(key)]) is None:
            break
    return value


def with_member(text: str, keys: Keys, name: str | None, value: object) -> str:
    """With a last member in the object at `keys`, or without a `name` in the list there."""
    start, end = _span(plain := _plain(text), keys)
    unit = found[1] if (found := re.search(r'(?m)^([ \t]+)"', plain)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    member = json.dumps(value, indent=unit, ensure_ascii=False)
    member = f"\n{json.dumps(name, ensure_ascii=False)}: {member}" if name else f"\n{member}"
    member = member.replace("\n", newline + unit * (len(keys) + 1))
    after_values, after_comments = (len(each[: end - 1].rstrip()) for each in (plain, text))
    between, rest = text[after_values:after_comments], text[after_comments:]
    if after_values == start + 1:
        member += "" if "\n" in text[after_comments:end] else newline + unit * len(keys)
    elif "," in _without_comments(between):
        member += ","
    else:
        between = f",{between}"
    return text[:after_values] + between + member + rest


def without_member(text: str, keys: Keys) -> str:
    start, _ = _span(plain := _plain(text), keys[:-1])
    first, _, last = _members(plain, start)[keys[-1]]
    before, after = text[:first].rstrip(), text[last:]
    if comma := re.match(r"\s*,", _without_comments(after)):
        after = after[: comma.end() - 1] + after[comma.end() :]
    elif (previous := _without_comments(before).rstrip()).endswith(","):
        before = before[: len(previous) - 1] + before[len(previous) :]
    is_empty = len(before) == start + 1 and after.lstrip()[0] in "]}"
    return before + (after.lstrip() if is_empty else after)


def _without_comments(text: str) -> str:
    return _blanked(r"//[^\r\n]*|/\*(?s:.*?)\*/", text)


def _plain(text: str) -> str:
    """Strict JSON, with each value at the same offset."""
    return _blanked(r",(?=\s*[\]}])", _without_comments(text))


def _blanked(pattern: str, text: str) -> str:
    return re.sub(f"{_STRING}|{pattern}", lambda m: m[1] or re.sub(".", " ", m[0]), text)


def _span(plain: str, keys: Keys) -> tuple[int, int]:
    start, end = _next_token(plain, 0), len(plain.rstrip())
    for key in keys:
        _, start, end = _members(plain, start)[key]
    return start, end


def _members(plain: str, start: int) -> dict[str | int, tuple[int, int, int]]:
    """For the container at `start`: where each member starts, and its value starts and ends."""
    members: dict[str | int, tuple[int, int, int]] = {}
    end = start + 1
    while plain[first := _next_token(plain, end)] not in "]}":
        key, value = len(members), first
        if plain[start] == "{":
            key, end = _DECODER.raw_decode(plain, first)
            value = _next_token(plain, end)
        _, end = _DECODER.raw_decode(plain, value)
        members[key] = first, value, end
    return members


def _next_token(plain: str, position: int) -> int:
    while plain[position] in " \t\r\n,:":
        position += 1
    return position
