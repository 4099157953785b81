"""A store as an MCP server: the memory tools, and the four note files as resources."""

import inspect
from collections.abc import Callable
from importlib.metadata import version

from context_agent.config import AgentConfig
from context_agent.context.prepared import context_outside_sessions
from context_agent.context.shared_memory import SharedMemory
from context_agent.errors import ContextAgentError, needs_extra, warn
from context_agent.integrations.memory_tools import CHANGES_A_NOTE, READ_ONLY, tools_of
from context_agent.store import layout
from context_agent.store.formats.private_comments import without_private
from context_agent.store.store import text_or_heading

with needs_extra("mcp", "The MCP server"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ResourceError, ToolError
    from mcp.types import ToolAnnotations

_INSTRUCTIONS = (
    "The user's long-term memory. Call get_context before you answer anything that may rest on an "
    "earlier conversation. Save only what the user has said or confirmed."
)
_BESIDE_HOOKS = (
    "This project's memory, which other coding agents share. What it holds for a prompt is given "
    "to you unasked; call search_memory for more. When a rule, a limit, the cause of a bug or a "
    "failed approach comes up that later work must respect, save it with record_decision, in at "
    "most 15 words: every later session starts with those. Save nothing that was merely done."
)
_RESOURCES = {
    layout.NOTES: "Facts and preferences. Struck text is no longer true.",
    layout.TODO: "Todos, open and done.",
    layout.DECISIONS: "Decisions. Struck ones no longer hold.",
    layout.CONTEXT: "The user's standing brief, meant for every reply.",
}


def memory_server(memory: SharedMemory, *, has_hooks: bool = False) -> MCPServer:
    """A server for this memory. Its `run()` serves stdio until the client leaves."""
    server = MCPServer(
        "context-agent",
        instructions=_BESIDE_HOOKS if has_hooks else _instructions(memory),
        version=version("context-agent"),
        log_level="WARNING",
    )
    for tool in tools_of(lambda: memory, ToolError):
        hints = ToolAnnotations(
            read_only_hint=tool.__name__ in READ_ONLY,
            destructive_hint=tool.__name__ in CHANGES_A_NOTE,
            open_world_hint=False,
        )
        server.add_tool(
            tool, description=inspect.getdoc(tool), annotations=hints, structured_output=False
        )
    for path, description in _RESOURCES.items():
        server.resource(
            f"memory:///{path}", name=path, description=description, mime_type="text/markdown"
        )(_reader(memory, path))
    return server


def _instructions(memory: SharedMemory) -> str:
    """A client reads these once, so they hold what seldom changes: CONTEXT.md and the profile."""
    try:
        stable = context_outside_sessions(
            memory, "Hello", AgentConfig(enable_retrieval=False)
        ).system
    except ContextAgentError as error:
        warn(f"the server's instructions lack CONTEXT.md and the profile: {error}")
        stable = ""
    # Claude Code reads only the first 2,048 characters, and CONTEXT.md may be long.
    brief, end, profile = stable.rpartition("_brief>")
    return "\n\n".join(filter(None, [_INSTRUCTIONS, profile.strip(), brief + end]))


def _reader(memory: SharedMemory, path: str) -> Callable[[], str]:
    def read() -> str:
        try:
            text = without_private(text_or_heading(memory.store.find(path)))
            return memory.store.redact(text, is_note=path != layout.CONTEXT)
        except ContextAgentError as error:
            raise ResourceError(str(error)) from error

    return read
