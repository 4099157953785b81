"""Tidying the notes: filing loose ones, rewording raw ones, merging twins, archiving what is over.

Lines are moved as they are, comments and all, and the whole is one step of the history.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from context_agent.notes.changes import NoteChange, Refusal
from context_agent.notes.format import placement
from context_agent.notes.format.citations import sealed
from context_agent.notes.format.comment import COMMENT, link_parts, origin_part
from context_agent.notes.format.edits import annotate_note, recite_note, render_item, reword_note
from context_agent.notes.format.note import LABEL_CHARS, Note
from context_agent.notes.format.outline import NoteFile
from context_agent.notes.format.tasks import finished_date
from context_agent.notes.notebook import Notebook
from context_agent.store import layout
from context_agent.store.formats.private_comments import AGENT_COMMENT, split_private
from context_agent.text.display import counted, snippet

LONG_FINISHED_DAYS = 30
_MOST_LISTED = 40
_TITLES = {"merge": "Merge into its twin:", "archive": f"Move to {layout.NOTE_ARCHIVE}:"}


class Wording(NamedTuple):
    """New words for a note, and what they rest on."""

    text: str
    citation: str


class TidyPlan(list[NoteChange]):
    """The changes that a tidy would make."""

    def __init__(self, notes: Sequence[Note], today: datetime.date) -> None:
        """The changes that need no model. `reword` and `file` add the others."""
        merged = (note for _, *others in _twins(notes) for note in others)
        super().__init__(NoteChange("merge", note.category, note.text, note) for note in merged)
        self.extend(_archivals(notes, today))
        taken = {change.target for change in self}
        self.staying = [note for note in notes if note not in taken]
        self.refused: list[Refusal] = []
        """A model's wordings that failed a check."""
        self.has_model_failed = False
        self._wordings: dict[Note, Sequence[Wording]] = {}
        # A paragraph that introduces a list is a label, and stays above it.
        labels = {title for note in notes for title in note.context}
        self.loose = [
            note
            for note in self.staying
            if note.is_loose
            and note.category != "todo"
            and (note.bullet or note.text.strip("*_:： ") not in labels)
        ]
        """The notes that are under no heading, and that this plan leaves there."""

    def reword(self, note: Note, wordings: Sequence[Wording]) -> None:
        """The first wording takes the note's line, and each further one a new line below it."""
        if (text := "; ".join(each.text for each in wordings)) != note.text:
            self.append(NoteChange("edit", note.category, text, note))
            self._wordings[note] = wordings

    def as_reworded(self, note: Note) -> Note:
        wordings = self._wordings.get(note)
        return replace(note, text="; ".join(each.text for each in wordings)) if wordings else note

    def file(self, topics: Mapping[Note, str]) -> None:
        self += (NoteChange("move", n.category, n.text, n, topic=t) for n, t in topics.items())
        self.loose = [note for note in self.loose if note not in topics]

    def __str__(self) -> str:
        groups: dict[str, list[str]] = defaultdict(list)
        for change in self:
            if change.action == "edit" and (note := change.target):
                new = "".join(f"\n    → {snippet(w.text, 300)}" for w in self._wordings[note])
                groups["Reword:"].append(f"  {snippet(note.text, 300)}{new}")
            else:
                title = _TITLES.get(change.action, f"File under {change.topic}:")
                groups[title].append(f"  {snippet(change.text)}")
        for refusal in self.refused:
            groups["Refused as new wording:"].append(f"  {refusal}")
        lines = []
        for title, group in groups.items():
            most = len(group) if title == "Reword:" else _MOST_LISTED  # no words change unseen
            more = [f"  and {len(group) - most:,} more"] if group[most:] else []
            lines += [title, *group[:most], *more]
        if self.has_model_failed:
            lines.append("The note model failed, so this tidy is incomplete. Try again later.")
        nothing = "merge or archive" if self.loose else "tidy"
        return "\n".join(lines) or f"There is nothing to {nothing}."

    def carry_out(self, notes: Notebook) -> None:
        """A note that was changed since the plan was made is left alone."""

        def edit(files: dict[str, NoteFile]) -> str:
            *own, archive = files.values()
            for file in own:
                _merge(file, self._still_planned("merge", file))
                old = self._still_planned("archive", file)
                items = placement.cut_notes(file, old)
                placement.add_items(archive, [(old[note].topic, items[note]) for note in old])
                filed = self._still_planned("move", file)
                placement.move_notes(file, {note: filed[note].topic for note in filed})
                raw = self._still_planned("edit", file)
                for note, change in reversed(raw.items()):  # so that those above keep their lines
                    _reword(file, note, self._wordings[change.target or note])
            return f"tidied {counted(len({each.target for each in self}), 'note')}"

        notes.commit(edit, layout.NOTE_ARCHIVE)

    def _still_planned(self, action: str, file: NoteFile) -> dict[Note, NoteChange]:
        """The changes of one kind in one file, by their notes as they now stand."""

        def key(note: Note) -> object:
            # A note that is to be reworded has a source, and may have been filed just now.
            return note.path, note.text, note.kind, note.struck, note.source or note.context

        planned = {key(each.target): each for each in self if each.action == action and each.target}
        return {note: change for note in file.notes if (change := planned.get(key(note)))}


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
        if note.kind == "done":
            last = finished_date(note.text) or max(
                filter(None, [note.date, note.due]), default=None
            )
            is_over = not last or (today - last).days > LONG_FINISHED_DAYS
        else:
            is_over = note.is_past(today)
        if (
            is_over
            and note.text[:LABEL_CHARS] not in above_open
            and not open_parents & set(note.context)
        ):
            title = "Finished todos" if note.status else "Past notes"
            topic = placement.heading_text(": ".join([title, *note.context]))
            yield NoteChange("archive", note.category, note.text, note, topic=topic)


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
        file.text = annotate_note(file.text, twin, *parts, private=private.replace("\n", " "))
        gone += others
    placement.cut_notes(file, gone, with_nested=False)


def _reword(file: NoteFile, note: Note, wordings: Sequence[Wording]) -> None:
    """Each line gets a citation of its own, and keeps the sources of any merged twins."""
    first, *further = wordings
    if not reword_note(file, note, first.text):
        return
    file.text = recite_note(file.text, note, sealed(first.citation, first.text))
    note = file.note_on(note.line)
    for words, citation in reversed(further):
        cited = [sealed(citation, words), *note.comment.citations[1:]]
        origin = [origin_part(note.date, cited.pop(0))] if note.date else []
        item = render_item(words, *origin, *link_parts(cited), status=note.status)
        placement.add_item_after(file, note, item)
