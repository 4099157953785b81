"""Notes from prompts that are stored already, by the last steps of an ordinary turn."""

from collections.abc import Collection
from contextlib import closing

from context_agent.config import AgentConfig
from context_agent.context.conversation import Conversation
from context_agent.context.turn import GivenReply, Turn
from context_agent.messages import Message, split_exchanges
from context_agent.runtime import flow


def take_notes(store: str, session: str, prompts: Collection[str], config: AgentConfig) -> None:
    """`prompts` are ids. Without an upkeep model, only cues count. No summary is made."""
    with closing(Conversation.open(store, session, config)) as conversation:
        earlier: list[Message] = []
        for exchange in split_exchanges(conversation.session.transcript.messages()):
            if exchange[0].id in prompts:
                stored = GivenReply([Message.assistant()], earlier=earlier or exchange[:1])
                flow.run(Turn(conversation, exchange[0]).run(stored))
            earlier += exchange
