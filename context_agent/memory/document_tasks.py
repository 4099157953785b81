"""The open tasks with a due date in the owner's documents, which stay where they stand."""

import re
from collections.abc import Mapping
from dataclasses import replace
from posixpath import basename, splitext
from weakref import WeakKeyDictionary

from context_agent.errors import LimitError, StoreError, warn
from context_agent.store import layout
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import decode
from context_agent.store.formats.note import Note
from context_agent.store.formats.notes import read_outline
from context_agent.store.formats.tasks import DUE
from context_agent.store.store import Store

_OPEN_BOX = re.compile(r"\[[ \xa0/]?\]")


class _TaskCache:
    """Each file's tasks with its stamp, so that a turn reads only the files that have changed."""

    def __init__(self) -> None:
        self.files: dict[str, tuple[Stamp, list[Note]]] = {}

    def drop_text(self) -> None:
        self.files = {}


_caches: WeakKeyDictionary[Store, _TaskCache] = WeakKeyDictionary()


def document_tasks(store: Store, listed: Mapping[str, Stamp]) -> list[Note]:
    """`listed` is the store's files, from `Store.files`."""
    if not (cache := _caches.get(store)):
        cache = _caches[store] = _TaskCache()
        store.caches.register(cache.drop_text)
    known, files = cache.files, {}
    for path, stamp in listed.items():
        if (entry := known.get(path)) and entry[0] == stamp:
            files[path] = entry
        else:
            try:
                files[path] = stamp, _tasks_in(store, path)
            except (StoreError, LimitError) as error:
                files[path] = stamp, []
                warn(f"{path} is left out of the agenda: {error}")
    if cache.files is known:  # or else text was erased meanwhile
        cache.files = files
    return [task for _, tasks in files.values() for task in tasks]


def _tasks_in(store: Store, path: str) -> list[Note]:
    """Only a written due date counts, or every "tomorrow" in an old daily note would be overdue."""
    if not layout.is_owners_document(path):
        return []
    text = decode(path, store.storage.read(path)).text
    if not (_OPEN_BOX.search(text) and DUE.search(text)):
        return []
    name = splitext(basename(path))[0]
    # Its headings are no topics of the agent's notes, and the file's name says what it is about.
    return [
        replace(note, topic=None, context=tuple(dict.fromkeys([name, *note.context])))
        for note in read_outline(text, path).notes
        if note.kind == "todo" and not note.struck and DUE.search(note.text) and note.due
    ]
