"""The agent's request to its model, with the memory in it."""

import hashlib
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from context_agent.errors import needs_extra
from context_agent.integrations.langchain.history import alternating, without_thinking
from context_agent.integrations.langchain.messages import with_text
from context_agent.models.alternation import with_portable_calls
from context_agent.models.langchain import anthropic, ollama
from context_agent.models.langchain.messages import to_langchain
from context_agent.models.langchain.wrappers import first_step, with_settings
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

    @classmethod
    def of(cls, request: ModelRequest[Any], prompt: Prompt) -> "RequestWithMemory":
        added = repr((prompt.system, prompt.window, prompt.recalled))
        prompt_hash = hashlib.sha256(added.encode(errors="replace")).hexdigest()[:10]
        messages = _with_recalled(request, prompt, prompt_hash)
        model, system = _with_context(request, prompt), request.system_message
        if isinstance(messages[0], SystemMessage):  # many providers take only one system message
            messages[0] = with_text(messages[0], after=prompt.system)
        elif prompt.system:
            system = with_text(system or SystemMessage(""), after=prompt.system)
        changed = request.override(model=model, messages=messages, system_message=system)
        return cls._marked(changed, prompt.system, prompt_hash)

    def override(self, **overrides: Any) -> "RequestWithMemory":
        changed = super().override(**overrides)
        given = [changed.system_message, *changed.messages[:1]]
        text = "\n".join(each.text for each in given if isinstance(each, SystemMessage))
        # The last line is enough to tell. Middleware that only rewords the text must have its way.
        if self.instructions.rpartition("\n")[2] not in text:
            system = with_text(changed.system_message or SystemMessage(""), after=self.instructions)
            changed = ModelRequest.override(changed, system_message=system)
        return self._marked(changed, self.instructions, self.prompt_hash)

    def sign(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        """Note in a reply that thought before it called tools which prompt it was thinking of."""
        for reply in response.result:
            is_calling = isinstance(reply, AIMessage) and reply.tool_calls
            if is_calling and without_thinking(reply) is not reply:
                reply.response_metadata[_THOUGHT_UNDER] = self.prompt_hash
        return response

    @classmethod
    def _marked(
        cls, request: ModelRequest[Any], instructions: str, prompt_hash: str
    ) -> "RequestWithMemory":
        """With the cache marks that suit its model, and those that others have set by now."""
        system = [request.system_message] if request.system_message else []
        messages = anthropic.with_cache_marks(
            [*system, *request.messages],
            request.model,
            has_tools=bool(request.tools),
            settings=[request.model_settings, *(getattr(t, "extras", t) for t in request.tools)],
        )
        marked = cls.__new__(cls)
        vars(marked).update(  # `ModelRequest` warns of any assignment
            vars(request),
            system_message=messages[0] if system else None,
            messages=messages[len(system) :],
            instructions=instructions,
            prompt_hash=prompt_hash,
        )
        return marked


def _with_recalled(request: ModelRequest[Any], prompt: Prompt, prompt_hash: str) -> list[Any]:
    held: list[BaseMessage] = list(request.messages)
    asked = max((n for n, each in enumerate(held) if isinstance(each, HumanMessage)), default=-1)
    for n, message in enumerate(held):
        # Claude refuses its thinking if anything before it has changed, and what was recalled for
        # an earlier turn is no longer there. Within a turn, a restart can change what is recalled.
        if n < asked or message.response_metadata.get(_THOUGHT_UNDER, prompt_hash) != prompt_hash:
            held[n] = without_thinking(message)
    if asked >= 0:
        held[asked] = with_text(held[asked], before=prompt.recalled)
    if request.tools:
        window = with_portable_calls(prompt.window, are_past=True)
    else:
        window = without_native_tools(prompt.window, ())
    start = next((n for n, each in enumerate(held) if not isinstance(each, SystemMessage)), 0)
    held[start:start] = map(to_langchain, window)
    return alternating(held)


def _with_context(request: ModelRequest[Any], prompt: Prompt) -> Any:
    """The model, with room for the agent's own messages and for all that may be added to them."""
    if not ollama.needs_context(first_step(request.model)):
        return request.model
    own = "\n".join([request.system_prompt or "", *(each.text for each in request.messages)])
    context = ollama.context_for(estimate_tokens(own) + prompt.request.budget)
    return with_settings(request.model, num_ctx=context)
