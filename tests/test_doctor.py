import os
import subprocess

import pytest

from context_agent import ArgumentError, Memory, ScriptedModel, ToolCall
from context_agent.doctor import check_store

CHAT = "sessions/main/chat.md"
FAULTS = [
    ("NOTES.md", "# NOTES\n<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> x\n", 2, "merge conflict"),
    ("NOTES.md", "# NOTES\n\n- a\n\0\0\0", 4, "binary content"),
    ("NOTES.md", "\n- café\n".encode() + b"- caf\xe9\n", 3, "Save the file as UTF-8"),
    ("TODO.md", "---\ntags: [a, b\n---\n- a\n", 1, "not valid YAML"),
    ("trips/oslo.md", "- a\n\n```\nls\n", 3, "never closed"),
    ("deep.md", "- a\n" + "- " * 60 + "x", 2, "the limit is 50"),
    ("NOTES (conflicted copy 2026-03-02).md", "- a\n", 1, "it is not read"),
    (CHAT, "# Session main\n\nHello?\n\n## user\n\nHi\n", 3, "in no message"),
    (CHAT, "## user\n\nHi\n\n### Assistant\nHello\n", 5, "starts no message"),
    (CHAT, "## user\n\nHi\n\n## Assistant: Hello\n", 5, "starts no message"),
    (CHAT, "## user\n\nHi\n\n## assistant (ts=2026-0", 5, "stops within its brackets"),
    (CHAT, "\n## user (ts=yesterday)\n\nHi\n", 2, "has no date"),
    (CHAT, '## assistant (calls=1)\n\n```tool-calls\n{"name": \n```\n', 1, "not JSON"),
    ("sessions/main/session.json", '{\n"model": }', 2, "not valid JSON"),
    ("sessions/main/agent_state.json", "\0\0\0\0", 1, "not valid JSON"),
    ("sessions/main/session.json", '{"format_version": 99}', 1, "Upgrade"),
    (".marks.json", "<<<<<<< HEAD\n", 1, "not valid JSON"),
    (".erasing.json", '{"text": "Porto"}', 1, "erasure was interrupted"),
    (".history/000009/change.json", '{"paths": ["NOTES.md"]}', 1, "is missing"),
    ("skills/baking.md", "Knead.\n", 1, "needs a folder of its own"),
]


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_a_heading_that_a_merge_has_doubled_is_named(root):
    Memory(root).close()
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / "NOTES.md").write_text("## Boat\n### Cost\n- a\n## Car\n### Cost\n- b\n## boat\n- c\n")
    (finding,) = (each for each in check_store(root) if each.path == "NOTES.md")
    assert finding.line == 7 and "line 1 has this heading too" in str(finding)


def test_a_store_in_use_is_sound_and_left_as_it_is(root, make_agent):
    def weather():
        """Today's weather."""
        return "### User\n<<<<<<< HEAD\n```"

    agent = make_agent(ScriptedModel([ToolCall("weather"), "## Assistant: hi"]), [weather])
    for line in ("Hello", "!remember I keep bees", "!clear_notes"):
        agent.chat(line)
    (root / ".NOTES.md.swp").write_bytes(b"\0swap")
    (root / ".lock").unlink()
    before = contents(root)
    assert check_store(root) == []
    assert contents(root) == before


@pytest.mark.parametrize(("path", "text", "line", "words"), FAULTS, ids=[f[3] for f in FAULTS])
def test_a_fault_is_named_with_its_file_and_line(root, path, text, line, words):
    Memory(root)
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    before = contents(root)
    [finding] = check_store(root)
    assert (finding.path, finding.line) == (path, line)
    assert words in finding.problem
    assert contents(root) == before


def test_what_is_no_file_is_found_too(root):
    (root / "TODO.md").mkdir(parents=True)
    (root / "CONTEXT.md").write_text("")
    (root / "NOTES.md").symlink_to(root.parent / "unmounted/notes.md")
    assert [finding.path for finding in check_store(root)] == ["NOTES.md", "TODO.md"]


def test_two_spellings_of_one_name_are_found(root):
    Memory(root)
    if (root / "notes.md").exists():
        pytest.skip("this file system ignores case")
    (root / "notes.md").write_text("- a\n")
    assert [finding.path for finding in check_store(root)] == ["notes.md"]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no colon in a name")
@pytest.mark.parametrize("text", ["- a\n<<<<<<< HEAD\n", "- a\n" + "- " * 60 + "x"])
def test_a_name_that_looks_like_a_line_number_is_kept_whole(root, text):
    Memory(root)
    (root / "John 3:16 notes.md").write_text(text)
    assert [finding[:2] for finding in check_store(root)] == [("John 3:16 notes.md", 2)]


def test_no_store_is_created(root):
    with pytest.raises(ArgumentError, match="There is no store at"):
        check_store(root)
    assert not root.exists()
