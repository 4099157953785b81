"""From the note taker's proposals to changes. One that passes the checks is saved as worded."""

from collections.abc import Iterable
from dataclasses import replace

from context_agent import limits
from context_agent.notes.changes import Action, NoteChange, Refusal
from context_agent.notes.format.dates import new_day, read_days, without_fixed_days
from context_agent.notes.format.note import PROFILE, Note, NoteKind, topic_key
from context_agent.notes.format.recurrence import read_rule
from context_agent.notes.format.tasks import read_day
from context_agent.notes.taking.checks import QUOTE_FAULT
from context_agent.notes.taking.exchange import Exchange, Passage, Quoted
from context_agent.notes.taking.prompt import Shown
from context_agent.notes.taking.proposals import Proposal, read_topic
from context_agent.text.wording import bare_words

_KINDS: dict[str, NoteKind] = {"todo": "todo", "task": "todo", "decision": "decision"}
ACTIONS: dict[str, Action] = {
    **dict.fromkeys(["replace", "update", "correct"], "replace"),
    **dict.fromkeys(["done", "tick", "complete"], "done"),
    **dict.fromkeys(["cancel", "forget", "remove", "delete", "strike"], "cancel"),
    **dict.fromkeys(["reschedule", "postpone"], "reschedule"),
    "add": "add",
}


class Verdicts:
    """The changes that an exchange's proposals come to, and what was refused."""

    def __init__(self, proposals: Iterable[Proposal], exchange: Exchange, shown: Shown) -> None:
        self.passed: list[Quoted] = []
        self.refused: list[Refusal] = []
        self.unsaved: list[Passage] = []
        """The words whose proposals were refused."""
        self._notes = {str(n): note for n, note in enumerate(shown.notes, 1)}
        self._evidence = shown.evidence()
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
        action, target = ACTIONS.get(proposal.action.lower()), self._notes.get(proposal.note)
        if not action:
            return "it names no known action"
        if action == "replace" and not target:  # the fact is still worth keeping
            self._refuse(proposal, "it replaces nothing, as it names no note that was shown")
            action = "add"
        if action == "add":
            return self._worded(proposal, passage, None)
        if not target:
            return "it names no note that was shown"
        change = NoteChange(action, target.category, target.text, target, said=passage.message.day)
        if action == "cancel":
            return change if target.kind == "todo" else replace(change, action="strike")
        if action == "done":
            return change if target.kind == "todo" else "it is no todo"
        if action == "reschedule" and target.kind == "todo":
            change = self._timed(change, proposal)
            if change.due or change.when or change.repeats:
                return change
            due = new_day(passage.text, passage.message.day, target.due)
            return replace(change, due=due) if due else "it names no new day"
        if action == "reschedule" and (proposal.due or proposal.when or proposal.repeats):
            proposal = proposal._replace(text=proposal.text or without_fixed_days(target.text))
        return self._worded(proposal, passage, target)

    def _worded(self, proposal: Proposal, passage: Passage, old: Note | None) -> NoteChange | str:
        if not bare_words(text := proposal.text or proposal.quote):
            return "it has no text"
        if len(text) > limits.NOTE_CHARS:
            return f"a note holds at most {limits.NOTE_CHARS:,} characters"
        if fault := self._evidence.fault(text):
            return fault
        kind = old.category if old else _KINDS.get(proposal.kind.lower(), "note")
        change = self._timed(NoteChange("replace" if old else "add", kind, text, old), proposal)
        topic = self._topic(change, proposal.topic)
        return replace(change, topic=topic, source=passage.citation, said=passage.message.day)

    def _timed(self, change: NoteChange, proposal: Proposal) -> NoteChange:
        """A field that cannot be read is left out, so that the note itself is not lost."""
        due, when = read_day(proposal.due), read_days(proposal.when or proposal.due)
        repeats = read_rule(proposal.repeats)
        for name, value in (("due", due), ("when", when), ("repeats", repeats)):
            if not value and (given := getattr(proposal, name)):
                self._refuse(proposal, f"its “{name}” is left out, as “{given}” is unclear")
        return replace(change, due=due, when=when, repeats=repeats)

    def _topic(self, change: NoteChange, given: str) -> str | None:
        notes = self._notes.values()
        if change.kind == "todo":  # a todo list has headings only if its owner gives it some
            return given if any(note.status and note.topic == given for note in notes) else None
        if topic_key(given) == topic_key(PROFILE):  # nothing in the profile ever becomes past
            return (
                PROFILE if change.kind == "note" and (change.repeats or not change.when) else None
            )
        return read_topic(given, {title for note in notes for title in note.context})

    def _refuse(self, proposal: Proposal, reason: str) -> None:
        named = self._notes[proposal.note].text if proposal.note in self._notes else ""
        self.refused.append(Refusal(proposal.text or named or proposal.quote, reason))
