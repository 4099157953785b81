"""A store as a LangChain retriever."""

import asyncio
from pathlib import Path
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field, PrivateAttr

from context_agent.config import require_count
from context_agent.memory.memory import Memory
from context_agent.recall.hits import Hit
from context_agent.store import layout
from context_agent.store.formats.transcript import format_time


class MemoryRetriever(BaseRetriever):
    """The `k` best matches in the notes and in every session, or in just `session_id`."""

    # A database's URL may hold a password, and traces show a retriever's fields.
    storage_dir: str | Path = Field(default=".context_agent", repr=False, exclude=True)
    k: int = 4
    session_id: str | None = None
    embeddings: Any = Field(default=None, repr=False, exclude=True)
    sources: Any = Field(default=(), repr=False, exclude=True)
    timezone: str | None = None
    _memory: Memory = PrivateAttr()

    def __init__(self, **fields: Any) -> None:
        require_count("k", fields.get("k", 1))
        super().__init__(**fields)
        if self.session_id is not None:
            layout.check_name("session_id", self.session_id)
        self._memory = Memory(
            self.storage_dir,
            embeddings=self.embeddings,
            sources=self.sources,
            timezone=self.timezone,
        )

    def _get_relevant_documents(self, query: str, k: int | None = None, **_: Any) -> list[Document]:
        hits = self._memory.search(query, self.k if k is None else k, session_id=self.session_id)
        return [_document(hit) for hit in hits]

    async def _aget_relevant_documents(self, query: str, **options: Any) -> list[Document]:
        return await asyncio.to_thread(self._get_relevant_documents, query, **options)


def _document(hit: Hit) -> Document:
    metadata = {
        "source": hit.path,
        "line": hit.line,
        "score": hit.score,
        "role": hit.role,
        "speaker": hit.speaker,
        "timestamp": format_time(hit.timestamp) if hit.timestamp else None,
    }
    known = {key: value for key, value in metadata.items() if value is not None}
    return Document(hit.text, id=hit.place, metadata=known)
