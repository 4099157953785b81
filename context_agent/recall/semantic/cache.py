"""The vectors on disk: one SQLite file for all models and processes, keyed by model and content.

It holds hashes and numbers, and no text. A vector can still give its text away, so deleted rows are
overwritten. No connection outlives a call, which keeps the file safe to delete or to fork beside.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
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
_INSERT = "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)"
_CHUNK = 2048


class Origin(IntEnum):
    """Where a text is from, which decides how long its vector is kept."""

    INDEX = 0
    """A passage. It is kept while the index holds it."""
    STORE = 1
    """Other text of the store, such as a skill's description. It is kept until any erasure."""
    ELSEWHERE = 2
    """Text that no erasure can touch."""


class CachedVector(NamedTuple):
    model: int
    key: int
    origin: int
    vector: bytes


class VectorCache:
    """Reads and writes the file. Whatever goes wrong with it is an OSError."""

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
        query = "SELECT key, vector FROM vectors WHERE model = ? AND length(vector) = ?"

        def find(database: sqlite3.Cursor) -> int | None:
            keys, probes = _unpacked(database.execute(query, (name, len(probe))), len(probe))
            return next(compress(keys, is_same(unit(probes), unit(probe))), None)

        def find_or_add(database: sqlite3.Cursor) -> int:
            if (key := find(database)) is None:
                key = fingerprint.key()
                database.execute(_INSERT, (name, key, Origin.ELSEWHERE, probe.tobytes()))
            return key

        if self.exists() and (known := self._run(find)) is not None:
            return known
        self._make_folder()
        with self._writing():
            return self._run(find_or_add)

    def load(self, model: int, width: int) -> VectorTable:
        def read(database: sqlite3.Cursor) -> VectorTable:
            (count,) = database.execute("SELECT count(*) FROM vectors").fetchone()
            table = VectorTable(width, 2 * count)
            # Without the index, the file is read from end to end instead of in the keys' order.
            rows = database.execute(
                "SELECT key, vector FROM vectors NOT INDEXED "
                "WHERE model = ? AND length(vector) = ?",
                (model, width),
            )
            while chunk := rows.fetchmany(_CHUNK):
                table.add(*_unpacked(chunk, width))
            return table

        return self._run(read) if self.exists() else VectorTable(width)

    def find(self, model: int, width: int, keys: Sequence[int]) -> tuple[list[int], Array]:
        """Those of the keys that have a vector, and the vectors."""
        query = (
            "SELECT key, vector FROM vectors WHERE model = ? AND length(vector) = ? "
            f"AND key IN ({', '.join('?' * len(keys))})"
        )
        arguments = model, width, *keys
        rows = (
            self._run(lambda db: db.execute(query, arguments).fetchall()) if self.exists() else []
        )
        return _unpacked(rows, width)

    def everything(self) -> list[CachedVector]:
        rows = self._run(lambda database: database.execute("SELECT * FROM vectors").fetchall())
        return list(map(CachedVector._make, rows))

    def save(self, vectors: Sequence[CachedVector], erasure: object) -> None:
        """Add vectors, unless text was erased since theirs was read."""
        self._make_folder()
        with self._writing():
            # Whoever erases text sets the token and then prunes under this lock. So either the
            # token shows it here, or the pruning is still to come.
            if self._store.version().erasure == erasure:
                self._run(lambda database: database.executemany(_INSERT, vectors))

    def prune(self, live_keys: Array, after_erasure: bool) -> None:
        """Delete the vectors, of every model, whose passages are gone."""

        def delete(database: sqlite3.Cursor) -> None:
            rows = database.execute("SELECT rowid, key, origin FROM vectors")
            ids, keys, origins = np.fromiter(rows, np.dtype((np.int64, 3))).T
            dead = ids[~is_kept(keys, origins, live_keys, after_erasure)]
            database.executemany("DELETE FROM vectors WHERE rowid = ?", zip(dead.tolist()))

        if self._folder.is_dir():
            with self._writing():
                if self.exists():
                    self._run(delete)

    def delete(self) -> None:
        try:
            self._unlink()
        except OSError as error:
            raise StoreError(f"cannot wipe {self._path}: {error}. Delete it by hand.") from error

    @contextmanager
    def turn_to_embed(self, model: int, seconds: float) -> Iterator[None]:
        """Keep other processes from embedding, so that no two work on the same texts."""
        self._make_folder()
        with file_lock(self._folder / f"embedding{model:+x}.lock", timeout=seconds):
            yield

    def _writing(self) -> AbstractContextManager[object]:
        return file_lock(self._folder / "vectors.lock", timeout=limits.LOCK_SECONDS)

    def _make_folder(self) -> None:
        make_folder(self._folder)
        if not (ignore := self._folder / ".gitignore").exists():
            ignore.write_text("*\n")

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


def is_kept(keys: Array, origins: Array, live_keys: Array, after_erasure: bool) -> Array:
    lasting = origins == Origin.ELSEWHERE if after_erasure else origins != Origin.INDEX
    return np.asarray(lasting | np.isin(keys, live_keys))


def _unpacked(rows: Iterable[tuple[int, bytes]], width: int) -> tuple[list[int], Array]:
    found = dict(rows)
    return list(found), np.frombuffer(b"".join(found.values()), np.int8).reshape(-1, width)
