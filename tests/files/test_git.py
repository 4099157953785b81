"""Two clones of a store, merged and rebased by real git."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from context_agent import AgentConfig, ContextAgent, Memory, ScriptedModel, ToolCall
from context_agent.doctor import check_store
from context_agent.errors import ContextAgentWarning
from context_agent.sessions.session import Session
from context_agent.store.store import Store
from tests.helpers import said, stored
from tests.images import png

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

SCRIPT = "Here:\n\n```sh\nset -e\ncd app\n\tmake \nmake test\nmake install\n```"


def git(folder, *arguments, status=0):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *who, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Memory")


def chat(folder, *messages, model=None, tools=None, **config):
    options = {"storage_dir": folder, "session_id": "main", "config": AgentConfig(**config)}
    with ContextAgent(model or ScriptedModel(), tools, **options) as agent:
        for message in messages:
            agent.chat(message)


def texts(folder):
    with Memory(folder) as memory:
        return sorted(note.text for note in memory.notes() + memory.todos() if note.kind != "done")


class Clones:
    def __init__(self, tmp_path, how):
        self.here, self.there, self._how = tmp_path / "here", tmp_path / "there", how
        self.here.mkdir()

    def init(self):
        git(self.here, "init", "-b", "main")

    def part(self):
        self.init()
        commit(self.here)
        git(self.here.parent, "clone", "here", "there")
        Memory(self.here)  # which registers the driver

    def clash(self):
        commit(self.here)
        commit(self.there)
        assert "CONFLICT" in git(self.here, "pull", self._how, str(self.there), "main", status=1)

    def meet(self):
        commit(self.here)
        commit(self.there)
        git(self.here, "pull", self._how, "--no-edit", str(self.there), "main")
        git(self.there, "pull", "--ff-only", str(self.here), "main")


@pytest.fixture
def clones(request, tmp_path):
    return Clones(tmp_path, getattr(request, "param", "--no-rebase"))


both_ways = pytest.mark.parametrize("clones", ["--no-rebase", "--rebase"], indirect=True)


def test_git_takes_the_memory_and_nothing_else(root):
    chat(root, "Hello", "!remember Keeps bees", "Bees?")
    Store.open(root).write_json(".unfinished/a.json", {})
    Store.open(root).write_json(".erasing.json", {})
    git(root.parent, "init")
    git(root, "add", "-A")
    session = {
        f"sessions/main/{name}" for name in ("chat.md", "session.json", "session_summary.md")
    }
    notes = {"NOTES.md", "TODO.md", "DECISIONS.md", "CONTEXT.md"}
    assert set(git(root, "ls-files").split()) == {".gitignore", *notes, *session}


def test_the_users_own_git_files_stay_and_doctor_says_what_they_lack(clones):
    own = {".gitignore": ".obsidian/\n", ".gitattributes": "*.png binary\n"}
    for name, text in own.items():
        (clones.here / name).write_text(text)
    chat(clones.here, "Hello", "!remember Keeps bees", "Bees?")
    clones.part()
    chat(clones.here, "From here", "!remember Rows")
    chat(clones.there, "From there", "!todo Wax the hull")
    clones.meet()
    assert all((clones.here / name).read_text() == text for name, text in own.items())
    assert not {".history", ".cache"} & set(git(clones.here, "ls-files").replace("/", " ").split())
    [finding] = check_store(clones.here)
    assert "`/.lock`" in finding.problem


@both_ways
def test_chats_and_notes_merge_and_each_side_can_undo_its_own(clones):
    chat(clones.here, "Hello", "!remember Keeps bees")
    clones.part()
    chat(clones.here, "From here", "!remember Rows")
    chat(clones.there, "From there", "!remember Sails")
    clones.meet()
    assert texts(clones.here) == ["Keeps bees", "Rows", "Sails"]
    assert {text for _, text in said(clones.here)} == {"Hello", "From here", "From there", "OK."}
    assert check_store(clones.here) == []
    chat(clones.here, "!undo", "And on")
    chat(clones.there, "!undo")
    assert texts(clones.here) == ["Keeps bees", "Sails"]
    assert texts(clones.there) == ["Keeps bees", "Rows"]


@both_ways
@pytest.mark.parametrize("reply", ["OK.", SCRIPT])
def test_messages_that_are_alike_come_out_whole_and_in_runs(clones, reply):
    def build() -> str:
        """Build."""
        return SCRIPT

    chat(clones.here, "Hello")
    clones.part()
    for _ in range(2):
        start, runs = stored(clones.here), []
        for folder in (clones.here, clones.there):
            for _ in range(2):
                model = ScriptedModel([ToolCall("build", {}, "call_1"), reply])
                chat(folder, "Build it", model=model, tools=[build], enable_compaction=False)
                commit(folder)
            runs.append(stored(folder)[len(start) :])
        assert [message.content for message in runs[0]] == ["Build it", "", SCRIPT, reply] * 2
        clones.meet()
        assert stored(clones.here) in (start + runs[0] + runs[1], start + runs[1] + runs[0])


@both_ways
def test_summaries_images_and_state_of_one_session_merge(clones):
    config = AgentConfig(trigger_chars=50, keep_recent=2)
    clones.init()
    chat(clones.here, "Hello")
    clones.part()
    for number, (folder, topic) in enumerate([(clones.here, "oars"), (clones.there, "sails")], 1):
        model = ScriptedModel(summaries=f"The user talked about {topic}, a part to look at.")
        with ContextAgent(model, storage_dir=folder, session_id="main", config=config) as agent:
            agent.state.session.agent_state.set(topic, number)
            agent.chat(f"Look at these {topic}", attachments=[png(number, 1), png(9, 9)])
            for n in range(3):
                agent.chat(f"I have more to say about the {topic}, part {n}")
    clones.meet()
    session = Session(Store.open(clones.here), "sessions/main")
    assert "about oars" in session.summary().text and "about sails" in session.summary().text
    assert session.agent_state().to_dict() == {"oars": 1, "sails": 2}
    assert json.loads((clones.here / "sessions/main/session.json").read_text())["usage"]
    images = [image.data for each in stored(clones.here) for image in each.attachments]
    assert sorted(images) == sorted([png(1, 1), png(2, 1), png(9, 9), png(9, 9)])
    assert check_store(clones.here) == []
    chat(clones.here, "And now?", model=(model := ScriptedModel()), enable_retrieval=False)
    assert "oars, part 2" in model.prompts[0] and "sails, part 2" in model.prompts[0]


CHANGES = {
    "tick": (lambda memory: memory.done("hull"), []),
    "edit": (lambda memory: memory.update(memory.todos()[-1].id, "Oil it"), ["Oil it"]),
    "remove": (lambda memory: memory.remove(memory.todos()[-1].id), []),
    "erase": (lambda memory: (memory.forget("hull"), memory.confirm()), []),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_line_added_beside_a_changed_one_does_not_bring_it_back(clones, name):
    change, left = CHANGES[name]
    chat(clones.here, "!todo Buy rope", "!todo Wax the hull")
    clones.part()
    change(Memory(clones.here))
    chat(clones.there, "!todo Patch the sail")
    clones.meet()
    for folder in (clones.here, clones.there):
        assert texts(folder) == ["Buy rope", *left, "Patch the sail"]
    assert check_store(clones.there) == []
    assert "[ ] Wax the hull" not in (clones.there / "TODO.md").read_text()


@pytest.mark.parametrize("comment", ["", " <!-- 2026-01-05 source=main/0a1b2c3d4e -->"])
def test_a_struck_note_stays_struck(clones, comment):
    (clones.here / "NOTES.md").write_text(f"# NOTES\n\n- Lives in Porto{comment}\n")
    chat(clones.here, "Hello")
    clones.part()
    change = {"action": "replace", "note": 1, "text": "Lives in Ghent", "quote": "I live in Ghent"}
    model = ScriptedModel(notes=json.dumps({"changes": [change]}))
    chat(clones.here, "I live in Ghent.", model=model)
    chat(clones.there, "!remember Sails")
    clones.meet()
    assert len(texts(clones.there)) == 2 and "Lives in Porto" not in texts(clones.there)


@pytest.mark.parametrize("line", ["- [x] Wax the hull", "- [ ] ~~Wax the hull~~"])
def test_a_cited_note_that_was_ended_by_hand_stays_so(clones, line):
    path, comment = clones.here / "TODO.md", "<!-- 2026-01-05 source=main/0a1b2c3d4e -->"
    path.write_text(f"# TODO\n\n- [ ] Wax the hull {comment}\n")
    chat(clones.here, "Hello")
    clones.part()
    path.write_text(f"# TODO\n\n{line} {comment}\n")
    chat(clones.there, "!todo Patch the sail")
    clones.meet()
    assert texts(clones.there) == ["Patch the sail"]


def test_neighbouring_todos_ticked_on_either_side_stay_ticked(clones):
    chat(clones.here, "!todo Buy rope", "!todo Wax the hull")
    clones.part()
    chat(clones.here, "!done rope")
    chat(clones.there, "!done hull")
    clones.meet()
    assert texts(clones.here) == []


def test_erasures_on_both_sides_hold_and_reach_a_running_agent(clones):
    clones.init()
    chat(clones.here, "The code is 4471", model=ScriptedModel("I will keep 9902 in mind."))
    clones.part()
    running = Memory(clones.there)
    chat(clones.here, "!forget 9902", "!confirm")
    chat(clones.there, "Hello", "!forget 4471", "!confirm")
    assert running.search("9902")
    erasures = {Store.open(folder).version().erasure for folder in (clones.here, clones.there)}
    clones.meet()
    assert not running.search("9902 4471")
    assert Store.open(clones.there).version().erasure not in erasures
    assert [text for _, text in said(clones.here)] == ["[forgotten]"] * 2 + ["Hello", "OK."]


@both_ways
def test_notes_cite_their_own_messages_and_usage_adds_up(clones):
    def calls(folder):
        return json.loads((folder / "sessions/main/session.json").read_text())["usage"]["calls"]

    chat(clones.here, "Hello")
    clones.part()
    before = calls(clones.here)
    chat(clones.here, "Remember that I row.")
    chat(clones.there, "Remember that I sail.", "Thanks")
    total = calls(clones.here) + calls(clones.there) - before
    clones.meet()
    words = {f"main/{message.id}": message.content for message in stored(clones.here)}
    cited = {note.text: words[note.source] for note in Memory(clones.here).notes()}
    assert cited == {"I row": "Remember that I row.", "I sail": "Remember that I sail."}
    assert calls(clones.here) == total


@both_ways
def test_two_edits_of_a_note_are_a_conflict_that_the_model_is_told_of(clones):
    chat(clones.here, "!remember The mooring costs 40", "!remember Keeps bees")
    clones.part()
    for folder, price in ((clones.here, 45), (clones.there, 60)):
        memory = Memory(folder)
        memory.update(memory.notes()[0].id, f"The mooring costs {price}")
    clones.clash()
    with pytest.warns(ContextAgentWarning, match="merge conflict"):
        chat(clones.here, "What does the mooring cost?", model=(model := ScriptedModel()))
    told = re.findall(r".*(?:costs \d+|Keeps bees)", model.prompts[0])
    assert sorted("merge conflict" in line for line in told) == [False, True, True]


def test_two_values_for_one_key_of_the_program_are_a_conflict(clones):
    chat(clones.here, "Hello")
    clones.part()
    for folder in (clones.here, clones.there):
        with ContextAgent(ScriptedModel(), storage_dir=folder, session_id="main") as agent:
            agent.state.session.agent_state.set("berth", folder.name)
    clones.clash()
    text = (clones.here / "sessions/main/agent_state.json").read_text()
    assert '"here"' in text and '"there"' in text


def test_a_file_keeps_its_encoding(clones):
    chat(clones.here, "Hello")
    (path := clones.here / "NOTES.md").write_bytes("# Notes\r\n\r\n- Thé\r\n".encode("utf-16"))
    clones.part()
    for folder, line in ((clones.here, "- Crêpes\r\n"), (clones.there, "- Œufs\r\n")):
        (folder / "NOTES.md").write_bytes(f"# Notes\r\n\r\n- Thé\r\n{line}".encode("utf-16"))
    clones.meet()
    assert path.read_bytes() == "# Notes\r\n\r\n- Thé\r\n- Crêpes\r\n- Œufs\r\n".encode("utf-16")


def test_a_heading_that_stands_twice_is_reported(root):
    Memory(root).remember("Rows")
    git(root, "init")
    (root / "NOTES.md").write_text("## Profile\n- a\n## A\n### X\n## B\n### X\n## Profile\n- b\n")
    assert [finding.line for finding in check_store(root)] == [7]


def test_an_erased_note_leaves_no_id_in_its_successor(root):
    chat(root, "!remember PIN is 4471")
    old = Memory(root).notes()[0]
    change = {"action": "replace", "note": 1, "text": "PIN is 9902", "quote": "My PIN is 9902"}
    chat(root, "My PIN is 9902", model=ScriptedModel(notes=json.dumps({"changes": [change]})))
    assert old.id in (root / "NOTES.md").read_text()
    chat(root, "!forget 4471", "!confirm")
    assert texts(root) == ["PIN is 9902"]
    assert not any(old.id in path.read_text() for path in root.rglob("NOTES.md"))


def test_a_released_store_whose_history_was_committed(clones):
    shutil.copytree(
        Path(__file__).parents[1] / "fixtures/store_v1", clones.here, dirs_exist_ok=True
    )
    clones.part()
    assert ".history/" in git(clones.here, "ls-files")
    changes = len(Memory(clones.here).history())
    for folder, name in ((clones.here, "Rows"), (clones.there, "Sails")):
        chat(folder, "Hello", "!undo", f"!remember {name}")
    clones.meet()
    assert "change.json" not in git(clones.here, "ls-files")
    memory = Memory(clones.here)
    assert len(memory.history()) == changes and {"Rows", "Sails"} <= set(texts(clones.here))
    assert "Rows" in memory.undo().description and "Sails" in texts(clones.here)
    assert memory.undo() and check_store(clones.here) == []
