"""Reading a transcript that has grown gives what parsing the whole file does."""

import random
from contextlib import closing
from itertools import islice
from unittest.mock import Mock

import pytest

from context_agent import Message, ToolCall
from context_agent.notes.notebook import open_recall
from context_agent.recall.index import segment
from context_agent.store.formats.document import decode
from context_agent.store.formats.transcript import parse, render
from context_agent.store.store import _MOST_DECODED_FILES, Store
from context_agent.store.transcript import Transcript
from context_agent.store.versions import WHOLE_STORE

FOLDER = "sessions/a"
PIECES = [
    render(Message.user("Bees, naïve 🐝").stamped()).encode(),
    render(Message.assistant("", [ToolCall("look", {"at": ["hive"]}, "1")])).encode(),
    render(Message.assistant("Two\n\nparagraphs")).encode(),
    b"## user\n\nplain\n\n",
    b"one more line\n",
    b"User\n",
    b"---\n",
    b"## assistant (ts=\n",
    b"## user",
    b"land\n",
    "\ufeff## user\n\njoined\n".encode(),
]
RARE_PIECES = [b"## user\r\n\r\nwindows\r\n", b"<<<<<<< ours\n", b"caf\xe9\n", b"\0\n", b"\xf0\x9f"]


@pytest.fixture
def transcript(tmp_path):
    (tmp_path / FOLDER).mkdir(parents=True)
    return Transcript(Store.open(tmp_path), FOLDER)


def exchange(n):
    return [Message.user(f"Question {n}").stamped(), Message.assistant(f"Answer {n}").stamped()]


@pytest.mark.filterwarnings("ignore::context_agent.ContextAgentWarning")
@pytest.mark.parametrize("seed", range(40))
def test_any_run_of_appends_and_edits_reads_as_the_whole_file_does(transcript, tmp_path, seed):
    chance, raw = random.Random(seed), b""
    for _ in range(60):
        piece = chance.choice(RARE_PIECES if chance.random() < 0.02 else PIECES)
        place = chance.randint(0, len(raw)) if chance.random() < 0.05 else len(raw)
        raw = raw[:place] + piece + raw[place + len(piece) :]
        (tmp_path / transcript.path).write_bytes(raw)
        whole = [(each.message, each.line) for each in parse(decode(transcript.path, raw).text)][
            ::-1
        ]
        taken = chance.choice([1, 3, 1000])
        read = [(each.message, each.line) for each in islice(transcript.backwards(), taken)]
        assert read == whole[:taken]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_only_what_was_appended_is_indexed(transcript, tmp_path, monkeypatch, encoding, newline):
    text = transcript.render([message for n in range(100) for message in exchange(n)])
    (tmp_path / transcript.path).write_text(text, encoding, newline=newline)
    with closing(open_recall(transcript.store)) as recall:
        recall.search("question")
        transcript.recent(1)
        monkeypatch.setattr(segment, "passage_terms", Mock(wraps=segment.passage_terms))
        transcript.append(exchange("café"))
        assert transcript.recent(20)[-1].message.content == "Answer café"
        assert recall.search("café")
    assert segment.passage_terms.call_count == 2


def test_few_files_are_kept_and_an_erasure_drops_them(transcript):
    store = transcript.store
    for n in range(20):
        (other := Transcript(store, f"sessions/{n}")).append(exchange(n))
        other.recent(1)
    assert len(store._decoded) == _MOST_DECODED_FILES
    store.bump_version(WHOLE_STORE)
    store.version()
    assert not store._decoded
