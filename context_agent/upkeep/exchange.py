"""What notes are taken from, and what is said when none is."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from context_agent.caches import cached_property
from context_agent.upkeep.claims import sentences

QUOTABLE = 2
"""How many of the user's earlier messages a note may quote."""


class UserMessage(NamedTuple):
    text: str
    source: str
    """How a note cites it."""
    day: datetime.date


class Sentence(NamedTuple):
    """One of the user's own sentences, and the message that holds it."""

    text: str
    message: UserMessage


@dataclass(frozen=True)
class Exchange:
    """The user's message, and what stands around it."""

    message: UserMessage
    reply: str = ""
    before: str = ""
    """The assistant's previous message."""
    earlier: Sequence[UserMessage] = ()
    """The user's earlier messages in the window, oldest first."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Those that a note may quote, in the order said. The message's own come last."""
        messages = [*self.earlier[-QUOTABLE:], self.message]
        return [Sentence(text, each) for each in messages for text in sentences(each.text)]

    @cached_property
    def start(self) -> int:
        """Where the message's own sentences start among `sentences`."""
        return sum(each.message is not self.message for each in self.sentences)
