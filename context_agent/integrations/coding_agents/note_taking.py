"""Notes from prompts that are stored already, by the last steps of an ordinary turn."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass

from context_agent.config import AgentConfig
from context_agent.context.conversation import Conversation
from context_agent.context.delivery import Delivery
from context_agent.context.turn import Responder, Turn
from context_agent.messages import Message, split_exchanges
from context_agent.runtime import flow
from context_agent.runtime.flow import Flow


def take_notes(store: str, session: str, prompts: Collection[str], config: AgentConfig) -> None:
    """`prompts` are ids. Without an upkeep model, only cues count. No summary is made."""
    with closing(Conversation.open(store, session, config)) as conversation:
        earlier: list[Message] = []
        for exchange in split_exchanges(conversation.session.transcript.messages()):
            if exchange[0].id in prompts:
                request = exchange[0]
                flow.run(Turn(conversation, request).run(_Stored(earlier or [request])))
            earlier += exchange


@dataclass
class _Stored(Responder):
    earlier: Sequence[Message]

    def repeats(self, delivery: Delivery) -> bool:
        return False

    def answer(self) -> Flow[Message]:
        yield from ()
        return Message.assistant()

    def save(self, last: Message) -> None:
        pass
