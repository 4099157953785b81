"""What a folder holds of its owner's is not taken over, nor what it holds of a tool's recalled."""

import shutil
import subprocess
from datetime import date

import pytest

from context_agent import AgentConfig, Memory, ScriptedModel, SessionMemory
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.ignoring import IgnoreRules

OWN = {
    "notes.md": "# Birds\n\nHerons nest in colonies.\n",
    "Todo.md": "- [ ] Mend the hide 📅 2026-03-02\n",
    "Decisions.md": "Why we left Bristol.\n",
    "Context.md": "My diary is about a swordfish.\n",
}


@pytest.fixture(params=["as it is", "ignoring case"])
def vault(request, root, put, monkeypatch):
    for path, text in OWN.items():
        put(path, text)
    if request.param == "ignoring case":
        read, on_disk = FolderStorage.read, {name.lower(): name for name in OWN}
        monkeypatch.setattr(FolderStorage, "read", lambda s, p: read(s, on_disk.get(p.lower(), p)))
    return root


def test_a_vaults_namesakes_stay_documents(vault, make_agent):
    agent = make_agent(model := ScriptedModel())
    for line in (
        "!remember I keep bees",
        "!todo Buy wax",
        "!decide We row",
        "Where do herons nest?",
    ):
        agent.chat(line)
    assert "in colonies" in model.prompts[-1] and "swordfish" not in model.prompts[-1]
    assert [note.category for note in agent.memory.notes()] == ["note", "decision"]
    assert [todo.path for todo in agent.memory.todos()] == ["context-agent-TODO.md", "Todo.md"]
    agent.chat("!clear_notes")
    assert not agent.memory.notes() and {name: (vault / name).read_text() for name in OWN} == OWN
    names = [path.name.lower() for path in vault.iterdir()]
    assert len(names) == len(set(names))


def test_tidying_leaves_a_vaults_archive_alone(root, put, memory):
    put("Archive.md", own := "Letters from 1998.\n")
    put("TODO.md", "- [x] Buy wax ✅ 2020-01-02 <!-- 2020-01-01 -->\n")
    memory.tidy()
    memory.confirm()
    assert "Buy wax" in (root / "context-agent-ARCHIVE.md").read_text()
    assert (root / "Archive.md").read_text() == own


def test_deleting_our_file_does_not_hand_us_theirs(vault, make_agent):
    Memory(vault).close()
    (vault / "context-agent-CONTEXT.md").unlink()
    make_agent(model := ScriptedModel()).chat("Hello")
    assert "swordfish" not in model.prompts[-1]


def test_a_sources_namesake_is_no_instruction(vault, tmp_path):
    with SessionMemory(tmp_path / "mine", config=AgentConfig(sources=[vault])) as session:
        assert "swordfish" not in str(session.prepare("Hello").messages)


def test_a_namesake_can_be_ignored(vault, put):
    put(".memoryignore", "notes.md\n")
    assert not Memory(vault).search("herons")


@pytest.mark.parametrize("is_clone", [False, True])
def test_a_store_keeps_the_spellings_that_it_has_used(root, put, make_agent, is_clone):
    Memory(root).todo("Buy wax", date(2026, 3, 2))
    for name in ("NOTES.md", "TODO.md", "CONTEXT.md"):
        (root / name).rename(root / name.capitalize())
    put("Context.md", "Answer in Welsh.\n")
    if is_clone:
        (root / ".lock").unlink()
    agent = make_agent(model := ScriptedModel())
    agent.chat("Remember that I keep bees")
    assert "in Welsh" in model.prompts[-1] and "I keep bees" in (root / "Notes.md").read_text()
    assert [todo.path for todo in agent.memory.todos()] == ["Todo.md"]


def test_dependencies_and_backups_are_neither_read_nor_erased(root, put, memory, paths_found):
    theirs = [
        "app/env/lib/python3.12/site-packages/pip/README.md",
        "web/node_modules/left/pad/HISTORY.md",
        "vendor/github.com/lib/README.md",
        "Backups/2026-03-02/Plan.md",
        "logseq/bak/pages/Plan/old.md",
    ]
    ours = ["Backups/NAS.md", "vendor/Acme.md", "sessions/venv/chat.md"]
    for path in theirs + ours:
        put(path, "## user\n\nA heron\n")
    assert paths_found("heron") == set(ours)
    memory.forget("heron")
    assert {each.path for each in memory.confirm()} == set(theirs)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    "rules",
    [
        "a/ !*.md",
        "a !a/b/",
        "a/* !a/x.md",
        "a/** !a/x.md !a/b/x.md",
        "* !*.md",
        "* !*/ !x.md",
        "/* !/a",
        "b/ !a/b/",
        "**/b !x.md",
        "* !a/",
        "a/**/ !x.md",
        "*.md !a",
        "a/*/ !y.md",
    ],
)
def test_ignore_patterns_mean_what_they_do_in_git(root, put, rules):
    paths = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "b/") for name in ("x.md", "y.md")]
    for path in paths:
        put(path, "")
    put(".gitignore", text := rules.replace(" ", "\n"))
    subprocess.run(["git", "init", "-q", root], check=True)
    listing = ["git", "-C", root, "ls-files", "--others", "--exclude-standard", "*.md"]
    kept = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split()
    assert {path for path in paths if not IgnoreRules(text).excludes(path)} == set(kept)
