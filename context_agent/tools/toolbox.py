"""An agent's tools. Whatever goes wrong in a call goes back to the model as its result."""

import copy
from collections.abc import Iterable
from typing import Any

from context_agent import limits
from context_agent.config import require
from context_agent.errors import ArgumentError, describe
from context_agent.messages import Message, ToolCall
from context_agent.models.resolve import is_langchain
from context_agent.runtime.flow import Flow
from context_agent.text.tokens import cut_middle
from context_agent.tools.tool import (
    BadArgumentsError,
    BaseTool,
    FunctionTool,
    LangChainTool,
    ToolContext,
)


class Toolbox:
    """An agent's tools by name, whatever kind of object each was given as."""

    def __init__(self, tools: Iterable[Any] | None) -> None:
        is_list = isinstance(tools, Iterable | None) and not isinstance(tools, str | dict)
        is_one = is_langchain(tools, "tools.base", "BaseTool")
        require("tools", tools, is_list and not is_one, "a list of tools")
        self.given = tuple(tools or ())
        self._tools: dict[str, BaseTool] = {}
        for tool in map(_as_tool, self.given):
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ArgumentError(
                    f"tools: two are named {tool.name} (name an agent with as_tool)"
                )
        self.schemas = tuple(tool.schema for tool in self._tools.values())

    def call(self, call: ToolCall, host: ToolContext) -> Flow[Message]:
        if not (tool := self._tools.get(call.name)):
            known = ", ".join(self._tools) or "none"
            return _failed(call, f"unknown tool {call.name!r}. The tools are: {known}")
        try:
            if isinstance(call.arguments, str):
                raise BadArgumentsError(f"not a valid JSON object: {call.arguments:.200}")
            output = yield from tool.run(copy.deepcopy(call.arguments), host)
            limits.check("the tool's output", len(output), limits.MESSAGE_CHARS, "characters")
            return Message.tool_result(call, output)
        except BadArgumentsError as error:
            return _failed(call, f"bad arguments for {call.name}: {error}")
        except Exception as error:  # noqa: BLE001  (the model is told, and the transcript keeps it)
            return _failed(call, describe(error))


def _failed(call: ToolCall, fault: str) -> Message:
    output = cut_middle(f"Error: {fault}", limits.MESSAGE_CHARS)
    return Message.tool_result(call, output, error=True)


def _as_tool(tool: Any) -> BaseTool:
    if isinstance(tool, BaseTool):
        return tool
    if is_langchain(tool, "tools.base", "BaseTool"):
        return LangChainTool(tool)
    if hasattr(tool, "as_tool"):
        return _as_tool(tool.as_tool())
    wanted = "functions, LangChain tools, Tool objects or agents"
    require("tools", tool, callable(tool) and not isinstance(tool, type), wanted)
    return FunctionTool(tool)
