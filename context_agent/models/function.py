"""A function from one prompt string to the reply: sync or async, and perhaps a generator."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.plain_text import flatten
from context_agent.models.replies import text_of
from context_agent.runtime.jobs import Emit, Job


class FunctionModel(Model):
    """Calls the user's function with the whole conversation as one prompt."""

    def __init__(self, function: Callable[[str], Any], name: str) -> None:
        self.name = name
        self._function = function

    def job(self, request: ModelRequest) -> Job[Reply]:
        prompt = flatten(request.messages)
        return Job(lambda emit: _read_output(self._function(prompt), emit))


def _read_output(output: Any, emit: Emit) -> Reply | Awaitable[Reply]:
    if inspect.isawaitable(output) or isinstance(output, AsyncIterator):
        return _read_async(output, emit)
    if not isinstance(output, Iterator):
        return Reply(text_of(output))
    return Reply("".join(_emitted(piece, emit) for piece in output))


async def _read_async(output: Any, emit: Emit) -> Reply:
    if isinstance(output, AsyncIterator):
        return Reply("".join([_emitted(piece, emit) async for piece in output]))
    reply = _read_output(await output, emit)
    return reply if isinstance(reply, Reply) else await reply


def _emitted(piece: Any, emit: Emit) -> str:
    emit(text := text_of(piece))
    return text
