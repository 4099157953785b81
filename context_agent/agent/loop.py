"""The agent's part of a turn: ask the model and run its tools, until it answers."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial

from context_agent.agent.asking import Asker
from context_agent.context.turn import Responder, Turn, put_off_notes
from context_agent.errors import ModelError
from context_agent.messages import (
    INTERRUPTED,
    Message,
    ToolCall,
    is_recollection,
    new_id,
    was_refused,
)
from context_agent.models.model import Reply, Usage
from context_agent.models.rejections import rejects_images, status_after
from context_agent.models.replies import StreamFilter
from context_agent.notes.taking.cues import asks_to_forget
from context_agent.prompt.packing import NoRoom
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp, deadline_in
from context_agent.sessions.checkpoint import Checkpointer, ContextAggregator, add_checkpoint
from context_agent.sessions.live import warn_on_failure
from context_agent.sessions.state import RuntimeState, Status
from context_agent.store.backends.view import with_views
from context_agent.text.blobs import without_blobs
from context_agent.text.display import snippet
from context_agent.tools.toolbox import Toolbox

_FORGET_HINT = (
    " The user asks you to forget something. Its note is struck after this reply. Tell them that"
    " typing !forget and the text erases it from every file."
)


class AgentLoop(Responder):
    """Answers one turn. `parent` is the loop that called this one as a tool, if one did."""

    deadline: float

    def __init__(
        self, turn: Turn, toolbox: Toolbox, *, streaming: bool, parent: AgentLoop | None = None
    ) -> None:
        self.turn, self.conversation = turn, turn.conversation
        self.actions: Checkpointer = parent.actions if parent else Checkpointer()
        self.findings: ContextAggregator = parent.findings if parent else ContextAggregator()
        self._toolbox, self._streaming, self._parent = toolbox, streaming, parent
        self._state = turn.session.state
        self._filter = StreamFilter(hide_calls=bool(toolbox.schemas))
        self._open_calls: list[ToolCall] = []
        self._is_under_way = self._has_spoken = False
        self._failure = INTERRUPTED

    def run(self) -> Flow[str]:
        with self.turn.session.store.hiding_private(self.turn.request.content):
            reply = yield from with_views(self.turn.run(self))
        if self._streaming and not self._has_spoken and reply:  # it was held for this retry
            yield reply
        return reply

    def answer(self) -> Flow[Message]:
        asker, rounds = (yield from blocking(self._begin)), 0
        try:
            while (reply := (yield from self._ask(asker))).tool_calls and not reply.stop:
                if (rounds := rounds + 1) > self.turn.config.max_tool_iterations:
                    return (yield from self._stop("max_tool_iterations", rounds - 1, reply.text))
                yield from blocking(self._record_calls, reply)
                for call in reply.tool_calls:
                    result = yield from self._call_tool(call)
                    yield from blocking(self._record_result, call, result)
        except TimeUp:
            return (yield from self._stop("max_turn_seconds", self.turn.config.max_turn_seconds))
        except NoRoom:
            return (yield from self._stop("max_context_tokens", asker.budget))
        return _as_message(reply)

    def save(self, last: Message) -> None:
        self._step("Saving")
        self._end(last)

    def deliver(self, last: Message) -> Flow[None]:
        return self._show(self._filter.finish(last.content))

    def break_off(self) -> None:
        if self._is_under_way:
            self._state.status = Status.PAUSED
            self._close_calls("the turn was interrupted")
            last = Message("assistant", self._filter.shown, status=self._failure)
            is_telling = last.content or was_refused([last])
            self.turn.store(partial(self._end, *([last] if is_telling else [])))
            if not was_refused([last]):
                put_off_notes(self.turn.session, self.turn.config, self.turn.recorder.request.id)
        self.turn.session.save_if_due()  # a stream that was left unread may never end

    def _begin(self) -> Asker:
        turn, config, model = self.turn, self.turn.config, self.conversation.model
        self._state.status = Status.ACTIVE
        self._state.runtime = RuntimeState(request_id=new_id(), is_streaming=self._streaming)
        model.warm_up()
        self._step("Recalling")
        turn.recall()
        is_users_own = config.allow_commands is True and not self._parent
        if is_users_own and asks_to_forget(turn.request.content):
            turn.inputs = replace(turn.inputs, hint=_FORGET_HINT)
        own_deadline = deadline_in(config.max_turn_seconds)
        self.deadline = min(self._parent.deadline, own_deadline) if self._parent else own_deadline
        self._is_under_way = True
        budget, tools = self.conversation.budget, self._toolbox.schemas
        return Asker(turn, model, budget, tools, self._streaming, self._step)

    def _ask(self, asker: Asker) -> Flow[Reply]:
        self._state.runtime.iteration_count += 1
        try:
            reply = yield from asker.ask(self.deadline, self._on_text)
        except ModelError as error:
            self._failure = status_after(error)
            if self.turn.request.attachments and rejects_images(error):
                self._is_under_way = bool(self.turn.recorder.rounds)  # or else nothing is stored
                refusal = f"the model {asker.model.name} did not take the attached images"
                raise ModelError(f"{refusal}: {error.__cause__}") from error.__cause__
            raise
        self.turn.session.add_reply(reply)
        if self._parent:
            self._parent.turn.session.add_usage(reply.usage or Usage())
        if reply.tool_calls:
            yield from self._show(self._filter.finish(reply.text))
        return reply

    def _record_calls(self, reply: Reply) -> None:
        self._state.runtime.tool_calls += reply.tool_calls
        self._filter, self._open_calls = StreamFilter(hide_calls=True), list(reply.tool_calls)
        calling = Message.assistant(reply.text, reply.tool_calls)
        self.turn.recorder.add_to_rounds(replace(calling, original=reply.original))

    def _call_tool(self, call: ToolCall) -> Flow[Message]:
        self._step(f"Running {snippet(call.name, 64)}")
        with self.turn.lock.running_a_tool():
            return (yield from self._toolbox.call(call, self))

    def _record_result(self, call: ToolCall, result: Message) -> None:
        store = self.turn.session.store  # redacts before the cut, which could disguise a secret
        arguments = json.dumps(store.redact_json(call.arguments), ensure_ascii=False, default=str)
        output = snippet(without_blobs(store.redact(result.content)), 160)
        self.actions.record_action(
            self.turn.session.id if self._parent else "the agent",
            f"Called {snippet(call.name, 64)} with {snippet(without_blobs(arguments), 160)}",
            [] if is_recollection(result) else [output],
        )
        self._open_calls.remove(call)
        self.turn.recorder.add_to_rounds(result)

    def _stop(self, setting: str, limit: float, said: str = "") -> Flow[Message]:
        """The reply of a turn that has reached a limit."""
        yield from blocking(self._close_calls, f"the turn reached {setting}")
        notice = f"[Stopped: this turn reached {setting} ({limit:g}).]"
        return Message.assistant(_paragraphs(said or self._filter.shown, notice))

    def _close_calls(self, why: str) -> None:
        """Calls run in order, so only the first that is open can have begun."""
        for n, call in enumerate(list(self._open_calls)):
            outcome = "this call was not run" if n else "this call may still have run"
            result = Message.tool_result(call, f"Error: {why}; {outcome}", error=True)
            self._record_result(call, result)

    def _end(self, *last: Message) -> None:
        self._is_under_way = self._state.runtime.is_streaming = False
        self.turn.recorder.save(*last)
        done = _paragraphs(self.actions.generate_checkpoint(), self.findings.get_summary())
        if done and not (self._parent or was_refused(last) or self.turn.recorder.was_reset):
            warn_on_failure(partial(add_checkpoint, self.turn.session, done))

    def _step(self, text: str) -> None:
        self._state.debug.add(text)
        self.conversation.progress.step(f"{self.turn.session.id}: {text}" if self._parent else text)

    def _on_text(self, piece: str) -> Flow[None]:
        self._state.debug.add_raw(piece)
        return self._show(self._filter.feed(piece))

    def _show(self, text: str) -> Flow[None]:
        if text and self._streaming:
            if self._has_spoken and text == self._filter.shown:  # the start of another message
                text = f"\n\n{text}"
            self._has_spoken = True
            yield from self.turn.lock.emit(text, self.break_off)


def _as_message(reply: Reply) -> Message:
    """The model's last answer. If it is not whole, a notice says why."""
    if not reply.stop:
        return Message.assistant(reply.text)
    names = ", ".join(snippet(call.name, 64) for call in reply.tool_calls)
    not_run = f" Its call of {names} was not run." if names else ""
    text = _paragraphs(reply.text, f"[Stopped: {reply.stop.reason}.{not_run}]")
    return Message("assistant", text, status=reply.stop.status)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
