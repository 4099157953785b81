"""What several test modules need."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from context_agent import FileSessionManager


def stored(root, session_id="main"):
    return FileSessionManager(root).load_conversation(session_id)


def said(root, session_id="main"):
    return [(message.role, message.content) for message in stored(root, session_id)]


def markdown_files(root):
    """The bytes of the memory itself, without history or cache."""
    paths = (path.relative_to(root) for path in root.rglob("*.md"))
    return {p.as_posix(): (root / p).read_bytes() for p in paths if p.parts[0][0] != "."}


class Chat(BaseChatModel):
    """A LangChain chat model with a script. A list in the script is one reply's chunks."""

    script: list[Any]
    seen: list[Any] = []  # noqa: RUF012  (pydantic copies it)
    bound: list[Any] = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted-chat"

    def _next(self, messages):
        self.seen.append(messages)
        line = self.script[min(len(self.seen), len(self.script)) - 1]
        if isinstance(line, Exception):
            raise line
        return AIMessage(line) if isinstance(line, str) else line

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._next(messages))])


class ToolChat(Chat):
    def bind_tools(self, tools, **kwargs):
        self.bound.append(tools)
        return self.bind(tools=tools)


class StreamingChat(ToolChat):
    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        for chunk in self._next(messages):
            yield ChatGenerationChunk(message=chunk)
