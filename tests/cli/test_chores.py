"""Chores from a script, in real processes."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from context_agent import Memory
from tests.cli.harness import command, openai_server


@pytest.fixture(autouse=True)
def named(root, monkeypatch):
    monkeypatch.setenv("CONTEXT_AGENT_DIR", str(root))


def listed(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def test_a_todo_is_added_listed_ticked_and_brought_back(root, monkeypatch):
    monkeypatch.setenv("CONTEXT_AGENT_TIMEZONE", zone := "Pacific/Kiritimati")
    day = str(datetime.now(ZoneInfo(zone)).date() + timedelta(2))
    command("todo", "Descale", "the", "kettle", "by", day)
    (todo,) = listed("agenda")
    assert (todo["due"], todo["status"], todo["path"]) == (day, "open", "TODO.md")
    assert listed("agenda", "1") == []
    assert command("done", "zebra").returncode == 1
    assert command("done", todo["id"]).returncode == 0
    assert [each["status"] for each in listed("todo")] == ["done"]
    assert listed("history")[0]["time"].endswith("+14:00")
    assert command("undo").stdout.startswith("Undone: ")
    assert listed("todo") == [todo]
    assert not (root / "sessions").exists()


def test_a_chore_answers_as_its_bang_command_does():
    command("remember", "-", stdin="Ærø's ferry takes bikes\n")
    assert command("notes", "ferry").stdout == command("ask", "!notes ferry").stdout
    assert [each["text"] for each in listed("notes")] == ["Ærø's ferry takes bikes"]


@pytest.mark.parametrize("words", [["remember", "I row"], ["agenda"], ["notes"], ["undo"]])
def test_a_chore_loads_no_model(root, words):
    Memory(root).close()
    models = {"CONTEXT_AGENT_MODEL": "openai:any", "CONTEXT_AGENT_EMBEDDINGS": "openai:any"}
    done = command(*words, PYTHONPROFILEIMPORTTIME="1", **models)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "argparse" in imported
    assert not imported & {"langchain_core", "ctranslate2", "rich", "numpy"}


def test_tidy_changes_nothing_without_yes(root):
    root.mkdir()
    (notes := root / "NOTES.md").write_text(text := "# Notes\n\n- Keeps bees\n- Keeps bees\n")
    shown = command("tidy")
    assert "Merge into its twin" in shown.stdout and "--yes" in shown.stderr
    assert notes.read_text() == text
    assert command("tidy", "--yes").returncode == 0
    assert notes.read_text().count("Keeps bees") == 1
    assert not (root / "sessions").exists()


def test_an_option_in_unquoted_text_is_refused_plainly(root):
    done = command("remember", "build", "with", "--source", "main")
    assert (done.returncode, root.exists()) == (2, False)
    assert done.stderr.startswith("usage:")


def test_tidy_asks_the_upkeep_model_and_not_the_main_one(root):
    with Memory(root) as memory:
        memory.remember("Keeps bees")
    asked = []
    with openai_server([], lambda: asked.append(1) or "{}") as url:
        models = "--model", "anthropic:without-a-key", "--upkeep-model", "openai:mock"
        done = command("tidy", *models, OPENAI_BASE_URL=url)
    assert asked and "ANTHROPIC_API_KEY" not in done.stderr
    assert not (root / "sessions").exists()


def test_tidy_files_a_note_where_the_model_says_and_starts_no_session(root):
    with Memory(root) as memory:
        memory.remember("Is left-handed")
    with openai_server([], lambda: '{"topics": {"Profile": [1]}}') as url:
        done = command("tidy", "--yes", "--model", "openai:mock", OPENAI_BASE_URL=url)
    assert (done.returncode, done.stderr) == (0, "")
    assert [each["topic"] for each in listed("notes")] == ["Profile"]
    assert not (root / "sessions").exists()


@pytest.mark.parametrize("days", [["soon"], ["-3"], ["1.5", "--json"], ["2", "weeks"]])
def test_days_that_are_no_number_are_a_usage_error(days):
    done = command("agenda", *days)
    assert (done.returncode, done.stdout) == (2, "")
    assert "DAYS must be a whole number" in done.stderr
