"""What `agent.state` shows. What the Markdown holds is read anew each time, and never stale."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from context_agent.caches import text_cache
from context_agent.config import AgentConfig
from context_agent.messages import Message, ToolCall, now
from context_agent.models.model import Usage
from context_agent.models.plain_text import as_text
from context_agent.sessions.agent_state import AgentState
from context_agent.sessions.session import Session

MOST_EVENTS = 200
MOST_RAW_CHARS = 20_000


class Status(StrEnum):
    INITIAL = "initial"
    CONFIGURED = "configured"
    ACTIVE = "active"
    PAUSED = "paused"
    SAVED = "saved"


@dataclass(frozen=True)
class Todo:
    content: str
    status: Literal["pending", "completed"]
    place: str


class ConversationState:
    """The session's window of recent messages, and its size."""

    def __init__(self, session: Session | None = None, config: AgentConfig | None = None) -> None:
        config = config or AgentConfig()
        self.thoughts: list[str] = []
        """The model's latest reasoning, which replies leave out."""
        self.max_tokens = config.max_context_tokens
        self._session, self._window_size = session, config.window_size
        self._count = text_cache(maxsize=8 * config.window_size)(config.token_counter)

    @property
    def messages(self) -> list[Message]:
        """The window: the exchanges since the summary, up to `window_size` of them."""
        if not self._session:
            return []
        window = self._session.window(self._session.summary(), self._window_size)
        return [said.message for said in window]

    @property
    def total_tokens(self) -> int:
        """Those of the summary and the window."""
        summary = self._session.summary().text if self._session else ""
        return sum(map(self._count, filter(None, [summary, *map(as_text, self.messages)])))

    @property
    def context_used(self) -> float:
        """`total_tokens` as a share of `max_tokens`, from 0 to 1."""
        return min(1.0, self.total_tokens / self.max_tokens)


class TaskState:
    """The store's todos, and what the session set out to do."""

    def __init__(
        self, session: Session | None = None, read_todos: Callable[[], list[Todo]] = list
    ) -> None:
        self._session, self._read_todos = session, read_todos

    @property
    def todos(self) -> list[Todo]:
        return self._read_todos()

    @property
    def original_query(self) -> str:
        """The session's first request."""
        messages = self._session.transcript.forwards() if self._session else iter(())
        return next((message.content for message in messages if message.role == "user"), "")


@dataclass
class RuntimeState:
    """The turn that is running, or else the last one."""

    iteration_count: int = 0
    """How often the model was asked for the reply."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    request_id: str = ""
    is_streaming: bool = False


@dataclass
class UsageState:
    last_call: Usage = field(default_factory=Usage)
    """The last call for a reply."""
    cumulative: Usage = field(default_factory=Usage)
    """All calls of the session, across restarts, with upkeep and sub-agents."""


@dataclass
class DebugTrail:
    events: deque[str] = field(default_factory=lambda: deque(maxlen=MOST_EVENTS))
    raw_stream: str = ""

    def add(self, event: str) -> None:
        self.events.append(f"{now():%H:%M:%S} {event}")

    def add_raw(self, text: str) -> None:
        self.raw_stream = (self.raw_stream + text)[-MOST_RAW_CHARS:]


@dataclass
class SessionState:
    """All that is known of an open session."""

    session_id: str = ""
    conversation: ConversationState = field(default_factory=ConversationState)
    task: TaskState = field(default_factory=TaskState)
    agent_state: AgentState = field(default_factory=AgentState)
    runtime: RuntimeState = field(default_factory=RuntimeState)
    usage: UsageState = field(default_factory=UsageState)
    debug: DebugTrail = field(default_factory=DebugTrail)
    user_config: dict[str, Any] = field(default_factory=dict)
    """The program's own settings for this session, as JSON values."""
    current_model: str = ""
    status: Status = Status.INITIAL
    last_modified: datetime | None = None
