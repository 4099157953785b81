"""Recall by meaning, as the rest of the package sees it: it may have no answer, and never fails."""

import time
from collections.abc import Collection, Sequence

from context_agent.errors import ContextAgentError, ModelError, describe, warn
from context_agent.recall import weights
from context_agent.recall.index.postings import Array
from context_agent.recall.index.sync import Progress
from context_agent.recall.query import Query, content_terms_of, ends_of
from context_agent.recall.semantic.backlog import BATCH, ONE_VECTOR, RETRY_SECONDS
from context_agent.recall.semantic.cache import Origin
from context_agent.recall.semantic.embedder import (
    Embedder,
    Fingerprint,
    is_same,
    query_vector,
    unit,
)
from context_agent.recall.semantic.space import UNRELATED, Blend, Texts, VectorSpace
from context_agent.runtime import flow
from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from context_agent.runtime.jobs import Job, TimeUp, deadline_in
from context_agent.store.store import Store
from context_agent.text.terms import terms

QUERY_SECONDS = 5.0
"""How long a search waits for its query's vector, which may need a download."""
TURN_SECONDS = 0.5
"""How long a turn waits for a few new texts, such as a note that was just saved."""
SEARCH_SECONDS = 5.0
"""The same for a search that someone asked for, which may be all that the process does."""
SKILL_SECONDS = 5.0
"""The same for the texts of skills, which a store's first turn needs all at once."""
FEW_TEXTS = 8 * BATCH
"""More than these are a backlog, for which nobody waits."""

_CLOSING_SECONDS = 2.0
_QUERIES_KEPT = 8
_PROGRESS_SECONDS = 1.0
_PROGRESS_LABEL = "Embedding memory"


class SemanticSearch:
    """An embedder, and its vectors for one store. Nothing is loaded until it is first asked.

    While the embedder fails or lags there is no query vector, and callers go by words alone.
    """

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._lock = ForkSafeLock()
        self._space: VectorSpace | None = None
        self._fingerprint: Fingerprint | None = None
        self._queries: dict[str, Array | None] = {}
        self._retry_at = 0.0
        self._warned: set[str] = set()
        store.caches.register(self.drop)
        renew_after_fork(self._after_fork)

    def embed_query(self, query: Query, names: set[str]) -> Array | None:
        """What the query is about. Whose words are wanted is another signal, so `names` go."""

        def embed(text: str) -> Array | None:
            return self._embed(" ".join(w for w in text.split() if names.isdisjoint(terms(w))))

        own = embed(query.text) if query.own_terms - names else None
        earlier = embed(query.antecedent) if content_terms_of(query.antecedent) - names else None
        if own is None or earlier is None:
            return earlier if own is None else own
        return unit(own + weights.EARLIER * earlier)

    def space(self) -> VectorSpace:
        """The vectors of the model that gave the last query's."""
        with self._lock:
            space, fingerprint = self._space, self._fingerprint
            erasure = self._store.version().erasure
            assert fingerprint, "the embedding model has not been asked yet"
            if not space or space.erasure != erasure or not space.fingerprint.matches(fingerprint):
                if space:
                    space.backlog.cancel()
                space = self._space = VectorSpace(self._store, self._embedder, fingerprint)
            return space

    def use_model_of(self, other: "SemanticSearch") -> None:
        """Take the fingerprint of one with the same embedder, to spare the model another probe."""
        self._fingerprint = other.space().fingerprint

    def open(self) -> VectorSpace:
        """The vectors, however long the model takes to load. A failure is raised."""
        self._fingerprint, self._queries = Fingerprint.of(self._embedder), {}
        self._retry_at = 0
        return self.space()

    def finish(self, space: VectorSpace, missing: int, progress: Progress | None) -> bool:
        """Wait for the whole backlog, and raise what stops it. False if an erasure cut it short."""
        backlog, before = space.backlog, len(space.table)
        missing += len(space.order(UNRELATED))
        backlog.retry()
        while not backlog.wait(_PROGRESS_SECONDS):
            if progress and (done := len(space.table) - before) < missing:
                progress(_PROGRESS_LABEL, done, missing)
        if backlog.error:
            raise backlog.error
        if progress and missing:
            progress(_PROGRESS_LABEL, missing, missing)
        if len(space.table) > len(UNRELATED) and space.table.is_uniform():
            self._warn_of(ModelError(ONE_VECTOR))
        self._report(space)
        return space is self._space

    def catch_up(self, space: VectorSpace, needed: Collection[int], is_search: bool) -> None:
        """Let the work go on, and wait for the texts with these keys if they are few."""
        backlog, needed = space.backlog, [*needed, *space.order(UNRELATED)]
        self._report(space)
        was_idle = backlog.is_idle  # or else the model is slow, and would hold up every turn
        backlog.resume()
        if len(needed) <= FEW_TEXTS and (was_idle or is_search):
            backlog.wait(SEARCH_SECONDS if is_search else TURN_SECONDS, needed)
        self._report(space)

    def similarities(self, query: str, passages: list[str], is_search: bool) -> dict[str, float]:
        """How near each one that has a vector is to the query: about 0 if unrelated, at most 1."""
        if not passages or (vector := self._embed(ends_of(query))) is None:
            return {}
        space = self.space()
        self.catch_up(space, space.order(dict.fromkeys(passages, Origin.INDEX)), is_search)
        return space.similarities(vector, passages)

    def blend_similarities(self, query: str, texts: Texts, blends: Sequence[Blend]) -> list[float]:
        """The same for weighted sums of skills' texts. Empty until all of them have a vector."""
        if (vector := self._embed(ends_of(query))) is None:
            return []
        space = self.space()
        needed = space.order(texts) + space.order(UNRELATED)
        space.backlog.resume()
        # A slow model holds up one turn only.
        if "skills" not in self._warned and not space.backlog.wait(SKILL_SECONDS, needed):
            self._warn_once("skills", "skills are chosen by words until they are embedded")
        self._report(space)
        return space.blend_similarities(vector, blends)

    def drop(self) -> None:
        """Let go of all vectors and texts in memory."""
        space, self._space, self._queries = self._space, None, {}
        if space:
            space.backlog.cancel()

    def close(self) -> None:
        """Stop the work, and give the batch that is under way a moment to be saved."""
        space = self._space
        self.drop()
        if space:
            space.backlog.wait(_CLOSING_SECONDS)
            self._report(space)

    def _embed(self, query: str) -> Array | None:
        """The query's vector. One turn asks several times, and the model only once."""
        query = " ".join(query.split())
        if query in self._queries or not query or time.monotonic() < self._retry_at:
            return self._queries.get(query)
        try:
            self._embedder.load()
            job = Job(lambda _: self._embed_now(query))
            vector: Array | None = flow.run(job.perform(deadline_in(QUERY_SECONDS)))
        except (ContextAgentError, TimeUp) as error:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._warn_of(error)
            return None
        self._queries = dict([*self._queries.items(), (query, vector)][-_QUERIES_KEPT:])
        return vector

    def _embed_now(self, query: str) -> Array | None:
        known = self._fingerprint = self._fingerprint or Fingerprint.of(self._embedder)
        vector = query_vector(self._embedder, query, len(known.probe))
        self._retry_at = 0  # also if the caller has given up by now
        # A model that gives unrelated texts one vector, such as zeros, says nothing of this one.
        return None if is_same(vector, known.probe) else vector

    def _after_fork(self) -> None:
        self._space, self._retry_at = None, 0

    def _report(self, space: VectorSpace) -> None:
        """Warn of what went wrong in the background."""
        if error := space.backlog.error:
            self._warn_of(error)
        for kind, problem in space.backlog.problems.copy().items():
            self._warn_once(kind, problem)

    def _warn_of(self, error: BaseException) -> None:
        if isinstance(error, TimeUp):
            late = f"the embedding model was not ready within {QUERY_SECONDS:g} s"
            self._warn_once("late", f"{late}, so recall goes by words alone until it is")
        else:
            cause = error if isinstance(error, ContextAgentError) else ModelError(describe(error))
            self._warn_once("failed", f"recall goes by words alone for now. {cause}")

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warn(message)
