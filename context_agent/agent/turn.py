"""The steps of an agent's turn, and their results so far. `loop.py` puts them in order."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import NoReturn

from context_agent import limits
from context_agent.context.session_lock import SessionLock
from context_agent.context.session_memory import SessionMemory
from context_agent.context.turn import Turn
from context_agent.errors import ModelError
from context_agent.messages import (
    INTERRUPTED,
    REJECTED,
    Message,
    ToolCall,
    new_id,
    was_refused,
)
from context_agent.models.calls import ask
from context_agent.models.model import IMAGE_TOKENS, Reply, Usage
from context_agent.models.rejections import (
    overflowed,
    rejects_content,
    rejects_images,
    rejects_tools,
)
from context_agent.models.replies import StreamFilter
from context_agent.prompt.packing import NoRoom, Prompt, PromptBuilder
from context_agent.prompt.window import with_images_read
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp, deadline_in
from context_agent.sessions.checkpoint import Checkpointer, ContextAggregator
from context_agent.sessions.state import RuntimeState, Status
from context_agent.sessions.state_store import SessionStateStore
from context_agent.text.blobs import warn_of_blobs, without_blobs
from context_agent.text.display import snippet
from context_agent.tools.toolbox import Toolbox
from context_agent.upkeep.cues import asks_to_forget

LIMITS = (TimeUp, NoRoom)
"""What ends a turn early without being a failure. Each names its `setting`."""

_FORGET_HINT = (
    " The user asks you to forget something. Its note is struck after this reply. Tell them that"
    " typing !forget and the text erases it from every file."
)


@dataclass
class AgentSetup:
    """What an agent brings to each turn."""

    session_memory: SessionMemory
    toolbox: Toolbox


class AgentTurn:
    """The model's and the tools' side of one turn. Making one reads all that its prompt needs."""

    def __init__(
        self,
        setup: AgentSetup,
        state_store: SessionStateStore,
        lock: SessionLock,
        request: Message,
        streaming: bool,
        parent: AgentTurn | None,
    ) -> None:
        self._owner = owner = setup.session_memory
        self.config, self.memory, self.progress = owner.config, owner.memory, owner.progress
        self.catalog, self.scope = owner.catalog, owner.scope
        self.session, self._state = state_store.session, state_store.state
        self.actions: Checkpointer = parent.actions if parent else Checkpointer()
        self.findings: ContextAggregator = parent.findings if parent else ContextAggregator()
        self._model, self._budget, self._toolbox = owner.model, owner.budget, setup.toolbox
        self._lock, self._streaming, self._parent = lock, streaming, parent
        self._filter = StreamFilter(hide_calls=bool(self._toolbox.schemas))
        self._open_calls: list[ToolCall] = []
        self._status: str | None = None
        self._refused_images = self._model.refused_images
        self._has_spoken = self._has_shrunk = self._is_over = False

        self._state.status = Status.ACTIVE
        self._state.runtime = RuntimeState(request_id=new_id(), is_streaming=streaming)
        self._model.warm_up()
        self._turn = Turn(state_store, self.config, request)
        warn_of_blobs(request.content)
        self._step("Recalling")
        self._inputs = owner.gather(self._turn)
        if self.config.allow_commands is True and not parent and asks_to_forget(request.content):
            self._inputs = replace(self._inputs, hint=_FORGET_HINT)
        self._builder = self._new_builder()
        own_deadline = deadline_in(self.config.max_turn_seconds)
        self.deadline: float = min(parent.deadline, own_deadline) if parent else own_deadline

    def ask_model(self) -> Flow[Reply]:
        """One reply. A request that the model cannot take is sent again in a form that it may."""
        self._state.runtime.iteration_count += 1
        reply = None
        while reply is None:
            prompt = yield from blocking(self._build_prompt)
            try:
                reply = yield from self._ask(prompt)
            except ModelError as error:
                if not (yield from blocking(self._ask_for_less, prompt, error)):
                    self._fail(error)
        self._model.refused_images |= self._refused_images  # it answers without them
        if self._has_shrunk and self._owner.model is self._model:
            self._owner.use_model(self._model, self._budget)
        return reply

    def text_of(self, reply: Reply) -> str:
        """The model's last answer as the turn's reply. If it is not whole, a notice says why."""
        if not reply.stop:
            return reply.text
        self._status = reply.stop.status
        names = ", ".join(snippet(call.name, 64) for call in reply.tool_calls)
        not_run = f" Its call of {names} was not run." if names else ""
        return "\n\n".join(filter(None, [reply.text, f"[Stopped: {reply.stop.reason}.{not_run}]"]))

    def record_calls(self, reply: Reply) -> None:
        self._state.runtime.tool_calls += reply.tool_calls
        self._filter, self._open_calls = StreamFilter(hide_calls=True), list(reply.tool_calls)
        calling = Message.assistant(reply.text, reply.tool_calls)
        self._turn.recorder.add_to_rounds(replace(calling, original=reply.original))

    def call_tool(self, call: ToolCall) -> Flow[Message]:
        self._step(f"Running {snippet(call.name, 64)}")
        with self._lock.running_a_tool():
            return (yield from self._toolbox.call(call, self))

    def record_result(self, call: ToolCall, result: Message) -> None:
        store = self.session.store  # redacts before the cut, which could disguise a secret
        arguments = json.dumps(store.redact_json(call.arguments), ensure_ascii=False, default=str)
        self.actions.record_action(
            self.session.id if self._parent else "the agent",
            f"Called {snippet(call.name, 64)} with {snippet(without_blobs(arguments), 160)}",
            [snippet(without_blobs(store.redact(result.content)), 160)],
        )
        self._open_calls.remove(call)
        self._turn.recorder.add_to_rounds(result)

    def stop(self, setting: str, said: str = "") -> Flow[str]:
        """The reply of a turn that has reached a limit."""
        yield from blocking(self._close_calls, f"the turn reached {setting}")
        limit = self._budget if setting == NoRoom.setting else getattr(self.config, setting)
        notice = f"[Stopped: this turn reached {setting} ({limit:g}).]"
        return "\n\n".join(filter(None, [said or self._filter.shown, notice]))

    def finish(self, reply: str) -> None:
        self._step("Saving")
        self._end([Message("assistant", reply, status=self._status)], reply)

    def save_partial(self) -> None:
        """Store what there is of a turn that failed or was left."""
        if not self._is_over:
            self._state.status = Status.PAUSED
            self._close_calls("the turn was interrupted")
            shown = self._filter.shown
            status = REJECTED if self._status == REJECTED else INTERRUPTED
            last = Message("assistant", shown, status=status)
            self._end([last] if shown or status == REJECTED else [])
        self._turn.state_store.save_if_due()  # a stream that was left unread may never end

    def show_rest(self, reply: str) -> Flow[None]:
        return self._show(self._filter.finish(reply))

    def run_upkeep(self, reply: str) -> Flow[None]:
        exchange = self._turn.exchange(Message("assistant", reply, status=self._status))
        return self._owner.run_upkeep(self._turn, exchange, self.deadline)

    def _step(self, text: str) -> None:
        self._state.debug.add(text)
        self.progress.step(f"{self.session.id}: {text}" if self._parent else text)

    def _new_builder(self) -> PromptBuilder:
        most = min(self._budget // IMAGE_TOKENS, limits.IMAGES) if self._model.takes_images else 0
        stored = self.session.transcript.attachments
        history = with_images_read(self._inputs.history, stored, most, self._refused_images)
        inputs = replace(self._inputs, history=history)
        return PromptBuilder(inputs, self._model, self.config, self._toolbox.schemas)

    def _build_prompt(self) -> Prompt:
        rounds = self._turn.recorder.rounds
        return self._owner.build_prompt(self._turn, self._builder, self._budget, rounds)

    def _ask_for_less(self, prompt: Prompt, error: ModelError) -> bool:
        """Give up what the error says is too much, and return whether there was such a thing."""
        sent = self._model.adapt(prompt.request)
        earlier_images = {image.name for each in prompt.window for image in each.attachments}
        if not self._has_shrunk and overflowed(error):
            self._has_shrunk, self._budget = True, min(self._budget, prompt.report.tokens) // 2
            self._step("The prompt was too long for the model; trying with less")
        elif sent.tools and rejects_tools(error):
            self._model.refuses_tools = True
            self._step("The model takes no tools; describing them in text")
        elif earlier_images and (rejects_images(error) or rejects_content(error)):
            self._refused_images |= earlier_images
            self._builder = self._new_builder()
            self._step("The request was rejected; trying without the earlier images")
        else:
            return False
        return True

    def _fail(self, error: ModelError) -> NoReturn:
        """Raise the error, having settled what `save_partial` is to store."""
        if rejects_content(error):
            self._status = REJECTED
        if self._inputs.attachments and rejects_images(error):
            self._is_over = not self._turn.recorder.rounds  # so that nothing of the turn is stored
            refusal = f"the model {self._model.name} did not take the attached images"
            raise ModelError(f"{refusal}: {error.__cause__}") from error.__cause__
        raise error

    def _ask(self, prompt: Prompt) -> Flow[Reply]:
        self._step("Asking the model")
        request = replace(prompt.request, streaming=self._streaming)
        count = self.config.token_counter
        reply = yield from ask(self._model, request, count, self.deadline, self._on_text)
        self._turn.state_store.add_reply(reply)
        if self._parent:
            self._parent._turn.state_store.add_usage(reply.usage or Usage())
        if reply.tool_calls:
            yield from self.show_rest(reply.text)
        return reply

    def _on_text(self, piece: str) -> Flow[None]:
        self._state.debug.add_raw(piece)
        return self._show(self._filter.feed(piece))

    def _show(self, text: str) -> Flow[None]:
        if text and self._streaming:
            if self._has_spoken and text == self._filter.shown:  # the start of another message
                text = f"\n\n{text}"
            self._has_spoken = True
            yield from self._lock.emit(text, self.save_partial)

    def _close_calls(self, why: str) -> None:
        """Calls run in order, so only the first that is open can have begun."""
        for n, call in enumerate(list(self._open_calls)):
            outcome = "this call was not run" if n else "this call may still have run"
            result = Message.tool_result(call, f"Error: {why}; {outcome}", error=True)
            self.record_result(call, result)

    def _end(self, last: list[Message], reply: str | None = None) -> None:
        self._is_over, self._state.runtime.is_streaming = True, False
        done = [self.actions.generate_checkpoint(), self.findings.get_summary()]
        checkpoint = "" if self._parent or was_refused(last) else "\n\n".join(filter(None, done))
        self._turn.finish(lambda: self._turn.recorder.save(*last), reply, checkpoint)
