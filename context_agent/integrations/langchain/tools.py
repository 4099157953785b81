"""The memory tools as LangChain tools."""

import os

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from context_agent.memory.memory import Memory
from context_agent.tools.memory_tools import tools_of


def memory_tools(storage_dir: str | os.PathLike[str] = ".context_agent") -> list[BaseTool]:
    """Tools to search a store and add to its notes. A refusal goes to the model as the result."""
    functions = tools_of(Memory(storage_dir), ToolException)
    return [StructuredTool.from_function(each, handle_tool_error=True) for each in functions]
