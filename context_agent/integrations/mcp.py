"""A store as an MCP server: the memory tools, and the four note files as resources."""

import inspect
from collections.abc import Callable
from importlib.metadata import version

from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ContextAgentError, needs_extra
from context_agent.store import layout
from context_agent.store.store import text_or_heading
from context_agent.tools.memory_tools import READ_ONLY, tools_of

with needs_extra("mcp", "The MCP server"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ResourceError, ToolError
    from mcp.types import ToolAnnotations

_INSTRUCTIONS = (
    "The user's long-term memory. Search it before you answer anything that may rest on an earlier "
    "conversation. Save only what the user has said or confirmed."
)
_RESOURCES = {
    layout.NOTES: "Facts and preferences. Struck text is no longer true.",
    layout.TODO: "Todos, open and done.",
    layout.DECISIONS: "Decisions. Struck ones no longer hold.",
    layout.CONTEXT: "The user's standing brief, meant for every reply.",
}


def memory_server(memory: SharedMemory) -> MCPServer:
    """A server for this memory. Its `run()` serves stdio until the client leaves."""
    server = MCPServer(
        "context-agent",
        instructions=_INSTRUCTIONS,
        version=version("context-agent"),
        log_level="WARNING",
    )
    for tool in tools_of(memory, ToolError):
        hints = ToolAnnotations(
            read_only_hint=tool.__name__ in READ_ONLY, destructive_hint=False, open_world_hint=False
        )
        server.add_tool(
            tool, description=inspect.getdoc(tool), annotations=hints, structured_output=False
        )
    for path, description in _RESOURCES.items():
        server.resource(
            f"memory:///{path}", name=path, description=description, mime_type="text/markdown"
        )(_reader(memory, path))
    return server


def _reader(memory: SharedMemory, path: str) -> Callable[[], str]:
    def read() -> str:
        try:
            return text_or_heading(memory.store.find(path))
        except ContextAgentError as error:
            raise ResourceError(str(error)) from error

    return read
