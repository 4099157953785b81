"""Keeping a transcript for an agent that shows its whole history again at every step.

The current turn is always stored. Earlier exchanges are stored only if they came
after the last turn that was finished here, so what the owner has since deleted, cleared or erased
does not come back with the next replay. Nothing records what an erasure took, so after one no
earlier exchange is stored until a turn has been finished again: any of them might hold that text.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from context_agent.context.branch import Branch, without_excerpts_of
from context_agent.context.delivery import Delivery
from context_agent.errors import DamagedFileError
from context_agent.integrations.langchain.withheld import Withheld
from context_agent.messages import INTERRUPTED, REFUSED, Message, split_exchanges
from context_agent.prompt.inputs import PromptInputs
from context_agent.sessions.recorder import (
    fingerprint,
    first_attempt,
    last_finished,
    mark_finished,
)
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.transcript import StoredMessage

_LOOK_BACK = 50
"""Exchanges. Those of other runs in the same session may lie between the steps of one turn."""


class Replay:
    """What the agent holds now, beside what a session has stored. Each message has an id."""

    def __init__(self, session: Session, thread: str, messages: Sequence[Message]) -> None:
        self._session = session
        # Threads may share a session, and each has its own unfinished turn.
        name = hashlib.sha256(f"{session.folder}\0{thread}".encode()).hexdigest()[:16]
        self._unfinished_path = f"{layout.UNFINISHED}/{name}.json"
        self.withheld = Withheld(session)
        self._split(messages)

    def _split(self, messages: Sequence[Message]) -> None:
        messages = self.withheld.left_out_of(messages)
        start = max((n for n, each in enumerate(messages) if each.role == "user"), default=0)
        while start and messages[start - 1].role == "user":
            if self.withheld.was_rejected([messages[start - 1]]):
                break
            start -= 1
        self.earlier, self.turn = messages[:start], messages[start:]
        self.requests = [message for message in self.turn if message.role == "user"]

    def branch(self) -> Branch | None:
        """At the start of a turn, what it would take the place of."""
        is_new = self.turn == self.requests and not Delivery(self._session, self.turn[-1]).held
        return Branch(self._session, self.earlier, self.requests) if is_new else None

    def record(self, status: str = INTERRUPTED) -> None:
        """Store what is new in a turn that is not over, and may never be."""
        store = self._session.store
        with store.lock():
            self._append_new()
            if status != INTERRUPTED:
                self._session.transcript.append([Message("assistant", "", status=status).stamped()])
                self.withheld.add(split_exchanges(self.turn), status)
            reached = {"through": self.turn[-1].id, "erasure": store.version().erasure}
            store.write_json(self._unfinished_path, reached)

    def finish(self) -> None:
        """Store what is new, and that the turn is over."""
        with self._session.store.lock():
            self._append_new()
            mark_finished(self._session, self.turn[-1])
            self._session.store.storage.delete(self._unfinished_path)

    def withhold_input(self, last_id: str) -> None:
        """Leave out an earlier run's input, if that run ended before the model was asked.

        A guardrail that raises leaves no other trace, and a checkpointer keeps what it blocked.
        """
        ids = [each.id for each in self.requests[:-1]]
        if last_id in ids and (unasked := self._unasked(self.turn[: ids.index(last_id) + 1])):
            self.withheld.add(unasked, REFUSED)
            self._split([*self.earlier, *self.turn])

    def give_up(self) -> None:
        """End a turn that the model has not answered. If it was never asked, nothing is stored."""
        last, unasked = split_exchanges(self.turn)[-1], self._unasked(self.turn)
        if len(last) <= 2 and last in unasked:
            self.withheld.add(unasked, REFUSED)
        elif last[-1].role == "assistant":
            self.withheld.add([last], INTERRUPTED)
            self.turn.pop()
            self.record()

    def stored_id(self, request: Message) -> str:
        """The id that a request was stored under, which for a retry is that of the first try."""
        stored = [said.message for said in self._session.transcript.recent(_LOOK_BACK)]
        ids = [each.id for each in stored if fingerprint(each) == self._as_stored(request)]
        return str(ids[-1] if ids and request.id not in ids else request.id)

    def without_held(self, inputs: PromptInputs) -> PromptInputs:
        """The inputs without the messages and excerpts that the agent holds itself."""
        held = [*self.earlier, *self.turn]
        ids = {each.id for each in [*held, *self._first_attempt()]}
        asked = {self._as_stored(each) for each in self.earlier if each.role == "user"}

        def is_older(stored: StoredMessage) -> bool:
            return stored.message.id not in ids and fingerprint(stored.message) not in asked

        # A resumed turn must recall what it did at first.
        recent = [*inputs.history, *self._session.transcript.recent(len(self.requests))]
        inputs = without_excerpts_of(inputs, held, [s for s in recent if s.message.id in ids])
        return replace(inputs, history=list(takewhile(is_older, inputs.history)))

    def _unasked(self, messages: Sequence[Message]) -> list[list[Message]]:
        """A request whose model call failed, or led to a tool, has been stored."""
        tried = {fingerprint(each) for each in self._first_attempt()}
        ids = {said.message.id for said in self._session.transcript.recent(_LOOK_BACK)}
        exchanges = (each for each in split_exchanges(messages) if each[0].id not in ids)
        return [each for each in exchanges if self._as_stored(each[0]) not in tried]

    def _append_new(self) -> None:
        new = [*self._missed(), *self._new_in_turn()]
        self._session.transcript.append([message.stamped() for message in new])

    def _stored_before_erasure(self) -> set[object]:
        """The id up to which an unfinished turn had been stored when text was last erased."""
        store = self._session.store
        try:
            reached = store.read_json(self._unfinished_path)
        except DamagedFileError:  # then the transcript alone has to tell, as it nearly always can
            return set()
        is_older = bool(reached) and reached.get("erasure") != store.version().erasure
        return {str(reached.get("through"))} if is_older else set()

    def _new_in_turn(self) -> list[Message]:
        recent = self._session.transcript.recent(_LOOK_BACK + len(self.requests))
        ids = {said.message.id for said in recent} | self._stored_before_erasure()
        last_known = max((n for n, each in enumerate(self.turn) if each.id in ids), default=-1)
        # What is sent again after a failure gets new ids, so there the words have to tell.
        tried = {
            fingerprint(m) for m in self._first_attempt() if m.role == "user" or last_known < 0
        }
        return [m for m in self.turn[last_known + 1 :] if self._as_stored(m) not in tried]

    def _first_attempt(self) -> list[Message]:
        recent = self._session.transcript.recent(len(self.requests))
        return first_attempt(self._session, self.requests, recent)

    def _missed(self) -> list[Message]:
        """Exchanges that took place without this memory: before it was added, or elsewhere."""
        exchanges = split_exchanges(self.earlier)
        version, finished = self._session.store.version(), last_finished(self._session)
        if finished.get("erasure") != version.erasure:
            return []
        if last := finished.get("through"):
            # Another conversation may have the same words, and the same ids if its caller numbers
            # the messages. Only the id that the graph gave to a reply belongs to this one alone.
            replies = [{m.id for m in each if m.role != "user"} for each in exchanges]
            seen = [n for n, ids in enumerate(replies) if last in ids]
            exchanges = exchanges[seen[-1] + 1 :] if seen else []
        elif version.was_reset(self._session.transcript.path):
            return []  # cleared or deleted, so its past is not wanted
        if not exchanges:
            return []
        stored = {fingerprint(message) for message in self._session.transcript.forwards()}
        return [m for each in exchanges if self._as_stored(each[0]) not in stored for m in each]

    def _as_stored(self, message: Message) -> tuple[object, ...]:
        return fingerprint(self._session.transcript.storable(message))
