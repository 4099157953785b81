import itertools
import json
import shutil

import pytest

from context_agent import (
    ArgumentError,
    ContextAgentWarning,
    Memory,
    ScriptedModel,
    StoreError,
    ToolCall,
)
from context_agent.store import transcript
from context_agent.store.backends.folder.storage import FolderStorage

SECRET = "Quillfeather"


def files(root):
    paths = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def holding(root, text=SECRET[:5]):
    """The files in which a byte search finds the text, in any case, also as UTF-16."""
    wanted = text.lower().encode()
    return [
        path for path, data in files(root).items() if wanted in data.replace(b"\0", b"").lower()
    ]


def erase(root, text=SECRET):
    with Memory(root) as memory:
        assert memory.forget(text)
        return memory.confirm()


def write(root, path, text, encoding="utf-8"):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(text.encode(encoding))


@pytest.fixture
def lived_in(make_agent, root, monkeypatch):
    """An agent whose store holds the text in every kind of file."""
    monkeypatch.setattr(transcript, "ROLL_OVER_BYTES", 1500)
    helper = make_agent(ScriptedModel(f"Found it. The clinic is {SECRET}."), session_id="scout")
    call = ToolCall("scout", {"task": "x" * 141 + f" {SECRET}"})
    note = {"action": "add", "kind": "fact", "text": "Has insomnia", "quote": "I have insomnia"}
    model = ScriptedModel(
        [call, "Noted.", "OK."],
        notes=json.dumps({"changes": [note]}),
        summaries="The user has insomnia, a new kettle, bees and crates.",
    )
    agent = make_agent(model, [helper.as_tool()], keep_recent=0)
    agent.chat("Remember that I keep bees")
    agent.chat(f"Hello. I have insomnia, says {SECRET}. The kettle is new.")
    agent.chat("!checkpoint")
    for n in range(8):
        agent.chat(f"What is in crate {n}?")
    write(root, "sessions/main/session_summary.md", f"Mine. Sees {SECRET}.\n")
    agent.chat("!compact")
    agent.memory.remember("y" * 92 + f" {SECRET}")
    agent.memory.todo(f"phone {SECRET}")
    agent.memory.todo("buy jars")
    agent.clear_todo_file()
    agent.state.session.agent_state.set("doctor", {"name": SECRET, SECRET: 1, "floor": 3})
    agent.state.session.user_config["clinic"] = SECRET
    agent.state.conversation.thoughts.append(f"They mean {SECRET}.")
    agent._conversation.session.save(with_thoughts=True)
    make_agent(session_id="other").chat(f"Is {SECRET.upper()} open?")
    write(root, ".history/input.jsonl", f'"hello"\n"see {SECRET}"\n')
    write(root, "wide.md", f"Café stays. {SECRET} goes.\r\n", "utf-16")
    write(root, "old.md", f"- Café stays\r\n- Zoë sees {SECRET}\r\n", "cp1252")
    write(root, ".NOTES.md.tmp", f"- torn {SECRET[:7]}")
    agent.memory.search("doctor")
    return agent


def test_a_byte_search_finds_nothing_afterwards_and_all_else_is_intact(lived_in, root):
    kinds = (
        "archive/ agents/ checkpoint earlier_summaries agent_state session.json change.json .cache"
    )
    for kind in kinds.split():
        assert any(kind in path for path in holding(root)), kind
    before, touched = files(root), {*holding(root), *holding(root, "insomnia"), ".marks.json"}

    lived_in.chat(f"!forget {SECRET}")
    assert files(root) == before
    assert lived_in.chat("!confirm") == "Erased for good."
    lived_in.chat("And crate 9?")
    lived_in.close()

    assert holding(root) == holding(root, "sleeps badly") == holding(root, "Has insomnia") == []
    assert [note.text for note in lived_in.memory.notes()] == ["I keep bees"]
    said = lived_in.memory.search("kettle")[0].text
    assert said == "Hello. [forgotten] The kettle is new."
    assert "sessions/main/checkpoint.md" in holding(root, "Found it.")
    assert lived_in.state.session.agent_state.get("doctor") == {"name": "[forgotten]", "floor": 3}
    after = files(root)
    assert after["wide.md"] == "Café stays. [forgotten]\r\n".encode("utf-16")
    assert after["old.md"] == "- Café stays\r\n".encode("cp1252")
    assert after[".history/input.jsonl"] == b'"hello"\n'
    for path in before.keys() & after.keys() - touched:
        assert after[path] == before[path] or path.startswith(("sessions/main/", ".cache/")), path


def test_undo_still_works_and_brings_nothing_back(lived_in, root):
    erase(root)
    memory = lived_in.memory
    described = [change.description for change in memory.history()]
    assert described == ["cleared TODO.md", "todo “buy jars”", "note “I keep bees”"]
    memory.undo()
    assert [todo.text for todo in memory.todos()] == ["buy jars"]
    while memory.undo():
        assert holding(root) == []
    assert memory.notes() == memory.todos() == []


def test_a_cleared_session_comes_back_without_the_text_or_its_summary(lived_in, root):
    lived_in.reset_memory()
    erase(root)
    lived_in.memory.undo()
    assert holding(root) == holding(root, "sleeps badly") == holding(root, "Has insomnia") == []
    assert lived_in.memory.search("kettle")


def test_an_erasure_cut_off_at_any_write_is_finished_at_the_next_start(lived_in, root, monkeypatch):
    class Killed(BaseException):
        pass

    def mortal(write):
        def wrapper(*arguments):
            if next(writes) == fatal:
                raise Killed
            return write(*arguments)

        return wrapper

    def markdown(folder):
        return {path: data for path, data in files(folder).items() if path.endswith(".md")}

    erase(shutil.copytree(root, whole := root.with_name("whole")))
    for name in ("replace", "append", "delete"):
        monkeypatch.setattr(FolderStorage, name, mortal(getattr(FolderStorage, name)))
    monkeypatch.setattr("os.fsync", lambda _: None)
    for fatal in itertools.count(1):  # write 0 is the order, without which nothing has begun
        copy, writes = shutil.copytree(root, root.with_name(f"copy{fatal}")), itertools.count()
        try:
            erase(copy)
            break
        except Killed:
            with Memory(copy) as memory:
                assert len(memory.history()) == 3
        assert holding(copy) == holding(copy, "Has insomnia") == [], fatal
        assert markdown(copy).items() >= markdown(whole).items(), fatal
    assert fatal > 20


def test_an_agent_that_is_open_elsewhere_lets_go_and_writes_nothing_back(lived_in, root):
    lived_in.chat("Who is my doctor?")
    assert SECRET in str(lived_in.memory.why())
    erase(root)
    assert lived_in.memory.why() is None
    lived_in.state.session.agent_state.set("visits", 2)
    lived_in._conversation.session.save(with_thoughts=True)
    lived_in.chat("Who is my doctor?")
    assert SECRET not in lived_in.llm.prompts[-1] and lived_in.memory.why()
    lived_in.close()
    assert holding(root) == []


def test_a_note_that_was_being_taken_during_the_erasure_is_not_written(make_agent, root):
    def slow(_):
        erase(root)
        change = {"action": "add", "kind": "fact", "text": f"Sees {SECRET}", "quote": SECRET}
        return json.dumps([change])

    make_agent(ScriptedModel(notes=slow)).chat(f"I see {SECRET}")
    assert holding(root) == []


def test_the_preview_names_just_the_files_that_change(lived_in, root):
    before, found = files(root), lived_in.memory.forget(SECRET)
    lived_in.memory.confirm()
    after = files(root)
    changed = {path for path in before if after.get(path) != before[path] and path[0] != "."}
    assert {each.path for each in found if each.path[0] != "."} == changed
    shown = {(each.kind, each.text) for each in found}
    assert shown >= {
        ("text", f"I have insomnia, says {SECRET}."),
        ("note", "Has insomnia"),
        ("summary", "The user has insomnia, a new kettle, bees and crates."),
    }


def test_a_summary_of_earlier_messages_stays(make_agent, root):
    agent = make_agent(ScriptedModel(summaries="Crates were counted."), keep_recent=0)
    agent.chat("What is in crate 1?")
    agent.chat("!compact")
    agent.chat(f"Who is {SECRET}?")
    erase(root)
    kept = [path for path in holding(root, "Crates were counted") if not path.startswith(".cache/")]
    assert kept == ["sessions/main/session_summary.md"]


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("4471", "Hello. I told Dr. Voss 4471 today. Bye.\n", "Hello. [forgotten] Bye.\n"),
        ("4471", "- a\n- pin\n  is 4471\n- b\n", "- a\n- b\n"),
        ("4471", "## Flat 4471\n\n- sunny\n", "## [forgotten]\n\n- sunny\n"),
        (
            "4471",
            "| a | b |\n|---|---|\n| x | 4471 |\n| y | 2 |\n",
            "| a | b |\n|---|---|\n| y | 2 |\n",
        ),
        ("4471", "~~I smoke. Pin 4471.~~\n\nKept\n", "\nKept\n"),
        ("4471", "<!-- Old. Pin 4471 -->\nKept\n", "<!-- Old. [forgotten] -->\nKept\n"),
        ("4471", "```\na = 1\npin = 4471\n```\n", "```\na = 1\n[forgotten]\n```\n"),
        ("my  PIN", "So. My\npin is 1. End\n", "So. [forgotten] End\n"),
        ("Zoë's", "A. ZOE\u0308’S cat\n", "[forgotten]\n"),
        (r"C:\new (1)", "Kept. See C:\\new (1)\n", "Kept. [forgotten]\n"),
        ("牙医", "你好。下周看牙医。再见\n", "你好。[forgotten]再见\n"),
        ("forgotten", "Kept. It is forgotten.\n", "Kept. […]\n"),
    ],
)
def test_the_sentence_or_item_goes_and_the_file_stays_sound(root, text, before, after):
    write(root, "mine.md", before)
    assert erase(root, text) == []
    assert (root / "mine.md").read_text() == after


def test_json_stays_json(root):
    path = "sessions/main/agent_state.json"
    write(root, path, json.dumps({"a": 'Hi. Zoë said "no".', "b": 1}))
    erase(root, 'Zoë said "no"')
    assert json.loads((root / path).read_text()) == {"a": "Hi. [forgotten]", "b": 1}


def test_what_cannot_be_changed_is_named_before_and_after(root):
    write(root, f"{SECRET}.md", "- hello\n")
    write(root, "scan.bin", f"\0\1\2{SECRET}")
    with Memory(root) as memory:
        found = memory.forget(SECRET)
        assert [(each.path, each.kind) for each in found] == [
            (f"{SECRET}.md", "stays"),
            ("scan.bin", "stays"),
        ]
        assert memory.confirm() == found


def test_a_file_that_cannot_be_written_shields_no_other_and_is_tried_again(root, monkeypatch):
    def refusing(storage, path, *rest):
        if path == "a.md":
            raise StoreError("cannot write a.md")
        return replace(storage, path, *rest)

    replace = FolderStorage.replace
    for name in ("a.md", "b.md"):
        write(root, name, f"- {SECRET}\n")
    with monkeypatch.context() as patch:
        patch.setattr(FolderStorage, "replace", refusing)
        with pytest.raises(StoreError, match="goes on at the next start"):
            erase(root)
        assert "b.md" not in holding(root)
        with pytest.warns(ContextAgentWarning, match="could not be finished: cannot write a.md"):
            Memory(root).close()
    Memory(root).close()
    assert holding(root) == []


def test_confirm_needs_a_forget_that_found_something(root):
    with Memory(root) as memory:
        memory.remember(SECRET)
        memory.forget(SECRET)
        assert memory.forget("absent") == []
        with pytest.raises(ArgumentError, match="nothing to confirm"):
            memory.confirm()
        assert holding(root)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{SECRET} saw Dr. Lee on Jan. 5 about a rash. Fine.", "[forgotten] Fine."),
        (f"Fine. Prof. Lee saw {SECRET}.", "Fine. [forgotten]"),
        (f"{SECRET} got a B. The kettle is new.", "[forgotten] The kettle is new."),
        (
            f"---\ndescription: Call {SECRET}\ntags: [{SECRET}]\nname: x\n---\nBody",
            "---\ndescription: (forgotten)\ntags: [(forgotten)]\nname: x\n---\nBody",
        ),
    ],
)
def test_a_sentence_goes_whole_and_front_matter_keeps_its_keys(root, text, left):
    write(root, "diary.md", text)
    assert erase(root) == []
    assert (root / "diary.md").read_text() == left
