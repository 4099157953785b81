"""Markdown files, such as another tool's `MEMORY.md`, which become documents under `imported/`.

A ledger holds hashes of where each came from and of its text, so that importing again brings a
newer text but never overwrites what the owner has edited or erased since.
"""

from itertools import count
from pathlib import PurePosixPath

from context_agent import limits
from context_agent.importers.files import ExportFile, PassedOver
from context_agent.sessions.found import digest
from context_agent.store import layout
from context_agent.store.history import History
from context_agent.store.store import Store


def add_document(store: Store, file: ExportFile, text: str, base: PurePosixPath) -> str | None:
    """Returns its path in the store, or None if nothing is new. `base` is the imported folder."""
    limits.check("the file", len(text), limits.NOTE_FILE_CHARS, "characters")
    text, origin = store.redact(text), digest(str(file.path))
    with store.lock():
        ledger = store.read_json(layout.IMPORT_LEDGER)
        for number in count(1):
            present = store.find(_target(file, base, number))
            source, _, imported = str(ledger.get(key := digest(present.path), "")).partition(" ")
            if present.raw is None or source == origin:
                break
            if digest(text) in (imported, digest(present.text)):
                return None  # the same file, from another place
        if present.raw is None:
            # First, so that a run that is killed in between is taken up by the next.
            store.write_json(layout.IMPORT_LEDGER, ledger | {key: f"{origin} {digest(text)}"})
            store.write(present.path, text.encode(errors="replace"))
            return present.path
        if digest(text) == imported:
            return None
        if digest(present.text) not in (imported, digest(text)):
            raise PassedOver(f"{present.path} was edited here. Delete it to get the newer text")
        History(store).commit(lambda: (f"imported {present.path}", [store.revise(present, text)]))
        store.write_json(layout.IMPORT_LEDGER, ledger | {key: f"{origin} {digest(text)}"})
        return present.path


def _target(file: ExportFile, base: PurePosixPath, number: int) -> str:
    """Under the name of its folder, as many projects have an `AGENTS.md`."""
    folder = base.stem if base.suffix.lower() == ".zip" else base.name
    folder += f"-{number}" if number > 1 else ""
    *inner, name = file.path.relative_to(base).parts
    stem, suffix = PurePosixPath(name).stem, PurePosixPath(name).suffix
    parts = (layout.safe_name(part.lstrip(".~") or "files") for part in (folder, *inner, stem))
    return "/".join([layout.IMPORTED, *parts]) + suffix
