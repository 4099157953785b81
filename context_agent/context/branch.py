"""Keeping a session on the branch that a caller holds, for callers who send their history again.

Regenerating a reply or editing a message is never announced. It shows only in a history that
stops short of what is stored. The exchanges that were left are then marked as discarded, which
takes them out of recall and takes back their notes. Both return if the caller goes back to them.
A history that is not recognised changes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from context_agent.messages import (
    DISCARDED,
    INTERRUPTED,
    Message,
    is_discarded,
    split_exchanges,
    was_refused,
)
from context_agent.notes.format.note import Note
from context_agent.notes.taking.backlog import Backlog
from context_agent.prompt.inputs import PromptInputs
from context_agent.recall.hits import Hit
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.formats.transcript import message_key
from context_agent.store.history import History
from context_agent.store.transcript import StoredMessage

_LOOK_BACK = 200
"""Stored exchanges. An edit further back than this is not recognised."""
_COMPARED = 20
"""Exchanges before the fork that must agree, for two conversations to count as the same."""

_Exchange = Sequence[StoredMessage]


class _Said(NamedTuple):
    """What stays of an exchange when a client builds it again."""

    request: str
    reply: str


class Branch:
    """Where the history that a caller holds leaves a session's transcript.

    Args:
        earlier: What the caller holds from before the present turn.
        requests: The user's messages of the present turn.
        is_whole: The caller is known to hold everything, so no history means a first turn.
    """

    def __init__(
        self,
        session: Session,
        earlier: Sequence[Message],
        requests: Sequence[Message],
        *,
        is_whole: bool = False,
    ) -> None:
        self.session, self._earlier, self._is_whole = session, earlier, is_whole
        self._asked = {self._said([each]).request for each in requests}
        self._compare()

    def hidden_from(self, inputs: PromptInputs) -> PromptInputs:
        """The inputs without what was left, which stays stored until a reply takes its place."""
        if not self.left:
            return inputs
        places = {(said.path, said.line) for exchange in self.left for said in exchange}
        sources = {self._source(exchange[0].message) for exchange in self.left}
        return replace(
            inputs,
            history=[said for said in inputs.history if (said.path, said.line) not in places],
            hits=[hit for hit in inputs.hits if (hit.path, hit.anchor) not in places],
            notes=[note for note in inputs.notes if note.source not in sources],
        )

    def follow(self) -> None:
        """Discard what the caller has left, and restore what it has gone back to."""
        if not (self.left or self._resumed):
            return
        with self.session.store.lock():
            self._compare()  # another host may have been quicker
            for exchange in self.left:
                self._discard(exchange[0].message)
            for exchange in reversed(self._resumed):
                self._restore(exchange[0].message)
            # The marks go last, so that the next turn finishes what a crash cuts short.
            self.session.transcript.mark([each[0] for each in self.left], DISCARDED)
            self.session.transcript.mark([each[0] for each in self._resumed], None)

    def _compare(self) -> None:
        self.left: list[_Exchange] = []
        """The exchanges that count now, but that the caller no longer holds. Newest first."""
        self.ongoing: list[StoredMessage] = []
        """What is stored of the present turn, such as its tool rounds so far."""
        self._resumed: list[_Exchange] = []
        self.agrees = self._find_fork() if self._earlier else self._start_over()
        """Whether the whole history is this session's, for want of a name to tell."""

    def _find_fork(self) -> bool:
        stored, held = self._past(), map(self._said, reversed(split_exchanges(self._earlier)))
        wanted: _Said | None = next(held)
        passed: list[_Exchange] = []
        for exchange in stored:
            if not (wanted and _is_same(exchange, wanted)):
                passed += [] if _is_left(exchange) else [exchange]
                continue
            self.left, passed = self.left + passed, []
            if not _is_left(exchange):
                older = [each for each in islice(stored, _COMPARED) if not _is_left(each)]
                alike = list(map(_is_same, older, held))
                # One exchange in common, such as a "thanks", is too little to discard anything for.
                return all(alike) and not (self.left and older and not alike)
            self._resumed.append(exchange)
            wanted = next(held, None)
        if not wanted and self._is_whole:
            self.left += passed
        return bool(self._resumed)

    def _start_over(self) -> bool:
        """A caller who never sends a history looks the same as one who edits its first message."""
        counting = (each for each in self._past() if not _is_left(each))
        past = list(counting if self._is_whole else islice(counting, 2))
        if self._is_whole or (len(past) == 1 and _words(past[0][0].message) in self._asked):
            self.left = past
        return bool(self.ongoing) and not past

    def _past(self) -> Iterator[_Exchange]:
        """The stored exchanges, newest first, without the present turn's own."""
        is_latest = True
        for exchange in islice(self.session.transcript.exchanges(), _LOOK_BACK):
            first, last = exchange[0].message, exchange[-1].message
            is_answered = last.role == "assistant" and not last.tool_calls and last.content
            if first.role != "user" or was_refused([last]):
                continue
            if is_discarded(first):
                yield exchange
            elif is_latest and not is_answered and _words(first) in self._asked:
                self.ongoing[:0] = exchange
            else:
                is_latest = False
                yield exchange

    def _said(self, exchange: Sequence[Message]) -> _Said:
        redact = self.session.store.redact_message
        return _Said(_words(redact(exchange[0])), _words(redact(exchange[-1])))

    def _discard(self, request: Message) -> None:
        backlog, source = Backlog(self.session), self._source(request)
        for waiting in backlog.read().waiting:
            if waiting.id == request.id:
                backlog.finish(waiting)
        description = "took back the notes of a message that was edited or regenerated"
        History(self.session.store).take_back(source, description, f"{DISCARDED} {source}")

    def _restore(self, request: Message) -> None:
        description = "restored the notes of a message that the chat went back to"
        History(self.session.store).take_back(f"{DISCARDED} {self._source(request)}", description)

    def _source(self, request: Message) -> str:
        return layout.source_of(self.session.folder, message_key(request))


def without_excerpts_of(
    inputs: PromptInputs, held: Sequence[Message], stored: Sequence[StoredMessage]
) -> PromptInputs:
    """The inputs without excerpts of what the caller holds. `stored` is known to be among that."""
    text = "\0".join(each.content for each in held)
    places = {(each.path, each.line) for each in stored}  # a call's excerpt is not its text

    def is_held(hit: Hit) -> bool:
        if (hit.path, hit.anchor) in places:
            return True
        return hit.path.startswith(f"{inputs.folder}/") and hit.text.strip("… ") in text

    def cited_by(notes: Sequence[Note]) -> dict[Note, Hit]:
        return {note: hit for note, hit in inputs.cited_by(notes).items() if not is_held(hit)}

    return replace(inputs, hits=[hit for hit in inputs.hits if not is_held(hit)], cited_by=cited_by)


def _is_left(exchange: _Exchange) -> bool:
    return is_discarded(exchange[0].message)


def _is_same(stored: _Exchange, held: _Said) -> bool:
    if _words(stored[0].message) != held.request:
        return False
    reply = _words(last := stored[-1].message)
    if last.status == INTERRUPTED:  # the two sides stopped reading at different places
        return reply.startswith(held.reply) or held.reply.startswith(reply)
    if stored[2:] and reply:  # chat apps fold a tool loop into one reply
        return held.reply.endswith(reply)
    return held.reply == reply


def _words(message: Message) -> str:
    return " ".join(message.content.split())
