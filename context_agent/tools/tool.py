"""What a tool is to a turn, and the simplest way to make one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

from context_agent.config import require
from context_agent.errors import ArgumentError
from context_agent.memory.memory import Memory
from context_agent.messages import output_text
from context_agent.runtime.flow import Flow
from context_agent.runtime.jobs import Job
from context_agent.sessions.session import Session
from context_agent.skills.catalog import Catalog


class Library(Protocol):
    """What the ready-made tools read."""

    @property
    def memory(self) -> Memory: ...
    @property
    def session(self) -> Session: ...
    @property
    def catalog(self) -> Catalog: ...
    @property
    def scope(self) -> str | None:
        """The session that recall is confined to, if it is."""


class ToolContext(Protocol):
    """What the calling turn offers a tool."""

    deadline: float

    @property
    def conversation(self) -> Library: ...


class BadArgumentsError(ArgumentError):
    """The model's arguments do not fit the tool."""


class BaseTool(ABC):
    """A tool's description for the model, and the way to run it."""

    def __init__(self, name: str, description: str, parameters: dict[str, Any] | None) -> None:
        is_name = isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)
        require("a tool's name", name, is_name, "up to 64 letters, digits, _ or -")
        require(f"the description of {name}", description, isinstance(description, str), "a string")
        self.name = name
        self.description = description
        self.parameters = parameters or {"type": "object", "properties": {}}

    @property
    def schema(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    @abstractmethod
    def run(self, arguments: dict[str, Any], host: Any) -> Flow[str]:
        """Carry out one call. `host` is the calling turn, which is a `ToolContext`."""

    def check(self, arguments: dict[str, Any]) -> None:
        """Hold the arguments against the JSON Schema."""
        from jsonschema import Draft202012Validator

        faults = [
            f"{'.'.join(map(str, error.path))}: {error.message}".removeprefix(": ")
            for error in Draft202012Validator(self.parameters).iter_errors(arguments)
        ]
        if faults:
            raise BadArgumentsError("; ".join(faults))


class Tool(BaseTool):
    """A tool whose `func`, sync or async, takes one dict. `parameters` is its JSON Schema."""

    def __init__(
        self,
        name: str,
        description: str,
        func: Callable[[dict[str, Any]], Any],
        parameters: dict[str, Any] | None = None,
    ) -> None:
        anything = {"type": "object", "properties": {}, "additionalProperties": True}
        super().__init__(name, description, parameters or anything)
        require(f"the func of {name}", func, callable(func), "a function")
        require(
            f"the parameters of {name}", parameters, isinstance(parameters, dict | None), "a dict"
        )
        self.func = func

    def run(self, arguments: dict[str, Any], host: ToolContext) -> Flow[str]:
        def work(_: object) -> Any:
            self.check(arguments)
            return self.func(arguments)

        return output_text((yield from Job(work).perform(host.deadline)))
