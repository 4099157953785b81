"""Reading a transcript through its cached tail gives what parsing the whole file does."""

import random
from itertools import islice

import pytest

from context_agent import Message, ToolCall
from context_agent.store import store as store_module, transcript_tail
from context_agent.store.formats import transcript as transcript_format
from context_agent.store.formats.document import decode
from context_agent.store.formats.transcript import parse, render
from context_agent.store.store import Store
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
def test_any_run_of_appends_and_edits_reads_as_the_whole_file_does(
    transcript, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(transcript_tail, "_MOST_MESSAGES", 6)
    chance, raw = random.Random(seed), b""
    for _ in range(60):
        piece = chance.choice(RARE_PIECES if chance.random() < 0.02 else PIECES)
        place = chance.randint(0, len(raw)) if chance.random() < 0.05 else len(raw)
        raw = raw[:place] + piece + raw[place + len(piece) :]
        (tmp_path / transcript.path).write_bytes(raw)
        whole = [(each.message, each.line) for each in parse(decode("", raw).text)][::-1]
        taken = chance.choice([1, 3, 1000])
        read = [(each.message, each.line) for each in islice(transcript.backwards(), taken)]
        assert read == whole[:taken]


def test_only_what_was_appended_is_decoded_and_parsed(transcript, monkeypatch):
    transcript.append([message for n in range(1000) for message in exchange(n)])
    transcript.recent(20)
    sizes, parsed, real = [], [], transcript_format._message

    def counted(path, raw):
        sizes.append(len(raw or b""))
        return decode(path, raw)

    monkeypatch.setattr(transcript_tail, "decode", counted)
    monkeypatch.setattr(store_module, "decode_again", lambda _, *file: counted(*file))
    monkeypatch.setattr(transcript_format, "_message", lambda *a: parsed.append(a) or real(*a))
    transcript.append(exchange("new"))
    for _ in range(3):
        recent = transcript.recent(20)
    assert (len(recent), recent[-1].message.content) == (40, "Answer new")
    assert len(parsed) == 3 and 0 < sum(sizes) < 1000


def test_a_reader_cannot_change_the_arguments_that_the_next_one_gets(transcript):
    transcript.append([Message.assistant("", [ToolCall("look", {"at": ["hive"]}, "1")])])
    for _ in range(3):
        arguments = transcript.messages()[0].tool_calls[0].arguments
        assert arguments == {"at": ["hive"]}
        arguments["at"].clear()


def test_few_tails_are_kept_and_an_erasure_drops_them(transcript):
    store = transcript.store
    for n in range(20):
        (other := Transcript(store, f"sessions/{n}")).append(exchange(n))
        other.recent(1)
    assert len(store.transcript_tails._tails) == transcript_tail._MOST_FILES
    store.bump_version(WHOLE_STORE)
    store.version()
    assert not store.transcript_tails._tails
