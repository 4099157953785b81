"""The memory tools as LangChain tools."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from context_agent.config import zone_named
from context_agent.context.chosen_stores import ChosenStores, StoreChooser
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ArgumentError, needs_extra
from context_agent.integrations.memory_tools import tools_of

_NAMES = {"read_file": "read_memory_file"}
"""An agent's tools share one namespace, and many agents have a `read_file` of their own."""


def memory_tools(
    storage_dir: str | os.PathLike[str] | StoreChooser,
    *,
    embeddings: Any = None,
    sources: Sequence[str | os.PathLike[str]] = (),
    timezone: str | None = None,
) -> list[BaseTool]:
    """Tools to search a store and keep its notes. A refusal goes to the model as the result.

    As for `MemoryMiddleware`, `storage_dir` may be a function of the run's context.
    """
    zone_named(timezone)  # now, and not in the first run
    open_memory = partial(SharedMemory, embeddings=embeddings, sources=sources, timezone=timezone)
    if callable(storage_dir):
        stores = ChosenStores(storage_dir, open_memory)
        functions = tools_of(lambda: stores.memory_for(_run_context()), ToolException)
    else:
        memory = open_memory(storage_dir)
        functions = tools_of(lambda: memory, ToolException)
    return [
        StructuredTool.from_function(each, name=_NAMES.get(each.__name__), handle_tool_error=True)
        for each in functions
    ]


def _run_context() -> Any:
    with needs_extra("langchain", "A store for each run"):
        from langgraph.runtime import get_runtime
    try:
        return get_runtime().context
    except (AttributeError, KeyError, RuntimeError) as error:
        raise ArgumentError("storage_dir can choose a store only within an agent's run") from error
