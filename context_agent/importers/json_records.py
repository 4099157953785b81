"""The records of a JSON or JSON Lines text, one at a time.

A list at the top is never parsed whole, so a huge export costs little more memory than its text,
and what lies before and after a broken record is still read.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from context_agent.errors import ArgumentError

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]{1,80}"')

_MAX_FAULTS = 100
"""Reading stops after this many in a row: the text is not JSON, and each costs a pass over it."""


class JsonRecord(NamedTuple):
    """One top-level value, or one element of a top-level list, and where it was found."""

    value: Any
    fault: str
    """Why there is no value, if there is none."""
    line: int
    end: int
    list_number: int
    """Which of the lists at the top holds it, from 1; 0 for none."""


def records(text: str) -> Iterator[JsonRecord]:
    position = counted = lists = faults = 0
    line, in_list = 1, False
    while (position := _after_gap(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_list else "["):
            if not in_list:
                lists += 1
            position, in_list = position + 1, not in_list
            continue
        value, fault = None, ""
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            position = _next_record(text, position, in_list)
            fault = _fault(error)
        faults = faults + 1 if fault else 0
        if faults == _MAX_FAULTS:
            position = len(text)
        if fault and position == len(text) and (in_list or faults == _MAX_FAULTS):
            fault += "; nothing after it is read"
        yield JsonRecord(value, fault, line, position, lists if in_list else 0)
        if fault and (position == len(text) or text.startswith("\n[", position - 1)):
            in_list = False
    if in_list:
        yield JsonRecord(
            None, "the list is never closed, so the file may be cut off", line, position, 0
        )


def parse(text: str) -> object:
    """A text that is one value."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(_fault(error)) from error


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _next_record(text: str, start: int, in_list: bool) -> int:
    """The next line that opens a value at the same indent, or the next object that opens alike."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    if not indent.strip():
        opening = rf"(?<=\n{indent})" + (r"[{\[\]]" if in_list and indent else r"[{\[]")
    elif first_key := _FIRST_KEY.match(text, start):
        opening = re.escape(first_key[0]) + r"|(?<=\n)\["
    else:
        opening = r"\{"
    found = re.compile(opening).search(text, start + 1)
    return found.start() if found else len(text)


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON ({cause} at line {error.lineno}, column {error.colno})"
    return "nested too deeply" if isinstance(error, RecursionError) else f"not valid JSON ({error})"
