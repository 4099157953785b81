"""Our JSON files, laid out so that they stay valid when git keeps both sides of a merge.

Each field has one line, which ends with a comma, and `format_version` closes the object. A field
that two clones changed then stands twice, and reading settles which value counts.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from context_agent.store import layout
from context_agent.store.versions import WHOLE_STORE

_VERSION = "format_version"


def dump_record(record: Mapping[str, Any]) -> bytes:
    fields = {key: value for key, value in record.items() if key != _VERSION}
    fields[_VERSION] = record.get(_VERSION, layout.FORMAT_VERSION)
    lines = (json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in fields.items())
    text = "{\n  " + ",\n  ".join(lines) + "\n}\n"
    return text.encode(errors="backslashreplace")  # for a lone surrogate, this is JSON's own escape


def load_record(text: str | bytes) -> Any:
    return json.loads(text, object_pairs_hook=_settled)


def has_repeated_field(text: str) -> bool:
    """For the text of a JSON object."""
    keys = json.loads(text, object_pairs_hook=lambda pairs: [key for key, _ in pairs])
    return len(set(keys)) < len(keys)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with `change` applied to each of its strings, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {map_strings(k, change): map_strings(item, change) for k, item in value.items()}
    return value


def _settled(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        record[key] = _one_of(key, record[key], value) if key in record else value
    return record


def _one_of(key: str, first: Any, second: Any) -> Any:
    """`first` is of the side whose messages come first in the merged transcript."""
    if key == WHOLE_STORE:  # each side must learn of the other's erasure
        return f"{first}+{second}"
    if key in ("summary", "created_at"):  # the window then starts after the first side's summary
        return first
    if isinstance(first, dict) and isinstance(second, dict):
        if key == "usage" and all(type(each.get("calls")) is int for each in (first, second)):
            return max(first, second, key=lambda usage: usage["calls"])
        return first | second
    return max(first, second, key=str) if key == "last_modified" else second
