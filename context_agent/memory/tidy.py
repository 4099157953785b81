"""Tidying the notes: filing loose ones, merging twins, and archiving what is over.

Lines are moved as they are. Nothing is reworded, and all of it is one step of the history.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from context_agent.memory.note_changes import NoteChange
from context_agent.memory.notes import NoteStore
from context_agent.memory.twins import twin_key
from context_agent.store import layout
from context_agent.store.formats import note_placement as placement
from context_agent.store.formats.note import LABEL_CHARS, Note
from context_agent.store.formats.note_comment import AGENT_COMMENT, COMMENT, link_parts
from context_agent.store.formats.note_edits import annotate_note
from context_agent.store.formats.notes import ReadOutline
from context_agent.store.formats.tasks import finished_date
from context_agent.text.display import counted, snippet

LONG_FINISHED_DAYS = 30
_MOST_LISTED = 40


class TidyPlan(list[NoteChange]):
    """The changes that a tidy would make."""

    def __init__(self, notes: Sequence[Note], today: datetime.date) -> None:
        """The changes that need no model. `file` adds the others."""
        super().__init__([*_merges(notes), *_archivals(notes, today)])
        taken = {change.target for change in self}
        # A paragraph that introduces a list is a label, and stays above it.
        labels = {title for note in notes for title in note.context}
        self.loose = [
            note
            for note in notes
            if note.is_loose
            and note.category != "todo"
            and note not in taken
            and (note.bullet or note.text.strip("*_:： ") not in labels)
        ]
        """The notes that are under no heading, and that this plan leaves there."""

    def file(self, topics: Mapping[Note, str]) -> None:
        self += (NoteChange("move", n.category, n.text, n, topic=t) for n, t in topics.items())
        self.loose = [note for note in self.loose if note not in topics]

    def __str__(self) -> str:
        groups: dict[str, list[str]] = defaultdict(list)
        titles = {"merge": "Merge into its twin:", "archive": f"Move to {layout.NOTE_ARCHIVE}:"}
        for change in self:
            title = titles.get(change.action, f"File under {change.topic}:")
            groups[title].append(f"  {snippet(change.text)}")
        lines = []
        for title, group in groups.items():
            more = [f"  and {len(group) - _MOST_LISTED:,} more"] if group[_MOST_LISTED:] else []
            lines += [title, *group[:_MOST_LISTED], *more]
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
            return f"tidied {counted(len(self), 'note')}", texts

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
    """The twin that stays takes over the others' sources, so that `forget` still reaches it."""
    notes = read(text, path).notes
    staying = {
        twin_key(n): n for n in notes if not n.struck and n.kind != "done" and n not in merged
    }
    gone = {note: staying[twin_key(note)] for note in merged if twin_key(note) in staying}
    for note, twin in gone.items():
        sources = [each for each in note.comment.citations if each not in twin.comment.citations]
        own = re.sub(AGENT_COMMENT, "", "\n".join(text.split("\n")[note.line - 1 : note.last_line]))
        remarks = map(str.strip, COMMENT.findall(own))
        text = annotate_note(text, twin, *link_parts(sources, note.comment.replaces), *remarks)
    return placement.delete_notes(text, path, gone, read=read)


def _by_topic(changes: Mapping[Note, NoteChange]) -> dict[str, list[Note]]:
    groups: dict[str, list[Note]] = defaultdict(list)
    for note, change in changes.items():
        groups[change.topic or ""].append(note)
    return groups
