"""Stores of any size, made of LoCoMo's sentences in new combinations."""

import random
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path

from benchmarks.recall_data import load
from context_agent.messages import Message
from context_agent.store import layout
from context_agent.store.formats.transcript import render
from context_agent.store.store import Store

DEFAULT_SESSION = "global_session"

_START = datetime(2022, 1, 1, tzinfo=UTC)
_SPAN = timedelta(days=730)


def make_messages(data: Path, total: int) -> Iterator[Message]:
    """Three sentences each. Every tenth has a code, so that the vocabulary keeps growing."""
    said = [each for talk in load(data)["LoCoMo"] for session in talk.sessions for each in session]
    sentences = [part for each in said for part in re.split(r"(?<=[.!?]) ", each.content)]
    chance = random.Random(0)
    for n in range(total):
        text = " ".join(chance.choices(sentences, k=3)) + (f" Ref x{n:x}." if n % 10 == 0 else "")
        role = "assistant" if n % 2 else "user"
        yield Message(role, text, id=f"{n:010x}", timestamp=_START + _SPAN * (n / total))


def make_questions(data: Path, total: int) -> list[str]:
    asked = [question.text for talk in load(data)["LoCoMo"] for question in talk.questions]
    return random.Random(0).sample(asked, total)


def fill_store(store: Store, messages: Iterable[Message], per_session: int | None = 200) -> None:
    """Write the messages in sessions of that many, or with None all in the default session."""
    waiting = iter(messages)
    for number in count():
        text = "".join(map(render, islice(waiting, per_session)))
        if not text:
            return
        session = f"s{number:05}" if per_session else DEFAULT_SESSION
        path = f"{layout.session_folder(session)}/{layout.CHAT}"
        store.write(path, (layout.default_text(path) + text).encode())
