"""Editing one of a store's files by hand, on any back end, while agents go on writing to it.

The editor gets a private copy in UTF-8, and no lock is held while it is open. The copy is deleted
only once its changes are stored, or if it has none.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from context_agent.errors import ArgumentError, ContextAgentError, StoreError, describe
from context_agent.store import layout
from context_agent.store.formats.document import Document, decode
from context_agent.store.formats.merge import matching_lines, merge, split_lines
from context_agent.store.retries import retry_on_conflict, swap_attempts
from context_agent.store.store import Store
from context_agent.text.terms import terms


def edit_file(store: Store, path: str, editor: Callable[[Path], object]) -> bool:
    """Let `editor` change a copy of the file, and store the changes. False if it made none."""
    path = layout.check_path(path.removeprefix("./"))
    if store.storage.list(path, hidden=True):
        raise ArgumentError(f"{path} is a folder. Name one of its files.")
    erasure = store.version().erasure  # before the file, so that no erasure goes unnoticed
    original = store.find(path)
    original.require_text()
    draft = Path(tempfile.mkdtemp(prefix="context-agent-")) / PurePosixPath(original.path).name
    shown, keep_draft = _text_of(original).encode(), False
    try:
        draft.touch(0o600)
        draft.write_bytes(shown)
        editor(draft)
        if (edited := draft.read_bytes()) != shown:
            _save(store, original, decode(str(draft), edited), erasure)
        return edited != shown
    except BaseException as error:
        keep_draft = draft.is_file() and draft.read_bytes() != shown
        kept = f" Your text is kept in {draft}" if keep_draft else ""
        if isinstance(error, Exception) or keep_draft:
            cause = str(error) if isinstance(error, ContextAgentError) else describe(error)
            raise StoreError(f"{path} was not saved: {cause.rstrip('.')}.{kept}") from error
        raise
    finally:
        if not keep_draft:
            shutil.rmtree(draft.parent)  # with the editor's own backups


@retry_on_conflict
def _save(store: Store, original: Document, edited: Document, erasure: object) -> None:
    if edited.binary_line:
        raise StoreError(f"line {edited.binary_line} is not text")
    base, ours = _text_of(original), edited.text
    with store.lock():
        was_erased = store.version().erasure != erasure
        for _ in swap_attempts(original.path):
            present = store.find(original.path)
            theirs = _text_of(present)
            if present.raw != original.raw:
                _check_mergeable(present, base, ours, theirs, was_erased)
            if store.apply(store.revise(present, merge(base, ours, theirs))):
                return


def _check_mergeable(present: Document, base: str, ours: str, theirs: str, erased: bool) -> None:
    if not layout.is_text(present.path):
        raise StoreError("it was changed in the meantime, and only Markdown can be merged")
    collides = _changed_lines(base, ours) & _changed_lines(base, theirs)
    # What was erased is recorded nowhere, so every word that left the file counts as erased.
    if erased and (collides or _words(merge(base, ours, theirs)) & _words(base) - _words(theirs)):
        raise StoreError(
            "text was erased from it in the meantime, and your changes could bring that back"
        )
    if collides and layout.kind_of(present.path) == "transcript":
        raise StoreError("the lines that you changed were archived or cleared in the meantime")


def _changed_lines(base: str, side: str) -> set[int]:
    lines = split_lines(base)
    kept = set(matching_lines(lines, split_lines(side)).values())
    return {number for number, line in enumerate(lines) if line.strip() and number not in kept}


def _words(text: str) -> set[str]:
    return set(terms(text))


def _text_of(document: Document) -> str:
    """A missing file of the memory starts with its heading."""
    has_heading = document.raw is None and layout.kind_of(document.path)
    return layout.default_text(document.path) if has_heading else document.text
