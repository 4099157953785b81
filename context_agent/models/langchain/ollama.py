"""Sizing Ollama's context. Its default can be 4,096 tokens, and it cuts a longer prompt unasked."""

import math

from context_agent.config import AgentConfig
from context_agent.models.langchain.wrappers import is_a

_REPLY_TOKENS = 2048
_STEP = 4096
"""Ollama loads the model again for each new size, so sizes are coarse."""


def needs_context(model: object) -> bool:
    """Whether this is an Ollama model whose context the caller has not set."""
    return _is_ollama(model) and not vars(model).get("num_ctx")


def context_for(prompt_tokens: int) -> int:
    return math.ceil((prompt_tokens + _REPLY_TOKENS) / _STEP) * _STEP


def budget_within_context(model: object) -> int | None:
    """The prompt that fits a context which the caller has set, if the default budget does not."""
    context = vars(model).get("num_ctx") if _is_ollama(model) else None
    if not isinstance(context, int) or context <= 0:
        return None
    room = context - min(_REPLY_TOKENS, context // 4)
    return room if room < AgentConfig.max_context_tokens else None


def _is_ollama(model: object) -> bool:
    return is_a(model, "ChatOllama") or is_a(model, "OllamaLLM")
