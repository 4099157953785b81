import shlex
import stat
import sys
import tempfile
from pathlib import Path

import pytest

from context_agent import ArgumentError, ContextAgentWarning, Memory, StoreError
from context_agent.cli.main import main
from context_agent.store.editing import edit_file
from context_agent.store.store import Store

pytest_plugins = ["tests.postgres.fixtures"]

NOTES = b"# NOTES\n\n- The gate code is zebrafish\n- Bins go out on Monday\n"


@pytest.fixture(autouse=True)
def drafts(tmp_path, monkeypatch, location):
    """The folder of temporary files. It is moved only once the test server has its own."""
    (folder := tmp_path / "drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.delenv("VISUAL", raising=False)
    return folder


@pytest.fixture
def store(location, opened):
    store = Store(opened(location))
    store.storage.append("NOTES.md", NOTES)
    return store


def replacing(old, new, meanwhile=lambda: None):
    def editor(draft):
        draft.write_bytes(draft.read_bytes().replace(old.encode(), new.encode()))
        meanwhile()

    return editor


def forget(location, text):
    with Memory(location) as memory:
        memory.forget(text)
        memory.confirm()


def kept_draft(message):
    return Path(str(message).rpartition("kept in ")[2].strip()).read_text()


def program(code):
    return shlex.join([sys.executable, "-c", f"import sys; {code}"])


def test_the_editor_runs_with_its_arguments(store, location, monkeypatch, capsys, drafts):
    monkeypatch.setenv("EDITOR", "not-this-one")
    adds = program("open(sys.argv[2], 'a').write(sys.argv[1])")
    monkeypatch.setenv("VISUAL", f"{adds} '- Two words'")
    assert main(["edit", "notes.md", "--dir", location]) == 0
    assert store.storage.read("NOTES.md") == NOTES + b"- Two words"
    assert capsys.readouterr().out == "Saved notes.md.\n"
    assert not any(drafts.iterdir())


def test_a_failing_editor_saves_nothing_but_its_text_is_kept(store, location, monkeypatch, capsys):
    monkeypatch.setenv("EDITOR", program("open(sys.argv[1], 'a').write('- Half'); sys.exit(3)"))
    assert main(["edit", "NOTES.md", "--dir", location]) == 1
    assert "status 3" in (message := capsys.readouterr().err)
    assert kept_draft(message).endswith("- Half")
    assert store.storage.read("NOTES.md") == NOTES


@pytest.mark.parametrize("editor", ["no-such-editor --wait", "vi 'unclosed"])
def test_an_unusable_editor_is_named(location, monkeypatch, capsys, drafts, editor):
    monkeypatch.setenv("EDITOR", editor)
    assert main(["edit", "NOTES.md", "--dir", location]) == 1
    assert "$EDITOR" in capsys.readouterr().err
    assert not any(drafts.iterdir())


def test_the_draft_is_private_and_an_untouched_one_creates_nothing(store):
    seen = []

    def look(draft):
        modes = [stat.S_IMODE(each.stat().st_mode) for each in (draft, draft.parent)]
        seen.extend([draft.name, draft.read_text(), *modes])

    assert not edit_file(store, "TODO.md", look)
    assert seen == ["TODO.md", "# TODO\n\n", 0o600, 0o700]
    assert store.storage.read("TODO.md") is None


def test_a_new_file_can_be_written(store):
    assert edit_file(store, "./skills/tea/SKILL.md", lambda draft: draft.write_text("Steep."))
    assert store.storage.read("skills/tea/SKILL.md") == b"Steep."


def test_a_change_made_meanwhile_is_merged(store, location):
    remember = Memory(location).remember
    edit_file(store, "NOTES.md", replacing("Monday", "Friday", lambda: remember("I keep bees")))
    notes = [note.text for note in Memory(location).notes()]
    assert notes == ["The gate code is zebrafish", "Bins go out on Friday", "I keep bees"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_the_encoding_and_line_ends_are_kept(store, encoding):
    store.storage.append(
        "a.md", "- Café on Monday\r\n- Crème brûlée à emporter\r\n".encode(encoding)
    )
    edit_file(store, "a.md", replacing("Café on Monday", "Thé on Friday"))
    assert store.storage.read("a.md") == "- Thé on Friday\r\n- Crème brûlée à emporter\r\n".encode(
        encoding
    )


def test_text_erased_meanwhile_stays_erased_and_other_changes_are_saved(store, location, drafts):
    edit_file(
        store, "NOTES.md", replacing("Monday", "Friday", lambda: forget(location, "zebrafish"))
    )
    assert store.storage.read("NOTES.md") == b"# NOTES\n\n- Bins go out on Friday\n"
    assert not any(drafts.iterdir())


@pytest.mark.parametrize(
    "change", [("gate code", "door code"), ("Monday", "Monday, by the Zebrafish gate")]
)
def test_a_change_that_would_bring_erased_text_back_is_not_saved(store, location, change):
    with pytest.raises(StoreError, match="erased") as caught:
        edit_file(store, "NOTES.md", replacing(*change, lambda: forget(location, "zebrafish")))
    assert store.storage.read("NOTES.md") == b"# NOTES\n\n- Bins go out on Monday\n"
    assert change[1] in kept_draft(caught.value)


def test_a_change_to_messages_that_have_left_the_transcript_is_not_saved(store):
    chat = "sessions/main/chat.md"
    store.storage.append(chat, b"# Session main\n\n## user\n\nSee you Monday\n\n")
    clear = lambda: store.write(chat, b"# Session main\n\n")  # noqa: E731
    with pytest.raises(StoreError, match="archived or cleared"):
        edit_file(store, chat, replacing("Monday", "Friday", clear))


def test_json_is_not_merged_by_line(store):
    store.write("a.json", b'{"n": 1}\n')
    with pytest.raises(StoreError, match="only Markdown"):
        edit_file(store, "a.json", replacing("1", "2", lambda: store.write("a.json", b'{"n": 3}')))
    assert store.read_json("a.json") == {"n": 3}


@pytest.mark.parametrize("fault", [StoreError("the disk is full"), KeyboardInterrupt()])
def test_the_text_is_kept_when_saving_fails(store, monkeypatch, fault):
    def fail(_):
        raise fault

    monkeypatch.setattr(store, "apply", fail)
    with pytest.raises(StoreError, match="was not saved") as caught:
        edit_file(store, "NOTES.md", replacing("Monday", "Friday"))
    assert "Friday" in kept_draft(caught.value)


@pytest.mark.parametrize(
    "path",
    ["../x.md", "a/../../x.md", "/x.md", "..\\x.md", "C:x.md", "", ".", ".cache/index", "a\0", "d"],
)
def test_what_is_no_file_of_the_store_is_refused(store, path):
    store.storage.append("d/a.md", b"x")
    with pytest.raises(ArgumentError):
        edit_file(store, path, pytest.fail)


def test_a_binary_file_is_refused(store):
    store.storage.append("a.md", b"plain text, and then a \0")
    with pytest.warns(ContextAgentWarning), pytest.raises(StoreError, match="binary"):
        edit_file(store, "a.md", pytest.fail)
