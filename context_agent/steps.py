"""The steps of one turn, and what they have produced so far. `turn.py` puts them in order.

Whatever a turn produces is stored once, however it ends: tool calls and results as they happen, and
the user's message with the first of those or with the reply.
"""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from context_agent.errors import ModelError, StoreError
from context_agent.flow import Flow, blocking
from context_agent.gate import Ticket
from context_agent.jobs import deadline_in
from context_agent.messages import Message, ToolCall, new_id, split_exchanges
from context_agent.models.calls import ask, overflowed
from context_agent.models.model import Reply, Usage
from context_agent.models.replies import Unveiler
from context_agent.prompt.material import gather
from context_agent.prompt.packing import Packer, budget_for, room_for_window
from context_agent.sessions.books import keep_books
from context_agent.sessions.checkpoint import Checkpointer, ContextAggregator, add_checkpoint
from context_agent.sessions.state import RuntimeState, Status
from context_agent.store import layout
from context_agent.store.document import unify_line_ends
from context_agent.store.store import ERASED
from context_agent.store.transcript import Said
from context_agent.store.transcript_format import message_key
from context_agent.terminal import snippet
from context_agent.upkeep.note_taker import Exchange

if TYPE_CHECKING:
    from context_agent.conversation import Conversation


class Turn:
    def __init__(
        self, conversation: Conversation, text: str, *, streaming: bool, parent: Turn | None = None
    ) -> None:
        self.conversation = conversation
        self.parent = parent
        self.config, self.memory = conversation.config, conversation.memory
        self.catalog = conversation.catalog
        self.books = conversation.books
        self.session, self.state = self.books.session, self.books.state
        self.scope = conversation.scope
        self.deadline: float = parent.deadline if parent else float("inf")
        self.actions: Checkpointer = parent.actions if parent else Checkpointer()
        self.findings: ContextAggregator = parent.findings if parent else ContextAggregator()
        self._model, self._toolbox = conversation.model, conversation.toolbox
        self._streaming = streaming
        self._ticket = Ticket(
            f"{self.session.store.storage.location}/{self.session.folder}", self.salvage
        )
        self._request = Message.user(text).stamped()
        self._unsaved = [self._request]
        self._rounds: list[Message] = []
        self._open_calls: list[ToolCall] = []
        self._unveiler = Unveiler(hide_calls=bool(self._toolbox.schemas))
        self._has_spoken = self._is_over = False
        self._reply = self._before = ""
        self._budget = budget_for(self._model, self.config)
        self._marks: dict[str, object] = {}

    def wait_for_session(self) -> Flow[Ticket]:
        return self._ticket.wait(deadline_in(self.config.max_turn_seconds))

    def gather(self) -> None:
        """Read all that could go into the prompt, from the files as they are now."""
        self.state.status = Status.ACTIVE
        self.state.runtime = RuntimeState(request_id=new_id(), is_streaming=self._streaming)
        keep_books(self.books.catch_up)
        self._model.warm_up()
        self._step("Recalling")
        self._marks = self.session.store.marks()
        skills = self.conversation.router.choose(self._request.content)
        material = gather(
            self._request.content,
            self.session,
            self.memory._recall,
            self.config,
            self.scope,
            skills,
        )
        history = self._resume(list(material.history))
        if history and history[-1].message.role == "assistant":
            self._before = history[-1].message.content
        material = replace(material, history=history)
        self._packer = Packer(material, self._model, self.config, self._toolbox.schemas)
        self.deadline = min(self.deadline, deadline_in(self.config.max_turn_seconds))

    def ask_model(self) -> Flow[Reply]:
        self.state.runtime.iteration_count += 1
        try:
            return (yield from self._ask())
        except ModelError as error:
            if not overflowed(error) or self._budget != budget_for(self._model, self.config):
                raise
            self._budget = min(self._budget, self._prompt.report.tokens) // 2
            self._step("The prompt was too long for the model; trying with less")
            return (yield from self._ask())

    def record_calls(self, reply: Reply) -> None:
        self._open_calls = list(reply.tool_calls)
        self.state.runtime.tool_calls += reply.tool_calls
        self._unveiler = Unveiler(hide_calls=True)
        self._record(Message.assistant(reply.text, reply.tool_calls))

    def call_tool(self, call: ToolCall) -> Flow[Message]:
        self._step(f"Running {snippet(call.name, 64)}")
        return self._toolbox.call(call, self)

    def record_result(self, call: ToolCall, result: Message) -> None:
        self._open_calls.remove(call)
        arguments = json.dumps(call.arguments, ensure_ascii=False, default=str)
        redact = self.session.store.redact  # before the cut, which could disguise a secret
        self.actions.record_action(
            self.session.id if self.parent else "the agent",
            f"Called {snippet(call.name, 64)} with {snippet(redact(arguments), 160)}",
            [snippet(redact(result.content), 160)],
        )
        self._record(result)

    def stop(self, limit: str, said: str = "") -> Flow[str]:
        """The reply of a turn that has reached a limit."""
        yield from blocking(self._close_calls, f"the turn reached {limit}")
        notice = f"[Stopped: this turn reached {limit} ({getattr(self.config, limit):g}).]"
        return "\n\n".join(filter(None, [said or self._unveiler.shown, notice]))

    def finish(self, reply: str) -> None:
        self._step("Saving")
        self._reply = reply
        try:
            self._end(Message.assistant(reply))
        except StoreError as error:
            error.reply = reply
            raise

    def salvage(self) -> None:
        """Store what there is of a turn that failed or was left."""
        if not self._is_over:
            self.state.status = Status.PAUSED
            self._close_calls("the turn was interrupted")
            partial = self._unveiler.shown
            self._end(Message("assistant", partial, status="interrupted") if partial else None)

    def show_rest(self) -> Flow[None]:
        return self._show(self._unveiler.finish(self._reply))

    def upkeep(self) -> Flow[None]:
        takes_notes = self.config.enable_structured_notes and not self.parent
        redact = self.session.store.redact  # first, as a note could reword a secret's label
        exchange = Exchange(redact(self._request.content), redact(self._reply), self._before)
        upkeep, key = self.conversation.upkeep(self.books), message_key(self._request)
        self.conversation.last_saved = upkeep.saved
        if takes_notes:
            yield from upkeep.keep_cues(exchange.said, key)
        room = room_for_window(self._prompt, self._budget)
        work = upkeep.after_reply(exchange if takes_notes else None, key, self._marks, room)
        yield from self.conversation.do_upkeep(work, self.books)

    def _step(self, text: str) -> None:
        self.state.debug.add(text)
        self.conversation.progress.step(f"{self.session.id}: {text}" if self.parent else text)

    def _ask(self) -> Flow[Reply]:
        self._prompt = yield from blocking(self._packer.pack, self._budget, self._rounds)
        if not self.parent:
            self.memory._last_prompt = self._prompt.report
            self.memory._erasure_before_prompt = self._marks.get(ERASED)
        self._step("Asking the model")
        request = replace(self._prompt.request, streaming=self._streaming)
        count = self.config.token_counter
        reply = yield from ask(self._model, request, count, self.deadline, self._on_text)
        self.books.answered(reply)
        if self.parent:
            self.parent.books.spend(reply.usage or Usage())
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
            yield from self._ticket.hand_out("\n\n" * starts_anew + text)

    def _resume(self, history: list[Said]) -> list[Said]:
        """A request that is repeated after a failure goes on where it broke off."""
        last = split_exchanges([said.message for said in history])[-1] if history else []
        stored = self.session.transcript.storable(self._request).content
        if not last or last[0] != Message.user(unify_line_ends(stored)):
            return history
        if last[-1].role == "assistant" and not (last[-1].tool_calls or last[-1].status):
            return history  # it was answered, so the user is simply asking again
        self._request = replace(last[0], content=self._request.content, id=message_key(last[0]))
        self._unsaved = []
        self._rounds = [each for each in last[1:] if each.role == "tool" or each.tool_calls]
        return history[: -len(last)]

    def _close_calls(self, why: str) -> None:
        for call in list(self._open_calls):
            self.record_result(call, Message.tool_result(call, f"Error: {why}", error=True))

    def _record(self, message: Message | None) -> None:
        if message:
            self._rounds.append(message)
            self._unsaved.append(message.stamped())
        self.session.transcript.append(self._unsaved)
        self._unsaved = []

    def _end(self, last: Message | None) -> None:
        self._is_over, self.state.runtime.is_streaming = True, False
        self._record(last)
        keep_books(self._keep_books)

    def _keep_books(self) -> None:
        done = [self.actions.generate_checkpoint(), self.findings.get_summary()]
        if any(done) and not self.parent:
            add_checkpoint(self.session, "\n\n".join(filter(None, done)))
        self.session.store.ensure(*layout.NOTE_FILES, self.session.path(layout.SUMMARY))
        self.books.save()
