"""A store that release cf4a9f9 wrote for git's union merge, and that was merged so, opens whole."""

import json
import re
import shutil
from itertools import count
from pathlib import Path

import pytest

from context_agent import Memory
from context_agent.doctor import check_store
from context_agent.notes.upgrade import UpgradingStore
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.copying import copy_store
from tests.files.test_git import Clones, chat, commit, git, texts
from tests.helpers import stored

pytest_plugins = ["tests.postgres.fixtures"]

FIXTURE = Path(__file__).parents[1] / "fixtures/store_v1_union"
RELEASE_READ = json.loads(FIXTURE.with_suffix(".json").read_text())
MARK = re.compile(rb"superseded:|key=|<!-- end of|\t[ \t]{16}\n|merge=union")


def unpack(folder):
    shutil.copytree(FIXTURE, folder, dirs_exist_ok=True)
    for name in (".gitignore", ".gitattributes"):
        (folder / f"dot{name}").rename(folder / name)
    return folder


def reading(location):
    with Memory(location) as memory:
        notes = memory.notes() + memory.todos()
    return {
        "notes": sorted([n.text, n.kind, list(n.context), n.source or ""] for n in notes),
        "messages": [[each.id, each.content] for each in stored(location)],
    }


def files(location):
    storage = UpgradingStore.open(location, read_only=True).storage
    return {path: storage.read(path) for path in storage.list(hidden=True)}


def marked(location):
    return [path for path, data in files(location).items() if MARK.search(data)]


def write(location):
    UpgradingStore.open(location).write("touched", b"")


def test_it_reads_the_same_before_and_after_its_first_write(tmp_path, location):
    copy_store(unpack(tmp_path / "old"), location)
    before = files(location)
    assert reading(location) == RELEASE_READ and check_store(location) == []
    assert files(location) == before and marked(location)
    write(location)
    assert not marked(location)
    assert reading(location) == RELEASE_READ and check_store(location) == []


def test_as_a_source_it_is_read_right_and_left_alone(tmp_path, root):
    before = files(unpack(root))
    memory = Memory(tmp_path / "mine", sources=[root])
    assert [hit.text for hit in memory.search("oars")] == ["Boat › The oars are blue"]
    assert not memory.search("4471") and files(root) == before


def test_its_history_is_undone_with_no_mark_coming_back(root):
    memory, before = Memory(unpack(root)), set(texts(root))
    while memory.undo():
        pass
    undone = {"Patch the sail", "Buy a second hive", "The keel is iron", "The queen is marked"}
    assert set(texts(root)) == before - undone and not marked(root)


def test_an_erasure_reaches_the_lines_that_were_hidden(root):
    chat(unpack(root), "!forget oars", "!confirm")
    assert not any(b"oars" in data for data in files(root).values())


def test_a_crash_at_any_write_is_made_good(tmp_path, monkeypatch):
    write(whole := unpack(tmp_path / "whole"))
    replace = FolderStorage.replace
    for allowed in count():
        left = iter(range(allowed))

        def failing(*arguments, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return replace(*arguments)

        folder = unpack(tmp_path / str(allowed))
        with monkeypatch.context() as patch:
            patch.setattr(FolderStorage, "replace", failing)
            with pytest.raises(KeyboardInterrupt):
                write(folder)
                raise KeyboardInterrupt
        was_done = not marked(folder)
        assert reading(folder) == RELEASE_READ
        write(folder)
        assert files(folder) == files(whole)
        if was_done:
            break
    assert allowed > 5


def test_only_our_lines_leave_the_users_own_attributes(root):
    own = "*.png binary\r\n/log.md merge=union\r\n"
    (unpack(root) / ".gitattributes").write_bytes(f"/NOTES.md merge=union\r\n{own}".encode())
    write(root)
    assert (root / ".gitattributes").read_bytes() == own.encode()


def test_marks_that_arrive_later_go_too(root):
    (memory := Memory(unpack(root))).remember("Rows")
    shutil.copy(FIXTURE / "TODO.md", root)
    memory.todo("Tar the deck")
    assert len(memory.todos()) == 4 and not marked(root)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("is_other_migrated", [True, False])
def test_clones_merge_across_the_migration(tmp_path, is_other_migrated):
    clones = Clones(tmp_path, "--no-rebase")
    unpack(clones.here)
    clones.part()
    before = texts(clones.here)
    chat(clones.here, "Ahoy", "!todo Tar the deck")
    if is_other_migrated:
        chat(clones.there, "Ahoy", "!todo Coil the rope")
    else:
        with (clones.there / "TODO.md").open("a") as file:
            file.write("- [ ] Coil the rope <!-- 2026-12-31; key=bcdfghjklmnp -->\n")
    commit(clones.there)
    clones.meet()
    assert texts(clones.here) == sorted([*before, "Tar the deck", "Coil the rope"])
    assert len(stored(clones.here)) == len(RELEASE_READ["messages"]) + 2 + 2 * is_other_migrated
    assert not marked(clones.here) and git(clones.here, "status", "--porcelain") == ""
