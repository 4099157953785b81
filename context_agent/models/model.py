"""What the rest of the package knows of a model. A new kind subclasses `Model`."""

from __future__ import annotations

import io
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from context_agent.errors import ModelError
from context_agent.messages import Attachment, Message, ToolCall
from context_agent.models.alternation import alternating, with_portable_calls
from context_agent.models.plain_text import flatten, without_images, without_native_tools
from context_agent.text.tokens import Counter

if TYPE_CHECKING:  # a process that calls no model needs neither
    from context_agent.models.stops import EarlyStop
    from context_agent.runtime.jobs import Job

NEW_MESSAGE = "Now reply to my new message: "
"""Follows what is recalled for a model that `invents`, which would otherwise reply to that."""

_PATCH = 28
"""An image takes about a token for each square of this many pixels a side."""
_LEAST_IMAGE_TOKENS = 85


@dataclass(frozen=True)
class Usage:
    """Tokens used, by one call or by several."""

    input_tokens: int = 0
    output_tokens: int = 0
    calls: int = 0
    estimated: bool = False
    """Whether any of it was counted here, because the provider reported nothing."""

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.calls + other.calls,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    """Each tool's `name`, `description` and JSON Schema of `parameters`."""
    purpose: Literal["reply", "notes", "summary"] = "reply"
    streaming: bool = False
    budget: int = 0
    """The size that later requests of this kind may reach, if that is known."""


class Reply(NamedTuple):
    text: str
    tool_calls: Sequence[ToolCall] = ()
    usage: Usage | None = None
    thoughts: Sequence[str] = ()
    stop: EarlyStop | None = None
    """Why the answer is not whole, if it is not."""
    original: object = None
    """The provider's own message, to send back with the results of its calls."""


class Model(ABC):
    """A language model, whatever the caller passed as `llm`."""

    name: str
    invents: bool = False
    """Too small to be trusted with notes, summaries or its own earlier replies."""
    budget: int | None = None
    """The prompt size that suits it, if the default does not."""
    takes_images: bool = False
    """False if it is known not to."""
    most_image_tokens: int = 1600
    """Its provider scales a large image down to about this much."""
    refused_images: frozenset[str] = frozenset()
    """The names of stored images that its server would not take."""
    refuses_tools: bool = False
    """Its client takes tools, but its server does not."""
    reasons: bool = False
    """Its provider may refuse calls of this turn that come without the reasoning behind them."""

    @property
    def does_upkeep(self) -> bool:
        """Whether it takes notes and writes summaries."""
        return not self.invents

    @abstractmethod
    def job(self, request: ModelRequest) -> Job[Reply]:
        """One call, with a request that has been through `adapt`."""

    def warm_up(self) -> None:  # noqa: B027  (most models need nothing)
        """Do whatever slow thing comes before the first call, and should not count as its time."""

    def calls_tools(self, tools: Sequence[dict[str, Any]]) -> bool:
        """Whether it can be given these tools natively."""
        return False

    def adapt(self, request: ModelRequest) -> ModelRequest:
        """The request as it is sent: well formed, and with text for what the model cannot take."""
        messages, tools = request.messages, request.tools
        if not self.takes_images:
            messages = [without_images(message) for message in messages]
        if tools and not self.refuses_tools and self.calls_tools(tools):
            messages = with_portable_calls(messages)
        else:
            messages, tools = without_native_tools(messages, tools), ()
        return replace(request, messages=alternating(messages), tools=tools)

    def image_tokens(self, image: Attachment) -> int:
        import imagesize  # most turns have no image

        width, height = imagesize.get(io.BytesIO(image.data))
        if min(width, height) <= 0:
            return self.most_image_tokens
        patches = math.ceil(width / _PATCH) * math.ceil(height / _PATCH)
        return min(max(patches, _LEAST_IMAGE_TOKENS), self.most_image_tokens)

    def measure(self, request: ModelRequest, count: Counter) -> int:
        """The size of the whole request."""
        sent = self.adapt(request)
        schemas = [{"type": "function", "function": tool} for tool in sent.tools]
        images = sum(self.image_tokens(each) for m in sent.messages for each in m.attachments)
        text = count(flatten(sent.messages))
        return text + images + (count(json.dumps(schemas)) if schemas else 0)


class ExternalModel(Model):
    """Stands for the model in a caller's own loop. Prompts are built for it, and never sent."""

    name = ""
    does_upkeep = False
    takes_images = True

    def job(self, request: ModelRequest) -> Job[Reply]:
        raise ModelError("this needs a model of its own: set upkeep_llm")
