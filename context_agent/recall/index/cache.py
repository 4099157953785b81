"""A snapshot of the index on disk: one file, replaced whole, and read whole or not at all.

A snapshot says which state of each file it holds, so any one is a sound start however old it is,
and processes need not agree on anything. What came after it is in the Markdown, the only log.
The file is a checksum, a line of JSON, and then arrays in NumPy's own format, without pickles.
"""

import hashlib
import json
import unicodedata
from contextlib import suppress
from io import BufferedRandom, BufferedReader

import numpy as np
import Stemmer
from filelock import FileLock, Timeout

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.recall.index.days import DayIndex
from context_agent.recall.index.index import Index, rows_by_file
from context_agent.recall.index.postings import Postings
from context_agent.recall.index.sync import FileFingerprint, IndexSync
from context_agent.store.backends.folder.files import make_folder
from context_agent.store.store import Store
from context_agent.text.dates.local import local_zone

VERSION = f"18 {Stemmer.version()} {unicodedata.unidata_version}"
"""Raise the number with any change to the format, or to how a file becomes rows and terms."""

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class IndexCache:
    """Saves and loads the snapshot, so that a new process need not index the store again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.storage.cache_dir
        self._snapshot = self._folder / "index"
        self._draft = self._folder / "index.tmp"

    def load(self, erasure: object) -> IndexSync | None:
        """The snapshot, unless missing, damaged, of another version or zone, or erased since."""
        with suppress(OSError), self._snapshot.open("rb") as file:  # it is rebuilt in any case
            if file.read(_CHECKSUM_BYTES) == _checksum(file):
                file.seek(_CHECKSUM_BYTES)
                return _read(file, erasure)
        return None

    def save(self, sync: IndexSync, erasure: object) -> None:
        """Write a compacted index, unless another process is writing one. Raises OSError."""
        if self._store.is_read_only:
            return  # an erasure by the store's owner could not reach a reader's copy of the text
        make_folder(self._folder)
        with suppress(Timeout), self._lock(timeout=0):
            # Whoever erases text sets the token and then wipes under this lock. So either the
            # token shows it here, or the wipe is still to come.
            if self._store.version().erasure != erasure:
                return
            (self._folder / ".gitignore").write_text("*\n")
            try:  # no fsync is needed, as the checksum shows what a power cut has torn
                self._draft.touch(0o600)
                with self._draft.open("w+b") as file:
                    _write(file, sync, erasure)
                self._draft.replace(self._snapshot)
            finally:
                self._draft.unlink(missing_ok=True)

    def wipe(self) -> None:
        if not self._folder.is_dir():
            return
        try:
            with self._lock(limits.LOCK_SECONDS):
                self._snapshot.unlink(missing_ok=True)
                self._draft.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot wipe {self._folder}: {error}. Delete it by hand.") from error

    def _lock(self, timeout: float) -> FileLock:
        return FileLock(self._folder / "lock", timeout=timeout)


def _checksum(file: BufferedReader | BufferedRandom) -> bytes:
    file.seek(_CHECKSUM_BYTES)
    return hashlib.file_digest(file, "sha256").digest()


def _write(file: BufferedRandom, sync: IndexSync, erasure: object) -> None:
    index = sync.index
    header = {
        "version": VERSION,
        "erasure": erasure,
        "zone": sync.zone,
        "files": {path: (sync.stamps[path], sync.fingerprints[path]) for path in index.order.paths},
        "ends": index.order.ends.tolist(),
        "speakers": list(index.speakers),
        "text": len(index.text),
    }
    file.seek(_CHECKSUM_BYTES)
    file.write(json.dumps(header).encode() + b"\n")
    file.write(index.text)
    for array in (index.table, index.days.mentions, *index.segments[0]):
        np.save(file, array, allow_pickle=False)
    checksum = _checksum(file)
    file.seek(0)
    file.write(checksum)


def _read(file: BufferedReader, erasure: object) -> IndexSync | None:
    header = json.loads(file.readline())
    if (
        header["version"] != VERSION
        or header["erasure"] != erasure
        or header["zone"] != local_zone()
    ):
        return None
    text = bytearray(header["text"])
    file.readinto(text)
    table, mentions, *postings = (
        np.load(file, allow_pickle=False) for _ in range(2 + len(Postings._fields))
    )
    speakers = {(role, name): n for n, (role, name) in enumerate(header["speakers"])}
    files = header["files"]
    rows = rows_by_file(files, header["ends"])
    return IndexSync(
        Index(table, text, speakers, rows, [Postings(*postings)], DayIndex(mentions)),
        stamps={path: tuple(stamp) for path, (stamp, _) in files.items()},
        fingerprints={path: FileFingerprint(*fields) for path, (_, fields) in files.items()},
    )
