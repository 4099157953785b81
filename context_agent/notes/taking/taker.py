"""Taking notes: at once on cues, and then with a model on each message that is waiting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from context_agent.errors import ModelError, warn
from context_agent.notes.changes import NoteChange, Refusal
from context_agent.notes.format.note import FILES
from context_agent.notes.notebook import Notebook
from context_agent.notes.taking.backlog import Backlog, Used, Waiting, recent_marks
from context_agent.notes.taking.cues import Cues
from context_agent.notes.taking.exchange import Exchange, Passage, UserMessage
from context_agent.notes.taking.idle_talk import is_idle_talk
from context_agent.notes.taking.model import UpkeepModel
from context_agent.notes.taking.overlaps import each_once
from context_agent.notes.taking.prompt import build_request
from context_agent.notes.taking.proposals import read_proposals
from context_agent.notes.taking.verdicts import Verdicts
from context_agent.recall.semantic.search import SemanticSearch
from context_agent.runtime.flow import Flow, blocking
from context_agent.runtime.jobs import TimeUp
from context_agent.runtime.progress import SavedNotice
from context_agent.sessions.clearing import clear_marks
from context_agent.sessions.session import Session
from context_agent.store.history import History
from context_agent.store.versions import StoreVersion

MOST_CALLS = 5
"""After one turn."""
_FAILURES_BEFORE_DOUBT = 2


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
        """Work through the backlog in the order said, up to the turn's own message.

        A message that a working model keeps failing on must not hold up all the others.
        """
        for _ in range(MOST_CALLS):
            if not (due := (yield from blocking(self._due))):
                return
            first, own = due[0], due[-1]
            is_in_doubt = first.failures >= _FAILURES_BEFORE_DOUBT and first != own
            try:
                yield from self._take(first, self.model.in_haste() if is_in_doubt else self.model)
            except (ModelError, TimeUp):
                if not is_in_doubt:
                    yield from blocking(self._backlog.count_failure, first)
                    raise
                yield from self._take(own, self.model)
                yield from blocking(self._backlog.finish, first)
                warn("no notes were taken on an earlier message, as the model keeps failing on it")
                return
            if first == own:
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
                self._backlog.add(exchange, self.version, list(map(Used.by, cues.found)))

    def _due(self) -> list[Waiting]:
        """What is said after this turn's message is left to its own turn."""
        waiting = self._backlog.read().waiting
        ids = [each.id for each in waiting]
        own = self.exchange.message.id
        return waiting[: ids.index(own) + 1] if own in ids else waiting

    def _take(self, waiting: Waiting, model: UpkeepModel) -> Flow[None]:
        version, exchange = yield from blocking(self._read, waiting)
        if not exchange:
            yield from blocking(self._backlog.finish, waiting)
            return
        self.step("Taking notes")
        notes = yield from blocking(self.notebook.with_tasks)
        # What a cue has saved is not shown, so that the model proposes it in its own wording.
        others = [note for note in notes if note.source != exchange.message.source]
        request, shown = yield from blocking(
            build_request, exchange, others, self.notebook.ranker, model, self.semantic
        )
        answer = yield from model.answer(request)
        if (proposals := read_proposals(answer)) is None:
            self.refused.append(
                Refusal(answer, "the note taker's answer is not the JSON asked for")
            )
        verdicts = yield from blocking(Verdicts, proposals or (), exchange, shown)
        yield from blocking(self._store, verdicts, waiting, exchange, version)

    def _read(self, waiting: Waiting) -> tuple[StoreVersion, Exchange | None]:
        version = self.session.store.version()
        is_as_said = not version.differs(self.version, self.session.transcript.path)
        is_own = waiting.id == self.exchange.message.id and is_as_said
        return version, self.exchange if is_own else self._backlog.look_up(waiting.id)

    def _store(
        self, verdicts: Verdicts, waiting: Waiting, exchange: Exchange, read_at: StoreVersion
    ) -> None:
        with self.session.store.lock():
            record, version = self._backlog.read(), self.session.store.version()
            if all(each.id != waiting.id for each in record.waiting):
                return  # another thread or process was quicker
            if version.differs(read_at, self.session.transcript.path):
                return  # it goes on waiting, to be read again without what was erased
            self.refused += verdicts.refused
            cleared = dict(clear_marks(version).items() - waiting.cleared.items())
            wanted = [
                each
                for each in verdicts.passed
                if FILES[each.change.kind] not in cleared
                and self._is_in_time(each.change, exchange.message, waiting)
            ]
            made: list[str] = []
            if wanted:
                before = self.notebook.current()
                self._apply(each_once(wanted, verdicts.unsaved, exchange, record.used, before))
                old = {note.plain_id for note in before}
                new = (note for note in self.notebook.current() if note.plain_id not in old)
                made = recent_marks(new, exchange.message.day)
            self._backlog.finish(waiting, exchange, list(map(Used.by, wanted)), made)
        self._unheeded = [
            (passage, refusal)
            for passage, refusal in self._unheeded
            if not any(each.touches(passage) for each in wanted)
        ]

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

    def _is_in_time(self, change: NoteChange, message: UserMessage, waiting: Waiting) -> bool:
        """What is caught up cannot outdate what has been said or edited since."""
        if not (note := change.target):
            return True
        is_late = message.id != self.exchange.message.id
        is_unknown = not {*recent_marks([note], message.day)} <= {*waiting.known}
        if message.predates(note) or (is_late and is_unknown):
            self.refused.append(Refusal(change.text, f"“{note.text}” was noted later"))
            return False
        return True
