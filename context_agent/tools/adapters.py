"""Plain functions and LangChain tools as tools."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, get_type_hints

from context_agent.errors import ArgumentError, describe
from context_agent.messages import output_text
from context_agent.models.replies import text_of
from context_agent.runtime.flow import Flow
from context_agent.runtime.jobs import Job
from context_agent.tools.tool import BadArgumentsError, BaseTool, ToolContext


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
