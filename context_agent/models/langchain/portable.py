"""Fitting a conversation to the model that gets it, when another provider wrote part of it.

A reply holds blocks that only its own provider's client can send back. That matters with a
fallback, and when a graph's thread goes on with another model.
"""

import re
from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from context_agent.messages import Message
from context_agent.models.langchain.messages import from_langchain, to_langchain
from context_agent.models.langchain.wrappers import AnyRunnable, first_step, reasons
from context_agent.models.plain_text import report_of

_PROVIDER = "model_provider"
_NO_PROVIDER = "context_agent"
"""Marks a reply that has lost its reasoning, and so is no provider's own any more."""


def for_model(messages: Sequence[BaseMessage], runnable: AnyRunnable) -> list[BaseMessage]:
    """The messages with other providers' replies as plain text and calls.

    A reasoning model may refuse this turn's calls without its own reasoning, so it is told of them.
    """
    model = first_step(runnable)

    def is_foreign(message: BaseMessage) -> bool:
        return _is_foreign(message, model)

    if reasons(model):
        messages = with_rounds_reported(messages, is_foreign)
    return [_plain(each) if is_foreign(each) else each for each in messages]


def with_rounds_reported(
    messages: Sequence[BaseMessage], cannot_go: Callable[[BaseMessage], bool]
) -> list[BaseMessage]:
    """This turn's tool rounds, up to the last that `cannot_go`, as words after the request.

    Later rounds stay as they are, after a request that no longer changes.
    """
    asked = max(
        (n for n, each in enumerate(messages) if isinstance(each, HumanMessage)), default=-1
    )
    replies = [n for n in range(asked + 1, len(messages)) if isinstance(messages[n], AIMessage)]
    last = max((n for n in replies if cannot_go(messages[n])), default=None)
    if asked < 0 or last is None:
        return list(messages)
    end = next((n for n in replies if n > last), len(messages))
    rounds = [read for each in messages[asked + 1 : end] if (read := from_langchain(each))]
    words, report = messages[asked].content, report_of(rounds).content
    block = {"type": "text", "text": report}
    content = f"{words}\n\n{report}" if isinstance(words, str) else [*words, block]
    request = messages[asked].model_copy(update={"content": content})
    return [*messages[:asked], request, *messages[end:]]


def _is_foreign(message: BaseMessage, model: AnyRunnable) -> bool:
    """LangChain names a client's package or class after the provider that it puts in a reply."""
    provider = message.response_metadata.get(_PROVIDER) if isinstance(message, AIMessage) else None
    clients = [
        f"{kind.__module__}.{kind.__name__}".lower()
        for kind in type(model).__mro__
        if re.match(r"langchain_(?!core\b)", kind.__module__)
    ]
    if not provider or not clients:
        return False  # a wrapper of the caller's may lead to any provider
    name = re.split(r"[\W_]", str(provider).lower())[0]
    return provider == _NO_PROVIDER or not any(name in client for client in clients)


def _plain(reply: BaseMessage) -> BaseMessage:
    plain = to_langchain(from_langchain(reply) or Message.assistant())
    changes = {"name": reply.name, "id": reply.id, "response_metadata": {_PROVIDER: _NO_PROVIDER}}
    return plain.model_copy(update=changes)
