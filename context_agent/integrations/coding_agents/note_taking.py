"""Notes from prompts that are stored already."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from context_agent.config import AgentConfig
from context_agent.context.conversation import Conversation
from context_agent.notes.taking.exchange import Exchange
from context_agent.runtime import flow

_GUIDANCE = """\
This is a developer's talk with a coding agent, and the notes are for whoever works on the project \
next. Note as a "decision" each rule, limit, cause of a bug or failed approach that later work \
must respect, in at most 15 words. If the assistant found it and the user goes along, take the \
note's words from the assistant's turn, and quote the user's answer. Skip the tasks themselves."""


def take_notes(store: str, session_id: str, prompts: Collection[str], config: AgentConfig) -> None:
    """`prompts` are ids. Without an upkeep model, only cues count. No summary is made."""
    with closing(Conversation.open(store, session_id, config)) as conversation:
        session, upkeep = conversation.session, conversation.upkeep(conversation.session)
        version, said = session.store.version(), session.transcript.messages()
        for n, message in enumerate(said):
            if message.id in prompts:
                taker = upkeep.note_taker(Exchange.of(session, message, said[:n]), version)
                taker.model = replace(taker.model, guidance=_GUIDANCE)
                flow.run(upkeep.follow_cues(taker))
                flow.run(upkeep.after_reply(taker, None))
