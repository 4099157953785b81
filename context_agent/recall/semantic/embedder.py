"""What recall needs of an embedding model, and the checks on all that goes in and out of one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from context_agent.errors import ContextAgentError, ModelError, describe
from context_agent.recall.index.postings import Array
from context_agent.recall.index.reading import content_key
from context_agent.store.secrets.redaction import redact
from context_agent.text.blobs import without_blobs

PROBE = "The train to the coast leaves at noon."
"""Its vector tells two models apart, and a model that is down from one that refuses a text."""

_SAME_DISTANCE = 0.1
"""A cosine of 0.995, as a provider's vector for one text varies a little from call to call."""


class Embedder(Protocol):
    """An embedding model. Embedding may take any time, as it may need the network."""

    def load(self) -> None:
        """Do the work before the first call that needs only this machine, such as imports."""

    def identity(self) -> str:
        """The model's name, which is the same in any process. Another model may have it too."""

    def embed_query(self, text: str) -> Any: ...

    def embed_documents(self, texts: list[str]) -> Any: ...

    def may_pass(self, error: Exception) -> bool:
        """Whether its error is about the moment, as a rate limit is, and not about the text."""


class Fingerprint(NamedTuple):
    """What says whose a cached vector is. A name is not enough, as a wrapper hides its model's."""

    name: str
    probe: Array
    """The model's vector for PROBE."""

    @classmethod
    def of(cls, embedder: Embedder) -> "Fingerprint":
        probe = query_vector(embedder, PROBE)
        return cls(f"{embedder.identity()} {len(probe)}", probe)

    def key(self) -> int:
        """A key for the model's vectors, if it has none in the cache yet."""
        return content_key(f"{self.name} {self.probe.tobytes().hex()}")

    def matches(self, other: "Fingerprint") -> bool:
        return self.name == other.name and bool(is_same(self.probe, other.probe))


def is_same(vectors: Array, other: Array) -> Array:
    """For one unit vector or for each of several, whether it is the other but for noise."""
    return np.asarray(np.linalg.norm(vectors - other, axis=-1) < _SAME_DISTANCE)


def query_vector(embedder: Embedder, text: str, width: int | None = None) -> Array:
    vector: Array = embedded(lambda sent: [embedder.embed_query(sent[0])], [text], width)[0]
    return vector


def embedded(embed: Callable[[list[str]], Any], texts: Sequence[str], width: int | None) -> Array:
    """The texts' unit vectors. Whatever is wrong with the model or its answer is an error."""
    # A file that was written by hand may hold a secret, which no provider or vector may get.
    sent = [redact(without_blobs(text)).encode(errors="replace").decode() for text in texts]
    try:
        vectors = np.array(embed(sent), np.float32)
    except ContextAgentError:
        raise
    except Exception as error:
        raise ModelError(f"The embedding model failed: {describe(error)}") from error
    wanted = len(texts), width or max(vectors.size, 1)
    if vectors.shape != wanted:
        raise ModelError(f"The embedding model gave the shape {vectors.shape}, not {wanted}.")
    if not np.isfinite(vectors).all():
        raise ModelError("The embedding model gave a vector that holds NaN or infinity.")
    return unit(vectors)


def unit(vectors: Array) -> Array:
    """The vectors with length 1. One of zeros stays as it is."""
    vectors = vectors.astype(np.float32, copy=False)
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, np.float32(1e-12)))
