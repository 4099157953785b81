"""Stores of any size, made of LoCoMo's sentences in new combinations."""

import random
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path

from benchmarks.recall_data import load
from context_agent import AgentConfig
from context_agent.messages import Message
from context_agent.sessions.live import LiveSession
from context_agent.store import layout
from context_agent.store.formats.transcript import render
from context_agent.store.store import Store

DEFAULT_SESSION = "global_session"

_START = datetime(2022, 1, 1, tzinfo=UTC)
_SPAN = timedelta(days=730)
_SUMMARY_LINES, _UNSUMMARISED = 4, 5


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
    """Write the messages in sessions of that many, or with None all in the default session.

    Each is as an agent leaves it, with a summary and its bookkeeping.
    """
    waiting = iter(messages)
    for number in count():
        said = list(islice(waiting, per_session))
        if not said:
            return
        name = f"s{number:05}" if per_session else DEFAULT_SESSION
        session = LiveSession(store, layout.session_folder(name), AgentConfig())
        text = layout.session_title(session.folder) + "".join(map(render, said))
        summary = "\n".join(
            f"- {each.content}" for each in said[:: -(-len(said) // _SUMMARY_LINES)]
        )
        with store.lock():
            store.write(session.path(layout.CHAT), text.encode())
            session.ensure()
            session.replace_summary(session.summary(), summary, through=said[-_UNSUMMARISED:][0])
            session.save()


def fill_vault(folder: Path, messages: Iterable[Message], per_file: int = 10) -> None:
    """Write the texts as documents with front matter, in folders of a hundred."""
    waiting = iter(messages)
    for number in count():
        if not (paragraphs := [each.content for each in islice(waiting, per_file)]):
            return
        file = folder / f"area {number // 100}" / f"page {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        head = f"---\ntags: [t{number % 50}]\n---\n# Page {number}\n\n"
        file.write_text(head + "\n\n".join(paragraphs) + "\n", encoding="utf-8")
