"""The notes, todos and decisions of a store, as its files hold them at this moment."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from context_agent.caches import StoreCaches
from context_agent.errors import ArgumentError, LimitError, StoreError, warn
from context_agent.notes.changes import NoteChange
from context_agent.notes.citing import Citations, Citing
from context_agent.notes.document_tasks import DocumentTasks
from context_agent.notes.format.note import FILES, Note
from context_agent.notes.format.outline import NoteFile, Outline
from context_agent.notes.search import NoteRanker, note_passages
from context_agent.recall.index.reading import Passage
from context_agent.runtime.shared import SharedObjects
from context_agent.store import layout
from context_agent.store.store import Store
from context_agent.text.display import snippet

if TYPE_CHECKING:
    from context_agent.recall.index.sync import Progress
    from context_agent.recall.recall import Recall
    from context_agent.recall.semantic.embedder import Embedder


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
        self.citing = [Citations((), ())]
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
            latest = kept[0] = Citations(notes, texts)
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
        from context_agent.notes.draft import apply  # which preparing a prompt does without

        return apply(self._store, self._kept.outlines, wanted)

    def _parse(self, path: str, text: str, *, warns: bool = True) -> Sequence[Note]:
        if text in ("", layout.default_text(path)):  # which spares a new store the parser's import
            return ()
        is_own = layout.note_file_like(path)
        outline = NoteFile(path, text, self._kept.outlines if is_own else {}).outline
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
