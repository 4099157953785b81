from datetime import UTC, datetime

import pytest

from context_agent.messages import Message
from context_agent.notes.notebook import open_recall
from context_agent.store.transcript import Transcript


@pytest.fixture
def recall(store):
    return open_recall(store)


@pytest.fixture
def say(store):
    """Store messages. Plain strings alternate between the user and the assistant."""

    def say(*texts, session="a", on="2026-03-02", names=(None, None)):
        time = datetime.fromisoformat(on).replace(tzinfo=UTC)
        messages = [
            Message(("user", "assistant")[n % 2], text, name=names[n % 2], timestamp=time)
            if isinstance(text, str)
            else text
            for n, text in enumerate(texts)
        ]
        Transcript(store, f"sessions/{session}").append(messages)

    return say


@pytest.fixture
def found(recall):
    """The texts that a search finds."""
    return lambda query, **options: [hit.text for hit in recall.search(query, **options)]
