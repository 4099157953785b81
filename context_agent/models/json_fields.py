"""Checked access to JSON that others wrote. A value of the wrong kind raises ArgumentError."""

from typing import Any, TypeVar

from context_agent.errors import ArgumentError

T = TypeVar("T")
Record = dict[str, Any]

_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}


def checked(value: object, kind: type[T], what: str = "this") -> T:
    if not isinstance(value, kind):
        found = _KINDS.get(type(value), "a number")
        raise ArgumentError(f"{what} should be {_KINDS[kind]}, but is {found}")
    return value


def get(record: Record, key: str, kind: type[T]) -> T:
    """A field of this kind, which is empty if it is missing or null."""
    return kind() if record.get(key) is None else checked(record[key], kind, f"`{key}`")


def label(record: Record, *keys: str) -> str:
    """The first of these fields that can be an id or a name."""
    values = (record.get(key) for key in keys)
    return next((str(each) for each in values if type(each) in (str, int) and each != ""), "")
