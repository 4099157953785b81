"""The open tasks that are due or repeat in the owner's documents, which stay where they stand."""

from dataclasses import replace
from posixpath import basename, splitext

from context_agent.errors import LimitError, StoreError, warn
from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import read_outline
from context_agent.notes.format.tasks import DUE, REPEATS
from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.backends.change_log import ChangeReader
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import decode
from context_agent.store.store import Store

_OPEN_BOX = lazy_pattern(r"\[[ \xa0/]?\]")


class DocumentTasks:
    """A store's tasks. Only the documents that have changed are read again."""

    def __init__(self, store: Store) -> None:
        self._storage, self._reader = store.storage, ChangeReader(store.files.changes)
        self._stamps: dict[str, Stamp | None] = {}
        self._tasks: dict[str, list[Note]] = {}

    def current(self) -> list[Note]:
        """In the order of their files' paths, those nearest to the top first."""
        with self._reader.read() as changes:
            gone = dict.fromkeys(self._stamps) if changes.is_full else {}
            for path, stamp in {**gone, **changes.stamps}.items():
                if stamp != self._stamps.get(path) and layout.is_owners_document(path):
                    self._tasks.pop(path, None)
                    if tasks := stamp and self._read(path):
                        self._tasks[path] = tasks
                    self._stamps[path] = stamp
            paths = sorted(self._tasks, key=lambda path: (path.count("/"), path.split("/")))
            return [task for path in paths for task in self._tasks[path]]

    def _read(self, path: str) -> list[Note]:
        try:
            return _tasks_in(path, decode(path, self._storage.read(path)).text)
        except (StoreError, LimitError) as error:
            warn(f"{path} is left out of the agenda: {error}")
            return []


def _tasks_in(path: str, text: str) -> list[Note]:
    if not (_OPEN_BOX.search(text) and (DUE.search(text) or REPEATS.search(text))):
        return []
    name = splitext(basename(path))[0]  # it says what they are about
    tasks = (n for n in read_outline(text, path).notes if n.kind == "todo" and not n.struck)
    # Only a written due date counts, or every "tomorrow" in an old daily note would be overdue.
    return [
        replace(task, topic=None, context=tuple(dict.fromkeys([name, *task.context])))
        for task in tasks
        if task.repeats or (DUE.search(task.text) and task.due)
    ]
