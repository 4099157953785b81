"""The steps of one turn, and what they have produced so far. `turn.py` puts them in order."""

from __future__ import annotations

import json
from dataclasses import replace

from context_agent.context.session_lock import SessionLock
from context_agent.context.session_memory import Conversation
from context_agent.errors import ModelError, StoreError
from context_agent.messages import Message, ToolCall, new_id
from context_agent.models.calls import ask, overflowed
from context_agent.models.model import Reply, Usage
from context_agent.models.replies import StreamFilter
from context_agent.prompt.packing import NoRoom, PromptBuilder
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp, deadline_in
from context_agent.sessions.checkpoint import Checkpointer, ContextAggregator, add_checkpoint
from context_agent.sessions.recorder import TurnRecorder
from context_agent.sessions.state import RuntimeState, Status
from context_agent.sessions.state_store import warn_on_failure
from context_agent.store import layout
from context_agent.store.formats.transcript import message_key
from context_agent.text.display import snippet
from context_agent.upkeep.note_taker import Exchange

LIMITS = (TimeUp, NoRoom)
"""What ends a turn early without being a failure. Each names its `setting`."""


class Turn:
    def __init__(
        self, conversation: Conversation, text: str, *, streaming: bool, parent: Turn | None = None
    ) -> None:
        self.conversation = conversation
        self.parent = parent
        self.config, self.memory = conversation.config, conversation.memory
        self.catalog, self.scope = conversation.catalog, conversation.scope
        self.state_store = conversation.state_store
        self.session, self.state = self.state_store.session, self.state_store.state
        self.ticket = SessionLock(
            f"{self.session.store.storage.location}/{self.session.folder}", self.save_partial
        )
        self.deadline: float = parent.deadline if parent else float("inf")
        self.actions: Checkpointer = parent.actions if parent else Checkpointer()
        self.findings: ContextAggregator = parent.findings if parent else ContextAggregator()
        self._model, self._toolbox = conversation.model, conversation.toolbox
        self._text, self._streaming = text, streaming
        self._unveiler = StreamFilter(hide_calls=bool(self._toolbox.schemas))
        self._has_spoken = self._has_shrunk = self._is_over = False
        self._reply = ""
        self._window_room: int | None = None

    def wait_for_session(self) -> Flow[None]:
        # A turn may take its whole limit, and then has yet to be saved.
        return self.ticket.wait(2 * self.config.max_turn_seconds + 1)

    def gather(self) -> None:
        """Read all that could go into the prompt, from the files as they are now."""
        self.state.status = Status.ACTIVE
        self.state.runtime = RuntimeState(request_id=new_id(), is_streaming=self._streaming)
        warn_on_failure(self.state_store.reload)
        self._model.warm_up()
        self._step("Recalling")
        self._version = self.session.store.version()
        inputs = self.conversation.gather(self._text, self.session)
        # A sub-agent's task must not be recalled as something that the user said.
        request = Message.user(self._text, name="calling agent" if self.parent else None)
        self._record = TurnRecorder(self.session, request, inputs.history)
        inputs = replace(inputs, history=self._record.history)
        self._packer = PromptBuilder(inputs, self._model, self.config, self._toolbox.schemas)
        self._budget = self.conversation.budget
        self.deadline = min(self.deadline, deadline_in(self.config.max_turn_seconds))

    def ask_model(self) -> Flow[Reply]:
        self.state.runtime.iteration_count += 1
        try:
            return (yield from self._ask())
        except ModelError as error:
            if self._has_shrunk or not overflowed(error):
                raise
        self._has_shrunk, self._budget = True, min(self._budget, self._prompt.report.tokens) // 2
        self._step("The prompt was too long for the model; trying with less")
        reply = yield from self._ask()
        self.conversation.lower_budget(self._model, self._budget)
        return reply

    def record_calls(self, reply: Reply) -> None:
        self.state.runtime.tool_calls += reply.tool_calls
        self._unveiler = StreamFilter(hide_calls=True)
        self._record.add_calls(Message.assistant(reply.text, reply.tool_calls))

    def call_tool(self, call: ToolCall) -> Flow[Message]:
        self._step(f"Running {snippet(call.name, 64)}")
        return self._toolbox.call(call, self)

    def record_result(self, call: ToolCall, result: Message) -> None:
        store = self.session.store  # redacts before the cut, which could disguise a secret
        arguments = json.dumps(store.redact_json(call.arguments), ensure_ascii=False, default=str)
        self.actions.record_action(
            self.session.id if self.parent else "the agent",
            f"Called {snippet(call.name, 64)} with {snippet(arguments, 160)}",
            [snippet(store.redact(result.content), 160)],
        )
        self._record.add_result(call, result)

    def stop(self, setting: str, said: str = "") -> Flow[str]:
        """The reply of a turn that has reached a limit."""
        yield from blocking(self._close_calls, f"the turn reached {setting}")
        limit = self._budget if setting == NoRoom.setting else getattr(self.config, setting)
        notice = f"[Stopped: this turn reached {setting} ({limit:g}).]"
        return "\n\n".join(filter(None, [said or self._unveiler.shown, notice]))

    def finish(self, reply: str) -> None:
        self._step("Saving")
        self._reply = reply
        try:
            self._end(Message.assistant(reply))
        except StoreError as error:
            error.reply = reply
            raise

    def save_partial(self) -> None:
        """Store what there is of a turn that failed or was left."""
        if not self._is_over:
            self.state.status = Status.PAUSED
            self._close_calls("the turn was interrupted")
            partial = self._unveiler.shown
            self._end(Message("assistant", partial, status="interrupted") if partial else None)

    def show_rest(self) -> Flow[None]:
        return self._show(self._unveiler.finish(self._reply))

    def upkeep(self) -> Flow[None]:
        earlier = [said.message for said in self._record.history[-1:]]
        before = "".join(message.content for message in earlier if message.role == "assistant")
        takes_notes = self.config.enable_structured_notes and not self.parent
        return self.conversation.keep_up(
            self.state_store,
            Exchange(self._text, self._reply, before) if takes_notes else None,
            message_key(self._record.request),
            self._version,
            self._window_room if self.config.enable_compaction else None,
            self.deadline,
        )

    def _step(self, text: str) -> None:
        self.state.debug.add(text)
        self.conversation.progress.step(f"{self.session.id}: {text}" if self.parent else text)

    def _ask(self) -> Flow[Reply]:
        self._prompt = yield from blocking(self._packer.pack, self._budget, self._record.rounds)
        self._window_room = self._prompt.window_room
        if not self.parent:
            self.conversation.explain(self._prompt.report, self._version)
        self._step("Asking the model")
        request = replace(self._prompt.request, streaming=self._streaming)
        count = self.config.token_counter
        reply = yield from ask(self._model, request, count, self.deadline, self._on_text)
        self.state_store.answered(reply)
        if self.parent:
            self.parent.state_store.add_usage(reply.usage or Usage())
        if reply.tool_calls:
            yield from self._show(self._unveiler.finish(reply.text))
        return reply

    def _on_text(self, piece: str) -> Flow[None]:
        self.state.debug.add_raw(piece)
        return self._show(self._unveiler.feed(piece))

    def _show(self, text: str) -> Flow[None]:
        if text and self._streaming:
            starts_anew = self._has_spoken and text == self._unveiler.shown
            self._has_spoken = True
            yield from self.ticket.emit("\n\n" * starts_anew + text)

    def _close_calls(self, why: str) -> None:
        """Calls run in order, so only the first that is open can have begun."""
        for n, call in enumerate(list(self._record.open_calls)):
            outcome = "this call was not run" if n else "this call may still have run"
            self.record_result(
                call, Message.tool_result(call, f"Error: {why}; {outcome}", error=True)
            )

    def _end(self, last: Message | None) -> None:
        self._is_over, self.state.runtime.is_streaming = True, False
        self._record.save(last)
        warn_on_failure(self._keep_books)

    def _keep_books(self) -> None:
        done = [self.actions.generate_checkpoint(), self.findings.get_summary()]
        if any(done) and not self.parent and not self._record.was_reset:
            add_checkpoint(self.session, "\n\n".join(filter(None, done)))
        self.session.store.ensure(*layout.NOTE_FILES, self.session.path(layout.SUMMARY))
        self.state_store.save()
