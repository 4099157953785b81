"""The command line under other locales, terminals and systems."""

import json
import subprocess

import pytest

from context_agent import Memory
from context_agent.cli import edit
from context_agent.cli.main import main
from tests.cli.harness import COMMAND, PATIENCE


@pytest.mark.parametrize("subcommand", [["ask", "-"], ["chat"]])
@pytest.mark.parametrize(
    ("locale", "sent_as", "text"),
    [
        ("cp1252", "utf-8", "Zoë’s Łódź"),
        ("cp1252", "utf-8-sig", "Zoë"),
        ("cp1252", "cp1252", "Zoë’s café"),
        ("cp932", "utf-8", "資料の臐"),
        ("cp932", "cp932", "日本語の資料"),
        ("utf-16", "utf-16", "Zoë"),
    ],
)
def test_piped_text_is_read_whatever_the_locale(
    root, monkeypatch, subcommand, locale, sent_as, text
):
    monkeypatch.setenv("PYTHONIOENCODING", locale)
    subprocess.run(
        [*COMMAND, *subcommand, "--dir", root, "--model", "local"],
        input=f"!remember {text}\r\n".encode(sent_as),
        capture_output=True,
        timeout=PATIENCE,
        check=True,
    )
    assert [note.text for note in Memory(root).notes()] == [text]


def test_an_export_cannot_steer_a_terminal_and_loses_nothing(root, make_agent, capsys):
    text = "a\x9b2J b\u202ec\u2066 d\x7f\x1b[0m \\\u202e Zoë"
    make_agent().chat(text)
    assert main(["export", "--dir", str(root), "--session", "main"]) == 0
    line = capsys.readouterr().out.split("\n")[0]
    assert line.isprintable()
    assert "Zoë" in line
    assert json.loads(line)["content"] == text


@pytest.mark.parametrize(
    ("found", "start"),
    [(r"C:\VS Code\bin\code.CMD", r'"C:\VS Code\bin\code.CMD" --wait "'), (None, None)],
)
def test_windows_finds_an_editor_that_is_a_batch_file(root, monkeypatch, found, start):
    Memory(root).remember("I keep bees")
    (root / "R&D.md").write_text("# Plans\n")
    calls = []
    monkeypatch.setenv("VISUAL", "code --wait")
    monkeypatch.setattr(edit, "_IS_WINDOWS", True)
    monkeypatch.setattr("shutil.which", {"code": found}.get)
    monkeypatch.setattr("subprocess.call", lambda command: calls.append(command) or 0)
    assert main(["edit", "R&D.md", "--dir", str(root)]) == 0
    if found:
        assert calls[0].startswith(start)
        assert calls[0].endswith('R&D.md"')
    else:
        assert calls[0][:2] == ["code", "--wait"]
