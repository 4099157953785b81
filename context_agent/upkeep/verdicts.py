"""From a model's proposals to changes. The model judges meaning, and this checks the source.

A proposal counts only if its quote is in the user's own words. Its meaning is overruled in one
case: what says that it holds for a time is added, and strikes no lasting note.
"""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace

from context_agent.memory.note_changes import NoteChange
from context_agent.memory.report import Refusal
from context_agent.store.formats.note import PROFILE, Note
from context_agent.store.formats.note_dates import new_day, without_days, without_fixed_days
from context_agent.store.formats.tasks import with_due
from context_agent.text.languages import note_words
from context_agent.text.terms import terms
from context_agent.text.wording import is_temporary, repeat_key
from context_agent.upkeep.clauses import Claim
from context_agent.upkeep.cues import Cue
from context_agent.upkeep.exchange import Exchange
from context_agent.upkeep.proposals import Proposal
from context_agent.upkeep.quotes import Passage, Quotes


class Verdicts:
    """The changes that an exchange's proposals come to, and what was refused."""

    def __init__(
        self,
        proposals: Sequence[Proposal],
        exchange: Exchange,
        cues: Sequence[Cue],
        notes: Sequence[Note],
    ) -> None:
        self.changes: list[NoteChange] = []
        self.refused: list[Refusal] = []
        self._exchange, self._cues, self._notes = exchange, cues, notes
        self._quotes = Quotes(exchange)
        found = [(proposal, self._quotes.find(_claim(proposal))) for proposal in proposals]
        self._passages = [passage for _, passage in found if passage]
        for proposal, passage in found:
            if not passage:
                self._refuse(proposal, "its quote is not in your own words")
            elif not proposal.verb:
                self._refuse(proposal, "it names no known action")
            elif change := self._change(proposal, passage):
                self.changes.append(change)
        self.changes = [self._absorbed(change) for change in self.changes]

    def _absorbed(self, change: NoteChange) -> NoteChange:
        """A new note that another starts with is merged into it, in the profile if either is."""
        if change.action != "add" or any(cue.change.text == change.text for cue in self._cues):
            return change
        saved = [
            c for c in self.changes if c.action in ("add", "replace") and c.kind == change.kind
        ]
        start = re.compile(rf"{re.escape(change.text)}(?:[.,;] |。| and )")
        text = max((c.text for c in saved if start.match(c.text)), key=len, default=change.text)
        is_pinned = any(c.topic == PROFILE and text.startswith(c.text) for c in saved)
        return replace(change, text=text, topic=PROFILE if is_pinned else change.topic)

    def _change(self, proposal: Proposal, passage: Passage) -> NoteChange | None:
        verb, target, said = proposal.verb, proposal.target, self._quotes.text(passage)
        cue = self._cue_for(passage)
        if verb == "add" or (verb == "replace" and not target):
            return self._addition(proposal, passage, cue)
        if not target:
            self._refuse(proposal, "it names no note that was shown")
            return None
        if verb in ("done", "cancel", "forget") and target.kind == "todo":
            return NoteChange("done" if verb == "done" else "cancel", "todo", target.text, target)
        if verb == "forget" or (cue and cue.is_removal):
            return NoteChange("strike", target.category, target.text, target)
        if verb == "done":
            self._refuse(proposal, f"“{target.text}” is no open todo")
            return None
        day = self._quotes.message(passage).day
        if target.kind == "todo" and (due := _new_day(proposal, said, day)):
            task = set(terms(without_days(proposal.text, day)))
            is_same_task = task <= set(terms(f"{target.text} {note_words.MOVING_WORDS}"))
            if verb == "reschedule" or is_same_task:
                return NoteChange("reschedule", "todo", with_due(target.text, due), target)
        is_lasting = target.kind == "note" and not target.days and not is_temporary(target.text)
        if is_lasting and self._quotes.is_temporary(passage):
            self._refuse(proposal, f"it holds only for a time, so “{target.text}” stays")
            return self._addition(replace(proposal, target=None), passage, cue)
        added = self._addition(replace(proposal, kind=target.category), passage, cue)
        return added and replace(added, action="replace", target=target)

    def _addition(self, proposal: Proposal, passage: Passage, cue: Cue | None) -> NoteChange | None:
        kind, message = proposal.kind, self._quotes.message(passage)
        text = self._quotes.note(passage, self._passages)
        if cue and cue.change.action != "add":
            return None  # "Forget that I smoke" has been carried out, and is no fact
        if cue:  # it is saved already, in the user's words, and may yet be filed or replace a note
            text = cue.change.text
            kind = kind if proposal.verb != "add" and proposal.target else cue.change.kind
        if message is not self._exchange.message and self._is_outdated(text):
            self._refuse(proposal, "it quotes an earlier message, which was since outdated")
            return None
        topic = proposal.topic
        if topic == PROFILE and (kind != "note" or self._quotes.is_temporary(passage)):
            topic = None
        if kind == "todo" and not any(n.topic == topic and n.status for n in self._notes):
            topic = None  # a todo list is short, and has headings only if its owner gives it some
        return NoteChange("add", kind, text, topic=topic, source=message.source, said=message.day)

    def _cue_for(self, passage: Passage) -> Cue | None:
        """The cue that has dealt with the quoted words, if one has."""
        quoted = set(terms(passage.claim.quote))

        def shared(cue: Cue) -> float:
            own = set(terms(cue.words))
            return len(quoted & own) / max(min(len(quoted), len(own)), 1)

        near = (c for c in self._cues if c.first <= passage.last and passage.first <= c.last)
        best = max(near, key=shared, default=None)
        return best if best and shared(best) > 0.5 else None

    def _is_outdated(self, text: str) -> bool:
        key = repeat_key(text)
        return any(repeat_key(old.text) == key for note in self._notes for old in note.earlier)

    def _refuse(self, proposal: Proposal, reason: str) -> None:
        named = proposal.target.text if proposal.target else ""
        self.refused.append(Refusal(proposal.text or named or proposal.quote, reason))


def _claim(proposal: Proposal) -> Claim:
    replaced = proposal.target if proposal.verb != "add" else None
    is_todo = (replaced.category if replaced else proposal.kind) == "todo"
    return Claim(proposal.quote, without_fixed_days(proposal.text).strip().rstrip("."), is_todo)


def _new_day(proposal: Proposal, said: str, day: datetime.date) -> datetime.date | None:
    """By the quote first, as its sentence may move several todos."""
    old = proposal.target.due if proposal.target else None
    return new_day(proposal.quote, day, old) or new_day(said, day, old)
