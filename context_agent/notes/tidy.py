"""Tidying the notes: filing loose ones, rewording raw ones, merging twins, archiving what is over.

Lines are moved as they are, comments and all, and the whole is one step of the history.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from context_agent.notes.changes import Action, NoteChange, Refusal
from context_agent.notes.draft import Draft
from context_agent.notes.format import placement
from context_agent.notes.format.citations import sealed
from context_agent.notes.format.comment import COMMENT, link_parts
from context_agent.notes.format.edits import annotate_note, recite_note, reword_note
from context_agent.notes.format.note import FILES, LABEL_CHARS, Note
from context_agent.notes.format.outline import NoteFile
from context_agent.notes.format.tasks import FINISHED, day_in
from context_agent.store import layout
from context_agent.store.formats.private_comments import AGENT_COMMENT, split_private
from context_agent.store.history import History
from context_agent.store.store import Revision, Store
from context_agent.text.display import counted, snippet

LONG_FINISHED_DAYS = 30
_MOST_LISTED = 40
_TITLES = {"merge": "Merge into its twin:", "archive": f"Move to {layout.NOTE_ARCHIVE}:"}


class TidyPlan(list[NoteChange]):
    """The changes that a tidy would make. A note that is reworded has an "edit" for each fact."""

    def __init__(self, notes: Sequence[Note], today: datetime.date) -> None:
        """The changes that need no model."""
        merged = (note for _, *others in _twins(notes) for note in others)
        super().__init__(NoteChange("merge", note.category, note.text, note) for note in merged)
        self.extend(_archivals(notes, today))
        taken = {change.target for change in self}
        self.staying = [note for note in notes if note not in taken]
        self.refused: list[Refusal] = []
        """A model's wordings that failed a check."""
        self.has_model_failed = False

    @property
    def loose(self) -> list[Note]:
        """The notes that are under no heading, and that this plan leaves there."""
        # A paragraph that introduces a list is a label, and stays above it.
        labels, filed = {title for n in self.staying for title in n.context}, self.by_note("move")
        return [
            note
            for note in self.staying
            if note.is_loose and note.category != "todo" and note not in filed
            if note.bullet or note.text.strip("*_:： ") not in labels
        ]

    def by_note(self, action: Action) -> dict[Note, list[NoteChange]]:
        changes: dict[Note, list[NoteChange]] = {}
        for change in self:
            if change.action == action and change.target:
                changes.setdefault(change.target, []).append(change)
        return changes

    def __str__(self) -> str:
        lines = ["Reword:"] if (reworded := self.by_note("edit")) else []
        for note, edits in reworded.items():  # in full, so that no words change unseen
            lines += [
                f"  {snippet(note.text, 300)}",
                *(f"    → {snippet(e.text, 300)}" for e in edits),
            ]
        groups: dict[str, list[object]] = defaultdict(list)
        for change in (each for each in self if each.action != "edit"):
            title = _TITLES.get(change.action, f"File under {change.topic}:")
            groups[title].append(snippet(change.text))
        for refusal in self.refused:
            groups["Refused as new wording:"].append(refusal)
        for title, group in groups.items():
            more = [f"and {len(group) - _MOST_LISTED:,} more"] if group[_MOST_LISTED:] else []
            lines += [title, *(f"  {each}" for each in [*group[:_MOST_LISTED], *more])]
        if self.has_model_failed:
            lines.append("The note model failed, so this tidy is incomplete. Try again later.")
        nothing = "merge or archive" if self.loose else "tidy"
        return "\n".join(lines) or f"There is nothing to {nothing}."

    def carry_out(self, store: Store) -> None:
        """A note that was changed since the plan was made is left alone."""

        def plan() -> tuple[str, list[Revision]]:
            draft = Draft(store, {})
            for file in map(draft.file, FILES.values()):
                _merge(file, self._still_planned("merge", file))
                old = self._still_planned("archive", file)
                items = placement.cut_notes(file, old)
                archived = [(changes[0].topic, items[note]) for note, changes in old.items()]
                placement.add_items(draft.file(layout.NOTE_ARCHIVE), archived)
                filed = self._still_planned("move", file)
                placement.move_notes(file, {note: filed[note][0].topic for note in filed})
                raw = self._still_planned("edit", file)
                for note in reversed(raw):  # so that those above keep their lines
                    _reword(draft, note, *raw[note])
            return f"tidied {counted(len({e.target for e in self}), 'note')}", draft.revisions()

        History(store).commit(plan)

    def _still_planned(self, action: Action, file: NoteFile) -> dict[Note, list[NoteChange]]:
        """The changes of one kind in one file, by their notes as they now stand."""

        def key(note: Note) -> object:
            # A note that is to be reworded has a source, and may have been filed just now.
            return note.path, note.text, note.kind, note.struck, note.source or note.context

        planned = {key(note): changes for note, changes in self.by_note(action).items()}
        return {note: planned[key(note)] for note in file.notes if key(note) in planned}


def _twins(notes: Sequence[Note]) -> list[list[Note]]:
    """The groups of notes that say the same of the same thing. The first of each stays."""
    groups: dict[object, list[Note]] = defaultdict(list)
    parents = {(note.path, title) for note in notes for title in note.context}
    for n in notes:
        if n.bullet and not n.has_ended and (n.path, n.text[:LABEL_CHARS]) not in parents:
            groups[n.path, n.status, n.subject, n.words_key, *n.days].append(n)
    return [sorted(each, key=lambda n: (not n.in_profile, n.is_loose)) for each in groups.values()]


def _archivals(notes: Sequence[Note], today: datetime.date) -> Iterator[NoteChange]:
    # A finished task stays with the open one that it lies under, or that lies under it.
    open_todos = [note for note in notes if note.kind == "todo"]
    open_parents = {note.text[:LABEL_CHARS] for note in open_todos}
    above_open = {title for note in open_todos for title in note.context}
    for note in notes:
        is_apart = note.text[:LABEL_CHARS] not in above_open and open_parents.isdisjoint(
            note.context
        )
        if is_apart and (_is_long_finished(note, today) or note.is_past(today)):
            title = "Finished todos" if note.status else "Past notes"
            topic = placement.heading_text(": ".join([title, *note.context]))
            yield NoteChange("archive", note.category, note.text, note, topic=topic)


def _is_long_finished(note: Note, today: datetime.date) -> bool:
    last = day_in(note.text, FINISHED) or max(filter(None, [note.date, note.due]), default=None)
    return note.kind == "done" and (not last or (today - last).days > LONG_FINISHED_DAYS)


def _merge(file: NoteFile, planned: Collection[Note]) -> None:
    """The twin that stays takes over the others' comments, and their sources for `forget`."""
    lines, gone = file.text.split("\n"), []
    for twin, *alike in _twins(file.notes):
        if not (others := [note for note in alike if note in planned]):
            continue
        own = "\n".join(line for note in others for line in lines[note.line - 1 : note.last_line])
        own, private = split_private(own)
        cited = [each for note in others for each in note.comment.citations]
        replaced = [each for note in others for each in note.comment.replaces]
        parts = link_parts((each for each in cited if each not in twin.comment.citations), replaced)
        parts += map(str.strip, COMMENT.findall(re.sub(AGENT_COMMENT, "", own)))
        annotate_note(file, twin, *parts, private=private.replace("\n", " "))
        gone += others
    placement.cut_notes(file, gone, with_nested=False)


def _reword(draft: Draft, note: Note, first: NoteChange, *further: NoteChange) -> None:
    """Each line gets a citation of its own, and keeps the sources of any merged twins."""
    if reword_note(file := draft.file(note.path), note, first.text):
        recite_note(file, note := file.note_on(note.line), sealed(first.source or "", first.text))
        for change in reversed(further):
            item = draft.item(change, *link_parts(note.comment.citations[1:]))
            placement.add_item_after(file, note, item)
