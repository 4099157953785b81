"""From the note taker's proposals to changes. One that passes the checks is saved as worded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from context_agent import limits
from context_agent.notes.changes import Action, NoteChange, Refusal
from context_agent.notes.format.dates import new_day, read_days, without_fixed_days
from context_agent.notes.format.note import PROFILE, Note
from context_agent.notes.format.placement import is_same_topic
from context_agent.notes.format.recurrence import read_rule
from context_agent.notes.format.tasks import read_day
from context_agent.notes.taking.checks import QUOTE_FAULT
from context_agent.notes.taking.exchange import Exchange, Passage
from context_agent.notes.taking.prompt import Shown
from context_agent.notes.taking.proposals import Proposal
from context_agent.text.wording import bare_words


class Quoted(NamedTuple):
    """A change, and the user's words that it rests on."""

    change: NoteChange
    passage: Passage

    @property
    def has_wording(self) -> bool:
        return self.change.action in ("add", "replace")


class Verdicts:
    """The changes that an exchange's proposals come to, and what was refused."""

    def __init__(self, proposals: Sequence[Proposal], exchange: Exchange, shown: Shown) -> None:
        self.passed: list[Quoted] = []
        self.refused: list[Refusal] = []
        self.unsaved: list[Passage] = []
        """The words whose proposals were refused."""
        self._notes, self._evidence = shown.notes, shown.evidence()
        for proposal in proposals:
            if not (passage := exchange.find(proposal.quote)):
                self._refuse(proposal, QUOTE_FAULT)
            elif isinstance(verdict := self._change(proposal, passage), NoteChange):
                self.passed.append(Quoted(verdict, passage))
            else:
                self._refuse(proposal, verdict)
                self.unsaved.append(passage)

    def _change(self, proposal: Proposal, passage: Passage) -> NoteChange | str:
        """The change, or else why there is none."""
        verb, target = proposal.verb, proposal.target
        if not verb:
            return "it names no known action"
        if verb == "add":
            return self._worded(replace(proposal, target=None), passage)
        if verb == "replace" and not target:  # the fact is still worth keeping
            if isinstance(added := self._worded(proposal, passage), NoteChange):
                self._refuse(proposal, "it replaces nothing, as it names no note that was shown")
            return added
        if not target:
            return "it names no note that was shown"
        is_todo = target.kind == "todo"
        if verb == "cancel":
            action: Action = "cancel" if is_todo else "strike"
            return NoteChange(action, target.category, target.text, target)
        if verb == "done":
            return NoteChange(verb, "todo", target.text, target) if is_todo else "it is no todo"
        if verb == "reschedule" and is_todo:
            return self._moved(proposal, target, passage)
        if verb == "reschedule" and not proposal.text and proposal.times:  # an event moves
            proposal = replace(proposal, text=without_fixed_days(target.text))
        return self._worded(replace(proposal, kind=target.category), passage)

    def _moved(self, proposal: Proposal, todo: Note, passage: Passage) -> NoteChange | str:
        day = passage.message.day
        change = self._timed(NoteChange("reschedule", "todo", todo.text, todo, said=day), proposal)
        if change.due or change.when or change.repeats:
            return change
        due = new_day(passage.text, day, todo.due)
        return replace(change, due=due) if due else "it names no new day"

    def _worded(self, proposal: Proposal, passage: Passage) -> NoteChange | str:
        text, target = proposal.text or proposal.quote, proposal.target
        if not bare_words(text):
            return "it has no text"
        if len(text) > limits.NOTE_CHARS:
            return f"a note holds at most {limits.NOTE_CHARS:,} characters"
        if fault := self._evidence.fault(text):
            return fault
        change = NoteChange(
            "replace" if target else "add",
            proposal.kind,
            text,
            target,
            source=passage.citation,
            said=passage.message.day,
        )
        change = self._timed(change, proposal)
        return replace(change, topic=self._topic(change, proposal.topic))

    def _timed(self, change: NoteChange, proposal: Proposal) -> NoteChange:
        """A field that cannot be read is left out, so that the note itself is not lost."""
        given = proposal.times
        due, when = read_day(given.get("due")), read_days(given.get("when", given.get("due")))
        repeats = read_rule(given.get("repeats"))
        for name, value in (("due", due), ("when", when), ("repeats", repeats)):
            if name in given and not value:
                self._refuse(proposal, f"its “{name}” is left out, as “{given[name]}” is unclear")
        return replace(change, due=due, when=when, repeats=repeats)

    def _topic(self, change: NoteChange, given: str | None) -> str | None:
        if change.kind == "todo":  # a todo list has headings only if its owner gives it some
            return given if any(n.status and n.topic == given for n in self._notes) else None
        # The profile is in every prompt, and nothing in it ever becomes past.
        lasts = change.kind == "note" and (change.repeats or not change.when)
        if given and is_same_topic(given, PROFILE):
            return PROFILE if lasts else None
        return given

    def _refuse(self, proposal: Proposal, reason: str) -> None:
        named = proposal.target.text if proposal.target else ""
        self.refused.append(Refusal(proposal.text or named or proposal.quote, reason))
