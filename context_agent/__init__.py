"""Memory for any LLM agent, kept in Markdown files that its owner can read and edit.

The names below are the whole public API. Each is imported on first use, so that the command line
starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from context_agent.agent.agent import ContextAgent as ContextAgent
    from context_agent.config import AgentConfig as AgentConfig
    from context_agent.context.state_manager import StateManager as StateManager
    from context_agent.errors import (
        ArgumentError as ArgumentError,
        ContextAgentError as ContextAgentError,
        ContextAgentWarning as ContextAgentWarning,
        LimitError as LimitError,
        ModelError as ModelError,
        SetupError as SetupError,
        StoreError as StoreError,
    )
    from context_agent.memory.memory import Memory as Memory
    from context_agent.messages import Message as Message, ToolCall as ToolCall
    from context_agent.models.scripted import ScriptedModel as ScriptedModel
    from context_agent.prompt.compression import ToolOutputCompressor as ToolOutputCompressor
    from context_agent.sessions.agent_state import AgentState as AgentState
    from context_agent.sessions.checkpoint import (
        Checkpointer as Checkpointer,
        ContextAggregator as ContextAggregator,
    )
    from context_agent.sessions.manager import (
        FileSessionManager as FileSessionManager,
        PersistentSlidingWindowConversationManager as PersistentSlidingWindowConversationManager,
    )
    from context_agent.sessions.state import (
        SessionState as SessionState,
    )
    from context_agent.sessions.window import (
        SlidingWindowConversationManager as SlidingWindowConversationManager,
    )
    from context_agent.tools.ready_made import (
        read_skill as read_skill,
        search_memory as search_memory,
    )
    from context_agent.tools.tool import Tool as Tool
    from context_agent.upkeep.summary import RollingSummary as RollingSummary

_HOMES = {
    "ContextAgent": "agent.agent",
    "AgentConfig": "config",
    "ArgumentError": "errors",
    "ContextAgentError": "errors",
    "ContextAgentWarning": "errors",
    "LimitError": "errors",
    "ModelError": "errors",
    "SetupError": "errors",
    "StoreError": "errors",
    "Memory": "memory.memory",
    "Message": "messages",
    "ToolCall": "messages",
    "ScriptedModel": "models.scripted",
    "ToolOutputCompressor": "prompt.compression",
    "SlidingWindowConversationManager": "sessions.window",
    "AgentState": "sessions.agent_state",
    "Checkpointer": "sessions.checkpoint",
    "ContextAggregator": "sessions.checkpoint",
    "FileSessionManager": "sessions.manager",
    "PersistentSlidingWindowConversationManager": "sessions.manager",
    "SessionState": "sessions.state",
    "StateManager": "context.state_manager",
    "read_skill": "tools.ready_made",
    "search_memory": "tools.ready_made",
    "Tool": "tools.tool",
    "RollingSummary": "upkeep.summary",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
