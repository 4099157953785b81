"""A change to the notes, and carrying it out on the texts of the note files."""

import datetime
from collections import defaultdict
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

from context_agent.messages import today
from context_agent.store.formats import note_edits as edits, note_placement as placement
from context_agent.store.formats.note import PROFILE, Note, NoteKind, text_id
from context_agent.store.formats.note_comment import link_parts, origin_part
from context_agent.store.formats.note_dates import due_of, due_words
from context_agent.store.formats.notes import read_outline
from context_agent.store.formats.tasks import DUE, with_due, without_due
from context_agent.text.display import snippet
from context_agent.text.wording import repeat_key

Action = Literal[
    "add",
    "replace",
    "done",
    "cancel",
    "reschedule",
    "strike",
    "edit",
    "remove",
    "move",
    "merge",
    "archive",
]

_PHRASES: dict[Action, str] = {
    "add": "{kind} {text}",
    "replace": "{kind} {text} (was {old})",
    "done": "done {text}",
    "cancel": "cancelled {text}",
    "reschedule": "rescheduled {text}",
    "strike": "struck {text} (it is still in the files; !forget TEXT erases a text for good)",
    "edit": "edited {text} (was {old})",
    "remove": "removed {text}",
    "move": "filed {text} under {topic}",
    "merge": "merged {text}",
    "archive": "archived {text}",
}


@dataclass(frozen=True)
class NoteChange:
    """One change to the notes, wanted or made."""

    action: Action
    kind: NoteKind
    text: str
    target: Note | None = None
    """The note that is changed, for any action but "add"."""
    _: KW_ONLY
    topic: str | None = None
    """The heading that the note goes under."""
    source: str | None = field(default=None, compare=False)
    """The message that the words came from."""
    said: datetime.date | None = field(default=None, compare=False)
    """The day against which "tomorrow" is read. None: today."""
    remainder: tuple[str, str] | None = None
    """Where only a part of the target is replaced: that part, and what stays true."""

    def __str__(self) -> str:
        old = self.remainder[0] if self.remainder else self.target.text if self.target else ""
        text, old = f"“{snippet(self.text)}”", f"“{snippet(old, 60)}”"
        return _PHRASES[self.action].format(kind=self.kind, text=text, old=old, topic=self.topic)


def twin_key(note: Note) -> tuple[object, ...]:
    """A value that is equal for notes that say the same of the same thing."""
    # Under "Mum", a hand-written "Lives in Porto" is not about the user. The agent's notes are
    # whole sentences, whatever their heading.
    about = () if note.source or note.is_loose or note.context[-1:] == (PROFILE,) else note.context
    return about, repeat_key(without_due(note.text), todo=bool(note.status)), note.due


class NoteDraft:
    """The note files' texts while changes are made to them. `paths` gives each kind's file."""

    def __init__(self, texts: dict[str, str], paths: dict[NoteKind, str]) -> None:
        self._texts, self._paths = dict(texts), paths
        # Additions are made together, so that a long list does not have its file parsed for each.
        self._waiting: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        self._added: set[tuple[str, tuple[str, ...]]] = set()
        self._by_words: dict[str, dict[tuple[str, ...], list[Note]]] = {}

    def texts(self) -> dict[str, str]:
        while self._waiting:
            (path, topic), items = next(iter(self._waiting.items()))
            del self._waiting[path, topic]
            self._set(path, placement.add_items(self._texts[path], path, items, topic))
        return self._texts

    def make(self, change: NoteChange) -> NoteChange | None:
        """Make the change. Returns what was done, which may be less, or None for nothing."""
        targets = self._find(change.target) if change.target else []
        if change.action == "add" or (change.action == "replace" and not targets):
            return self._add(replace(change, action="add", target=None, remainder=None))
        if not targets:
            return None
        note, path = targets[0], targets[0].path
        before = self._texts[path]
        match change.action:
            case "replace":
                return self._replace(change, note)
            case "done" | "cancel":
                for todo in (each for each in targets if each.kind == "todo"):
                    status: Literal["done", "cancelled"] = (
                        "done" if change.action == "done" else "cancelled"
                    )
                    self._set(path, edits.tick_note(self._texts[path], todo, status))
            case "reschedule":
                return self._reschedule(change, note)
            case "strike":
                self._strike([note, *self._twins(note)], has_successor=False)
            case "edit":
                change = self._edit(change, note)
            case "remove":
                self._set(path, placement.delete_notes(before, path, [note]))
            case "move":
                self._move(note, change.topic)
        return change if self.texts()[path] != before else None

    def _add(self, change: NoteChange) -> NoteChange | None:
        path, due = self._paths[change.kind], due_of(change.text, None)
        if known := self._repeated(change):
            if change.kind == "todo" and due and not known.due:
                return self.make(replace(change, action="reschedule", target=known))
            is_pinned = change.topic == PROFILE and not known.in_profile
            if change.topic and (is_pinned or known.is_loose):
                return self.make(replace(change, action="move", text=known.text, target=known))
            return None
        if (key := (path, repeat_key(change.text))) in self._added:
            return None
        self._added.add(key)
        self._waiting[path, change.topic].append(_item(change))
        return change

    def _replace(self, change: NoteChange, old: Note) -> NoteChange | None:
        path, known = old.path, self._repeated(change, old)
        if known == old:
            return None
        if change.remainder:
            old = self._split(old, *change.remainder)
        outdated = [old, *self._twins(old)]
        link = link_parts(replaces=[text_id(each) for each in outdated if each.path == path])
        topic = change.topic if change.topic == PROFILE or old.is_loose else None
        if old.in_profile:
            topic = None
        if known and (known := next(iter(self._find(known)), None)):
            self._set(known.path, edits.annotate_note(self._texts[known.path], known, *link))
            if known.is_loose and known.path == path:
                self._move(self._find(known)[0], topic or old.topic)
        elif topic:
            self._set(
                path, placement.add_items(self._texts[path], path, [_item(change, *link)], topic)
            )
        else:
            self._set(path, placement.add_item_after(self._texts[path], old, _item(change, *link)))
        self._strike(outdated, has_successor=True)
        return change

    def _split(self, note: Note, outdated: str, still_true: str) -> Note:
        """Make two notes of one, and return the one that is about to be struck."""
        path = note.path
        if not note.bullet or not (text := edits.reword_note(self._texts[path], note, still_true)):
            return note
        kept = next(each for each in read_outline(text, path).notes if each.line == note.line)
        origin = [str(note.comment.date or ""), *link_parts(note.sources)]
        self._set(path, placement.add_item_after(text, kept, edits.render_item(outdated, *origin)))
        return next(
            each for each in self._notes(path) if each.line > kept.line and each.text == outdated
        )

    def _strike(self, notes: list[Note], *, has_successor: bool) -> None:
        for note in notes:
            for found in self._find(note)[:1]:
                text = self._texts[found.path]
                self._set(
                    found.path, edits.strike_note(text, found, today(), has_successor=has_successor)
                )

    def _reschedule(self, change: NoteChange, todo: Note) -> NoteChange | None:
        if not (due := due_of(change.text, None)) or due == todo.due:
            return None
        stale = due_words(todo.text, todo.date)
        self._set(todo.path, edits.set_due(self._texts[todo.path], todo, due, stale))
        return replace(change, text=with_due(todo.text.replace(stale, "", 1), due))

    def _edit(self, change: NoteChange, note: Note) -> NoteChange:
        path, words = note.path, change.text
        if note.due and DUE.search(note.text) and not DUE.search(words):
            words = with_due(words, note.due)
        text = self._texts[path]
        if not (edited := edits.reword_note(text, note, words)):  # a table's row, say
            item = edits.render_item(words, *link_parts(note.sources), status=note.status)
            rest = placement.delete_notes(text, path, [note])
            edited = placement.add_items(rest, path, [item], note.topic)
        self._set(path, edited)
        return replace(change, text=words)

    def _move(self, note: Note, topic: str | None) -> None:
        path = note.path
        if topic and not placement.is_same_topic("".join(note.context[-1:]), topic):
            self._set(path, placement.move_notes(self._texts[path], path, {topic: [note]}))

    def _repeated(self, change: NoteChange, old: Note | None = None) -> Note | None:
        """The note that says already what this change would add, in the place of `old` if given."""
        path, is_todo = old.path if old else self._paths[change.kind], change.kind == "todo"
        if path not in self._by_words:
            self._by_words[path] = defaultdict(list)
            for note in read_outline(self._texts[path], path).notes:
                if not note.struck and note.kind != "done":
                    self._by_words[path][repeat_key(without_due(note.text), todo=is_todo)].append(
                        note
                    )
        due = due_of(change.text, None) if is_todo else None
        for note in self._by_words[path].get(
            repeat_key(without_due(change.text), todo=is_todo), ()
        ):
            has_same_topic = placement.is_same_topic("".join(note.context[-1:]), change.topic or "")
            is_by_hand = not (change.topic or change.source)
            is_alike = is_by_hand or has_same_topic or note == old or not twin_key(note)[0]
            if is_alike and (not due or note.due in (None, due)):
                return note
        return None

    def _twins(self, note: Note) -> list[Note]:
        if note.struck:
            return []
        key, others = (
            twin_key(note),
            (n for path in self._paths.values() for n in self._notes(path)),
        )
        alike = (n for n in others if n != note and not n.struck and n.kind == note.kind)
        return [n for n in alike if twin_key(n) == key]

    def _find(self, target: Note) -> list[Note]:
        """The note, wherever it now is, and then its exact copies. Empty if it was reworded."""
        notes = self._notes(target.path) if target.path in self._texts else ()
        alike = [n for n in notes if (n.text, n.struck) == (target.text, target.struck)]
        found = [n for n in alike if n.context == target.context or (n.id and n.id == target.id)]
        return sorted(found, key=lambda note: note.id != target.id)

    def _notes(self, path: str) -> tuple[Note, ...]:
        return read_outline(self.texts()[path], path).notes

    def _set(self, path: str, text: str) -> None:
        self._texts[path] = text
        self._by_words.pop(path, None)


def _item(change: NoteChange, *link: str) -> str:
    origin = origin_part(change.said or today(), change.source)
    return edits.render_item(
        change.text, origin, *link, status="open" if change.kind == "todo" else None
    )
