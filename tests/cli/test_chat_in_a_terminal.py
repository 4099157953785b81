import json
import sys
import threading

import pytest

from tests.cli.harness import PATIENCE, Terminal, openai_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


@pytest.fixture
def replies():
    return []


@pytest.fixture
def notes():
    """Pairs of an event to wait for, and the note taker's answer."""
    return []


@pytest.fixture
def terminal(root, replies, notes):
    def take_notes():
        if not notes:
            return '{"changes": []}'
        allowed, answer = notes.pop(0)
        allowed.wait(PATIENCE)
        return json.dumps(answer)

    with openai_server(replies, take_notes) as url:
        terminal = Terminal("--dir", root, "--model", "openai:mock", OPENAI_BASE_URL=url)
        try:
            terminal.wait_for("\n>", at_end=True)
            yield terminal
        finally:
            terminal.process.close(force=True)


def test_a_reply_taller_than_the_screen_streams_and_stands_there_once(terminal, replies):
    go_on = threading.Event()
    items = [f"- **item** {n}\n" for n in range(60)]
    replies.append(["# Plan\n\n", *items[:40], go_on, *items[40:], "\nThe end."])
    terminal.type("Plan it\r")
    terminal.wait_for("item 39")
    terminal.type("typed ahead")
    go_on.set()
    terminal.wait_for("> typed ahead", at_end=True)
    lines = [line.strip() for line in terminal.text.partition("> Plan it\n")[2].splitlines()]
    bullets = [f"• item {n}" for n in range(60)]
    assert lines == ["Plan", "", *bullets, "", "The end.", "", "> typed ahead"]


def test_ctrl_c_and_a_failing_model_end_the_reply_but_not_the_chat(terminal, replies, root):
    never = threading.Event()
    replies += [["Once upon", never], 402, ["Still here."]]
    terminal.type("A story\r")
    terminal.wait_for("Once upon")
    terminal.type("\x03")
    terminal.wait_for("Once upon\nStopped.\n\n>", at_end=True)
    terminal.say("Another", "Error: the model openai:mock failed")
    terminal.say("Hello?", "Still here.")
    assert terminal.leave() == 0
    assert "Once upon" in (root / "sessions/global_session/chat.md").read_text()
    never.set()


def test_a_note_saved_in_the_background_appears_above_what_is_being_typed(terminal, replies, notes):
    allowed = threading.Event()
    change = {"action": "add", "kind": "fact", "text": "I keep bees", "quote": "I keep bees"}
    replies.append(["Lovely."])
    notes.append((allowed, {"changes": [change]}))
    terminal.say("I keep bees.", "Lovely.")
    terminal.type("half a sent")
    terminal.wait_for("> half a sent")
    allowed.set()
    terminal.wait_for("Saved: note “I keep bees”\n> half a sent", at_end=True)


def test_commands_need_no_model_and_answer_in_plain_text(root):
    terminal = Terminal("--dir", root, "--session", "work")
    try:
        terminal.wait_for("\n>", at_end=True)
        greeting = " ".join(terminal.text.split())
        assert all(each in greeting for each in ("Model local", "session work"))
        terminal.type("!reme\t")
        terminal.wait_for("> !remember")
        terminal.say(" \x1b[200~**gate** [red]4471[/red]\nby the shed\x1b[201~", "Saved:")
        assert "note “**gate** [red]4471[/red] by the shed”" in terminal.text
        terminal.say("!forget 4471", "!confirm erases")
        terminal.say("!confirm", "Erased for good.")
        terminal.type("\x1b[A")
        terminal.wait_for("good.\n\n> !confirm", at_end=True)
        terminal.type("\x1b[A\x1b[A x")
        terminal.wait_for("good.\n\n> !confirm x", at_end=True)
        terminal.type("\x03")
        terminal.wait_for("\n>", at_end=True)
        assert terminal.leave() == 0
    finally:
        terminal.process.close(force=True)
    assert not [file for file in root.rglob("*") if file.is_file() and b"4471" in file.read_bytes()]
