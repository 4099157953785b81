"""`ContextAgent`: any model, with a memory kept in Markdown."""

import os
import re
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from typing import Any, Self

from context_agent import limits
from context_agent.agent.commands.parser import parse, unescape
from context_agent.agent.commands.table import check_allowed, execute
from context_agent.agent.loop import AgentLoop
from context_agent.agent.sub_agent import AgentTool
from context_agent.config import AgentConfig, checked_config, require_text
from context_agent.context.conversation import Conversation
from context_agent.context.state_manager import StateManager
from context_agent.context.turn import Turn
from context_agent.errors import ArgumentError
from context_agent.memory.memory import Memory
from context_agent.messages import Message
from context_agent.models.images import ImageSource, read_attachments
from context_agent.models.resolve import resolve_model
from context_agent.notes.changes import NoteChange
from context_agent.runtime import flow
from context_agent.runtime.progress import Progress
from context_agent.sessions.clearing import MemoryPart
from context_agent.tools.toolbox import Toolbox

Images = Iterable[ImageSource] | None


class ContextAgent:
    """Wraps a model, and recalls the relevant past for it before each turn.

    Args:
        llm: A LangChain model or Runnable, an object with `invoke`, a sync or async function of
            one prompt string, or a name: `"provider:model"` or `"local"`.
        tools: Functions, LangChain tools, `Tool` objects or other agents.
        storage_dir: The store's folder, or a `postgresql://` URL.
        session_id: The session to start or resume.
        progress_bar: Show each step on stderr.
        progress_callback: Gets one short string for each step.
    """

    def __init__(
        self,
        llm: Any,
        tools: Iterable[Any] | None = None,
        *,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        session_id: str = "global_session",
        config: AgentConfig | None = None,
        progress_bar: bool = False,
        progress_callback: Callable[[str], object] | None = None,
    ) -> None:
        # Every argument is checked before anything is written.
        config = checked_config(config)
        check_allowed(config.allow_commands)
        progress = Progress(progress_bar, progress_callback)
        model, toolbox = resolve_model(llm), Toolbox(tools)
        self._conversation = Conversation.open(storage_dir, session_id, config, progress.step)
        self._conversation.use_model(model)
        self._llm, self._toolbox = llm, toolbox
        self._state = StateManager(self._conversation)

    def chat(self, user_input: str, attachments: Images = None) -> str:
        """Answer a message, or carry out a bang command. `attachments` are paths or bytes."""
        return flow.run(self._respond(user_input, attachments, streaming=False))

    async def achat(self, user_input: str, attachments: Images = None) -> str:
        return await flow.arun(self._respond(user_input, attachments, streaming=False))

    def stream(self, user_input: str, attachments: Images = None) -> Generator[str, None, None]:
        """The reply in pieces. If you stop early, what was said so far is kept."""
        return flow.pieces(self._respond(user_input, attachments, streaming=True))

    def astream(self, user_input: str, attachments: Images = None) -> AsyncGenerator[str, None]:
        return flow.apieces(self._respond(user_input, attachments, streaming=True))

    @property
    def memory(self) -> Memory:
        return self._conversation.memory

    @property
    def state(self) -> StateManager:
        return self._state

    @property
    def config(self) -> AgentConfig:
        return self._conversation.config

    @property
    def session_id(self) -> str:
        return self._conversation.session.id

    @property
    def last_saved(self) -> list[NoteChange]:
        """What the note taker has changed for the last turn."""
        return list(self._conversation.last_saved)

    @property
    def llm(self) -> Any:
        """Assign to it to switch the model from the next turn on."""
        return self._llm

    @llm.setter
    def llm(self, llm: Any) -> None:
        self._conversation.use_model(resolve_model(llm))
        self._llm = llm

    @property
    def tools(self) -> tuple[Any, ...]:
        """Assign to it to switch the tools from the next turn on."""
        return self._toolbox.given

    @tools.setter
    def tools(self, tools: Iterable[Any] | None) -> None:
        self._toolbox = Toolbox(tools)

    def as_tool(self, name: str | None = None, description: str | None = None) -> AgentTool:
        """This agent as a tool for another. By default it is named after its session."""
        return AgentTool(
            self._conversation,
            lambda: self._toolbox,
            name or re.sub(r"[^A-Za-z0-9_-]", "_", self.session_id)[:64],
            description
            or f"Hand a task to an agent briefed thus: {self.config.system_prompt:.300}",
        )

    def clear_notes_file(self) -> None:
        """Clear NOTES.md. Like every clear, `memory.undo()` reverses it."""
        self._conversation.clear(MemoryPart.NOTES)

    def clear_todo_file(self) -> None:
        self._conversation.clear(MemoryPart.TODO)

    def clear_decisions_file(self) -> None:
        self._conversation.clear(MemoryPart.DECISIONS)

    def clear_context_file(self) -> None:
        self._conversation.clear(MemoryPart.CONTEXT)

    def clear_memory_notes(self) -> None:
        """Clear all four note files."""
        self._conversation.clear(MemoryPart.NOTE_FILES)

    def clear_chat_history(self) -> None:
        """Clear this session's transcript, and the summary and checkpoint that were made of it."""
        self._conversation.clear(MemoryPart.SESSION)

    def clear_session_summary(self) -> None:
        self._conversation.clear(MemoryPart.SUMMARY)

    def clear_session_memory(self) -> None:
        """Clear this session's transcript, summary and checkpoint."""
        self._conversation.clear(MemoryPart.SESSION)

    def reset_memory(self) -> None:
        """Clear the note files and this session. Other sessions stay searchable."""
        self._conversation.clear(MemoryPart.EVERYTHING)

    def close(self) -> None:
        """Wait for upkeep in the background, save the state, and free the index's memory."""
        self._conversation.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _respond(self, user_input: str, attachments: Images, *, streaming: bool) -> flow.Flow[str]:
        images, model = read_attachments(attachments), self._conversation.model
        if not (images and isinstance(user_input, str)):  # an image needs no words
            require_text("user_input", user_input)
        limits.check("user_input", len(user_input), limits.MESSAGE_CHARS, "characters")
        if self.config.allow_commands is not False:
            if command := parse(user_input):
                if images:
                    raise ArgumentError("a command takes no attachments")
                return execute(command, self._conversation)
            user_input = unescape(user_input)
        if images and not model.takes_images:
            raise ArgumentError(f"the model {model.name} takes no images, so nothing was sent")
        self._conversation.memory.cancel_unconfirmed()
        turn = Turn(self._conversation, Message("user", user_input, attachments=images))
        return AgentLoop(turn, self._toolbox, streaming=streaming).run()
