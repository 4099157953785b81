"""Sizing Ollama's context. Its default can be 4,096 tokens, and it cuts a longer prompt unasked."""

import math
from typing import Any

from context_agent.config import AgentConfig
from context_agent.models.langchain.wrappers import AnyRunnable, is_a, models_in, with_models

_REPLY_TOKENS = 2048
_STEP = 4096
"""Ollama loads the model again for each new size, so sizes are coarse."""


def needs_context(runnable: AnyRunnable) -> bool:
    """Whether it is, or may fall back to, an Ollama model whose context the caller has not set."""
    return any(map(_lacks_context, models_in(runnable)))


def with_context(runnable: AnyRunnable, prompt_tokens: int) -> Any:
    """A copy in which each such model has room for the prompt and a reply."""
    size = {"num_ctx": math.ceil((prompt_tokens + _REPLY_TOKENS) / _STEP) * _STEP}
    return with_models(runnable, lambda m: m.model_copy(update=size) if _lacks_context(m) else m)


def budget_within_context(model: object) -> int | None:
    """The prompt that fits a context which the caller has set, if the default budget does not."""
    context = vars(model).get("num_ctx") if _is_ollama(model) else None
    if not isinstance(context, int) or context <= 0:
        return None
    room = context - min(_REPLY_TOKENS, context // 4)
    return room if room < AgentConfig.max_context_tokens else None


def _lacks_context(model: object) -> bool:
    return _is_ollama(model) and not vars(model).get("num_ctx")


def _is_ollama(model: object) -> bool:
    return is_a(model, "ChatOllama") or is_a(model, "OllamaLLM")
