"""LangChain's chat models, completion models and other Runnables."""

from collections.abc import Sequence
from typing import Any, get_origin

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable, RunnableLambda

from context_agent.messages import Message, ToolCall, new_id
from context_agent.models.model import Model, ModelRequest, Reply, Usage
from context_agent.models.plain_text import flatten, read_arguments
from context_agent.models.replies import split_thoughts, text_of
from context_agent.runtime.jobs import Emit, Job

AnyRunnable = Runnable[Any, Any]

_MEDIA = ("image", "audio", "video", "file", "text-plain")


class LangChainModel(Model):
    """Calls a Runnable: with messages if it is a chat model, and otherwise with one string."""

    def __init__(self, runnable: AnyRunnable, name: str | None = None) -> None:
        self._runnable = runnable
        self._first = _first_step(runnable)
        labels = (getattr(self._first, key, None) for key in ("model_name", "model"))
        label = next((each for each in labels if isinstance(each, str)), None)
        self.name = name or label or type(self._first).__name__
        self._bound: tuple[Sequence[dict[str, Any]], AnyRunnable | None] = (), None

    def calls_tools(self, tools: Sequence[dict[str, Any]]) -> bool:
        return self._with_tools(tools) is not None

    def job(self, request: ModelRequest) -> Job[Reply]:
        runnable = (self._with_tools(request.tools) if request.tools else None) or self._runnable
        given = self._input(request.messages)

        def work(emit: Emit) -> Any:
            if isinstance(self._first, RunnableLambda) and not hasattr(self._first, "func"):
                return awork(emit)  # made of an async function, and so async only
            if not request.streaming:
                return to_reply([runnable.invoke(given)])
            return to_reply([_emitted(chunk, emit) for chunk in runnable.stream(given)])

        async def awork(emit: Emit) -> Reply:
            if not request.streaming:
                return to_reply([await runnable.ainvoke(given)])
            return to_reply([_emitted(chunk, emit) async for chunk in runnable.astream(given)])

        return Job(work, awork)

    def _input(self, messages: Sequence[Message]) -> list[BaseMessage] | str:
        wanted = self._first.InputType if isinstance(self._first, RunnableLambda) else None
        if isinstance(self._first, BaseChatModel) or list in (wanted, get_origin(wanted)):
            return [to_langchain(message) for message in messages]
        return flatten(messages)

    def _with_tools(self, tools: Sequence[dict[str, Any]]) -> AnyRunnable | None:
        if self._bound[0] != tools:
            self._bound = tools, _bind(self._runnable, tools)
        return self._bound[1]


def to_langchain(message: Message) -> BaseMessage:
    match message.role:
        case "system":
            return SystemMessage(message.content)
        case "user":
            return HumanMessage(message.content)
        case "tool":
            return ToolMessage(
                message.content,
                tool_call_id=message.tool_call_id,
                name=message.name,
                status="error" if message.status == "error" else "success",
            )
    calls = [
        {"id": c.id, "name": c.name, "args": c.arguments if isinstance(c.arguments, dict) else {}}
        for c in message.tool_calls
    ]
    return AIMessage(message.content, tool_calls=calls)


def from_langchain(message: BaseMessage) -> Message | None:
    """None unless it is from the user, the assistant or a tool."""
    if isinstance(message, HumanMessage):
        return Message.user(_text(message), name=message.name)
    if isinstance(message, ToolMessage):
        status = "error" if message.status == "error" else None
        call = message.tool_call_id
        return Message("tool", _text(message), tool_call_id=call, name=message.name, status=status)
    if isinstance(message, AIMessage):
        calls = [_call(each, "") for each in (*message.tool_calls, *message.invalid_tool_calls)]
        return Message.assistant(split_thoughts(_text(message))[0], calls)
    return None


def _text(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return str(message.content)
    pieces = [
        text_of(block) if block["type"] == "text" else f"[{block['type']}]"
        for block in message.content_blocks
        if block["type"] in ("text", *_MEDIA)
    ]
    # Providers cut a reply into blocks in mid-sentence, at each citation.
    return ("" if isinstance(message, AIMessage) else "\n").join(pieces)


def to_reply(outputs: list[Any]) -> Reply:
    """The reply in one output of a Runnable, or in all the chunks of its stream."""
    text = "".join(map(text_of, outputs))
    chunks = [output for output in outputs if isinstance(output, AIMessageChunk)]
    message = add_ai_message_chunks(*chunks) if chunks else outputs[-1] if outputs else None
    if not isinstance(message, AIMessage):
        return Reply(text)
    # Merging chunks repairs arguments that were cut off, so those are read from the raw text.
    parsed = [*message.tool_calls, *message.invalid_tool_calls]
    found = getattr(message, "tool_call_chunks", None) or parsed
    calls = [_call(each, f"call_{new_id()}") for each in found]
    used = message.usage_metadata
    usage = Usage(used["input_tokens"], used["output_tokens"], 1) if used else None
    return Reply(text, calls, usage, _thoughts(message))


def _call(call: Any, default_id: str) -> ToolCall:
    name = call["name"] or "unknown"
    return ToolCall(name, read_arguments(call["args"]), call["id"] or default_id)


def _thoughts(message: AIMessage) -> list[str]:
    blocks = [block for block in message.content if isinstance(block, dict)]
    found = [block.get("thinking") or block.get("reasoning") for block in blocks]
    found.append(message.additional_kwargs.get("reasoning_content"))
    return [thought for thought in found if thought and isinstance(thought, str)]


def _emitted(chunk: Any, emit: Emit) -> Any:
    emit(text_of(chunk))
    return chunk


def _first_step(runnable: AnyRunnable) -> AnyRunnable:
    """What gets the input, under any bindings, retries, fallbacks and pipes."""
    if not isinstance(runnable, BaseChatModel | BaseLLM):
        for name in ("bound", "runnable", "first", "default"):
            if isinstance(inner := vars(runnable).get(name), Runnable):
                return _first_step(inner)
    return runnable


def _bind(runnable: Any, tools: Sequence[dict[str, Any]]) -> AnyRunnable | None:
    schemas = [{"type": "function", "function": tool} for tool in tools]
    try:
        bound: AnyRunnable = runnable.bind_tools(schemas)
    except (NotImplementedError, AttributeError, NameError):
        return None  # each is how some Runnable says that it has no tool calling
    return bound
