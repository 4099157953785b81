"""The index on disk: segment files, which never change, and a manifest that lists them.

The manifest says which state of each file the segments hold, so any one is a sound start however
old it is, and processes need not agree on anything. What came after it is in the Markdown, the only
log. Nothing is synced, as checksums show what a power cut has torn.
"""

import json
import unicodedata
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer
import xxhash

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.recall.index import segment_file
from context_agent.recall.index.index import Index
from context_agent.recall.index.order import RowOrder
from context_agent.recall.index.rows import SegmentView
from context_agent.recall.index.segment_file import read_segment
from context_agent.recall.index.sync import IndexSync
from context_agent.store.backends.folder.files import make_folder
from context_agent.store.backends.folder.lock import file_lock
from context_agent.store.formats.growth import Fingerprint
from context_agent.store.store import Store

VERSION = f"28 {Stemmer.version()} {unicodedata.unidata_version}"
"""Raise the number with any change to the format, or to how a file becomes rows and terms."""

_MANIFEST, _DRAFT = "index", "index.tmp"
_CHECKSUM_BYTES = 32


class IndexCache:
    """Saves and loads an index, so that processes share it and need not build it again."""

    def __init__(self, store: Store) -> None:
        """Make one for each use: an erasure may move the folder, and no late save may follow it."""
        self._store = store
        self._folder = store.storage.cache_dir

    def load(self) -> IndexSync | None:
        """The saved index, unless there is no whole one of this version."""
        return self._load_once() or self._load_once()  # a save may have replaced some segments

    def has_other_than(self, sync: IndexSync) -> bool:
        """Whether someone else has saved an index since this one was loaded or saved."""
        try:
            with (self._folder / _MANIFEST).open("rb") as file:
                return file.read(_CHECKSUM_BYTES) != sync.manifest_checksum
        except OSError:
            return False

    def save(self, sync: IndexSync, wait: bool) -> bool:
        """Write a compacted index's new segments, and delete all others. Raises OSError.

        False if nothing was written: text has been erased since, or another process is saving.
        """
        make_folder(self._folder)
        with suppress(TimeoutError), self._lock(limits.LOCK_SECONDS if wait else 0):
            # Whoever erases text sets the token and then saves or wipes under this lock. So either
            # the token shows it here, or that is still to come.
            if self._store.version().erasure != sync.erasure:
                return False
            (self._folder / ".gitignore").write_text("*\n")
            names = [self._stored(view).name for view in sync.index.rows.views]
            body = json.dumps(_manifest(sync, names)).encode()
            sync.manifest_checksum = _checksum(body)
            self._write(_MANIFEST, [sync.manifest_checksum, body])
            self._delete(self._segments_but(names))
            return True
        return False

    def wipe(self) -> None:
        if not self._folder.is_dir():
            return
        try:
            with self._lock(limits.LOCK_SECONDS):
                self._delete([_MANIFEST, _DRAFT, *self._segments_but([])])
        except OSError as error:
            raise StoreError(f"cannot wipe {self._folder}: {error}. Delete it by hand.") from error

    def _lock(self, timeout: float) -> AbstractContextManager[object]:
        return file_lock(self._folder / "lock", timeout)

    def _load_once(self) -> IndexSync | None:
        try:
            data = (self._folder / _MANIFEST).read_bytes()
        except OSError:
            return None
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum != _checksum(body) or (manifest := json.loads(body))["version"] != VERSION:
            return None
        views = []
        for file in (self._folder / name for name, _ in manifest["segments"]):
            if not (segment := read_segment(file)):
                return None
            views.append(SegmentView(segment, file))
        sync = _restored(manifest, views)
        sync.manifest_checksum = checksum
        return sync

    def _stored(self, view: SegmentView) -> Path:
        if not (view.file and view.file.parent == self._folder and view.file.exists()):
            view.file = self._write(*segment_file.encoded(view.segment))
            segment_file.share(view.file, view.segment)
        return view.file

    def _write(self, name: str, parts: Iterable[bytes | memoryview]) -> Path:
        draft = self._folder / _DRAFT
        try:
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.writelines(parts)
            return draft.replace(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)

    def _segments_but(self, kept: list[str]) -> set[str]:
        names = (path.name for path in self._folder.iterdir())
        return {name for name in names if name.startswith(segment_file.PREFIX)}.difference(kept)

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)


def _checksum(body: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(body).encode()


def _manifest(sync: IndexSync, names: list[str]) -> dict[str, Any]:
    order, sizes = sync.index.order, [len(view.segment) for view in sync.index.rows.views]
    return {
        "version": VERSION,
        "erasure": sync.erasure,
        "segments": list(zip(names, sizes, strict=True)),
        "files": list(sync.fingerprints),
        "stamps": [sync.stamps[path] for path in sync.fingerprints],
        "fingerprints": list(sync.fingerprints.values()),
        "extent_paths": order.paths,
        "extents": order.columns.tolist(),
    }


def _restored(manifest: dict[str, Any], views: list[SegmentView]) -> IndexSync:
    order = RowOrder(manifest["extent_paths"], np.array(manifest["extents"], np.int64))
    paths = manifest["files"]
    return IndexSync(
        manifest["erasure"],
        Index(views, order),
        dict(zip(paths, map(tuple, manifest["stamps"]), strict=True)),
        dict(zip(paths, map(Fingerprint._make, manifest["fingerprints"]), strict=True)),
    )
