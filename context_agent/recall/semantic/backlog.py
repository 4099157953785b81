"""Computing the missing vectors on a thread of their own, a batch at a time."""

import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from context_agent.errors import ModelError
from context_agent.recall.index.postings import Array
from context_agent.recall.semantic.cache import CachedVector, Origin, VectorCache
from context_agent.recall.semantic.embedder import PROBE, Embedder, document_vectors, is_same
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
    that: it leaves what went wrong in `error`, `refusal` and `cache_error`.
    """

    def __init__(
        self,
        embedder: Embedder,
        probe: Array,
        model: int,
        table: VectorTable,
        cache: VectorCache,
        erasure: object,
    ) -> None:
        self.error: Exception | None = None
        """Why the work has stopped. It is taken up again by a later `resume`."""
        self.refusal: ModelError | None = None
        """Why a text was last set aside: the model failed on it alone, and took another."""
        self.cache_error: OSError | None = None
        self._embedder, self._probe, self._model, self._table = embedder, probe, model, table
        self._cache, self._erasure = cache, erasure
        self._lock = threading.Lock()
        self._waiting: list[Iterator[Wanted]] = []
        self._set_aside: dict[int, Wanted] = {}
        self._progress = threading.Condition(self._lock)
        self._idle = threading.Event()
        self._idle.set()
        self._retry_at = 0.0
        self._is_cancelled = False

    def add(self, texts: Iterable[Wanted]) -> None:
        """The texts are read only as their turn comes."""
        with self._lock:
            self._waiting.append(iter(texts))

    def set_aside(self) -> set[int]:
        """The keys of the texts that the model has refused."""
        with self._lock:
            return set(self._set_aside)

    def retry_set_aside(self) -> None:
        with self._lock:
            self._waiting.append(iter(self._set_aside.values()))
            self._set_aside = {}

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

    def wait_for(self, keys: Collection[int], seconds: float) -> bool:
        """Whether these texts were dealt with, or the work came to rest, within this time."""
        with self._progress:
            return self._progress.wait_for(
                lambda: self._idle.is_set() or not any(map(self._is_missing, keys)), seconds
            )

    def cancel(self) -> None:
        """Let go of all texts. A batch that is under way is finished. It waits for no lock."""
        self._is_cancelled = True
        self._waiting, self._set_aside = [], {}

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                self._fill(batch)
            except Exception as error:  # noqa: BLE001  (reported by whoever searches next)
                with self._lock:
                    self._waiting.append(iter(batch))
                    self.error, self._retry_at = error, time.monotonic() + RETRY_SECONDS
                    self._idle.set()
                    self._progress.notify_all()
                return

    def _next_batch(self) -> list[Wanted]:
        batch: dict[int, Wanted] = {}
        with self._lock:
            waiting = self._waiting
            while waiting and len(batch) < BATCH and not self._is_cancelled:
                if (wanted := next(waiting[-1], None)) is None:
                    waiting.pop()
                elif self._is_missing(wanted.key):
                    batch[wanted.key] = wanted
            if not batch:
                self._idle.set()
            self._progress.notify_all()
        return list(batch.values())

    def _is_missing(self, key: int) -> bool:
        return key not in self._table and key not in self._set_aside

    def _fill(self, batch: list[Wanted]) -> None:
        give_up_at = time.monotonic() + RETRY_SECONDS
        while (batch := self._not_cached(batch)) and not self._is_cancelled:
            with ExitStack() as stack:
                try:
                    stack.enter_context(self._cache.turn_to_embed(self._model, _SECONDS_FOR_A_TURN))
                except TimeoutError:  # another process is at it, and likely on these very texts
                    if time.monotonic() < give_up_at:
                        continue
                except OSError as error:
                    self.cache_error = error
                if batch := self._not_cached(batch):
                    self._embed_or_split(batch)

    def _not_cached(self, batch: list[Wanted]) -> list[Wanted]:
        if keys := [wanted.key for wanted in batch if wanted.key not in self._table]:
            try:
                self._table.add(*self._cache.find(self._model, self._table.width, keys))
            except OSError as error:
                self.cache_error = error
        return [wanted for wanted in batch if self._is_missing(wanted.key)]

    def _embed_or_split(self, batch: list[Wanted]) -> None:
        """Halve a batch that fails, until the texts that the model refuses stand alone."""
        if self._is_cancelled:
            return
        try:
            vectors = document_vectors(self._embedder, [w.text for w in batch], self._table.width)
        except ModelError as error:
            try:
                self._embed_probe()
            except ModelError:
                raise error from error.__cause__  # the model is down, and no text is at fault
            if half := len(batch) // 2:
                self._embed_or_split(batch[:half])
                self._embed_or_split(batch[half:])
            elif self._embedder.may_pass(error):  # a short probe gets by where a text does not
                raise
            elif not self._is_cancelled:
                with self._lock:
                    self._set_aside[batch[0].key], self.refusal = batch[0], error
        else:
            self._check_distinct(vectors)
            self._keep(batch, vectors)

    def _embed_probe(self) -> Array:
        probe: Array = document_vectors(self._embedder, [PROBE], self._table.width)[0]
        return probe

    def _check_distinct(self, vectors: Array) -> None:
        """Texts may well share a vector, but not with the probe, if that had another before."""
        first = vectors[0]
        is_uniform = is_same(vectors, first).all() if len(vectors) > 1 else self._is_blank(first)
        if is_uniform and not is_same(first, self._probe) and is_same(first, self._embed_probe()):
            raise ModelError("The embedding model gave the same vector for every text.")

    def _is_blank(self, vector: Array) -> bool:
        """Whether it repeats one number, such as 0, though that is not the model's habit."""
        return not np.ptp(vector) and not is_same(vector, self._probe)

    def _keep(self, batch: list[Wanted], vectors: Array) -> None:
        """A blank vector may be a passing fault, so the next process asks for it again."""
        small = quantized(vectors)
        self._table.add([wanted.key for wanted in batch], small)
        rows = [
            CachedVector(self._model, wanted.key, wanted.origin, small[n].tobytes())
            for n, wanted in enumerate(batch)
            if not self._is_blank(vectors[n])
        ]
        try:
            self._cache.save(rows, self._erasure)
        except OSError as error:
            self.cache_error = error
