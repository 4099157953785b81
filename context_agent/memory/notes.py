"""The notes, todos and decisions: reading them, finding them and changing them.

Each change is worked out from the files as they are at that moment, and can be undone.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from context_agent.errors import ArgumentError
from context_agent.memory.note_changes import NoteChange
from context_agent.memory.note_draft import NoteDraft
from context_agent.memory.note_search import NoteRanker
from context_agent.store import layout
from context_agent.store.formats.citations import cited_source
from context_agent.store.formats.document import Document
from context_agent.store.formats.note import Note, NoteKind
from context_agent.store.formats.note_comment import with_removal
from context_agent.store.formats.note_edits import clean_text
from context_agent.store.formats.note_placement import heading_text
from context_agent.store.formats.notes import NoteFile
from context_agent.store.formats.private_comments import (
    has_private_comments,
    split_unclosed,
    with_comments_kept,
)
from context_agent.store.history import History
from context_agent.store.store import Revision, Store, text_or_heading
from context_agent.text.display import counted, snippet

FILES: dict[NoteKind, str] = {
    "note": layout.NOTES,
    "todo": layout.TODO,
    "decision": layout.DECISIONS,
}

_MOST_DESCRIBED = 12


class NoteStore:
    """Reads and changes the notes in `NOTES.md`, `TODO.md` and `DECISIONS.md`, and tasks."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def ranker(self) -> NoteRanker:
        return self._store.notes.derived(NoteRanker)

    def current(self) -> list[Note]:
        """The notes of all three files that are not struck."""
        documents = [self._store.find(path) for path in FILES.values()]
        files = [self._store.notes.parse(each.text, each.path) for each in documents]
        return [note for notes in files for note in notes if not note.struck]

    def tasks(self) -> list[Note]:
        """The open tasks that are due or repeat in other documents."""
        tasks = self._store.tasks.current()
        own = {self._store.find(path).path for path in FILES.values()} if tasks else ()
        return [task for task in tasks if task.path not in own]

    def with_tasks(self) -> list[Note]:
        return self.current() + self.tasks()

    def get(self, note_id: str) -> Note:
        for note in self.with_tasks():
            if note.id == note_id.strip().lower():
                return note
        raise ArgumentError(
            f"No note has the id “{snippet(note_id, 40)}”. It is mistyped, or its note has "
            "changed or gone. !notes and !todo show the present ids."
        )

    def apply(self, wanted: Sequence[NoteChange]) -> list[NoteChange]:
        """Make the changes as one step of the history, and return those that changed anything."""
        made: list[NoteChange] = []
        changes = [self.storable(change) for change in wanted]
        targets = {change.target.path for change in changes if change.target}

        def edit(files: dict[str, NoteFile]) -> str:
            today = self._store.today()
            draft = NoteDraft(files, dict(zip(FILES, files, strict=False)), today)
            made[:] = [done for change in changes if (done := draft.make(change))]
            draft.flush()
            for note in _removed(made):
                file = files[note.path]
                file.text = with_removal(file.text, note.comment.citations, today)
            more = len(made[_MOST_DESCRIBED:])
            described = "; ".join(map(str, made[:_MOST_DESCRIBED]))
            return f"{described}; and {counted(more, 'other change')}" if more else described

        self.commit(edit, *sorted(filter(layout.is_owners_document, targets)))
        return made

    def commit(self, edit: Callable[[dict[str, NoteFile]], str], *further_paths: str) -> None:
        """Edit the three files, and any further ones, as one step that `edit` describes."""

        def plan() -> tuple[str, list[Revision]]:
            found = map(self._store.find, [*FILES.values(), *further_paths])
            documents = {each.path: each for each in found}
            parts = {path: _editable_and_rest(each) for path, each in documents.items()}
            files = {path: self._store.notes.file(path, head) for path, (head, _) in parts.items()}
            description, revisions = edit(files), []
            changed = sorted(path for path in parts if files[path].text != parts[path][0])
            for path in changed:
                (head, rest), text = parts[path], files[path].text
                if has_private_comments(path):
                    others = " ".join(files[other].text for other in changed if other != path)
                    text = with_comments_kept(head, text, others)
                text = text.rstrip("\n") + f"\n\n{rest}" if rest else text
                revisions.append(self._store.revise(documents[path], text))
            return description, revisions

        History(self._store).commit(plan)

    def storable(self, change: NoteChange) -> NoteChange:
        """The change with its new words as they are stored: with no secret, and with its days."""
        text, redact = change.text, self._store.redact
        if change.action in ("add", "replace", "edit"):
            text = change.with_signs(clean_text(redact(text, is_note=True)), self._store.today())
        return replace(change, text=text, topic=heading_text(redact(change.topic or "")))


def _editable_and_rest(document: Document) -> tuple[str, str]:
    """A note below a comment that is never closed could not be read, so edits stay above it."""
    text = text_or_heading(document)
    return split_unclosed(text) if has_private_comments(document.path) else (text, "")


def _removed(made: Sequence[NoteChange]) -> list[Note]:
    """The cited notes that were removed, but for finished todos and those only reworded."""
    added = {cited_source(each.source or "") for each in made if each.action in ("add", "replace")}
    gone = (each.target for each in made if each.action == "remove" and each.target)
    return [n for n in gone if n.sources and n.kind != "done" and added.isdisjoint(n.sources)]
