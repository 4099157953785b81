"""The store's other client is a person with any editor."""

import errno
import os
import shutil
import stat
import unicodedata
import warnings

import pytest

from context_agent import ContextAgentWarning, Memory, ScriptedModel, StoreError
from context_agent.store import transcript
from tests.helpers import said

FACT = "Zoë orders crème brûlée on Monday"
QUESTION = "When does Zoë order crème brûlée?"
CHAT = "sessions/main/chat.md"
FILES = {
    "NOTES.md": f"# NOTES\n\n- {FACT}\n",
    "TODO.md": f"# TODO\n\n- [ ] {FACT}\n",
    "CONTEXT.md": f"# CONTEXT\n\n{FACT}\n",
    "trips/Oslo.md": f"# Oslo\n\n{FACT}\n",
    CHAT: f"# Session main\n\n## User\n\n{FACT}\n",
    "sessions/old/chat.md": f"# Session old\n\n## User\n\n{FACT}\n",
    "sessions/main/session_summary.md": f"# Session main\n\n{FACT}\n",
}
WAYS = {
    "cp1252": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "nfd": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def save(root, path, content):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def prompt_for(agent, text=QUESTION):
    agent.chat(text)
    return unicodedata.normalize("NFC", agent.llm.prompts[-1])


@pytest.mark.parametrize("way", WAYS)
def test_however_the_files_are_saved_recall_is_the_same_and_appends_garble_nothing(
    root, make_agent, way
):
    def prompt_with(encode):
        shutil.rmtree(root, ignore_errors=True)
        for n, (path, text) in enumerate(FILES.items()):
            save(root, path, encode(text.replace("Monday", f"day {n}")))
        return prompt_for(make_agent())

    clean = prompt_with(str.encode)
    assert all(f"on day {n}" in clean for n in range(len(FILES)))
    assert prompt_with(WAYS[way]) == clean
    before = (root / "NOTES.md").read_bytes()
    Memory(root).remember("Søren drinks café")
    assert (root / "NOTES.md").read_bytes().startswith(before)
    assert [note.text for note in Memory(root).notes()][1:] == ["Søren drinks café"]
    assert said(root)[1:] == [("user", QUESTION), ("assistant", "OK.")]


@pytest.mark.parametrize(
    ("header", "warns"),
    [
        ("---\ntags: [a, b\n---\n", True),
        ("---\ndescription: Use when: baking\n---\n", True),
        ('---\ntitle: "\\UFFFFFFFF"\n---\n', True),
        ("---\r\n# mine\r\non:   no\r\n---\r\n", False),
        ("---\n", False),
    ],
)
def test_the_body_under_any_header_is_read_and_the_headers_bytes_stay(root, header, warns):
    save(root, "NOTES.md", f"{header}- {FACT}\n\n---\n\n- Tea\n")
    with warnings.catch_warnings(record=True, action="always") as caught:
        memory = Memory(root)
        memory.remember("Milk")
        assert [note.text for note in memory.notes()] == [FACT, "Tea", "Milk"]
    assert {str(each.message)[:11] for each in caught} == ({"NOTES.md:1:"} if warns else set())
    assert (root / "NOTES.md").read_bytes().startswith(header.encode())


@pytest.mark.parametrize("path", ["NOTES.md", "trips/Oslo.md", "sessions/old/chat.md"])
@pytest.mark.parametrize("by_rename", [False, True])
def test_the_next_turn_sees_an_edit_of_the_same_size_and_time(root, make_agent, path, by_rename):
    save(root, path, FILES[path])
    agent, old = make_agent(), (root / path).stat()
    assert FACT in prompt_for(agent)
    target = root / ("draft" if by_rename else path)
    target.write_bytes(FILES[path].replace("Monday", "Friday").encode())
    os.utime(target, ns=(old.st_atime_ns, old.st_mtime_ns))
    target.replace(root / path)
    prompt = prompt_for(agent)
    assert "on Friday" in prompt
    assert FACT not in prompt


def test_a_deleted_session_is_not_recalled(root, make_agent):
    save(root, "sessions/old/chat.md", FILES[CHAT])
    agent = make_agent()
    assert FACT in prompt_for(agent)
    shutil.rmtree(root / "sessions/old")
    assert FACT not in prompt_for(agent)


@pytest.mark.parametrize("during_the_turn", [False, True])
@pytest.mark.parametrize("path", [".", "sessions", CHAT, "NOTES.md", ".lock", ".cache", ".history"])
def test_whatever_is_deleted_under_a_running_agent_comes_back(
    root, make_agent, path, during_the_turn
):
    def delete(_=None):
        if (root / path).is_file():
            (root / path).unlink()
        shutil.rmtree(root / path, ignore_errors=True)
        return "OK."

    agent = make_agent(ScriptedModel(["OK.", delete if during_the_turn else "OK.", "OK."]))
    agent.chat("Remember that I keep bees")
    during_the_turn or delete()
    agent.chat("Remember that I keep goats")
    assert said(root)[-2:] == [("user", "Remember that I keep goats"), ("assistant", "OK.")]
    assert (root / CHAT).read_text().startswith("# Session main\n\n## user")
    assert (root / "NOTES.md").read_text().startswith("# NOTES\n\n- ")
    assert (root / "TODO.md").read_text() == "# TODO\n\n"
    assert agent.memory.search("goats")
    assert bool(agent.memory.search("bees")) == (path != ".")


def test_lines_appended_while_the_model_answers_survive_beside_the_agents(root, make_agent):
    def answer(_):
        with (root / "NOTES.md").open("a") as notes, (root / CHAT).open("a") as chat:
            notes.write("- By hand")
            chat.write("## User (Mia)\nBy hand")
        return "OK."

    agent = make_agent(ScriptedModel(answer))
    agent.chat("Remember that I keep bees")
    assert [note.text for note in agent.memory.notes()] == ["By hand", "I keep bees"]
    assert [text for _, text in said(root)] == ["By hand", "Remember that I keep bees", "OK."]


def test_files_are_found_whatever_the_case_of_their_names(root):
    Memory(root).close()
    for name in ("NOTES.md", "TODO.md"):
        (root / name).unlink()
    save(root, "notes.md", "- Tea\n")
    save(root, "Todo.MD", "- [ ] Milk\n")
    memory = Memory(root)
    memory.done("milk")
    memory.remember("Bees")
    assert [note.text for note in memory.notes()] == ["Tea", "Bees"]
    assert (root / "Todo.MD").read_text() == "- [x] Milk\n"
    assert not {"NOTES.md", "TODO.md"} & {path.name for path in root.iterdir()}


def test_a_link_into_a_vault_keeps_its_header_mode_and_link_through_clear_and_undo(
    root, make_agent
):
    vault = root.parent / "vault/Memory.md"
    save(vault.parent, vault.name, original := b"---\r\ntags: [me]\r\n---\r\n* Tea\r\n")
    vault.chmod(0o640)
    root.mkdir()
    (root / "NOTES.md").symlink_to(vault)
    agent = make_agent()
    agent.clear_notes_file()
    assert vault.read_bytes() == b"---\r\ntags: [me]\r\n---\r\n# NOTES\r\n\r\n"
    agent.memory.undo()
    assert vault.read_bytes() == original
    assert (root / "NOTES.md").is_symlink()
    assert stat.S_IMODE(vault.stat().st_mode) == 0o640
    assert list(vault.parent.iterdir()) == [vault]


def test_a_vault_that_is_not_mounted_is_not_read_as_empty(root, make_agent):
    agent = make_agent()
    (root / "NOTES.md").unlink()
    (root / "NOTES.md").symlink_to(root.parent / "unmounted/Memory.md")
    with pytest.raises(StoreError, match=r"NOTES.md: it is a link to .*unmounted"):
        agent.chat("Hello")


def test_swap_files_and_conflict_copies_are_not_memory(root):
    copies = [".NOTES.md.swp", "NOTES.md~", "#NOTES.md#", ".#NOTES.md", "~$NOTES.md", "NOTES 2.md"]
    copies += ["NOTES (Mia's conflicted copy 2026-03-02).md", "a.sync-conflict-20260302-1-X.md"]
    for name in [*copies, "NOTES_REMOTE_12.md", ".trash/old.md", "sessions/a/chat (1).md"]:
        save(root, name, "## User\n\nswordfish\n")
    save(root, "a (conflict 2026-03-02).md", "swordfish\n")
    for original in ("a.md", "sessions/a/chat.md"):
        save(root, original, "## User\n\nherring\n")
    real = {"conflict resolution.md", "Team (conflict styles).md", "#general.md"}
    for name in real:
        save(root, name, f"swordfish in {name}\n")
    assert {hit.path for hit in Memory(root).search("swordfish")} == real


def test_a_merge_conflict_is_reported_read_on_both_sides_and_left_alone(root):
    text = "# NOTES\n<<<<<<< HEAD\nTea\n=======\nMilk\n>>>>>>> laptop\n"
    save(root, "NOTES.md", text)
    with pytest.warns(ContextAgentWarning, match="NOTES.md:2: merge conflict"):
        Memory(root).remember("Bees")
        assert [note.text for note in Memory(root).notes()] == ["Tea", "Milk", "Bees"]
    assert (root / "NOTES.md").read_text().startswith(text)


def test_binary_content_is_reported_read_in_part_and_not_overwritten(root):
    save(root, "NOTES.md", raw := b"- Tea\n\n\0\x01\x02\xff\n\n- Milk\n" + b"\n" * 99)
    with pytest.warns(ContextAgentWarning, match="NOTES.md:3: binary content"):
        assert [note.text for note in Memory(root).notes()] == ["Tea", "Milk"]
        with pytest.raises(StoreError, match=r"NOTES.md:3"):
            Memory(root).remember("Bees")
    assert (root / "NOTES.md").read_bytes() == raw


def test_marks_that_git_could_not_merge_stop_nothing(root, make_agent):
    agent = make_agent()
    (root / ".marks.json").write_text("<<<<<<< HEAD\n")
    agent.chat("Remember that I keep bees")
    agent.clear_todo_file()
    assert [note.text for note in agent.memory.notes()] == ["I keep bees"]


def test_noise_at_the_end_of_a_transcript_does_not_swallow_the_next_message(root, make_agent):
    save(root, CHAT, b"## Assistant\n\nHello\n\n\0\x01\x02")
    with pytest.warns(ContextAgentWarning, match="chat.md:5: binary content"):
        make_agent().chat("Next")
        assert said(root) == [("assistant", "Hello"), ("user", "Next"), ("assistant", "OK.")]


@pytest.mark.parametrize(
    "fields",
    [lambda n: f"ts=2026-03-{1 + n // 4:02} id={n % 4}", lambda n: "ts=2026-03-02 id=same"],
    ids=["counted anew each day", "a copied heading"],
)
def test_roll_overs_keep_messages_that_share_an_id(root, make_agent, monkeypatch, fields):
    monkeypatch.setattr(transcript, "ROLL_OVER_BYTES", 600)
    texts = [f"Message {n}" for n in range(24)]
    save(root, CHAT, "".join(f"## user ({fields(n)})\n\n{t}\n\n" for n, t in enumerate(texts)))
    agent = make_agent()
    for _ in range(6):
        agent.chat("Next")
    assert [text for _, text in said(root)][:-12] == texts


@pytest.mark.parametrize(("call", "code"), [("chmod", errno.ENOTSUP), ("chown", errno.EINVAL)])
def test_a_drive_that_keeps_no_modes_or_owners_can_be_written(root, monkeypatch, call, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    memory = Memory(root)
    memory.todo("Buy jars")
    monkeypatch.setattr(os, call, refuse, raising=False)
    assert memory.done("Buy jars")
    assert "[x] Buy jars" in (root / "TODO.md").read_text()
