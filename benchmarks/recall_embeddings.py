"""An embedding model for the benchmarks, which embeds a text once however many stores hold it."""

from context_agent.models.embeddings import resolve_embedder


class SharedEmbeddings:
    def __init__(self, name: str) -> None:
        self.model, self._embedder = name, resolve_embedder(name)
        self._queries, self._documents = {}, {}

    def embed_query(self, text: str):
        if text not in self._queries:
            self._queries[text] = self._embedder.embed_query(text)
        return self._queries[text]

    def embed_documents(self, texts: list[str]) -> list:
        if new := [text for text in texts if text not in self._documents]:
            self._documents.update(zip(new, self._embedder.embed_documents(new), strict=True))
        return [self._documents[text] for text in texts]
