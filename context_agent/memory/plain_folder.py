"""Searching a folder of Markdown that is no store, without making it one."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from context_agent.errors import ArgumentError
from context_agent.memory.report import SearchResults
from context_agent.memory.sources.sources import Sources
from context_agent.models.embeddings import resolve_embedder
from context_agent.notes.notebook import open_recall
from context_agent.notes.upgrade import UpgradingStore
from context_agent.sessions.manager import existing_session
from context_agent.store import layout
from context_agent.store.backends.location import names_folder
from context_agent.store.sharing import is_store


def is_plain_folder(location: str) -> bool:
    """Whether it is a folder, and opening it as a store would add a note file to it."""
    folder = os.path.expanduser(location)  # noqa: PTH111 (pathlib's raises on an unknown ~user)
    try:
        names = set(os.listdir(folder)) if names_folder(location) else None  # noqa: PTH208
    except (OSError, ValueError):  # whoever opens it says what is wrong
        return False
    if names is None or names & {layout.VERSIONS, layout.PENDING_ERASURE}:
        return False
    return not is_store(Path(folder))


def search_folder(
    folder: str, query: str, k: int, embeddings: Any, locations: Sequence[str], session: str | None
) -> SearchResults:
    sources = Sources(locations, folder, embeddings)
    store = UpgradingStore.open(folder, read_only=True, sources=sources.folders)
    with (
        closing(open_recall(store, embedder=resolve_embedder(embeddings))) as recall,
        closing(sources),
    ):
        within = None if session is None else existing_session(store, session).folder
        hits = sources.reader().search(recall, query, limit=k, within=within)
        if not hits and not any(map(layout.kind_if_listed, store.storage.list())):
            raise ArgumentError(
                f"There is no store at {store.storage.location}: it holds no memory."
            )
        return SearchResults.redacted(hits, store)
