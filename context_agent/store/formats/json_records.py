"""Our JSON files: writing them with a line for each field, and merging two clones' versions.

In a store that git has merged with its `union` driver a field can stand twice, and reading settles
which value counts.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from context_agent.errors import DamagedFileError, StoreError
from context_agent.store import layout
from context_agent.store.versions import WHOLE_STORE

_VERSION = "format_version"
_ABSENT = object()


def dump_record(record: Mapping[str, Any]) -> bytes:
    fields = {key: value for key, value in record.items() if key != _VERSION}
    fields[_VERSION] = record.get(_VERSION, layout.FORMAT_VERSION)
    lines = (json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in fields.items())
    text = "{\n  " + ",\n  ".join(lines) + "\n}\n"
    return text.encode(errors="backslashreplace")  # for a lone surrogate, this is JSON's own escape


def load_record(text: str | bytes) -> Any:
    return json.loads(text, object_pairs_hook=_settled)


def load_object(path: str, raw: bytes | None) -> dict[str, Any]:
    """What a file holds; nothing if there is no file. One in a newer format is refused."""
    try:  # `json` tells the Unicode encodings apart itself
        value = load_record(raw) if raw and raw.strip() else {}
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise DamagedFileError.at(path, line, "not valid JSON. Fix it or delete it.") from error
    if not isinstance(value, dict):
        raise DamagedFileError.at(path, 1, "not a JSON object. Fix it or delete it.")
    if not isinstance(version := value.get(_VERSION, 1), int):
        raise DamagedFileError.at(path, 1, "format_version is no number. Fix it or delete it.")
    if version > layout.FORMAT_VERSION:
        problem = (
            f"format version {version} is newer than this context-agent, which "
            f"reads up to version {layout.FORMAT_VERSION}. Upgrade context-agent."
        )
        raise StoreError.at(path, 1, problem)
    return value


def has_repeated_field(text: str) -> bool:
    """For the text of a JSON object."""
    keys = json.loads(text, object_pairs_hook=lambda pairs: [key for key, _ in pairs])
    return len(set(keys)) < len(keys)


def merge_records(*texts: str) -> str:
    """From the base, ours and theirs. Raises ValueError if both changed a value of the program."""
    base, ours, theirs = records = [load_record(text.strip() or "{}") for text in texts]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("it is not a JSON object")
    # Their messages come after ours, so the window must start where our summary ends.
    theirs = {key: value for key, value in theirs.items() if key != "summary"}
    base = {key: value for key, value in base.items() if key != "summary"}
    merged = _merged(base, ours, theirs, _either)
    usages = [record.get("usage") for record in records]
    if all(isinstance(usage, dict) for usage in usages[1:]):
        merged["usage"] = _added_up(usages[0] or {}, *usages[1:])
    return dump_record(merged).decode()


def _merged(base: Any, ours: Any, theirs: Any, settle: Callable[..., Any]) -> dict[str, Any]:
    merged = {}
    for key in ours | theirs:
        old, mine, other = (each.get(key, _ABSENT) for each in (base, ours, theirs))
        if other in (old, mine):
            merged[key] = mine
        else:
            merged[key] = other if mine == old else settle(key, old, mine, other)
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _either(key: str, base: Any, ours: Any, theirs: Any) -> Any:
    if key == "state":
        return _both(key, base, ours, theirs)
    if _ABSENT in (ours, theirs):
        return theirs if ours is _ABSENT else ours
    return _one_of(key, ours, theirs)


def _both(key: str, base: Any, ours: Any, theirs: Any) -> Any:
    if not isinstance(ours, dict) or not isinstance(theirs, dict):
        raise ValueError(f"both sides have changed {key!r}")
    return _merged(base if isinstance(base, dict) else {}, ours, theirs, _both)


def _added_up(base: Any, ours: Any, theirs: Any) -> dict[str, Any]:
    counts = (key for key in ours if type(ours[key]) is type(theirs.get(key)) is int)
    return {**theirs, **ours, **{key: ours[key] + theirs[key] - base.get(key, 0) for key in counts}}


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
