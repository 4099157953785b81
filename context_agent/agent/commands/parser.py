"""What counts as a command: `!` and a letter, at the start of the caller's input."""

import re
from typing import NamedTuple

_COMMAND = re.compile(r"\s*!([^\W\d_]\S*)(.*)", re.DOTALL)
_ESCAPE = re.compile(r"\A(\s*)\\(?=\\*!)")


class Invocation(NamedTuple):
    name: str
    argument: str


def parse(text: str) -> Invocation | None:
    match = _COMMAND.match(text)
    return Invocation(normal_name(match[1]), match[2].strip()) if match else None


def normal_name(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("!")


def unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text)
