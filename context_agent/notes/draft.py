"""Carrying out changes on the texts of the note files."""

import datetime
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from context_agent.notes.changes import NoteChange
from context_agent.notes.format import edits, placement
from context_agent.notes.format.citations import sealed
from context_agent.notes.format.comment import link_parts, origin_part
from context_agent.notes.format.dates import signed_days
from context_agent.notes.format.note import PROFILE, Note, NoteKind, subject_under, words_key
from context_agent.notes.format.outline import NoteFile
from context_agent.notes.format.tasks import due_date, keeping_metadata, next_task, reference_date
from context_agent.store.formats.private_comments import split_private
from context_agent.text.wording import repeat_key


class NoteDraft:
    """Files by their paths, while changes are made to them. `paths` gives each kind's file."""

    def __init__(
        self, files: Mapping[str, NoteFile], paths: dict[NoteKind, str], today: datetime.date
    ) -> None:
        self._files, self._paths, self._today = files, paths, today
        # Additions are made together, so that a long list does not have its file parsed for each.
        self._waiting: dict[str, list[tuple[str | None, str]]] = defaultdict(list)
        self._added: set[tuple[str, str, str]] = set()

    def flush(self) -> None:
        while self._waiting:
            path, items = self._waiting.popitem()
            placement.add_items(self._files[path], items)

    def make(self, change: NoteChange) -> NoteChange | None:
        """Make the change. Returns what was done, which may be less, or None for nothing."""
        targets = self._find(change.target) if change.target else []
        if change.action == "add" or (change.action == "replace" and not targets):
            return self._add(replace(change, action="add", target=None))
        if not targets:
            return None
        note, file = targets[0], self._files[targets[0].path]
        before = file.text
        match change.action:
            case "replace":
                return self._replace(change, note)
            case "done" | "cancel":
                change = self._finish(change, targets)
            case "reschedule":
                change = replace(change, kind="todo", due=change.due or due_date(change.text))
                signed = partial(change.with_signs, today=self._today)
                file.text = edits.change_fields(file.text, note, signed)
                change = replace(change, text=signed(note.text))
            case "strike":
                self._strike(self._with_twins(note), has_successor=False)
            case "edit":
                change = replace(change, text=_edit(file, note, change.text))
            case "remove":
                placement.cut_notes(file, [note], with_nested=False)
            case "move":
                _move(file, note, change.topic)
        return change if file.text != before else None

    def _add(self, change: NoteChange) -> NoteChange | None:
        path, due = self._paths[change.kind], due_date(change.text)
        if known := self._repeated(change):
            if change.kind == "todo" and due and not known.due:
                return self.make(replace(change, action="reschedule", target=known, due=due))
            is_pinned = change.topic == PROFILE and not known.in_profile
            if change.topic and (is_pinned or known.is_loose):
                return self.make(replace(change, action="move", text=known.text, target=known))
            return None
        subject = "" if change.source else subject_under(change.topic)
        if (key := (path, subject, repeat_key(change.text))) in self._added:
            return None
        self._added.add(key)
        self._waiting[path].append((change.topic, self._item(change)))
        return change

    def _replace(self, change: NoteChange, old: Note) -> NoteChange | None:
        if old.status and change.kind == "todo":
            change = replace(change, text=keeping_metadata(change.text, old.text))
        file, known = self._files[old.path], self._repeated(change, old)
        if known == old:
            return None
        outdated = self._with_twins(old)
        link = link_parts(replaces=[each.plain_id for each in outdated if each.path == old.path])
        is_filed_anew = (change.topic == PROFILE or old.is_loose) and not old.in_profile
        topic = change.topic if is_filed_anew else None
        if known:
            file.text = edits.annotate_note(file.text, known, *link)
            if known.is_loose:
                _move(file, file.note_on(known.line), topic or old.topic)
        elif topic:
            placement.add_items(file, [(topic, self._item(change, *link))])
        else:
            placement.add_item_after(file, old, self._item(change, *link))
        self._strike(outdated, has_successor=True)
        return change

    def _strike(self, notes: list[Note], *, has_successor: bool) -> None:
        for note in notes:
            file = self._files[note.path]
            for found in self._find(note)[:1]:
                edits.strike_note(file, found, self._today, has_successor=has_successor)

    def _finish(self, change: NoteChange, copies: list[Note]) -> NoteChange:
        file, is_done = self._files[copies[0].path], change.action == "done"
        for todo in sorted(copies, key=lambda todo: -todo.line):  # a next one moves the lines below
            if todo.kind == "todo" and is_done:
                file.text = edits.complete_task(file.text, todo, self._today)
            elif todo.kind == "todo":
                file.text = edits.tick_note(file.text, todo, "cancelled")
        following = next_task(copies[0].text, self._today) if is_done else None
        return replace(change, due=reference_date(following) if following else None)

    def _repeated(self, change: NoteChange, old: Note | None = None) -> Note | None:
        """The note that says already what this change would add, in the place of `old` if given."""
        notes = self._files[old.path if old else self._paths[change.kind]].notes
        key = words_key(change.text)
        alike = [note for note in notes if note.words_key == key and not note.has_ended]
        if change.kind == "todo":
            due = None if change.repeats and not old else due_date(change.text)
            return next((todo for todo in alike if not due or todo.due in (None, due)), None)
        alike = [note for note in alike if signed_days(note.text) == signed_days(change.text)]
        subject, is_cited = subject_under(old.topic if old else change.topic), bool(change.source)
        twins = (note for note in alike if note.shares_subject(subject, is_cited=is_cited))
        return old if old in alike else next(twins, None)

    def _with_twins(self, note: Note) -> list[Note]:
        """The note, and those that say the same of the same thing."""
        notes = (each for path in self._paths.values() for each in self._files[path].notes)
        alike = (each for each in notes if each.words_key == note.words_key and each != note)
        return [note] + [
            each
            for each in alike
            if not (each.struck or note.struck)
            and (each.kind, each.due, each.when) == (note.kind, note.due, note.when)
            and each.shares_subject(note.subject, is_cited=bool(note.source))
        ]

    def _find(self, target: Note) -> list[Note]:
        """The note, wherever it now is, and then its exact copies. Empty if it was reworded."""
        self.flush()
        notes = self._files[target.path].notes if target.path in self._files else ()
        alike = [n for n in notes if n.text == target.text and n.struck == target.struck]
        found = [n for n in alike if n.context == target.context or (n.id and n.id == target.id)]
        return sorted(found, key=lambda note: note.id != target.id)

    def _item(self, change: NoteChange, *link: str) -> str:
        source = change.source and sealed(change.source, change.text)
        origin = origin_part(change.said or self._today, source)
        is_todo = change.kind == "todo"
        return edits.render_item(change.text, origin, *link, status="open" if is_todo else None)


def _edit(file: NoteFile, note: Note, words: str) -> str:
    if note.status or note.when or note.repeats:
        words = keeping_metadata(words, note.text)
    if not edits.reword_note(file, note, words):  # a table's row, say
        item = edits.render_item(words, *link_parts(note.comment.citations), status=note.status)
        item += split_private(file.text.split("\n")[note.line - 1])[1] if note.form == "row" else ""
        placement.cut_notes(file, [note], with_nested=False)
        placement.add_items(file, [(note.topic, item)])
    return words


def _move(file: NoteFile, note: Note, topic: str | None) -> None:
    if not topic or placement.is_same_topic("".join(note.context[-1:]), topic):
        return
    # "Is diabetic", written by hand under "Mum", must not become a fact about the user.
    is_nested = note.context[-1:] != (note.topic,)
    if note.subject and (is_nested or not note.comment.date) and note.form != "code":
        edits.reword_note(file, note, f"{note.context[-1].strip('*_: ')}: {note.text}")
    placement.move_notes(file, {file.note_on(note.line): topic})
