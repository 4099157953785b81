"""What is said in a conversation, free of any provider's types."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import UTC, date, datetime, tzinfo
from typing import Any, Literal, get_args

from context_agent.errors import ArgumentError

Role = Literal["user", "assistant", "system", "tool"]
ROLES: tuple[Role, ...] = get_args(Role)

INTERRUPTED, TRUNCATED, REFUSED = "interrupted", "truncated", "refused"
"""The status of a reply that a failure or the caller ended, or a limit, or the model's refusal."""
REJECTED = "rejected"
"""The status of the empty reply to a request that a server rejected, maybe for what it holds."""
DISCARDED = "discarded"
"""The status of a request that was edited, or whose reply was regenerated. It is not recalled."""

_MEMORY_TOOLS = (
    *("search_memory", "get_context", "read_memory_file", "show_agenda"),
    *("list_notes", "list_todos", "update_note", "replace_note", "remove_note"),
)


def new_id() -> str:
    return os.urandom(5).hex()


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def today(zone: tzinfo | None) -> date:
    """The date in this zone, or for None in the system's."""
    return now().astimezone(zone).date()


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. `arguments` is the raw text if that was no JSON object."""

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{new_id()}")


@dataclass(frozen=True)
class Attachment:
    """An image in a user's message."""

    name: str
    """Its file's name in the session: a hash of the bytes, and a suffix that gives the format."""
    data: bytes = field(default=b"", compare=False, repr=False)
    """Empty until the file is read."""

    @property
    def media_type(self) -> str:
        return f"image/{self.name.rpartition('.')[2]}"

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


@dataclass(frozen=True, slots=True)
class Message:
    """One message. Two are equal when they say the same, whatever their ids and times."""

    role: Role
    content: str
    _: KW_ONLY
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    """The speaker, or the tool whose result this is."""
    status: str | None = None
    """`"error"` on a failed tool's result, and on a reply that is not whole, the reason."""
    attachments: tuple[Attachment, ...] = ()
    original: object = field(default=None, compare=False, repr=False)
    """The provider's own form of it, with reasoning to pass back in this turn. Never stored."""
    id: str | None = field(default=None, compare=False)
    timestamp: datetime | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.role not in ROLES:
            raise ArgumentError(f"role must be one of {', '.join(ROLES)}, not {self.role!r}")
        if not isinstance(self.content, str):
            raise ArgumentError(f"content must be a string, not {type(self.content).__name__}")

    @classmethod
    def user(cls, text: str, *, name: str | None = None) -> Message:
        return cls("user", text, name=name)

    @classmethod
    def assistant(cls, text: str = "", tool_calls: Iterable[ToolCall] = ()) -> Message:
        return cls("assistant", text, tool_calls=tuple(tool_calls))

    @classmethod
    def system(cls, text: str) -> Message:
        return cls("system", text)

    @classmethod
    def tool_result(cls, call: ToolCall, output: str, *, error: bool = False) -> Message:
        status = "error" if error else None
        return cls("tool", output, tool_call_id=call.id, name=call.name, status=status)

    def stamped(self) -> Message:
        """This message with an id and a time, keeping those that it has."""
        return replace(self, id=self.id or new_id(), timestamp=self.timestamp or now())


def split_exchanges(messages: Sequence[Message]) -> list[list[Message]]:
    """Group messages into exchanges: a user message and all that follows it."""
    exchanges: list[list[Message]] = []
    for message in messages:
        if message.role == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


def was_refused(exchange: Sequence[Message]) -> bool:
    """Whether the model or its server would not have it."""
    return bool(exchange) and exchange[-1].status in (REFUSED, REJECTED)


def is_discarded(request: Message) -> bool:
    return request.status == DISCARDED


def is_recollection(message: Message) -> bool:
    """Whether it is a tool's result that only repeats the memory, and would outlive a change.

    An MCP client puts the server's name before the tool's.
    """
    return message.role == "tool" and (message.name or "").endswith(_MEMORY_TOOLS)


def output_text(output: Any) -> str:
    """Any value that a tool or an agent may produce, as text."""
    if isinstance(output, str):
        return output
    if isinstance(output, bytes):
        return output.decode(errors="replace")
    if hasattr(output, "model_dump_json"):
        return str(output.model_dump_json())
    try:
        return json.dumps(output, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(output)
