"""The vectors on disk: one SQLite file for all models and processes, keyed by model and content.

It holds hashes and numbers, and no text. A vector can still give its text away, so deleted rows are
overwritten. No connection outlives a call, which keeps the file safe to delete or to fork beside.
Erasing needs no embedder, so it also works in a process that does not use one.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from enum import IntEnum
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import content_key
from context_agent.recall.semantic.embedder import Fingerprint, is_same, unit
from context_agent.recall.semantic.table import VectorTable, quantized
from context_agent.runtime.fork import no_fork
from context_agent.store.backends.folder.files import make_folder
from context_agent.store.backends.folder.lock import file_lock
from context_agent.store.store import Store

T = TypeVar("T")

FILE_NAME = "vectors.sqlite"

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS vectors (
        model INTEGER, key INTEGER, origin INTEGER, vector BLOB, UNIQUE (model, key)
    )
"""
_SELECT = "SELECT key, vector FROM vectors {} WHERE model = ? AND length(vector) = ?"
_INSERT = "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)"
_CHUNK = 2048
_SECONDS_FOR_A_TURN = 0.2


class Origin(IntEnum):
    """Where a text is from, which decides how long its vector is kept."""

    INDEX = 0
    """A passage. It is kept while the index holds it."""
    SKILL = 1
    """One of the store's own. It is kept until any erasure."""
    ELSEWHERE = 2
    """Text that no erasure can touch."""


class CachedVector(NamedTuple):
    model: int
    key: int
    origin: int
    vector: bytes


class VectorCache:
    """Reads and writes the file. Whatever goes wrong with it is an OSError, but in erasing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.storage.cache_dir
        self._path = self._folder / FILE_NAME

    def exists(self) -> bool:
        return os.path.exists(self._path)  # noqa: PTH110 (which raises if the folder is forbidden)

    def model_key(self, fingerprint: Fingerprint) -> int:
        """The key of the model with this name and probe, which is added if it is new.

        The probes of the models with one name are rows too, each under its model's key.
        """
        name, probe = content_key(f"probes of {fingerprint.name}"), quantized(fingerprint.probe)

        def find(database: sqlite3.Cursor) -> int | None:
            rows = database.execute(_SELECT.format(""), (name, len(probe)))
            keys, probes = _unpacked(rows, len(probe))
            return next(compress(keys, is_same(unit(probes), unit(probe))), None)

        def find_or_add(database: sqlite3.Cursor) -> int:
            if (key := find(database)) is None:
                key = fingerprint.key()
                database.execute(_INSERT, (name, key, Origin.ELSEWHERE, probe.tobytes()))
            return key

        if self.exists() and (known := self._run(find)) is not None:
            return known
        with self._writing():
            return self._run(find_or_add)

    def load(self, model: int, width: int) -> VectorTable:
        def read(database: sqlite3.Cursor) -> VectorTable:
            (count,) = database.execute("SELECT count(*) FROM vectors").fetchone()
            table = VectorTable(width, 2 * count)
            # Without the index, the file is read from end to end instead of in the keys' order.
            rows = database.execute(_SELECT.format("NOT INDEXED"), (model, width))
            while chunk := rows.fetchmany(_CHUNK):
                table.add(*_unpacked(chunk, width))
            return table

        return self._run(read)

    def find(self, model: int, width: int, keys: Sequence[int]) -> tuple[list[int], Array]:
        """Those of the keys that have a vector, and the vectors."""
        query = f"{_SELECT.format('')} AND key IN ({', '.join('?' * len(keys))})"
        if not self.exists():
            return _unpacked((), width)
        return self._run(lambda db: _unpacked(db.execute(query, (model, width, *keys)), width))

    def everything(self) -> list[CachedVector]:
        rows = self._run(lambda database: database.execute("SELECT * FROM vectors").fetchall())
        return list(map(CachedVector._make, rows))

    def save(self, vectors: Sequence[CachedVector], erasure: object) -> None:
        """Add vectors, unless text was erased since theirs was read."""
        with self._writing():
            # Whoever erases text sets the token and then prunes under this lock. So either the
            # token shows it here, or the pruning is still to come.
            if self._store.version().erasure == erasure:
                self._run(lambda database: database.executemany(_INSERT, vectors))

    def prune(self, live_keys: Array, *, after_erasure: bool) -> None:
        """Delete every model's vectors whose passages are gone. If that fails, none is kept."""

        def delete(database: sqlite3.Cursor) -> None:
            rows = database.execute("SELECT rowid, key, origin FROM vectors")
            ids, keys, origins = np.fromiter(rows, np.dtype((np.int64, 3))).T
            lasting = origins == Origin.ELSEWHERE if after_erasure else origins != Origin.INDEX
            dead = ids[~(lasting | np.isin(keys, live_keys))]
            database.executemany("DELETE FROM vectors WHERE rowid = ?", zip(dead.tolist()))

        try:
            if self._folder.is_dir():
                with self._writing():  # whoever holds it may be about to create the file
                    if self.exists():
                        self._run(delete)
        except OSError:
            try:
                if self.exists():
                    self._unlink()
            except OSError as error:
                problem = f"cannot wipe {self._path}: {error}. Delete it by hand."
                raise StoreError(problem) from error

    def at_risk(self) -> list[CachedVector]:
        """Those that an erasure would take along, as it gives a database's hosts new folders."""
        with suppress(OSError):  # then they are computed again
            if self._store.storage.root is None and self.exists():
                return self.everything()
        return []

    def restore(self, held: Sequence[CachedVector], live_keys: Array, erasure: object) -> None:
        """Put back those of `at_risk` whose text is still there."""
        live = set(live_keys.tolist())
        with suppress(OSError):  # as above
            self.save([v for v in held if v.origin == Origin.ELSEWHERE or v.key in live], erasure)

    def turn_to_embed(self, model: int) -> AbstractContextManager[object]:
        """Keep other processes from embedding, so that no two work on the same texts."""
        return self._lock(f"embedding{model:+x}.lock", _SECONDS_FOR_A_TURN)

    def _writing(self) -> AbstractContextManager[object]:
        return self._lock("vectors.lock", limits.LOCK_SECONDS)

    def _lock(self, name: str, seconds: float) -> AbstractContextManager[object]:
        make_folder(self._folder)
        if not (ignore := self._folder / ".gitignore").exists():
            ignore.write_text("*\n")
        return file_lock(self._folder / name, timeout=seconds)

    def _run(self, work: Callable[[sqlite3.Cursor], T]) -> T:
        """One transaction. A damaged file is replaced by an empty one."""
        try:
            try:
                return self._transaction(work)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                self._unlink()
                return self._transaction(work)
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: {error}") from error

    def _transaction(self, work: Callable[[sqlite3.Cursor], T]) -> T:
        # A child that is forked during a transaction would take the file for locked, for good. One
        # that is forked during any call of SQLite's may inherit its global mutex, and hang. An open
        # cursor puts off the connection's closing until it is freed, so `work` gets only this one.
        with no_fork:
            if not self.exists():
                self._path.touch(0o600)
            database = sqlite3.connect(self._path, timeout=limits.LOCK_SECONDS)
            with closing(database), database, closing(database.cursor()) as cursor:
                cursor.execute("PRAGMA secure_delete = ON")
                cursor.execute(_SCHEMA)
                return work(cursor)

    def _unlink(self) -> None:
        for name in (FILE_NAME, f"{FILE_NAME}-journal"):
            (self._folder / name).unlink(missing_ok=True)


def _unpacked(rows: Iterable[tuple[int, bytes]], width: int) -> tuple[list[int], Array]:
    found = dict(rows)
    return list(found), np.frombuffer(b"".join(found.values()), np.int8).reshape(-1, width)
