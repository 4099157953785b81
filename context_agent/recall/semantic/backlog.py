"""Computing the missing vectors on a thread of their own, a batch at a time."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from filelock import Timeout

from context_agent.recall.semantic.cache import CachedVector, Origin, VectorCache
from context_agent.recall.semantic.embedder import Embedder, document_vectors
from context_agent.recall.semantic.table import VectorTable, quantized

BATCH = 32
RETRY_SECONDS = 30.0

_SECONDS_FOR_A_TURN = 0.2


class Wanted(NamedTuple):
    """A text that needs a vector."""

    key: int
    text: str
    origin: Origin


class Backlog:
    """The texts that wait for a vector. Those added last come first.

    The thread runs only while there is work. It never warns, as nobody would be there to catch
    that: it leaves what went wrong in `error` and `cache_error`.
    """

    def __init__(
        self,
        embedder: Embedder,
        model: int,
        table: VectorTable,
        cache: VectorCache,
        erasure: object,
    ) -> None:
        self.error: Exception | None = None
        """Why the work has stopped. It is taken up again by a later `resume`."""
        self.cache_error: OSError | None = None
        self._embedder, self._model, self._table = embedder, model, table
        self._cache, self._erasure = cache, erasure
        self._lock = threading.Lock()
        self._waiting: list[Iterator[Wanted]] = []
        self._idle = threading.Event()
        self._idle.set()
        self._retry_at = 0.0
        self._is_cancelled = False

    def add(self, texts: Iterable[Wanted]) -> None:
        """The texts are read only as their turn comes."""
        with self._lock:
            self._waiting.append(iter(texts))

    def resume(self, at_once: bool = False) -> None:
        """Start the work if it rests. After a failure that takes a while, unless `at_once`."""
        with self._lock:
            is_due = at_once or time.monotonic() >= self._retry_at
            if self._waiting and self._idle.is_set() and is_due and not self._is_cancelled:
                self.error = None
                self._idle = threading.Event()
                threading.Thread(target=self._work, name="embedding", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether the work came to rest within this time."""
        return self._idle.wait(seconds)

    def cancel(self) -> None:
        """Let go of all texts. A batch that is under way is finished. It waits for no lock."""
        self._is_cancelled = True
        self._waiting = []

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                self._fill(batch)
            except Exception as error:  # noqa: BLE001  (reported by whoever searches next)
                with self._lock:
                    self._waiting.append(iter(batch))
                    self.error, self._retry_at = error, time.monotonic() + RETRY_SECONDS
                    self._idle.set()
                return

    def _next_batch(self) -> list[Wanted]:
        batch: dict[int, Wanted] = {}
        with self._lock:
            waiting = self._waiting
            while waiting and len(batch) < BATCH and not self._is_cancelled:
                if (wanted := next(waiting[-1], None)) is None:
                    waiting.pop()
                elif wanted.key not in self._table:
                    batch[wanted.key] = wanted
            if not batch:
                self._idle.set()
        return list(batch.values())

    def _fill(self, batch: list[Wanted]) -> None:
        give_up_at = time.monotonic() + RETRY_SECONDS
        while (batch := self._not_cached(batch)) and not self._is_cancelled:
            with ExitStack() as stack:
                try:
                    stack.enter_context(self._cache.turn_to_embed(self._model, _SECONDS_FOR_A_TURN))
                except Timeout:  # another process is at it, and likely on these very texts
                    if time.monotonic() < give_up_at:
                        continue
                except OSError as error:
                    self.cache_error = error
                if batch := self._not_cached(batch):
                    self._embed(batch)

    def _not_cached(self, batch: list[Wanted]) -> list[Wanted]:
        if keys := [wanted.key for wanted in batch if wanted.key not in self._table]:
            try:
                self._table.add(*self._cache.find(self._model, self._table.width, keys))
            except OSError as error:
                self.cache_error = error
        return [wanted for wanted in batch if wanted.key not in self._table]

    def _embed(self, batch: list[Wanted]) -> None:
        texts = [wanted.text for wanted in batch]
        vectors = quantized(document_vectors(self._embedder, texts, self._table.width))
        self._table.add([wanted.key for wanted in batch], vectors)
        rows = [
            CachedVector(self._model, wanted.key, wanted.origin, vector.tobytes())
            for wanted, vector in zip(batch, vectors, strict=True)
        ]
        try:
            self._cache.save(rows, self._erasure)
        except OSError as error:
            self.cache_error = error
