import io
import json
import os
import subprocess
import sys

import pytest

from context_agent import Memory, ScriptedModel, StoreError
from context_agent.cli.main import main
from context_agent.store.transcript import Transcript
from tests.cli.harness import COMMAND, command


@pytest.fixture
def cli(root, capsys, monkeypatch):
    """`cli(*arguments, stdin=, model=)`: the status, stdout and stderr, on the test's store."""
    monkeypatch.setenv("CONTEXT_AGENT_DIR", str(root))

    def run(*arguments, stdin="", model=None):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        if model:
            monkeypatch.setattr("context_agent.cli.turns.resolve_model", lambda *_: model)
        try:
            status = main(arguments)
        except SystemExit as exit_:
            status = exit_.code
        return status, *capsys.readouterr()

    return run


def test_ask_prints_only_the_reply_on_stdout(cli, root):
    asked = cli("ask", "Remember that I row.", model=ScriptedModel("**Noted**."))
    assert asked == (0, "**Noted**.\n", f"Creating a new store in {root}\nSaved: note “I row”\n")


@pytest.mark.parametrize("text", [[], ["-"]])
def test_ask_reads_all_of_stdin(cli, text):
    cli("ask", *text, stdin="line one\nline two\n", model=(model := ScriptedModel()))
    assert "line one\nline two" in model.prompts[0]


def test_ask_why_reports_the_prompt_on_stderr(cli):
    options = ["--why", "--max-context-tokens", "700"]
    status, out, err = cli("ask", "hello", *options, "there", model=ScriptedModel())
    assert (status, out) == (0, "OK.\n")
    assert "of 700 tokens" in err


def test_a_reply_cannot_steer_the_terminal(cli):
    out = cli("ask", "hi", model=ScriptedModel("a\x1b[2J\r\nb\x07"))[1]
    assert out == "a\ufffd[2J\nb\ufffd\n"


def test_a_failing_model_is_status_1(cli):
    status, out, err = cli("ask", "hi", model=ScriptedModel(RuntimeError("down")))
    assert (status, out) == (1, "")
    assert "RuntimeError: down" in err


@pytest.mark.parametrize("model", [ScriptedModel("Forty two."), lambda _: "Forty two."])
def test_a_reply_that_cannot_be_saved_is_shown_once(cli, monkeypatch, model):
    cli("todo", "oil the gate")

    def full(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(Transcript, "append", full)
    asked = cli("ask", "hi", model=model)
    assert asked == (1, "Forty two.\n", "context-agent: error: the disk is full\n")


def test_a_command_needs_no_key_but_a_message_does(cli, root, monkeypatch):
    monkeypatch.setenv("CONTEXT_AGENT_MODEL", "openai:any")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    status, _, err = cli("ask", "hi")
    assert (status, root.exists()) == (1, False)
    assert "export OPENAI_API_KEY" in err
    assert cli("ask", "!todo oil the gate")[:2] == (0, "Saved: todo “oil the gate”\n")


def test_a_model_that_takes_no_notes_says_so_once(cli):
    model = ScriptedModel()
    model.invents = True
    assert "No note" not in cli(stdin="!notes\nRemember that I row.\nDo I row?", model=model)[2]
    _, out, err = cli(stdin="I teach cello.\nI have two sons.", model=model)
    assert out == "OK.\nOK.\n"
    assert err.count("No note was taken") == 1 and "context-agent config model" in err


def test_a_piped_chat_answers_line_by_line_and_outlives_an_error(cli):
    model = ScriptedModel(["One.", RuntimeError("down"), "Three."])
    status, out, err = cli(stdin="a\n\nb\n!notes\nc", model=model)
    assert (status, out) == (1, "One.\nThere are no notes.\nThree.\n")
    assert "down" in err


def test_search_gives_places_as_text_or_json(cli, make_agent):
    make_agent(session_id="a").chat("Zoë has the ferry tickets")
    make_agent(session_id="b").chat("The ferry leaves at nine")
    assert "sessions/a/chat.md:" in cli("search", "tickets")[1]
    assert len(json.loads(cli("search", "ferry", "--json", "-k", "1")[1])) == 1
    (hit,) = json.loads(cli("search", "--session", "a", "ferry", "--json")[1])
    assert (hit["path"], hit["text"]) == ("sessions/a/chat.md", "Zoë has the ferry tickets")
    assert cli("search", "zebra", "--json") == (0, "[]\n", "")
    assert "no session 'c'" in cli("search", "ferry", "--session", "c")[2]


def test_a_session_is_listed_shown_deleted_and_brought_back(cli, make_agent, root):
    make_agent(session_id="trip").chat("Book the \x1b[31mferry")
    assert cli("sessions")[1].startswith("trip ")
    shown = cli("sessions", "show", "--dir", str(root), "trip")[1]
    assert "\n  Book the \ufffd[31mferry\n" in shown
    assert "context-agent undo" in cli("sessions", "delete", "trip")[1]
    assert cli("sessions", "list")[1] == "There are no sessions.\n"
    cli("undo")
    assert cli("sessions", "show", "trip")[1] == shown


@pytest.mark.parametrize(
    ("flags", "answer", "erases"),
    [([], "", False), ([], "n\n", False), ([], "Y\n", True), (["--yes"], "", True)],
)
def test_forget_shows_the_places_and_erases_only_when_told(cli, root, flags, answer, erases):
    cli("ask", "!remember the pin is 4471")
    status, out, _ = cli("forget", "4471", *flags, stdin=answer)
    assert "NOTES.md:3" in out
    assert (status == 0) is erases
    assert ("4471" not in (root / "NOTES.md").read_text()) is erases


@pytest.mark.parametrize(
    "arguments",
    [["search", "x"], ["sessions"], ["forget", "x"], ["todo"], ["done", "x"], ["tidy", "-y"]],
)
def test_looking_into_a_missing_store_creates_none(cli, root, arguments):
    status, _, err = cli(*arguments)
    assert (status, root.exists()) == (1, False)
    assert "There is no store" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "message is empty"),
        (["ask", "!notes", "--session", "../x"], "may not hold '/'"),
        (["ask", "hi", "--model", "gpt"], "--model must be"),
        (["search", "x", "-k", "0"], "at least 1"),
        (["sessions", "show"], "Say which session"),
        (["--dir", "x", "search", "y"], "unrecognized arguments: search y"),
        (["todo", "paint", "--json"], "takes no text"),
        (["remember", " "], "text is empty"),
        (["serach"], "invalid choice"),
    ],
)
def test_bad_arguments_are_named(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert status and not out
    assert message in err


@pytest.mark.parametrize("before", [[], ["sessions"], ["chat", "--dri"], ["search", "x", "-k"]])
@pytest.mark.parametrize("rest", ["me:$zz yy@qq@127.0.0.1/db", "127.0.0.1/db?password=yy@qq"])
def test_a_usage_error_shows_no_password(cli, before, rest):
    status, _, err = cli(*before, f"postgresql://{rest}")
    assert status == 2
    assert not any(part in err for part in ("zz", "yy", "qq"))


def test_sessions_are_shown_in_the_users_zone(cli, make_agent, set_clock, monkeypatch):
    set_clock("2026-02-03 22:00", "UTC")
    make_agent().chat("Good evening")
    monkeypatch.setenv("CONTEXT_AGENT_TIMEZONE", "Asia/Tokyo")
    assert cli("sessions")[1] in cli("ask", "!sessions", "--session", "main")[1]
    assert "2026-02-04 07:00" in cli("sessions", "show", "main")[1]


def test_version(cli):
    status, out, _ = cli("--version")
    assert (status, out.split()[0], out.count(".")) == (0, "context-agent", 2)


@pytest.mark.parametrize(
    "name", ["", "chat", "ask", "search", "sessions", "forget", "todo", "tidy"]
)
def test_help_imports_nothing_heavy(name):
    done = command(*name.split(), "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "argparse" in imported
    assert not imported & {"rich", "prompt_toolkit", "numpy", "markdown_it", "asyncio"}


def test_an_ascii_locale_loses_no_text(root):
    Memory(root).close()
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for done in (
        command("ask", "--dir", root, "!remember Zoë rows", **locale),
        command("chat", "--dir", root, stdin="!remember 杭州\n", **locale),
    ):
        assert (done.returncode, done.stderr) == (0, "")
    notes = (root / "NOTES.md").read_text(encoding="utf-8")
    assert "Zoë rows" in notes and "杭州" in notes


def test_a_closed_pipe_is_no_traceback(root):
    Memory(root).close()
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, "ask", "--dir", root, "!help"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_searching_a_folder_that_is_no_store_leaves_it_as_it_was(cli, root):
    root.mkdir()
    (root / "README.md").write_text("Someone's project")
    status, out, _ = cli("search", "project")
    assert (status, [path.name for path in root.iterdir()]) == (0, ["README.md"])
    assert "README.md:1" in out
    (root / "README.md").unlink()
    status, _, err = cli("search", "project")
    assert (status, list(root.iterdir())) == (1, [])
    assert "holds no memory" in err


@pytest.mark.parametrize("name", ["serve", "token"])
def test_the_servers_help_gives_one_default_for_dir(cli, name):
    _, out, _ = cli(name, "--help")
    assert ".context_agent_users" in out and "nearest" not in out
