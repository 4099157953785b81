"""The agent's request to its model, with the memory in it."""

import hashlib
import json
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from context_agent.errors import needs_extra
from context_agent.integrations.langchain.history import (
    Filter,
    well_formed_request,
    without_thinking,
)
from context_agent.integrations.langchain.messages import with_text
from context_agent.models.langchain import ollama
from context_agent.models.langchain.cache_marks import with_cache_marks
from context_agent.models.langchain.portable import for_model, with_rounds_reported
from context_agent.models.plain_text import without_native_tools
from context_agent.prompt.packing import Prompt
from context_agent.text.tokens import estimate_tokens

with needs_extra("langchain", "MemoryMiddleware"):
    from langchain.agents.middleware import ModelRequest, ModelResponse

_THOUGHT_UNDER = "context_agent_prompt"
"""The key in a reply's metadata for a hash of what had been added to its request."""


class RequestWithMemory(ModelRequest[Any]):
    """A request that keeps the memory's instructions when later middleware sets a system prompt."""

    instructions = ""
    prompt_hash = ""
    size = 0
    """The tokens of the agent's own messages, and of all that may be added to them."""

    @classmethod
    def of(
        cls, request: ModelRequest[Any], prompt: Prompt, sendable: Filter
    ) -> "RequestWithMemory":
        """`sendable` picks those of the agent's own messages that the model may get."""
        added = repr((prompt.system, prompt.window, prompt.recalled))
        prompt_hash = hashlib.sha256(added.encode(errors="replace")).hexdigest()[:10]
        messages = _with_recalled(request, prompt, prompt_hash, sendable)
        system = request.system_message
        if isinstance(messages[0], SystemMessage):  # many providers take only one system message
            messages[0] = with_text(messages[0], after=prompt.system)
        elif prompt.system:
            system = with_text(system or SystemMessage(""), after=prompt.system)
        changed = request.override(messages=messages, system_message=system)
        size = _own_tokens(request) + prompt.request.budget
        return cls._fitted(changed, prompt.system, prompt_hash, size)

    def override(self, **overrides: Any) -> "RequestWithMemory":
        changed = super().override(**overrides)
        given = [changed.system_message, *changed.messages[:1]]
        text = "\n".join(each.text for each in given if isinstance(each, SystemMessage))
        # The last line is enough to tell. Middleware that only rewords the text must have its way.
        if self.instructions.rpartition("\n")[2] not in text:
            system = with_text(changed.system_message or SystemMessage(""), after=self.instructions)
            changed = ModelRequest.override(changed, system_message=system)
        return self._fitted(changed, self.instructions, self.prompt_hash, self.size)

    def sign(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        """Note in a reply that thought before it called tools which prompt it was thinking of."""
        for reply in response.result:
            is_calling = isinstance(reply, AIMessage) and reply.tool_calls
            if is_calling and without_thinking(reply) is not reply:
                reply.response_metadata[_THOUGHT_UNDER] = self.prompt_hash
        return response

    @classmethod
    def _fitted(
        cls, request: ModelRequest[Any], instructions: str, prompt_hash: str, size: int
    ) -> "RequestWithMemory":
        """Fitted to its model, which later middleware may change: messages, marks and context."""
        model = request.model
        if ollama.needs_context(model):
            schemas = json.dumps([convert_to_openai_tool(each) for each in request.tools])
            model = ollama.with_context(model, size + estimate_tokens(schemas))
        system = [request.system_message] if request.system_message else []
        messages = with_cache_marks(
            [*system, *for_model(request.messages, model)],
            model,
            has_tools=bool(request.tools),
            settings=[request.model_settings, *(getattr(t, "extras", t) for t in request.tools)],
        )
        marked = cls.__new__(cls)
        vars(marked).update(  # `ModelRequest` warns of any assignment
            vars(request),
            model=model,
            size=size,
            system_message=messages[0] if system else None,
            messages=messages[len(system) :],
            instructions=instructions,
            prompt_hash=prompt_hash,
        )
        return marked


def _with_recalled(
    request: ModelRequest[Any], prompt: Prompt, prompt_hash: str, sendable: Filter
) -> list[Any]:
    held: list[BaseMessage] = list(request.messages)
    asked = max((n for n, each in enumerate(held) if isinstance(each, HumanMessage)), default=-1)
    if asked >= 0:
        # Claude refuses its thinking if anything before it has changed, and what was recalled for
        # an earlier turn is no longer there.
        held[:asked] = map(without_thinking, held[:asked])
        held[asked] = with_text(held[asked], before=prompt.recalled)
    window = prompt.window if request.tools else without_native_tools(prompt.window, ())

    def has_stale_thinking(reply: BaseMessage) -> bool:
        """Within a turn, a restart can change what is recalled."""
        return bool(reply.response_metadata.get(_THOUGHT_UNDER, prompt_hash) != prompt_hash)

    return with_rounds_reported(well_formed_request(held, window, sendable), has_stale_thinking)


def _own_tokens(request: ModelRequest[Any]) -> int:
    texts = [request.system_prompt or "", *(each.text for each in request.messages)]
    return estimate_tokens("\n".join(texts))
