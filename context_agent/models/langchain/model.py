"""LangChain's chat models, completion models and other Runnables."""

from collections.abc import Sequence
from functools import partial
from typing import Any, get_origin

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import RunnableConfig, RunnableLambda, RunnableSequence
from langchain_core.runnables.config import ensure_config, merge_configs

from context_agent.config import AgentConfig
from context_agent.models.langchain import ollama
from context_agent.models.langchain.cache_marks import with_cache_marks
from context_agent.models.langchain.messages import to_langchain, to_reply
from context_agent.models.langchain.portable import for_model
from context_agent.models.langchain.wrappers import (
    AnyRunnable,
    first_step,
    is_a,
    layers,
    reasons,
    with_fallback_inputs,
)
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.plain_text import flatten
from context_agent.models.replies import text_of
from context_agent.models.stops import EarlyStop, early_stop
from context_agent.runtime.jobs import Emit, Job
from context_agent.text.tokens import estimate_tokens

_TAG = "context_agent"
_CLAUDES_LARGEST_IMAGE = 4784


class LangChainModel(Model):
    """Calls a Runnable: with messages if it is a chat model, and otherwise with one string."""

    def __init__(self, runnable: AnyRunnable, name: str | None = None) -> None:
        self._runnable = runnable
        self._first = first = first_step(runnable)
        labels = (getattr(first, key, None) for key in ("model_name", "model"))
        label = next((each for each in labels if isinstance(each, str)), None)
        self.name = name or label or type(first).__name__
        wanted = first.InputType if isinstance(first, RunnableLambda) else None
        is_chat = isinstance(first, BaseChatModel)
        self._takes_messages = is_chat or list in (wanted, get_origin(wanted))
        profile = (first.profile if isinstance(first, BaseChatModel) else None) or {}
        self.takes_images = self._takes_messages and profile.get("image_inputs") is not False
        self.refuses_tools = profile.get("tool_calling") is False
        if is_a(first, "ChatAnthropic"):
            self.most_image_tokens = _CLAUDES_LARGEST_IMAGE
        self.reasons = reasons(first)
        self.budget = ollama.budget_within_context(first)
        self._largest_prompt = 0
        self._bound: tuple[Sequence[dict[str, Any]], AnyRunnable | None] = (), None

    def calls_tools(self, tools: Sequence[dict[str, Any]]) -> bool:
        return self._with_tools(tools) is not None

    def job(self, request: ModelRequest) -> Job[Reply]:
        runnable, given = self._runnable_for(request), self._input(request, self._runnable)
        name = f"{_TAG}:{request.purpose}"
        config, listener = RunnableConfig(run_name=name, tags=[_TAG, name]), _StopListener()
        if any(isinstance(layer, RunnableSequence) for layer in layers(runnable)):
            enclosing = RunnableConfig(callbacks=ensure_config().get("callbacks"))
            config["callbacks"] = merge_configs(enclosing, {"callbacks": [listener]})["callbacks"]

        def reply_in(outputs: list[Any]) -> Reply:
            reply = to_reply(outputs)
            return reply._replace(stop=reply.stop or listener.stop)

        def work(emit: Emit) -> Any:
            if isinstance(self._first, RunnableLambda) and not hasattr(self._first, "func"):
                return awork(emit)  # made of an async function, and so async only
            if not request.streaming:
                return reply_in([runnable.invoke(given, config)])
            return reply_in([_emitted(chunk, emit) for chunk in runnable.stream(given, config)])

        async def awork(emit: Emit) -> Reply:
            if not request.streaming:
                return reply_in([await runnable.ainvoke(given, config)])
            chunks = runnable.astream(given, config)
            return reply_in([_emitted(chunk, emit) async for chunk in chunks])

        return Job(work, awork)

    def _runnable_for(self, request: ModelRequest) -> AnyRunnable:
        runnable = (self._with_tools(request.tools) if request.tools else None) or self._runnable
        if ollama.needs_context(runnable):
            # The context never shrinks, so that notes and replies share one loaded model.
            budget = request.budget or self._largest_prompt or AgentConfig.max_context_tokens
            size = self.measure(request, estimate_tokens)
            self._largest_prompt = max(self._largest_prompt, budget, size)
            runnable = ollama.with_context(runnable, self._largest_prompt)
        if any(message.original for message in request.messages):
            runnable = with_fallback_inputs(runnable, partial(self._input, request))
        return runnable

    def _input(self, request: ModelRequest, model: AnyRunnable) -> list[BaseMessage] | str:
        if not self._takes_messages:
            return flatten(request.messages)
        messages = for_model([to_langchain(message) for message in request.messages], model)
        if request.purpose != "reply":
            return messages  # their stable part is too short to be cached
        return with_cache_marks(messages, self._runnable, has_tools=bool(request.tools))

    def _with_tools(self, tools: Sequence[dict[str, Any]]) -> AnyRunnable | None:
        if self._bound[0] != tools:
            self._bound = tools, _bind(self._runnable, tools)
        return self._bound[1]


class _StopListener(BaseCallbackHandler):
    """Keeps the stop reason of a model that is piped into a parser, which passes on only text."""

    run_inline = True

    def __init__(self) -> None:
        self.stop: EarlyStop | None = None

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        for each in (each for answers in response.generations for each in answers):
            metadata = each.message.response_metadata if isinstance(each, ChatGeneration) else {}
            self.stop = early_stop((each.generation_info or {}) | metadata)


def _emitted(chunk: Any, emit: Emit) -> Any:
    emit(text_of(chunk))
    return chunk


def _bind(runnable: Any, tools: Sequence[dict[str, Any]]) -> AnyRunnable | None:
    schemas = [{"type": "function", "function": tool} for tool in tools]
    try:
        bound: AnyRunnable = runnable.bind_tools(schemas)
    except (NotImplementedError, AttributeError, NameError):
        return None  # each is how some Runnable says that it has no tool calling
    return bound
