"""The commands about sessions."""

from context_agent.context.conversation import Conversation
from context_agent.errors import ModelError
from context_agent.models.model import Usage
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp
from context_agent.sessions.checkpoint import Checkpointer, add_checkpoint, read_checkpoint
from context_agent.sessions.manager import list_sessions
from context_agent.sessions.session import session_ids
from context_agent.text.display import counted, snippet


def listing(conversation: Conversation, _: str) -> str:
    session = conversation.session
    found = list_sessions(session.store)
    return "\n".join(
        f"{'*' if each.session_id == session.id else ' '} {each.line(session.store.zone)}"
        for each in found
    )


def switch(conversation: Conversation, session_id: str) -> str:
    exists = session_id in session_ids(conversation.session.store)
    conversation.switch(session_id)
    return f"{'Resumed' if exists else 'Started'} session {session_id}."


def compact(conversation: Conversation, _: str) -> Flow[str]:
    yield from blocking(conversation.wait_for_upkeep)
    session, room = conversation.session, conversation.budget
    try:
        folded = yield from conversation.upkeep(session).fold(room, now=True)
    except TimeUp:
        return "The summary is unchanged: the model took longer than max_turn_seconds."
    except ModelError as error:
        return f"The summary is unchanged: {error}"
    if not folded:
        return (
            f"There is nothing to fold: the last {conversation.config.keep_recent} messages stay."
        )
    summary = yield from blocking(session.summary)
    return f"Folded {counted(folded, 'message')} into the summary:\n{summary.text}"


def checkpoint(conversation: Conversation, _: str) -> str:
    session, actions = conversation.session, Checkpointer()
    messages = [said.message for said in session.transcript.recent(3)]
    if lines := [f"{each.role}: {snippet(each.content, 160)}" for each in messages if each.content]:
        actions.record_action("the agent", "Got this far in the conversation", lines[-6:])
        add_checkpoint(session, actions.generate_checkpoint())
    return read_checkpoint(session) or "Nothing has been done in this session yet."


def usage(conversation: Conversation, _: str) -> str:
    state = conversation.session.state
    window, total = state.conversation, state.usage.cumulative
    return (
        f"Model: {state.current_model}\n"
        f"Last reply: {_tokens(state.usage.last_call)}\n"
        f"This session: {_tokens(total)}, in {counted(total.calls, 'call')}\n"
        f"Recent messages: {window.total_tokens:,} of {window.max_tokens:,} tokens"
    )


def _tokens(used: Usage) -> str:
    estimated = " (estimated)" if used.estimated else ""
    return f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out{estimated}"
