"""Recall by meaning with the real encoders."""

import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from context_agent import AgentConfig, Memory
from context_agent.context.conversation import Conversation
from context_agent.models.embeddings import resolve_embedder
from context_agent.recall.semantic.embedder import unit
from tests.cli.harness import command

pytestmark = pytest.mark.real_model

NOTES = ["I was in Chicago", "The boiler needs a new valve", "Anna is allergic to peanuts"]


def remembering(root, embeddings):
    memory = Memory(root, embeddings=embeddings)
    for text in NOTES:
        memory.remember(text)
    memory.index()
    return memory


def test_a_vector_does_not_depend_on_its_batch():
    embedder, text = resolve_embedder("local"), "A short sentence."
    together = unit(embedder.embed_documents([text, "word " * 2000, ""]))
    assert together[0] @ unit(embedder.embed_query(text)) > 0.99
    assert np.isfinite(together).all()


def test_a_question_finds_what_shares_no_word_with_it(root):
    with remembering(root, "local") as memory:
        assert memory.search("Which cities has he seen?")[0].text == NOTES[0]
        assert memory.search("Explain logarithms") == []


def test_what_is_said_after_a_run_of_data_is_found(root):
    points = str([{"x": n, "y": 7 * n} for n in range(24)])
    with remembering(root, "local") as memory:
        memory.remember(f"{points} The mechanic says that my car needs new brakes.")
        memory.index()
        assert "brakes" in memory.search("vehicle repair")[0].text


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("Wer verträgt keine Erdnüsse?", 2),
        ("¿Qué pieza necesita la caldera?", 1),
        ("谁对花生过敏？", 2),
    ],
)
def test_a_question_in_one_language_finds_a_note_in_another(root, question, note):
    with remembering(root, "local:multilingual") as memory:
        assert memory.search(question)[0].text == NOTES[note]


def test_the_command_line_goes_by_meaning_unless_told_not_to(root, monkeypatch):
    monkeypatch.delenv("CONTEXT_AGENT_EMBEDDINGS")
    remembering(root, None).close()
    assert "and meaning" in command("index", "--dir", root).stdout
    assert "Chicago" in command("search", "--dir", root, "cities").stdout
    assert "Chicago" not in command("search", "--dir", root, "--embeddings=none", "cities").stdout


def test_a_forked_child_embeds_and_both_exit_amid_a_backlog(root):
    remembering(root, "local").close()
    program = f"""
import os, pathlib, sys
from context_agent import Memory
memory = Memory({str(root)!r}, embeddings="local")
pathlib.Path({str(root)!r}, "log.md").write_text("".join(f"- Entry {{n}}\\n" for n in range(20000)))
memory.search("cities")
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
sys.exit("Chicago" not in str(memory.search("Which towns were visited?")))
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0


def test_meaning_routes_more_tasks_and_no_more_other_messages(root):
    """On the second half of the requests, as the first is among the bundled skills' examples."""
    text = (Path(__file__).parents[1] / "skills/requests.txt").read_text(encoding="utf-8")
    groups = re.findall(r"^\[(.+)\]\n((?:.+\n)+)", text, re.MULTILINE)
    labelled = [(name, line) for name, lines in groups for line in lines.splitlines()[1::2]]
    results = {}
    for embeddings in (None, "local"):
        right = false = 0
        config = AgentConfig(embeddings=embeddings)
        with closing(Conversation.open(root, "main", config)) as session:
            session.memory.index()
            for name, request in labelled:
                session.router.forget_topic()
                chosen = [skill.name for skill in session.router.choose(request)]
                right += chosen == [name]
                false += name == "none" and bool(chosen)
        print(f"embeddings={embeddings}: {right} right, {false} false alarms")
        results[embeddings] = right, false
    assert results == {None: (36, 2), "local": (41, 2)}  # as in benchmarks/README.md
