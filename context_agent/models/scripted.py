"""A model that says what it is told to, for tests that need no mocks."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from context_agent.errors import ArgumentError
from context_agent.messages import Message, ToolCall
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.plain_text import flatten
from context_agent.models.stops import LENGTH, REFUSAL
from context_agent.runtime.jobs import Emit, Job

Line: TypeAlias = "str | ToolCall | Message | BaseException | Callable[[str], Line]"
Script: TypeAlias = "Line | Sequence[Line]"

STOCK_SUMMARY = "The conversation so far."
"""Stands for the summary of any conversation, in a test that scripts none."""


class ScriptedModel(Model):
    """Gives its replies in order, and then keeps giving the last.

    A reply is text, a `ToolCall`, a `Message` with several, an exception to raise, or a function
    from the prompt to one of those. The note taker and the summariser have scripts of their own,
    so that upkeep does not use up replies.
    """

    name = "scripted"
    takes_images = True

    def __init__(
        self,
        replies: Script = "OK.",
        *,
        notes: Script = '{"changes": []}',
        summaries: Script = STOCK_SUMMARY,
    ) -> None:
        self.prompts: list[str] = []
        """Each request for a reply, as text."""
        self.note_prompts: list[str] = []
        self.summary_prompts: list[str] = []
        self._scripts = {
            "reply": (_as_list("replies", replies), self.prompts),
            "notes": (_as_list("notes", notes), self.note_prompts),
            "summary": (_as_list("summaries", summaries), self.summary_prompts),
        }

    def calls_tools(self, tools: Sequence[dict[str, Any]]) -> bool:
        return True

    def job(self, request: ModelRequest) -> Job[Reply]:
        lines, prompts = self._scripts[request.purpose]
        line = lines[min(len(prompts), len(lines) - 1)]
        prompts.append(prompt := flatten(request.messages))
        return Job(lambda emit: _reply_for(line, prompt, emit if request.streaming else None))


def _as_list(name: str, script: Script) -> list[Line]:
    lines = (
        list(script) if isinstance(script, Sequence) and not isinstance(script, str) else [script]
    )
    if not lines:
        raise ArgumentError(f"{name} must hold at least one reply")
    return lines


def _reply_for(line: Line, prompt: str, emit: Emit | None) -> Reply:
    if isinstance(line, BaseException):
        raise line
    if callable(line):
        return _reply_for(line(prompt), prompt, emit)
    if isinstance(line, ToolCall):
        return Reply("", [line])
    message = Message.assistant(line) if isinstance(line, str) else line
    if emit:
        for word in re.findall(r"\s*\S+", message.content):
            emit(word)
    stop = next((each for each in (LENGTH, REFUSAL) if each.status == message.status), None)
    return Reply(message.content, message.tool_calls, stop=stop)
