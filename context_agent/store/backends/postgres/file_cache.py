"""The bytes of the files last used, kept in memory for all namespaces of a database together."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from context_agent.store.backends.postgres.snapshot import Version

MOST_BYTES = 32_000_000
_BYTES_PER_ENTRY = 500


class CachedFile(NamedTuple):
    version: Version
    data: bytes


class FileCache:
    """Drops the least recently used files once it holds more than `MOST_BYTES`."""

    def __init__(self) -> None:
        self.size = 0
        self._kept: OrderedDict[tuple[bytes, str], CachedFile] = OrderedDict()
        self._mutex = threading.Lock()

    def get(self, namespace: bytes, path: str) -> CachedFile | None:
        with self._mutex:
            if content := self._kept.get((namespace, path)):
                self._kept.move_to_end((namespace, path))
            return content

    def put(self, namespace: bytes, path: str, content: CachedFile | None) -> None:
        with self._mutex:
            self._remove((namespace, path))
            if content and _weight(content) <= MOST_BYTES:
                self._kept[namespace, path] = content
                self.size += _weight(content)
            while self.size > MOST_BYTES:
                self._remove(next(iter(self._kept)))

    def drop(self, namespace: bytes) -> None:
        with self._mutex:
            for key in [key for key in self._kept if key[0] == namespace]:
                self._remove(key)

    def _remove(self, key: tuple[bytes, str]) -> None:
        if content := self._kept.pop(key, None):
            self.size -= _weight(content)


def _weight(content: CachedFile) -> int:
    return len(content.data) + _BYTES_PER_ENTRY
