"""Carrying out changes on the note files.

They are worked out from the files as those are at that moment, and are one step of the history.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from context_agent import limits
from context_agent.notes.changes import NoteChange
from context_agent.notes.format import edits, placement
from context_agent.notes.format.citations import cited_source, sealed
from context_agent.notes.format.comment import link_parts, with_removal
from context_agent.notes.format.dates import signed_days
from context_agent.notes.format.note import (
    FILES,
    PROFILE,
    Note,
    subject_under,
    topic_key,
    words_key,
)
from context_agent.notes.format.outline import NoteFile, Outline
from context_agent.notes.format.tasks import due_date, keeping_metadata, next_task, reference_date
from context_agent.store import layout
from context_agent.store.formats.document import Document
from context_agent.store.formats.private_comments import (
    has_private_comments,
    split_private,
    split_unclosed,
    with_comments_kept,
)
from context_agent.store.history import History
from context_agent.store.store import Revision, Store, text_or_heading
from context_agent.text.display import counted
from context_agent.text.wording import repeat_key
from context_agent.text.wrappers import PrivateText

_MOST_DESCRIBED = 12


def apply(
    store: Store, outlines: dict[str, Outline], wanted: Sequence[NoteChange]
) -> list[NoteChange]:
    """Returns the changes that changed anything, as they were made."""
    changes, made = [_storable(change, store) for change in wanted], list[NoteChange]()

    def plan() -> tuple[str, list[Revision]]:
        draft = Draft(store, outlines)
        made[:] = filter(None, map(draft.make, changes))
        draft.add_waiting()
        for note in _removed(made):
            file = draft.file(note.path)
            file.text = with_removal(file.text, note.comment.citations, store.today())
        described = list(map(str, made[:_MOST_DESCRIBED]))
        if more := len(made) - len(described):
            described.append(f"and {counted(more, 'other change')}")
        return "; ".join(described), draft.revisions()

    History(store).commit(plan, {cited_source(each.source) for each in changes if each.source})
    return made


class Draft:
    """The store's files, while changes are made to them."""

    def __init__(self, store: Store, outlines: dict[str, Outline]) -> None:
        self._store, self._outlines, self._today = store, outlines, store.today()
        self._documents: dict[str, Document] = {}
        self._files: dict[str, NoteFile] = {}
        # Additions are made together, so that a long list does not have its file read for each.
        self._waiting: dict[str, list[tuple[str | None, str]]] = defaultdict(list)
        self._added: set[tuple[str, str, str]] = set()

    def file(self, name: str) -> NoteFile:
        if name not in self._documents:
            self._documents[name] = self._store.find(name)
        path = (document := self._documents[name]).path
        if path not in self._files:
            outlines = self._outlines if layout.note_file_like(path) else {}
            self._files[path] = NoteFile(path, _editable_and_rest(document)[0], outlines)
        return self._files[path]

    def add_waiting(self) -> None:
        while self._waiting:
            path, items = self._waiting.popitem()
            placement.add_items(self.file(path), items)

    def revisions(self) -> list[Revision]:
        revisions = []
        for path, document in sorted({d.path: d for d in self._documents.values()}.items()):
            (old, rest), text = _editable_and_rest(document), self._files[path].text
            if text == old:
                continue
            if has_private_comments(path):
                others = (file.text for file in self._files.values() if file.path != path)
                text = with_comments_kept(old, text, " ".join(others))
            text = text.rstrip("\n") + f"\n\n{rest}" if rest else text
            limits.check(f"{path} with this note", len(text), limits.NOTE_FILE_CHARS, "characters")
            revisions.append(self._store.revise(document, text))
        return revisions

    def make(self, change: NoteChange) -> NoteChange | None:
        """Make the change. Returns what was done, which may be less, or None for nothing."""
        targets = self._find(change.target) if change.target else []
        if change.action == "add" or (change.action == "replace" and not targets):
            return self._add(replace(change, action="add", target=None))
        if not targets:
            return None
        note, file = targets[0], self.file(targets[0].path)
        before = file.text
        match change.action:
            case "replace":
                return self._replace(change, note)
            case "done" | "cancel":
                change = self._finish(change, targets)
            case "reschedule":
                change = replace(change, kind="todo", due=change.due or due_date(change.text))
                signed = partial(change.with_signs, today=self._today)
                edits.change_words(file, note, signed)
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

    def item(self, change: NoteChange, *links: str) -> str:
        """The Markdown of a change's new note."""
        source = f" source={sealed(change.source, change.text)}" if change.source else ""
        origin, is_todo = f"{change.said or self._today}{source}", change.kind == "todo"
        return edits.render_item(change.text, origin, *links, status="open" if is_todo else None)

    def _add(self, change: NoteChange) -> NoteChange | None:
        path, due = FILES[change.kind], due_date(change.text)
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
        self._waiting[path].append((change.topic, self.item(change)))
        return change

    def _replace(self, change: NoteChange, old: Note) -> NoteChange | None:
        if old.status and change.kind == "todo":
            change = replace(change, text=keeping_metadata(change.text, old.text))
        file, known = self.file(old.path), self._repeated(change, old)
        if known == old:
            return None
        outdated = self._with_twins(old)
        link = link_parts(replaces=[each.plain_id for each in outdated if each.path == old.path])
        is_filed_anew = (change.topic == PROFILE or old.is_loose) and not old.in_profile
        topic = change.topic if is_filed_anew else None
        if known:
            edits.annotate_note(file, known, *link)
            if known.is_loose:
                _move(file, file.note_on(known.line), topic or old.topic)
        elif topic:
            placement.add_items(file, [(topic, self.item(change, *link))])
        else:
            placement.add_item_after(file, old, self.item(change, *link))
        self._strike(outdated, has_successor=True)
        return change

    def _strike(self, notes: list[Note], *, has_successor: bool) -> None:
        for note in notes:
            file = self.file(note.path)
            for found in self._find(note)[:1]:
                edits.strike_note(file, found, self._today, has_successor=has_successor)

    def _finish(self, change: NoteChange, copies: list[Note]) -> NoteChange:
        file, is_done = self.file(copies[0].path), change.action == "done"
        for todo in sorted(copies, key=lambda todo: -todo.line):  # a next one moves the lines below
            if todo.kind == "todo":
                edits.finish_task(file, todo, "done" if is_done else "cancelled", self._today)
        following = next_task(copies[0].text, self._today) if is_done else None
        return replace(change, due=reference_date(following) if following else None)

    def _repeated(self, change: NoteChange, old: Note | None = None) -> Note | None:
        """The note that says already what this change would add, in the place of `old` if given."""
        notes = self.file(old.path if old else FILES[change.kind]).notes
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
        notes = (each for path in FILES.values() for each in self.file(path).notes)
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
        self.add_waiting()
        notes = self.file(target.path).notes
        alike = [n for n in notes if n.text == target.text and n.struck == target.struck]
        found = [n for n in alike if n.context == target.context or (n.id and n.id == target.id)]
        return sorted(found, key=lambda note: note.id != target.id)


def _storable(change: NoteChange, store: Store) -> NoteChange:
    """The change with its new words as they are stored: with nothing secret, and with its days."""
    text = change.text
    if change.action in ("add", "replace", "edit"):
        text = store.redact(PrivateText().removed_from(text), is_note=True)
        text = change.with_signs(edits.clean_text(text), store.today())
    return replace(
        change, text=text, topic=placement.heading_text(store.redact(change.topic or ""))
    )


def _editable_and_rest(document: Document) -> tuple[str, str]:
    """A note below a comment that is never closed could not be read, so edits stay above it."""
    text = text_or_heading(document)
    return split_unclosed(text) if has_private_comments(document.path) else (text, "")


def _removed(made: Sequence[NoteChange]) -> list[Note]:
    """The cited notes that were removed, but for finished todos and those only reworded."""
    added = {cited_source(each.source or "") for each in made if each.action in ("add", "replace")}
    gone = (each.target for each in made if each.action == "remove" and each.target)
    return [n for n in gone if n.sources and n.kind != "done" and added.isdisjoint(n.sources)]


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
    if not topic or topic_key("".join(note.context[-1:])) == topic_key(topic):
        return
    # "Is diabetic", written by hand under "Mum", must not become a fact about the user.
    is_nested = note.context[-1:] != (note.topic,)
    if note.subject and (is_nested or not note.comment.date) and note.form != "code":
        edits.reword_note(file, note, f"{note.context[-1].strip('*_: ')}: {note.text}")
    placement.move_notes(file, {file.note_on(note.line): topic})
