"""One call to a model, as a flow: adapt the request, wait, and clean up the reply."""

from collections.abc import Callable
from dataclasses import replace

from context_agent.errors import ContextAgentError, ModelError, describe
from context_agent.messages import Message
from context_agent.models.model import Model, ModelRequest, Reply, Usage
from context_agent.models.plain_text import as_text, read_calls, readable_call
from context_agent.models.replies import before_calls, split_thoughts
from context_agent.runtime.flow import Flow
from context_agent.text.tokens import Counter


def ask(
    model: Model,
    request: ModelRequest,
    count: Counter,
    deadline: float,
    on_text: Callable[[str], Flow[None]] | None = None,
) -> Flow[Reply]:
    sent = model.adapt(request)
    try:
        reply = yield from model.job(sent).perform(deadline, on_text)
    except ContextAgentError:
        raise
    except Exception as error:
        raise ModelError(f"the model {model.name} failed: {describe(error)}") from error
    text, thoughts = split_thoughts(reply.text)
    calls = [readable_call(call) for call in reply.tool_calls]
    written = as_text(Message.assistant(reply.text, calls))
    if request.tools and not sent.tools:
        text, calls = before_calls(text), read_calls(text)
    # Results find their calls by id, so a provider's repeated ids must not stay.
    if len({call.id for call in calls}) < len(calls):
        calls = [replace(call, id=f"{call.id}_{n}") for n, call in enumerate(calls)]
    usage = reply.usage or Usage(model.measure(request, count), count(written), 1, estimated=True)
    thoughts = [*reply.thoughts, *thoughts]
    return reply._replace(text=text, tool_calls=calls, usage=usage, thoughts=thoughts)


def ask_for_whole_text(
    model: Model,
    request: ModelRequest,
    count: Counter,
    deadline: float,
    add_usage: Callable[[Usage], None],
) -> Flow[str]:
    """For notes and summaries, where half must not pass for the whole, though it is paid for."""
    reply = yield from ask(model, request, count, deadline)
    add_usage(reply.usage or Usage())
    if reply.stop:
        raise ModelError(f"{model.name}: {reply.stop.reason}")
    return reply.text
