"""One call to a model, as a flow: adapt the request, wait, and clean up the reply."""

import re
from collections.abc import Callable
from dataclasses import replace

from context_agent.errors import ContextAgentError, ModelError, describe
from context_agent.messages import Message
from context_agent.models.model import Model, ModelRequest, Reply, Usage
from context_agent.models.plain_text import as_text, read_calls
from context_agent.models.replies import before_calls, split_thoughts
from context_agent.runtime.flow import Flow
from context_agent.text.tokens import Counter

_OVERFLOW = re.compile(
    r"ContextOverflow|ContextWindowExceeded|context[_ ]length[_ ]exceeded|maximum context length"
    r"|exceeds? (?:the )?(?:available |model's |maximum )*context|prompt is too long"
    r"|input (?:is )?too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)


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
    calls = reply.tool_calls
    if request.tools and not sent.tools:
        text, calls = before_calls(text), read_calls(text)
    # Results find their calls by id, so a provider's repeated ids must not stay.
    if len({call.id for call in calls}) < len(calls):
        calls = [replace(call, id=f"{call.id}_{n}") for n, call in enumerate(calls)]
    written = as_text(Message.assistant(reply.text, reply.tool_calls))
    usage = reply.usage or Usage(model.measure(request, count), count(written), 1, estimated=True)
    return Reply(text, calls, usage, [*reply.thoughts, *thoughts])


def overflowed(error: ModelError) -> bool:
    """Whether the provider said that the request was too long for the model."""
    kinds = " ".join(kind.__name__ for kind in type(error.__cause__).__mro__)
    return bool(_OVERFLOW.search(f"{kinds} {error}"))
