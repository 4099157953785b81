"""What a tool is to a turn, and its kinds: `Tool`, a plain function, and LangChain's."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, get_type_hints

from context_agent.config import require
from context_agent.context.conversation import Conversation
from context_agent.errors import ArgumentError, describe
from context_agent.messages import output_text
from context_agent.models.replies import text_of
from context_agent.runtime.flow import Flow
from context_agent.runtime.jobs import Job


class ToolContext(Protocol):
    """What the calling turn offers a tool."""

    deadline: float

    @property
    def conversation(self) -> Conversation: ...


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


class FunctionTool(BaseTool):
    """Its name, docstring and type hints describe it, and pydantic converts its arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        inner = function.func if isinstance(function, partial) else function
        name = getattr(inner, "__name__", type(inner).__name__)
        if name == "<lambda>":
            raise ArgumentError("tools: a lambda has no name; use def, or Tool(name, …)")
        if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
            raise ArgumentError(f"tools: {name} must return its result, not yield it")
        self._function = function
        try:
            self._signature = inspect.signature(function)
            self._arguments = _arguments_model(self._signature, inner)
            parameters = self._arguments.model_json_schema()
        except Exception as error:
            raise ArgumentError(f"tools: cannot describe {name}: {describe(error)}") from error
        for schema in (parameters, *parameters["properties"].values()):
            schema.pop("title", None)
        super().__init__(name, inspect.getdoc(inner) or name.replace("_", " "), parameters)

    def run(self, arguments: dict[str, Any], host: ToolContext) -> Flow[str]:
        from pydantic import ValidationError

        try:
            valid = self._arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise BadArgumentsError("; ".join(faults)) from error
        fields = self._arguments.model_fields
        named = {field.alias: getattr(valid, key) for key, field in fields.items()}
        in_order = [
            named.pop(name)
            for name, parameter in self._signature.parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
        ]
        job = Job(lambda _: self._function(*in_order, **named, **valid.model_extra or {}))
        return output_text((yield from job.perform(host.deadline)))


class LangChainTool(BaseTool):
    def __init__(self, tool: Any) -> None:
        from langchain_core.utils.function_calling import convert_to_openai_tool

        self._tool = tool
        described = convert_to_openai_tool(tool)["function"]
        super().__init__(tool.name, tool.description, described.get("parameters"))

    def run(self, arguments: dict[str, Any], host: ToolContext) -> Flow[str]:
        tool = self._tool
        if isinstance(tool.args_schema, dict):  # LangChain checks only a pydantic schema
            self.check(arguments)
        async_only = getattr(tool, "func", tool) is None
        invoke = tool.ainvoke if async_only else tool.invoke
        has_async = getattr(tool, "coroutine", tool) is not None
        awork = (lambda _: tool.ainvoke(arguments)) if has_async else None
        output = yield from Job(lambda _: invoke(arguments), awork).perform(host.deadline)
        return text_of(output) if hasattr(output, "tool_call_id") else output_text(output)


def _arguments_model(signature: inspect.Signature, function: Any) -> Any:
    from pydantic import ConfigDict, Field, create_model

    hinted = function if inspect.isroutine(function) else type(function).__call__
    hints = get_type_hints(hinted, include_extras=True)
    parameters = signature.parameters.values()
    # Aliases let a parameter have a name that pydantic keeps for itself, such as `json` or `_id`.
    fields: dict[str, Any] = {
        f"field{n}": (
            hints.get(each.name, Any),
            Field(... if each.default is each.empty else each.default, alias=each.name),
        )
        for n, each in enumerate(parameters)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    open_ended = any(each.kind is each.VAR_KEYWORD for each in parameters)
    config = ConfigDict(extra="allow" if open_ended else "forbid")
    return create_model("Arguments", __config__=config, **fields)
