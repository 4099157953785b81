"""Files that may not be read or written. Root may do anything, so these run as someone else."""

import os
import shutil
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

from context_agent import ContextAgentWarning, Memory, StoreError
from context_agent.doctor import check_store
from tests.helpers import markdown_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
NOBODY = 65534


@pytest.fixture
def root():
    folder = Path(tempfile.mkdtemp())  # pytest's own lies in a folder that only its user can enter
    yield folder
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o700)
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def used(root, make_agent):
    """A store with some memory. Making it also imports all that the tests will need."""
    with make_agent(enable_skills=False) as agent:
        agent.chat("Remember that I keep bees")
        agent.memory.search("bees")
    check_store(root)


@contextmanager
def as_its_owner(root):
    if os.geteuid() != 0:
        yield
        return
    for path in [root, *root.rglob("*")]:
        os.chown(path, NOBODY, -1)
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


def test_a_read_only_store_opens_answers_and_hands_the_reply_over(root, make_agent):
    (root / "TODO.md").unlink()
    before = markdown_files(root)
    for path in [*root.rglob("*"), root]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    with as_its_owner(root), warnings.catch_warnings(action="ignore"):
        agent = make_agent(session_id="new", enable_skills=False)
        with pytest.raises(StoreError, match="Permission denied") as caught:
            agent.chat("What do I keep?")
        assert caught.value.reply == "OK."
        assert "I keep bees" in agent.llm.prompts[0]
        assert agent.memory.search("bees")
        assert len(agent.memory.history()) == 1
        assert "read-only" in check_store(root)[0].problem
        agent.close()
    assert markdown_files(root) == before


def test_a_read_only_file_is_not_replaced(root, make_agent):
    agent, before = make_agent(), markdown_files(root)
    (root / "NOTES.md").chmod(0o400)
    with as_its_owner(root), pytest.raises(StoreError, match=r"NOTES.md: the file is read-only"):
        agent.clear_notes_file()
    assert markdown_files(root) == before


def test_an_unreadable_file_is_never_taken_for_an_empty_one(root):
    memory, before = Memory(root), markdown_files(root)
    (root / "NOTES.md").chmod(0o200)
    with as_its_owner(root):
        for use in (memory.notes, lambda: memory.remember("Tea")):
            with pytest.raises(StoreError, match=r"cannot read .*NOTES.md: Permission denied"):
                use()
        with pytest.warns(ContextAgentWarning, match="NOTES.md"):
            memory.search("bees")
        assert [finding.path for finding in check_store(root)] == ["NOTES.md"]
    (root / "NOTES.md").chmod(0o600)
    assert markdown_files(root) == before


def test_an_unwritable_file_blocks_no_later_erasure_and_costs_no_later_note(root):
    (root / "old").mkdir()
    (root / "old/x.md").write_text("Ann called.\n")
    (root / "old").chmod(0o500)
    with as_its_owner(root), Memory(root) as memory:
        memory.forget("Ann")
        with pytest.raises(StoreError, match="old/x"):
            memory.confirm()
        memory.remember("The planning meeting is in Oslo")
        with pytest.warns(ContextAgentWarning, match="could not be finished"):
            Memory(root).close()
        memory.forget("bees")
        with pytest.warns(ContextAgentWarning, match=r"earlier erasure is given up.*old/x"):
            assert memory.confirm() == []
        assert [note.text for note in memory.notes()] == ["The planning meeting is in Oslo"]


@pytest.mark.filterwarnings("ignore:closed.* skipped")
@pytest.mark.parametrize("mode", [0o000, 0o400, 0o100])
def test_an_erasure_lists_a_folder_that_it_cannot_search(root, mode):
    (root / "closed").mkdir()
    (root / "closed/a.md").write_text("More bees.\n")
    (root / "closed").chmod(mode)
    with as_its_owner(root), Memory(root) as memory:
        memory.forget("bees")
        assert [(each.path, each.kind) for each in memory.confirm()] == [("closed", "stays")]
