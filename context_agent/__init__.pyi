from .agent.agent import ContextAgent as ContextAgent
from .config import AgentConfig as AgentConfig
from .context.session_memory import SessionMemory as SessionMemory
from .context.state_manager import StateManager as StateManager
from .context.summary import RollingSummary as RollingSummary
from .errors import (
    ArgumentError as ArgumentError,
    ContextAgentError as ContextAgentError,
    ContextAgentWarning as ContextAgentWarning,
    LimitError as LimitError,
    ModelError as ModelError,
    SetupError as SetupError,
    StoreError as StoreError,
)
from .memory.memory import Memory as Memory
from .messages import Message as Message, ToolCall as ToolCall
from .models.scripted import ScriptedModel as ScriptedModel
from .prompt.compression import ToolOutputCompressor as ToolOutputCompressor
from .sessions.agent_state import AgentState as AgentState
from .sessions.checkpoint import (
    Checkpointer as Checkpointer,
    ContextAggregator as ContextAggregator,
)
from .sessions.manager import (
    FileSessionManager as FileSessionManager,
    PersistentSlidingWindowConversationManager as PersistentSlidingWindowConversationManager,
)
from .sessions.state import (
    SessionState as SessionState,
)
from .sessions.window import (
    SlidingWindowConversationManager as SlidingWindowConversationManager,
)
from .tools.ready_made import (
    read_skill as read_skill,
    search_memory as search_memory,
)
from .tools.tool import Tool as Tool
