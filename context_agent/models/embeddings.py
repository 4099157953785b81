"""From whatever was passed as `embeddings` to an embedder. Nothing is loaded before it is used."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from context_agent.config import require_embeddings
from context_agent.errors import needs_extra
from context_agent.runtime.fork import ForkSafeLock, never_free, renew_after_fork

if TYPE_CHECKING:
    from context_agent.recall.semantic.embedder import Embedder

LOCAL_MODELS = {
    "": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

_PURPOSE = "The local embedding model"
_NAMING_FIELDS = (
    "model",
    "model_name",
    "model_id",
    "deployment",
    "dimensions",
    "size",
    "base_url",
    "openai_api_base",
)
"""The attributes by which LangChain's integrations say which model they are."""


class LocalEmbedder:
    """The encoder behind `embeddings="local"`, which runs in this process."""

    def __init__(self, source: str) -> None:
        self._source = LOCAL_MODELS.get(source, source)
        self._folder: Path | None = None
        self._lock = ForkSafeLock()

    def load(self) -> None:
        with needs_extra("local", _PURPOSE):
            from context_agent.models.embedded import cache, convert

        if self._folder or cache.place_of(self._source, convert.BERT).is_dir():
            self._encoder()

    def identity(self) -> str:
        """The converted model's place in the cache names its source, format and version."""
        return "/".join(self._converted().parts[-3:])

    def embed_query(self, text: str) -> Any:
        encoder = self._encoder()
        return encoder.encode([encoder.settings.query_prefix + text])[0]

    def embed_documents(self, texts: list[str]) -> Any:
        encoder = self._encoder()
        return encoder.encode([encoder.settings.document_prefix + text for text in texts])

    def may_pass(self, error: Exception) -> bool:
        return False

    def _converted(self) -> Path:
        with self._lock, needs_extra("local", _PURPOSE):
            from context_agent.models.embedded import cache, convert

            self._folder = self._folder or cache.converted(self._source, convert.BERT)
            return self._folder

    def _encoder(self) -> Any:
        folder = self._converted()
        from context_agent.models.embedded import encoder, process

        return process.loaded(encoder.Encoder, folder)


class LangChainEmbedder:
    """A LangChain `Embeddings`, or the name of one as `provider:model`."""

    def __init__(self, embeddings: Any) -> None:
        self._given = self._embeddings = embeddings
        renew_after_fork(self._leave_client_to_parent)

    def load(self) -> None:
        self._resolved()

    def identity(self) -> str:
        embeddings = self._resolved()
        values = {name: getattr(embeddings, name, None) for name in _NAMING_FIELDS}
        named = {name: value for name, value in values.items() if isinstance(value, str | int)}
        return f"{type(embeddings).__qualname__} {named}"

    def embed_query(self, text: str) -> Any:
        return self._resolved().embed_query(text)

    def embed_documents(self, texts: list[str]) -> Any:
        return self._resolved().embed_documents(texts)

    def may_pass(self, error: Exception) -> bool:
        from context_agent.models.rejections import may_pass

        return may_pass(error)

    def _resolved(self) -> Any:
        if isinstance(self._embeddings, str):
            self._embeddings = _of_provider(self._embeddings)
        return self._embeddings

    def _leave_client_to_parent(self) -> None:
        """One that was given by name is made again, as two processes cannot share a connection."""
        never_free(self._embeddings)
        self._embeddings = self._given


def resolve_embedder(embeddings: Any) -> "Embedder | None":
    require_embeddings(embeddings)
    if embeddings is None:
        return None
    if isinstance(embeddings, str) and embeddings.partition(":")[0] == "local":
        return LocalEmbedder(embeddings.partition(":")[2])
    return LangChainEmbedder(embeddings)


def _of_provider(name: str) -> Any:
    from context_agent.models.resolve import setting_up

    provider, _, model = name.partition(":")
    with setting_up(name, "embeddings") as options:
        from langchain.embeddings import init_embeddings

        if provider == "openai":
            # Or it would download a tokenizer and send token ids, which other servers do not take.
            options["check_embedding_ctx_length"] = False
        return init_embeddings(model, provider=provider, **options)
