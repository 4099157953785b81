"""The memory tools as LangChain tools."""

import os
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.memory_tools import tools_of


def memory_tools(
    storage_dir: str | os.PathLike[str] = ".context_agent", *, embeddings: Any = None
) -> list[BaseTool]:
    """Tools to search a store and keep its notes. A refusal goes to the model as the result."""
    functions = tools_of(SharedMemory(storage_dir, embeddings=embeddings), ToolException)
    return [StructuredTool.from_function(each, handle_tool_error=True) for each in functions]
