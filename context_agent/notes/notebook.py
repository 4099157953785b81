"""The notes, todos and decisions: reading them, finding them and changing them.

Each change is worked out from the files as they are at that moment, and can be undone.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from context_agent.caches import StoreCaches
from context_agent.errors import ArgumentError, LimitError, StoreError, warn
from context_agent.notes.changes import NoteChange
from context_agent.notes.citing import Citing, CitingNotes
from context_agent.notes.document_tasks import DocumentTasks
from context_agent.notes.draft import NoteDraft
from context_agent.notes.format.citations import cited_source
from context_agent.notes.format.comment import with_removal
from context_agent.notes.format.edits import clean_text
from context_agent.notes.format.note import Note, NoteKind
from context_agent.notes.format.outline import NoteFile, Outline
from context_agent.notes.format.placement import heading_text
from context_agent.notes.search import NoteRanker, note_passages
from context_agent.recall.index.reading import Passage
from context_agent.runtime.shared import SharedObjects
from context_agent.store import layout
from context_agent.store.formats.document import Document
from context_agent.store.formats.private_comments import (
    has_private_comments,
    split_unclosed,
    with_comments_kept,
)
from context_agent.store.history import History
from context_agent.store.store import Revision, Store, text_or_heading
from context_agent.text.display import counted, snippet

if TYPE_CHECKING:
    from context_agent.recall.index.sync import Progress
    from context_agent.recall.recall import Recall
    from context_agent.recall.semantic.embedder import Embedder

FILES: dict[NoteKind, str] = {
    "note": layout.NOTES,
    "todo": layout.TODO,
    "decision": layout.DECISIONS,
}

_MOST_DESCRIBED = 12


class _Kept:
    """What has been made of one store's note files, for all who have it open in the process.

    Its values are replaced and never changed, so threads need no lock.
    """

    def __init__(self, caches: StoreCaches) -> None:
        self._caches = caches  # kept alive, as it knows the last erasure that was seen
        self._clear()
        caches.register(self._clear)

    def _clear(self) -> None:
        self.outlines: dict[str, Outline] = {}
        self.ranker = NoteRanker()
        self.citing = [CitingNotes((), ())]
        """In a list, so that what is made during an erasure goes into the one that was dropped."""


_kept: SharedObjects[_Kept] = SharedObjects()


class Notebook:
    """Reads and changes the notes in `NOTES.md`, `TODO.md` and `DECISIONS.md`, and tasks."""

    def __init__(self, store: Store) -> None:
        self._store, self._tasks = store, DocumentTasks(store)
        self._kept = _kept.get(store.storage.location, lambda: _Kept(store.caches))
        store.caches.register(self._drop_text)

    @property
    def ranker(self) -> NoteRanker:
        return self._kept.ranker

    def current(self, paths: Iterable[str] = FILES.values()) -> list[Note]:
        """The notes that are not struck. Raises LimitError for a file past a limit."""
        files = (self._parse(each.path, each.text) for each in map(self._store.find, paths))
        return [note for notes in files for note in notes if not note.struck]

    def passages(self, path: str, text: str) -> Iterator[Passage]:
        """What the index holds of a Markdown file."""
        notes = (note for note in self._parse(path, text) if not note.struck)
        return chain.from_iterable(map(note_passages, notes))

    def citing(self, recall: "Recall") -> Citing:
        kept, texts = self._kept.citing, []
        notes: list[Note] = []
        for path in FILES.values():
            # A search goes on without a file that cannot be read, and the index warns of it.
            with suppress(StoreError, LimitError):
                document = self._store.find(path)
                notes += self._parse(document.path, document.text, warns=False)
                texts.append(document.text)
        if (latest := kept[0]).texts != texts:
            latest = kept[0] = CitingNotes(notes, texts)
        return Citing(latest, recall)

    def tasks(self) -> list[Note]:
        """The open tasks that are due or repeat in other documents."""
        tasks = self._tasks.current()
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

        causes = {cited_source(change.source) for change in changes if change.source}
        self.commit(edit, *sorted(filter(layout.is_owners_document, targets)), causes=causes)
        return made

    def commit(
        self,
        edit: Callable[[dict[str, NoteFile]], str],
        *further_paths: str,
        causes: Collection[str] = (),
    ) -> None:
        """Edit the three files, and any further ones, as one step that `edit` describes."""

        def plan() -> tuple[str, list[Revision]]:
            found = map(self._store.find, [*FILES.values(), *further_paths])
            documents = {each.path: each for each in found}
            parts = {path: _editable_and_rest(each) for path, each in documents.items()}
            files = {path: self._file(path, head) for path, (head, _) in parts.items()}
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

        History(self._store).commit(plan, causes)

    def storable(self, change: NoteChange) -> NoteChange:
        """The change with its new words as they are stored: with no secret, and with its days."""
        text, redact = change.text, self._store.redact
        if change.action in ("add", "replace", "edit"):
            text = change.with_signs(clean_text(redact(text, is_note=True)), self._store.today())
        return replace(change, text=text, topic=heading_text(redact(change.topic or "")))

    def _file(self, path: str, text: str) -> NoteFile:
        return NoteFile(path, text, self._kept.outlines if layout.note_file_like(path) else {})

    def _parse(self, path: str, text: str, *, warns: bool = True) -> Sequence[Note]:
        if text in ("", layout.default_text(path)):  # which spares a new store the parser's import
            return ()
        outline = self._file(path, text).outline
        for problem in outline.problems if warns else ():
            warn(problem)
        return outline.notes

    def _drop_text(self) -> None:
        self._tasks = DocumentTasks(self._store)


def open_recall(
    store: Store, progress: "Progress | None" = None, embedder: "Embedder | None" = None
) -> "Recall":
    """A search over the store's messages and notes."""
    from context_agent.recall.recall import Recall  # it brings NumPy, which a chore does without

    return Recall(store, Notebook(store).passages, progress, embedder)


def _editable_and_rest(document: Document) -> tuple[str, str]:
    """A note below a comment that is never closed could not be read, so edits stay above it."""
    text = text_or_heading(document)
    return split_unclosed(text) if has_private_comments(document.path) else (text, "")


def _removed(made: Sequence[NoteChange]) -> list[Note]:
    """The cited notes that were removed, but for finished todos and those only reworded."""
    added = {cited_source(each.source or "") for each in made if each.action in ("add", "replace")}
    gone = (each.target for each in made if each.action == "remove" and each.target)
    return [n for n in gone if n.sources and n.kind != "done" and added.isdisjoint(n.sources)]
