"""The real command with a real model: memory across sessions, and an edit by hand."""

import pytest

from tests.cli.harness import Terminal, command

pytestmark = pytest.mark.real_model


@pytest.fixture(params=["local", "openai:smollm2"])
def options(request, root, monkeypatch):
    if request.param != "local":
        monkeypatch.setenv("OPENAI_BASE_URL", request.getfixturevalue("llama_url"))
    return ["--dir", root, "--model", request.param]


def ask(options, session, text):
    done = command("ask", *options, "--session", session, text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_fact_reaches_another_session_and_follows_an_edit_by_hand(options, root):
    options += ["--upkeep-model", "local"]  # so that the note comes from the cue alone
    ask(options, "a", "Remember that my dog is called Biscuit.")
    assert "Biscuit" in ask(options, "b", "What is my dog's name?")
    notes = root / "NOTES.md"
    notes.write_text(notes.read_text().replace("Biscuit", "Pretzel"))
    assert "Pretzel" in ask(options, "c", "What is my dog's name?")
    notes.write_text(notes.read_text().replace("Pretzel", "Waffle"))
    assert "Waffle" in ask(options, "d", "What is my dog's name?")


def test_a_reply_streams_into_the_chat_and_ctrl_c_ends_it(options, root):
    terminal = Terminal(*options)
    try:
        terminal.wait_for("\n>", at_end=True)
        terminal.type("Write a long story about a lighthouse keeper.\r")
        terminal.wait_for("Writing")
        terminal.type("\x03")
        terminal.wait_for("Stopped.\n\n>", at_end=True)
        assert terminal.leave() == 0
    finally:
        terminal.process.close(force=True)
    shown = command("sessions", "show", "global_session", "--dir", root).stdout
    assert shown.partition("interrupted\n")[2].strip()
