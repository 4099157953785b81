"""Tidying the notes: filing loose ones, rewording raw ones, merging twins, archiving what is over.

Lines are moved as they are, comments and all, and the whole is one step of the history.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from context_agent.memory.note_changes import NoteChange
from context_agent.memory.notes import NoteStore
from context_agent.memory.report import Refusal
from context_agent.memory.twins import twin_key
from context_agent.store import layout
from context_agent.store.formats import note_placement as placement
from context_agent.store.formats.citations import sealed
from context_agent.store.formats.note import LABEL_CHARS, Note
from context_agent.store.formats.note_comment import AGENT_COMMENT, COMMENT, link_parts, origin_part
from context_agent.store.formats.note_edits import (
    annotate_note,
    recite_note,
    render_item,
    reword_note,
)
from context_agent.store.formats.notes import ReadOutline
from context_agent.store.formats.private_comments import split_private
from context_agent.store.formats.tasks import finished_date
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
        super().__init__([*_merges(notes), *_archivals(notes, today)])
        taken = {change.target for change in self}
        self.staying = [note for note in notes if note not in taken]
        self.refused: list[Refusal] = []
        """A model's wordings that failed a check."""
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
        return "\n".join(lines) or "There is nothing to tidy."

    def carry_out(self, notes: NoteStore) -> None:
        """A note that was changed since the plan was made is left alone."""

        read = notes.outline

        def edit(texts: dict[str, str]) -> tuple[str, dict[str, str]]:
            *paths, archive = texts
            for path in paths:
                texts[path] = _merged(
                    texts[path], path, self._still_planned("merge", texts[path], path, read), read
                )
                old = self._still_planned("archive", texts[path], path, read)
                texts[path], items = placement.cut_items(texts[path], path, old, read=read)
                for topic, group in _by_topic(old).items():
                    moved = [items[note] for note in group]
                    texts[archive] = placement.add_items(
                        texts[archive], archive, moved, topic, read=read
                    )
                filed = _by_topic(self._still_planned("move", texts[path], path, read))
                texts[path] = placement.move_notes(texts[path], path, filed, read=read)
                raw = self._still_planned("edit", texts[path], path, read)
                for note, change in reversed(raw.items()):  # so that those above keep their lines
                    wordings = self._wordings[change.target or note]
                    texts[path] = _reworded(texts[path], note, wordings, read)
            return f"tidied {counted(len({each.target for each in self}), 'note')}", texts

        notes.commit(edit, layout.NOTE_ARCHIVE)

    def _still_planned(
        self, action: str, text: str, path: str, read: ReadOutline
    ) -> dict[Note, NoteChange]:
        """The changes of one kind in one file, by their notes as they now stand."""
        planned = {c.target.id: c for c in self if c.action == action and c.target}
        notes = read(text, path).notes
        found = ((note, planned.get(note.id) or planned.get(note.former_id)) for note in notes)
        return {
            n: c for n, c in found if c and c.target and not n.struck and n.kind == c.target.kind
        }


def _merges(notes: Sequence[Note]) -> Iterator[NoteChange]:
    groups: dict[object, list[Note]] = defaultdict(list)
    parents = {(note.path, title) for note in notes for title in note.context}
    for note in notes:
        if (
            note.bullet
            and note.kind != "done"
            and (note.path, note.text[:LABEL_CHARS]) not in parents
        ):
            groups[note.path, note.status, twin_key(note)].append(note)
    for twins in groups.values():
        _, *others = sorted(twins, key=lambda note: (not note.in_profile, note.is_loose))
        yield from (NoteChange("merge", note.category, note.text, note) for note in others)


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


def _merged(text: str, path: str, merged: Mapping[Note, NoteChange], read: ReadOutline) -> str:
    """The twin that stays takes over the others' comments, and their sources for `forget`."""
    notes, lines = read(text, path).notes, text.split("\n")
    staying = {twin_key(n): n for n in notes if not n.has_ended and n not in merged}
    gone: dict[Note, list[Note]] = defaultdict(list)
    for note in merged:
        if twin := staying.get(twin_key(note)):
            gone[twin].append(note)
    for twin, others in gone.items():
        own = "\n".join(line for note in others for line in lines[note.line - 1 : note.last_line])
        own, private = split_private(own)
        cited = [each for note in others for each in note.comment.citations]
        replaced = [each for note in others for each in note.comment.replaces]
        links = link_parts((each for each in cited if each not in twin.comment.citations), replaced)
        remarks = map(str.strip, COMMENT.findall(re.sub(AGENT_COMMENT, "", own)))
        text = annotate_note(text, twin, *links, *remarks, private=" ".join(private.split("\n")))
    return placement.delete_notes(text, path, chain(*gone.values()), read=read)


def _reworded(text: str, note: Note, wordings: Sequence[Wording], read: ReadOutline) -> str:
    """Each line gets a citation of its own, and keeps the sources of any merged twins."""
    first, *further = wordings
    if not (changed := reword_note(text, note, first.text, read=read)):
        return text
    changed = recite_note(changed, note, sealed(first.citation, first.text))
    note = next(each for each in read(changed, note.path).notes if each.line == note.line)
    for words, citation in reversed(further):
        cited = [sealed(citation, words), *note.comment.citations[1:]]
        origin = [origin_part(note.date, cited.pop(0))] if note.date else []
        item = render_item(words, *origin, *link_parts(cited), status=note.status)
        changed = placement.add_item_after(changed, note, item, read=read)
    return changed


def _by_topic(changes: Mapping[Note, NoteChange]) -> dict[str, list[Note]]:
    groups: dict[str, list[Note]] = defaultdict(list)
    for note, change in changes.items():
        groups[change.topic or ""].append(note)
    return groups
