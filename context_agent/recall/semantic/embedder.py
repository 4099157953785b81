"""What recall needs of an embedding model, and the checks on all that goes in and out of one."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from context_agent.errors import ContextAgentError, ModelError, describe
from context_agent.recall.index.postings import Array
from context_agent.store.secrets.redaction import redact
from context_agent.text.blobs import without_blobs


class Embedder(Protocol):
    """An embedding model. Embedding may take any time, as it may need the network."""

    def load(self) -> None:
        """Do the work before the first call that needs only this machine, such as imports."""

    def identity(self) -> str:
        """A text that is the same in any process for the same model, and differs for another."""

    def embed_query(self, text: str) -> Any: ...

    def embed_documents(self, texts: list[str]) -> Any: ...


def query_vector(embedder: Embedder, text: str) -> Array:
    vector: Array = _checked(lambda: [embedder.embed_query(_fit_to_send(text))], 1, None)[0]
    return vector


def document_vectors(embedder: Embedder, texts: Sequence[str], width: int) -> Array:
    sent = list(map(_fit_to_send, texts))
    return _checked(lambda: embedder.embed_documents(sent), len(texts), width)


def unit(vectors: Array) -> Array:
    """The vectors with length 1. One of zeros stays as it is."""
    vectors = vectors.astype(np.float32, copy=False)
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, np.float32(1e-12)))


def _fit_to_send(text: str) -> str:
    """A file that was written by hand may hold a secret, which no provider or vector may get."""
    return redact(without_blobs(text)).encode(errors="replace").decode()


def _checked(embed: Callable[[], Any], count: int, width: int | None) -> Array:
    try:
        vectors = np.array(embed(), np.float32)
    except ContextAgentError:
        raise
    except Exception as error:
        raise ModelError(f"The embedding model failed: {describe(error)}") from error
    is_table = vectors.ndim == 2 and len(vectors) == count and vectors.size > 0
    if not is_table or width not in (None, vectors.shape[1]):
        raise ModelError(
            f"The embedding model gave an array of shape {vectors.shape}, "
            f"where ({count}, {width or 'n'}) was expected."
        )
    if not np.isfinite(vectors).all():
        raise ModelError("The embedding model gave a vector that holds NaN or infinity.")
    return unit(vectors)
