"""Taking notes: at once on cues, and then with a model on each message that is waiting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import starmap

from context_agent.errors import ModelError, warn
from context_agent.notes.changes import NoteChange, Refusal
from context_agent.notes.notebook import FILES, Notebook
from context_agent.notes.taking.backlog import Backlog, Used, Waiting, recent_marks
from context_agent.notes.taking.cues import Cues
from context_agent.notes.taking.exchange import Exchange, Passage
from context_agent.notes.taking.idle_talk import is_idle_talk
from context_agent.notes.taking.model import UpkeepModel
from context_agent.notes.taking.overlaps import each_once
from context_agent.notes.taking.prompt import Shown, build_request
from context_agent.notes.taking.proposals import read_proposals
from context_agent.notes.taking.verdicts import Quoted, Verdicts
from context_agent.recall.semantic.search import SemanticSearch
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.fork import renew_after_fork
from context_agent.runtime.jobs import TimeUp
from context_agent.runtime.progress import SavedNotice
from context_agent.sessions.clearing import clear_marks
from context_agent.sessions.session import Session
from context_agent.store.history import History
from context_agent.store.versions import StoreVersion

MOST_CALLS = 5
"""After one turn."""
_FAILURES_BEFORE_DOUBT = 2

_at_work: dict[str, object] = {}
"""By message id, who in this process is asking about it. Runs may share a session."""


def _leave_work_to_parent() -> None:
    _at_work.clear()


renew_after_fork(_leave_work_to_parent)


@dataclass(frozen=True)
class _Job:
    """A waiting message as it was read at one `version` of the store."""

    waiting: Waiting
    exchange: Exchange
    version: StoreVersion


@dataclass
class NoteTaker:
    """One turn's note taking."""

    session: Session
    notebook: Notebook
    exchange: Exchange
    version: StoreVersion
    """The store's, from the start of the turn."""
    model: UpkeepModel
    semantic: SemanticSearch | None
    step: Callable[[str], None]
    saved: list[NoteChange] = field(default_factory=list)
    """Grows by each change that is made to the notes."""
    refused: list[Refusal] = field(default_factory=list)
    _unheeded: list[tuple[Passage, Refusal]] = field(default_factory=list)
    """The cues that were not acted on. The model may yet do what they ask."""

    def follow_cues(self) -> None:
        """Also lists the message as waiting for the model."""
        for earlier in self._backlog.take_unanswered():
            if earlier.message.text not in self.exchange.message.text:  # or else this is its retry
                self._heed(earlier)
        self._heed(self.exchange)

    def take(self) -> Flow[None]:
        """Work through the backlog in the order said, up to the turn's own message."""
        for _ in range(MOST_CALLS):
            for waiting in (due := (yield from blocking(self._due))):
                if _at_work.setdefault(waiting.id, self) is self:
                    break
            else:
                return
            try:
                goes_on = yield from self._take_or_pass_over(waiting, due[-1])
            finally:
                _at_work.pop(waiting.id, None)
            if not goes_on:
                return

    def report_unheeded(self) -> None:
        for _, refusal in self._unheeded:
            self.refused.append(refusal)
            self.step(SavedNotice(f"Not done: {refusal}"))

    @property
    def _backlog(self) -> Backlog:
        return Backlog(self.session)

    def _heed(self, exchange: Exchange) -> None:
        cues = Cues(exchange, self.notebook.with_tasks)
        self._unheeded += cues.refused
        try:
            self._apply([cue.change for cue in cues.found])
        finally:
            if self.model.model.does_upkeep and (cues.found or not is_idle_talk(exchange)):
                used = (Used.by(cue.change, cue.passage) for cue in cues.found)
                self._backlog.add(exchange, self.version, used)

    def _due(self) -> list[Waiting]:
        """What is said after this turn's message is left to its own turn."""
        waiting = self._backlog.read().waiting
        ids = [each.id for each in waiting]
        own = self.exchange.message.id
        return waiting[: ids.index(own) + 1] if own in ids else waiting

    def _take_or_pass_over(self, waiting: Waiting, own: Waiting) -> Flow[bool]:
        """A message that a working model keeps failing on must not hold up all the others."""
        is_in_doubt = waiting.failures >= _FAILURES_BEFORE_DOUBT and waiting != own
        try:
            yield from self._take(waiting, self.model.in_haste() if is_in_doubt else self.model)
        except (ModelError, TimeUp):
            if not is_in_doubt:
                yield from blocking(self._backlog.count_failure, waiting)
                raise
            yield from self._take(own, self.model)
            yield from blocking(self._backlog.finish, waiting)
            warn("no notes were taken on an earlier message, as the model keeps failing on it")
            return False
        return waiting != own

    def _take(self, waiting: Waiting, model: UpkeepModel) -> Flow[None]:
        if not (job := (yield from blocking(self._read, waiting))):
            return
        self.step("Taking notes")
        exchange = job.exchange
        notes = yield from blocking(self.notebook.with_tasks)
        # What a cue has saved is not shown, so that the model proposes it in its own wording.
        others = [note for note in notes if note.source != exchange.message.source]
        request, shown = yield from blocking(
            build_request, exchange, others, self.notebook.ranker, model, self.semantic
        )
        answer = yield from model.answer(request)
        yield from blocking(self._store, job, answer, shown)

    def _read(self, waiting: Waiting) -> _Job | None:
        version = self.session.store.version()
        is_as_said = not version.differs(self.version, self.session.transcript.path)
        if waiting.id == self.exchange.message.id and is_as_said:
            return _Job(waiting, self.exchange, version)
        if exchange := self._backlog.look_up(waiting.id):
            return _Job(waiting, exchange, version)
        self._backlog.finish(waiting)
        return None

    def _store(self, job: _Job, answer: str, shown: Shown) -> None:
        if (proposals := read_proposals(answer, shown.notes)) is None:
            reason = "the note taker's answer is not the JSON asked for"
            self.refused.append(Refusal(answer, reason))
        verdicts = Verdicts(proposals or (), job.exchange, shown)
        store = self.session.store
        with store.lock():
            record, version = self._backlog.read(), store.version()
            if all(each.id != job.waiting.id for each in record.waiting):
                return  # another process was quicker
            if version.differs(job.version, self.session.transcript.path):
                return  # it goes on waiting, to be read again without what was erased
            self.refused += verdicts.refused
            cleared = clear_marks(version).items() - job.waiting.cleared.items()
            wanted = [
                each
                for each in verdicts.passed
                if FILES[each.change.kind] not in dict(cleared) and self._is_in_time(each, job)
            ]
            made = self._make(wanted, verdicts.unsaved, job.exchange, record.used) if wanted else []
            self._backlog.finish(job.waiting, job.exchange, starmap(Used.by, wanted), made)
            self._unheeded = [
                (passage, refusal)
                for passage, refusal in self._unheeded
                if not any(passage.overlaps(each.passage) for each in wanted)
            ]

    def _make(
        self, wanted: list[Quoted], unsaved: list[Passage], exchange: Exchange, used: list[Used]
    ) -> list[str]:
        """Returns the marks of the new notes."""
        before = self.notebook.current()
        self._apply(each_once(wanted, unsaved, exchange, used, before))
        old = {note.plain_id for note in before}
        new = (note for note in self.notebook.current() if note.plain_id not in old)
        return recent_marks(new, exchange.message.day)

    def _apply(self, changes: Sequence[NoteChange]) -> None:
        made = self.notebook.apply(changes) if changes else []
        # Only a cue's note is ever removed, for the same in better words, and that is no news.
        reworded = {change.text for change in made if change.action == "remove"}
        made = [change for change in made if change.action != "remove"]
        by_cues = list(self.saved)
        self.saved[:] = [*(each for each in by_cues if each.text not in reworded), *made]
        if reworded and by_cues:  # an undo must not bring the cue's wording back
            described = "; ".join(map(str, self.saved or by_cues))
            History(self.session.store).join_newest(str(by_cues[0]), described)
        if made:
            self.step(SavedNotice.of(*made))

    def _is_in_time(self, quoted: Quoted, job: _Job) -> bool:
        """What is caught up cannot outdate what has been said or edited since."""
        if not (note := quoted.change.target):
            return True
        message = job.exchange.message
        is_late = message.id != self.exchange.message.id
        is_unknown = not {*recent_marks([note], message.day)} <= {*job.waiting.known}
        if message.predates(note) or (is_late and is_unknown):
            self.refused.append(Refusal(quoted.change.text, f"“{note.text}” was noted later"))
            return False
        return True
