"""The agent's loop: one turn, from the user's words to the reply.

This is a flow (see `runtime/flow.py`): it does no I/O, but yields requests for a sync or an async
driver to carry out. `AgentTurn` holds the steps and what they have produced so far.
"""

from context_agent.agent.turn import LIMITS, AgentSetup, AgentTurn
from context_agent.context.delivery import Delivery
from context_agent.context.session_lock import SessionLock
from context_agent.messages import Message
from context_agent.runtime.flow import Abandoned, Flow, blocking
from context_agent.sessions.state_store import SessionStateStore
from context_agent.store.backends.view import with_views


def take_turn(
    setup: AgentSetup, request: Message, *, streaming: bool, parent: AgentTurn | None = None
) -> Flow[str]:
    """The turn belongs to the session that is open now, even if a stream is read only later."""
    state_store = setup.session_memory.state_store
    return with_views(_take_turn(setup, state_store, request, streaming, parent))


def _take_turn(
    setup: AgentSetup,
    state_store: SessionStateStore,
    request: Message,
    streaming: bool,
    parent: AgentTurn | None,
) -> Flow[str]:
    memory = setup.session_memory

    def new_turn() -> Flow[str]:
        turn = yield from blocking(AgentTurn, setup, state_store, lock, request, streaming, parent)
        try:
            reply = yield from _answer(turn)
            yield from blocking(turn.finish, reply)
        except (Exception, Abandoned, KeyboardInterrupt):
            yield from blocking(turn.save_partial)
            raise
        yield from turn.show_rest(reply)
        yield from turn.run_upkeep(reply)
        return reply

    with SessionLock(state_store.session, memory.config) as lock:
        yield from lock.acquire()
        delivery = yield from blocking(Delivery, state_store.session, request)
        if not delivery.held:
            return (yield from delivery.holding_on_timeout(state_store.saving_when_due(new_turn())))
        reply = yield from memory.redeliver(state_store, delivery)
    if streaming:
        yield reply
    return reply


def _answer(turn: AgentTurn) -> Flow[str]:
    """Ask the model, and run its tools, until it answers or the turn reaches a limit."""
    rounds = 0
    try:
        while (reply := (yield from turn.ask_model())).tool_calls and not reply.stop:
            if (rounds := rounds + 1) > turn.config.max_tool_iterations:
                return (yield from turn.stop("max_tool_iterations", reply.text))
            yield from blocking(turn.record_calls, reply)
            for call in reply.tool_calls:
                result = yield from turn.call_tool(call)
                yield from blocking(turn.record_result, call, result)
    except LIMITS as limit:
        return (yield from turn.stop(limit.setting))
    return turn.text_of(reply)
