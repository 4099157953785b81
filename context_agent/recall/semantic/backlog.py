"""Getting the missing vectors, from the cache or the model, on a thread of their own."""

import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from context_agent.errors import ModelError
from context_agent.recall.index.postings import Array
from context_agent.recall.semantic.cache import CachedVector, Origin, VectorCache
from context_agent.recall.semantic.embedder import PROBE, Embedder, Fingerprint, embedded, is_same
from context_agent.recall.semantic.table import VectorTable, quantized
from context_agent.store.store import Store

BATCH = 32
RETRY_SECONDS = 30.0
ONE_VECTOR = "The embedding model gave the same vector for every text."


class Wanted(NamedTuple):
    """A text that needs a vector."""

    key: int
    text: str
    origin: Origin


class Backlog:
    """Fills `table`. What was asked for last comes first, and single texts before passages.

    The thread runs only while there is work. It never warns, as nobody would be there to catch
    that: it leaves its warnings in `problems`, one of each kind.
    """

    def __init__(self, store: Store, embedder: Embedder, fingerprint: Fingerprint) -> None:
        self.erasure = store.version().erasure
        self.error: Exception | None = None
        """Why the work has stopped. It is taken up again by a later `resume`."""
        self.problems: dict[str, str] = {}
        self.refused: dict[int, Wanted] = {}
        """The texts on which the model failed alone, while it took others."""
        self.is_idle = True
        self._embedder, self._probe, self._cache = embedder, fingerprint.probe, VectorCache(store)
        self._texts: dict[int, Wanted] = {}
        self._passages: list[Iterator[Wanted]] = []
        self._progress = threading.Condition()
        self._retry_at, self._is_cancelled = 0.0, False
        self._model, self.table = fingerprint.key(), VectorTable(len(self._probe))
        with self._using_cache():
            self._model = self._cache.model_key(fingerprint)
            self.table = self._cache.load(self._model, self.table.width)

    def lacks(self, key: int) -> bool:
        return key not in self.table and key not in self.refused

    def add_texts(self, texts: Iterable[Wanted]) -> None:
        with self._progress:
            self._texts = {each.key: each for each in texts} | self._texts

    def add_passages(self, passages: Iterator[Wanted]) -> None:
        """They are read only as their turn comes."""
        with self._progress:
            self._passages.append(passages)

    def retry(self) -> None:
        """Start at once, and with the texts that were refused."""
        refused, self.refused, self._retry_at = self.refused, {}, 0
        self.add_texts(list(refused.values()))
        self.resume()

    def resume(self) -> None:
        """Start the work if it rests, unless it has failed a short while ago."""
        with self._progress:
            has_work = self._texts or self._passages
            if has_work and self.is_idle and time.monotonic() >= self._retry_at:
                self.error, self.is_idle = None, False
                threading.Thread(target=self._work, name="embedding", daemon=True).start()

    def wait(self, seconds: float, keys: Collection[int] | None = None) -> bool:
        """Whether the work came to rest, or dealt with these texts, within this time."""
        with self._progress:
            return self._progress.wait_for(
                lambda: self.is_idle or (keys is not None and not any(map(self.lacks, keys))),
                seconds,
            )

    def cancel(self) -> None:
        """Let go of all texts. A batch that is under way is finished. It waits for no lock."""
        self._is_cancelled = True
        self._texts, self._passages, self.refused = {}, [], {}

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                self._fill(batch)
            except Exception as error:  # noqa: BLE001  (reported by whoever searches next)
                self.add_texts(batch)
                self.error, self._retry_at = error, time.monotonic() + RETRY_SECONDS

    def _next_batch(self) -> list[Wanted]:
        batch: dict[int, Wanted] = {}
        with self._progress:
            texts, passages = self._texts, self._passages
            while (texts or passages) and len(batch) < BATCH:
                if self.error or self._is_cancelled:
                    break
                wanted = texts.pop(next(iter(texts))) if texts else next(passages[-1], None)
                if wanted is None:
                    passages.pop()
                elif self.lacks(wanted.key):
                    batch[wanted.key] = wanted
            self.is_idle = not batch
            self._progress.notify_all()
        return list(batch.values())

    def _fill(self, batch: list[Wanted]) -> None:
        """Another process that is embedding is likely at these very texts, so it is waited for."""
        give_up_at = time.monotonic() + RETRY_SECONDS
        with ExitStack() as turn:
            with self._using_cache():
                while self._not_cached(batch) and time.monotonic() < give_up_at:
                    with suppress(TimeoutError):
                        turn.enter_context(self._cache.turn_to_embed(self._model))
                        break
            if batch := self._not_cached(batch):
                self._embed_or_split(batch)

    def _not_cached(self, batch: list[Wanted]) -> list[Wanted]:
        keys = [wanted.key for wanted in batch if self.lacks(wanted.key)]
        with self._using_cache():
            self.table.add(*self._cache.find(self._model, self.table.width, keys))
        return [wanted for wanted in batch if self.lacks(wanted.key) and not self._is_cancelled]

    def _embed_or_split(self, batch: list[Wanted]) -> None:
        """Halve a batch that fails, until the texts that the model refuses stand alone."""
        if self._is_cancelled:
            return
        try:
            vectors = self._embed(*(wanted.text for wanted in batch))
        except ModelError as error:
            try:
                self._embed(PROBE)
            except ModelError:
                raise error from error.__cause__  # the model is down, and no text is at fault
            if half := len(batch) // 2:
                self._embed_or_split(batch[:half])
                self._embed_or_split(batch[half:])
            elif self._embedder.may_pass(error):  # a short probe gets by where a text does not
                raise
            else:
                self.refused[batch[0].key] = batch[0]
                self.problems["refused"] = f"a refused text is found by its words alone. {error}"
        else:
            self._keep(batch, vectors)

    def _embed(self, *texts: str) -> Array:
        return embedded(self._embedder.embed_documents, texts, self.table.width)

    def _keep(self, batch: list[Wanted], vectors: Array) -> None:
        # Texts may well share a vector, but not with the probe, if that had another before.
        first = vectors[0]
        is_uniform = is_same(vectors, first).all() if len(batch) > 1 else first.min() == first.max()
        if is_uniform and not is_same(first, self._probe) and is_same(first, self._embed(PROBE)):
            raise ModelError(ONE_VECTOR)
        small = quantized(vectors)
        self.table.add([wanted.key for wanted in batch], small)
        rows = [
            CachedVector(self._model, wanted.key, wanted.origin, vector.tobytes())
            for wanted, vector in zip(batch, small, strict=True)
            if vector.min() < vector.max()  # a blank may be a passing fault, so it is not kept
        ]
        with self._using_cache():
            self._cache.save(rows, self.erasure)

    @contextmanager
    def _using_cache(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.problems["cache"] = (
                f"vectors are kept in memory only, so each start computes them again: {error}"
            )
