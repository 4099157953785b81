"""The model as upkeep uses it: within a budget and a deadline, and with its usage counted."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from context_agent.errors import ContextAgentError
from context_agent.messages import Message
from context_agent.models.calls import ask_for_whole_text
from context_agent.models.model import Model, ModelRequest, Usage
from context_agent.runtime.flow import Flow
from context_agent.text.tokens import Counter, largest

T = TypeVar("T")


@dataclass(frozen=True)
class UpkeepModel:
    """Measures and sends the requests for notes."""

    model: Model
    budget: int
    count: Counter
    deadline: Callable[[], float]
    add_usage: Callable[[Usage], None]
    redact: Callable[[Message], Message]
    guidance: str = ""
    """A further paragraph of the note taker's instructions, for one kind of conversation."""

    def fits(self, request: ModelRequest) -> bool:
        return self.model.measure(request, self.count) <= self.budget

    def in_haste(self) -> "UpkeepModel":
        """With half the time, so that another call can follow one that never ends."""
        return replace(self, deadline=lambda: (time.monotonic() + self.deadline()) / 2)

    def answer(self, request: ModelRequest) -> Flow[str]:
        request = replace(request, messages=list(map(self.redact, request.messages)))
        return ask_for_whole_text(self.model, request, self.count, self.deadline(), self.add_usage)

    def answer_for_most(
        self, notes: Sequence[T], request: Callable[[Sequence[T]], ModelRequest]
    ) -> Flow[tuple[Sequence[T], str]]:
        """As many of the first notes as a request has room for, and its answer."""
        if not (batch := notes[: largest(len(notes), lambda n: self.fits(request(notes[:n])))]):
            raise ContextAgentError(
                f"no note fits {self.budget:,} tokens; raise max_context_tokens"
            )
        return batch, (yield from self.answer(request(batch)))
