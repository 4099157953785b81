"""Carrying out changes on the texts of the note files."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from context_agent.memory import twins
from context_agent.memory.note_changes import NoteChange
from context_agent.store.formats import note_edits as edits, note_placement as placement
from context_agent.store.formats.citations import sealed
from context_agent.store.formats.note import PROFILE, Note, NoteKind, kept_with_note, words_key
from context_agent.store.formats.note_comment import PASSES, link_parts, origin_part
from context_agent.store.formats.note_dates import signed_days
from context_agent.store.formats.notes import ReadOutline
from context_agent.store.formats.private_comments import split_private
from context_agent.store.formats.tasks import (
    Status,
    due_date,
    keeping_metadata,
    next_task,
    reference_date,
    rule_in,
    with_field,
    with_rule,
)
from context_agent.text.wording import repeat_key


class NoteDraft:
    """The note files' texts while changes are made to them. `paths` gives each kind's file."""

    def __init__(
        self,
        texts: dict[str, str],
        paths: dict[NoteKind, str],
        read: ReadOutline,
        today: datetime.date,
    ) -> None:
        self._texts, self._paths, self._read = dict(texts), paths, read
        self._today = today
        # Additions are made together, so that a long list does not have its file parsed for each.
        self._waiting: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        self._added: set[tuple[str, str, tuple[str, ...]]] = set()
        self._unticked: dict[str, dict[str, list[Note]]] = {}
        """While a file's last changes are ticks: by their words, the notes that stayed."""

    def texts(self) -> dict[str, str]:
        while self._waiting:
            (path, topic), items = next(iter(self._waiting.items()))
            del self._waiting[path, topic]
            self._set(
                path, placement.add_items(self._texts[path], path, items, topic, read=self._read)
            )
        return self._texts

    def make(self, change: NoteChange) -> NoteChange | None:
        """Make the change. Returns what was done, which may be less, or None for nothing."""
        if change.action in ("done", "cancel"):
            return self._finish(change, change.target) if change.target else None
        targets = self._find(change.target) if change.target else []
        if change.action == "add" or (change.action == "replace" and not targets):
            return self._add(replace(change, action="add", target=None))
        if not targets:
            return None
        note, path = targets[0], targets[0].path
        before = self._texts[path]
        match change.action:
            case "replace":
                return self._replace(change, note)
            case "reschedule":
                return self._reschedule(change, note)
            case "strike":
                self._strike([note, *self._twins(note)], has_successor=False)
            case "edit":
                change = self._edit(change, note)
            case "remove":
                self._set(path, placement.delete_notes(before, path, [note], read=self._read))
            case "move":
                self._move(note, change.topic)
        return change if self.texts()[path] != before else None

    def _add(self, change: NoteChange) -> NoteChange | None:
        path, due = self._paths[change.kind], due_date(change.text)
        if known := self._repeated(change):
            if change.kind == "todo" and due and not known.due:
                return self.make(replace(change, action="reschedule", target=known, due=due))
            is_pinned = change.topic == PROFILE and not known.in_profile
            if change.topic and (is_pinned or known.is_loose):
                return self.make(replace(change, action="move", text=known.text, target=known))
            return None
        subject = twins.subject(change.text, None if change.source else change.topic)
        if (key := (path, subject, repeat_key(change.text))) in self._added:
            return None
        self._added.add(key)
        self._waiting[path, change.topic].append(_item(change, self._today))
        return change

    def _replace(self, change: NoteChange, old: Note) -> NoteChange | None:
        if old.status and change.kind == "todo":
            change = replace(change, text=keeping_metadata(change.text, old.text))
        path, known = old.path, self._repeated(change, old)
        if known == old:
            return None
        outdated = [old, *self._twins(old)]
        link = link_parts(replaces=[each.plain_id for each in outdated if each.path == path])
        topic = change.topic if change.topic == PROFILE or old.is_loose else None
        if old.in_profile:
            topic = None
        if known and (known := next(iter(self._find(known)), None)):
            self._set(known.path, edits.annotate_note(self._texts[known.path], known, *link))
            if known.is_loose and known.path == path:
                self._move(self._find(known)[0], topic or old.topic)
        elif topic:
            self._set(
                path,
                placement.add_items(
                    self._texts[path],
                    path,
                    [_item(change, self._today, *link)],
                    topic,
                    read=self._read,
                ),
            )
        else:
            self._set(
                path,
                placement.add_item_after(
                    self._texts[path], old, _item(change, self._today, *link), read=self._read
                ),
            )
        self._strike(outdated, has_successor=True)
        return change

    def _strike(self, notes: list[Note], *, has_successor: bool) -> None:
        for note in notes:
            for found in self._find(note)[:1]:
                text = self._texts[found.path]
                self._set(
                    found.path,
                    edits.strike_note(
                        text, found, self._today, read=self._read, has_successor=has_successor
                    ),
                )

    def _finish(self, change: NoteChange, todo: Note) -> NoteChange | None:
        if not self._tick(todo, "done" if change.action == "done" else "cancelled"):
            return None
        following = next_task(todo.text, self._today) if change.action == "done" else None
        return replace(change, due=reference_date(following) if following else None)

    def _tick(self, target: Note, status: Status) -> bool:
        """Returns whether that changed anything. A run of ticks has its file parsed only once."""
        path = target.path
        if (before := self.texts().get(path)) is None:
            return False
        if (by_text := self._unticked.get(path)) is None:
            by_text = defaultdict(list)
            for note in self._notes(path):
                by_text[note.text].append(note)
        alike, text = by_text.pop(target.text, []), before
        if not alike:  # it may be the one that was ticked just now
            alike = list(self._notes(path))
        todos = [todo for todo in _same_as(target, alike) if todo.kind == "todo"]
        for todo in sorted(todos, key=lambda todo: -todo.line):  # a next one moves the lines below
            if status == "done":
                text = edits.complete_task(text, todo, self._today)
            else:
                text = edits.tick_note(text, todo, status)
        self._set(path, text)
        # A box that is only filled in changes no note with other words. A new box may.
        if len(text) == len(before) and not target.repeats:
            self._unticked[path] = by_text
        return text != before

    def _reschedule(self, change: NoteChange, todo: Note) -> NoteChange | None:
        change = replace(change, kind="todo", due=change.due or due_date(change.text))
        signed = partial(change.with_signs, today=self._today)
        if (text := signed(todo.text)) == todo.text:
            return None
        self._set(todo.path, edits.change_fields(self._texts[todo.path], todo, signed))
        return replace(change, text=text)

    def _edit(self, change: NoteChange, note: Note) -> NoteChange:
        path = note.path
        words = (
            keeping_metadata(change.text, note.text) if note.status else _keeping_days(change, note)
        )
        text = self._texts[path]
        if not (
            edited := edits.reword_note(text, note, words, read=self._read)
        ):  # a table's row, say
            item = edits.render_item(words, *link_parts(note.comment.citations), status=note.status)
            item += split_private(text.split("\n")[note.line - 1])[1] if note.form == "row" else ""
            rest = placement.delete_notes(text, path, [note], read=self._read)
            edited = placement.add_items(rest, path, [item], note.topic, read=self._read)
        self._set(path, edited)
        return replace(change, text=words)

    def _move(self, note: Note, topic: str | None) -> None:
        path = note.path
        if not topic or placement.is_same_topic("".join(note.context[-1:]), topic):
            return
        text, is_nested = self._texts[path], note.context[-1:] != (note.topic,)
        # "Is diabetic", written by hand under "Mum", must not become a fact about the user.
        if twins.subject_of(note) != twins.THE_USER and (is_nested or not note.comment.date):
            words = f"{note.context[-1].strip('*_: ')}: {note.text}"
            text = (
                note.form != "code" and edits.reword_note(text, note, words, read=self._read)
            ) or text
            note = next(n for n in self._read(text, path).notes if n.line == note.line)
        self._set(path, placement.move_notes(text, path, {topic: [note]}, read=self._read))

    def _repeated(self, change: NoteChange, old: Note | None = None) -> Note | None:
        """The note that says already what this change would add, in the place of `old` if given."""
        path, is_todo = old.path if old else self._paths[change.kind], change.kind == "todo"
        key = words_key(change.text, todo=is_todo)
        notes = self._read(self._texts[path], path).notes
        keys = (n.words_key if bool(n.status) == is_todo else _other_key(n) for n in notes)
        alike = [n for n, own in zip(notes, keys, strict=True) if own == key and not n.has_ended]
        if is_todo:
            due = None if change.repeats and not old else due_date(change.text)
            return next((todo for todo in alike if not due or todo.due in (None, due)), None)
        subject = twins.subject(change.text, old.topic if old else change.topic)
        shares = partial(
            twins.may_share_subject, other=subject, other_is_quoted=bool(change.source)
        )
        return old if old in alike else next(filter(shares, alike), None)

    def _twins(self, note: Note) -> list[Note]:
        notes = (each for path in self._paths.values() for each in self._notes(path))
        alike = (each for each in notes if each.words_key == note.words_key)
        current = (each for each in alike if each != note and not each.struck and not note.struck)
        return [each for each in current if twins.are_twins(note, each)]

    def _find(self, target: Note) -> list[Note]:
        """The note, wherever it now is, and then its exact copies. Empty if it was reworded."""
        return _same_as(target, self._notes(target.path) if target.path in self._texts else ())

    def _notes(self, path: str) -> tuple[Note, ...]:
        return self._read(self.texts()[path], path).notes

    def _set(self, path: str, text: str) -> None:
        self._texts[path] = text
        self._unticked.pop(path, None)


def _keeping_days(edit: NoteChange, note: Note) -> str:
    """A note's new words with its 📅 and its 🔁, unless they bring their own."""
    words = edit.text
    if (days := signed_days(note.text)) and not (edit.when or signed_days(words)):
        words = with_field(words, f"📅 {days}")
    return with_rule(words, note.repeats) if note.repeats and not rule_in(words) else words


def _same_as(target: Note, notes: Iterable[Note]) -> list[Note]:
    alike = [n for n in notes if n.text == target.text and n.struck == target.struck]
    found = [n for n in alike if n.context == target.context or (n.id and n.id == target.id)]
    return sorted(found, key=lambda note: note.id != target.id)


@kept_with_note
def _other_key(note: Note) -> tuple[str, ...]:
    """A todo's `words_key` if it were a fact, and a fact's if it were a todo."""
    return words_key(note.text, todo=not note.status)


def _item(change: NoteChange, today: datetime.date, *link: str) -> str:
    said = change.said or today
    passes = change.kind == "note" and change.when and not signed_days(change.text)
    mark = PASSES if passes else ""
    origin = origin_part(said, change.source and sealed(change.source, change.text))
    return edits.render_item(
        change.text, origin, *link, mark, status="open" if change.kind == "todo" else None
    )
