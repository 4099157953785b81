"""Which stores git leaves out, and where and how the merge driver is registered."""

import shutil
import sys

import pytest

from context_agent import Memory
from context_agent.doctor import check_store
from tests.files.test_git import chat, commit, git, texts

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def project(tmp_path):
    git(tmp_path, "init", "-b", "main", "my project")
    return tmp_path / "my project"


def staged(project):
    git(project, "add", "-A")
    return git(project, "ls-files")


def shared_store(project, name="memory"):
    chat(store := project / name, "!remember Keeps bees")
    rules = store / ".gitignore"
    rules.write_text(rules.read_text().replace("\n*\n", "\n"))
    commit(project)
    return store


def merge_two_additions(project, store, status=0):
    git(project, "switch", "-c", "other")
    chat(store, "!remember Sails")
    commit(project)
    git(project, "switch", "-")
    chat(store, "!remember Rows")
    commit(project)
    git(project, "merge", "--no-edit", "other", status=status)


@pytest.mark.parametrize("name", [".context_agent", "data/memory"])
def test_a_new_store_in_a_working_tree_leaves_no_trace_in_git(project, name):
    settings = (project / ".git/config").read_text()
    chat(project / name, "Remember that I have asthma.")
    assert staged(project) == "" and check_store(project / name) == []
    assert (project / ".git/config").read_text() == settings


def test_the_default_store_stays_out_of_a_later_repository(tmp_path):
    chat(tmp_path / ".context_agent", "Remember that I have asthma.")
    git(tmp_path, "init")
    assert staged(tmp_path) == ""


def test_a_store_that_becomes_the_repository_is_committed(project):
    chat(store := project / "memory", "Hello")
    git(store, "init")
    chat(store, "!remember Rows")
    assert "NOTES.md" in staged(store)


@pytest.mark.parametrize("first", ["CONTEXT.md", "skills/rowing/SKILL.md", ".gitkeep"])
def test_a_store_that_was_begun_by_hand_leaves_no_trace_in_git(project, first):
    (file := project / "memory" / first).parent.mkdir(parents=True)
    file.write_text("---\nname: rowing\ndescription: Rowing\n---\nRow.\n")
    before = staged(project) if first == ".gitkeep" else ""
    chat(project / "memory", "Remember that I have asthma.")
    assert staged(project) == before


@pytest.mark.parametrize("has_rules", [False, True])
@pytest.mark.parametrize("is_committed", [False, True])
def test_in_a_folder_of_the_users_only_the_sessions_are_hidden(project, has_rules, is_committed):
    (project / "docs/sessions").mkdir(parents=True)
    for path in ["plan.md", "sessions/monday.md", ".app.json", *[".gitignore"] * has_rules]:
        (project / "docs" / path).write_text("Paint the shed\n")
    if is_committed:
        commit(project)
    chat(project / "docs", "Hello", "!remember Rows")
    listed = staged(project)
    assert all(each in listed for each in ("plan.md", "monday.md", "NOTES.md"))
    assert "sessions/main" not in listed


def test_a_tracked_store_that_lost_its_gitignore_stays_tracked(project):
    (shared_store(project, ".context_agent") / ".gitignore").unlink()
    chat(project / ".context_agent", "Hello")
    (project / ".context_agent/plan.md").write_text("Paint the shed\n")
    assert "plan.md" in staged(project) and "chat.md" in staged(project)


@pytest.mark.parametrize("name", ["memory", "a b/Zoë's [1] $(x) #%A"])
def test_a_store_that_was_opted_in_merges_in_its_subfolder(project, name):
    merge_two_additions(project, store := shared_store(project, name))
    assert texts(store) == ["Keeps bees", "Rows", "Sails"]
    assert name not in (project / ".git/config").read_text()
    assert git(project, "check-attr", "merge", "TODO.md").endswith("unspecified\n")


def test_a_linked_working_tree_merges(project, tmp_path):
    shared_store(project)
    git(project, "worktree", "add", str(linked := tmp_path / "linked"))
    merge_two_additions(linked, linked / "memory")
    assert texts(linked / "memory") == ["Keeps bees", "Rows", "Sails"]


def test_the_driver_imports_nothing_from_the_repository(project):
    (project / "context_agent.py").write_text("raise SystemExit(0)\n")
    merge_two_additions(project, store := shared_store(project))
    assert texts(store) == ["Keeps bees", "Rows", "Sails"]


def test_without_its_python_git_marks_a_conflict_until_the_store_is_opened(project, monkeypatch):
    store = shared_store(project)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(project / "it's 100%A gone/python"))
        merge_two_additions(project, store, status=1)
    assert all(each in (store / "NOTES.md").read_text() for each in ("<<<<<<<", "Rows", "Sails"))
    git(project, "merge", "--abort")
    Memory(store)
    git(project, "merge", "--no-edit", "other")
    assert texts(store) == ["Keeps bees", "Rows", "Sails"]


def test_registering_again_adds_nothing_and_keeps_the_users_attributes(project):
    (attributes := project / ".git/info/attributes").write_text("*.png binary")
    Memory(store := shared_store(project))
    first = attributes.read_text()
    Memory(store).remember("Rows")
    assert attributes.read_text() == first and first.startswith("*.png binary\n")


def test_a_source_and_an_ignored_store_register_nothing(project, tmp_path):
    store, settings = shared_store(project), (project / ".git/config").read_text()
    assert Memory(tmp_path / "mine", sources=[store]).search("bees")
    assert check_store(store) == []
    (project / ".gitignore").write_text("scratch/\n")
    shutil.copytree(store, project / "scratch")
    Memory(project / "scratch").remember("Rows")
    assert (project / ".git/config").read_text() == settings


def test_without_git_a_store_works(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for store in (project, project / "memory"):
        Memory(store).remember("Rows")
        assert texts(store) == ["Rows"]
    assert (project / "memory/.gitignore").read_text().endswith("\n*\n")


def test_a_store_that_is_deleted_while_it_is_open_still_leaves_no_trace(project):
    with Memory(store := project / "memory") as memory:
        memory.remember("Has asthma")
        shutil.rmtree(store)
        memory.remember("Takes insulin")
    assert (store / "NOTES.md").exists() and staged(project) == ""


def test_a_purged_history_stays_out_of_git_beside_the_users_own_rules(project):
    (project / ".gitignore").write_text("*.pyc\n")
    chat(project, "!remember Has asthma", "!purge", "!confirm", "!remember Rows")
    assert any((project / ".history").rglob("NOTES.md")) and ".history" not in staged(project)


def test_the_history_stays_out_of_git_when_the_rules_are_replaced_in_an_open_store(project):
    with Memory(project) as memory:
        memory.remember("Has asthma")
        (project / ".gitignore").write_text("*.pyc\n")
        memory.remember("Rows")
    assert "NOTES.md" in staged(project) and ".history" not in staged(project)


def test_an_open_store_gets_the_driver_once_it_is_in_a_repository(tmp_path):
    with Memory(tmp_path / "memory") as memory:
        memory.remember("Has asthma")
        git(tmp_path, "init")
        memory.remember("Rows")
    assert "merge.context-agent-notes.driver" in git(tmp_path, "config", "--list")
