"""What a second import does, and what no import touches."""

import json

import pytest

from context_agent import FileSessionManager, Memory, StoreError
from context_agent.importers import import_path
from context_agent.store.store import Store
from tests.importers import samples
from tests.importers.samples import talk

KEY = "sk-" + "Ab1" * 10


@pytest.fixture
def everything(write, tmp_path):
    state = {"key": KEY, "hives": 3}
    files = samples.kader(state) | {
        "gpt.json": [samples.chatgpt(title=f"About {KEY}")],
        "claude.json": [samples.claude(summary=KEY)],
        "tuna.json": samples.tunacode(thoughts=[KEY]),
        "talk.json": talk("ok", KEY, "ok", KEY),
        "skills.md": f"## call_api\n\nGoal:\n- Call it with {KEY}\n",
    }
    for name, value in files.items():
        write(name, value)
    return tmp_path / "in"


def test_a_second_run_changes_no_file(everything, root, snapshot):
    first, before = import_path(everything, root), snapshot()
    again = import_path(everything, root)
    assert (len(first.sessions), first.skills, first.problems) == (5, ["call-api"], [])
    assert str(again) == "Nothing new. Already there: 6."
    assert snapshot() == before


def test_secrets_reach_no_file(everything, root, snapshot):
    import_path(everything, root)
    assert not [path for path, (data, _) in snapshot().items() if KEY.encode() in data]


def test_what_the_owner_removed_does_not_come_back(everything, root, make_agent, snapshot):
    import_path(everything, root)
    for text in ("Frames", "hive monitor", "Swarms"):
        (memory := Memory(root)).forget(text)
        memory.confirm()
    make_agent(session_id="k").clear_session_memory()
    before = snapshot()
    assert not import_path(everything, root).sessions
    assert snapshot() == before


def test_forgetting_a_sessions_name_does_not_make_it_a_stranger(bring, root):
    bring(talk("to Zanzibar", "Fine."), "zanzibar.json")
    (memory := Memory(root)).forget("Zanzibar")
    memory.confirm()
    assert not bring(talk("to Zanzibar", "Fine."), "zanzibar.json").sessions


def test_a_grown_export_adds_only_its_new_messages(bring, texts, make_agent):
    bring(talk("ok", "Done."))
    make_agent(session_id="talk").chat("here")
    assert bring(talk("ok", "Done.", "ok", "Done.")).messages == 2
    assert texts() == ["ok", "Done.", "here", "OK.", "ok", "Done."]
    assert not bring(talk("ok", "Done.")).sessions


def test_another_branch_adds_only_what_differs(bring, texts, info):
    bring(samples.chatgpt())
    newer = samples.chatgpt(current_node="other", title="Frames", update_time=samples.MARCH + 900)
    assert bring(newer).messages == 1
    assert texts("chatgpt-c1")[-2:] == ["Thirty.", "A rejected answer."]
    assert not bring(samples.chatgpt()).sessions
    assert info("chatgpt-c1")["title"] == "Frames"


def test_a_source_that_dropped_its_oldest_messages_still_adds_the_new(bring, texts):
    bring(samples.tunacode(messages=talk("a", "Done.", "b", "Sure.")))
    bring(samples.tunacode(messages=talk("b", "Sure.", "c", "Done.")))
    assert texts("t1") == ["a", "Done.", "b", "Sure.", "c", "Done."]


def test_a_mended_record_comes_in_with_the_next_run(bring, texts):
    broken = talk("a", "b", "c")
    broken[1]["role"] = "asistant"
    bring(broken)
    assert bring(talk("a", "b", "c")).messages == 1
    assert not bring(talk("a", "b", "c")).sessions
    assert sorted(texts()) == ["a", "b", "c"]


def test_a_mended_line_does_not_rename_the_conversations_after_it(bring):
    lines = [json.dumps({"messages": talk(text)}) for text in "abc"]
    assert bring("\n".join([lines[0], "{", lines[2]])).sessions == ["talk", "talk.3"]
    assert bring("\n".join(lines)).sessions == ["talk.2"]


def test_a_newer_summary_replaces_the_imported_one_but_not_an_edited_one(bring, root):
    summary = root / "sessions/t1/session_summary.md"
    for text in ("First.", "Second."):
        bring(samples.tunacode(compaction={"summary": text}))
    assert summary.read_text() == "# Session t1\n\nSecond.\n"
    summary.write_text("Mine.\n")
    bring(samples.tunacode(compaction={"summary": "Third."}))
    assert summary.read_text() == "Mine.\n\nThird.\n"


def test_state_follows_the_source_but_for_keys_that_were_changed_here(write, tmp_path, root):
    def bring_kader(state):
        for name, value in samples.kader(state).items():
            write(name, value)
        import_path(tmp_path / "in", root)
        return manager.load_agent_state("k")

    manager = FileSessionManager(root)
    (state := bring_kader({"a": 1, "b": 1})).set("b", "mine")
    manager.save_agent_state("k", state)
    assert bring_kader({"a": 2, "b": 2, "c": 2}).to_dict() == {"a": 2, "b": "mine", "c": 2}


@pytest.mark.parametrize("name", ["talk", "TALK"])
def test_an_unrelated_session_of_the_same_name_is_left_alone(bring, make_agent, texts, name):
    make_agent(session_id=name).chat("hi")
    assert bring(talk("hi", "Hello.")).sessions == ["talk-2"]
    assert bring(talk("hi", "Good day.")).sessions == ["talk-3"]
    assert bring(talk("hi", "Hello.", "bye")).sessions == ["talk-2"]
    assert (texts(name), texts("talk-3")) == (["hi", "OK."], ["hi", "Good day."])


def test_an_id_cannot_lead_out_of_the_store(bring, root, tmp_path):
    (name,) = bring(samples.tunacode(session_id="../../out")).sessions
    assert (root / "sessions" / name / "chat.md").is_file()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "store"]


def test_a_run_that_broke_off_is_finished_by_the_next(bring, texts, info, monkeypatch):
    def full_disk(*_):
        raise StoreError("no space left")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Store, "write_json", full_disk)
        bring(samples.chatgpt())
    assert bring(samples.chatgpt()).sessions == ["chatgpt-c1"]
    assert (len(texts("chatgpt-c1")), info("chatgpt-c1")["title"]) == (4, "Hive")


def test_a_long_conversation_is_rolled_over_and_whole(bring, texts, root):
    said = [f"{n} " + "word " * 2000 for n in range(150)]
    bring(json.dumps(talk(*said)))
    assert texts() == said
    assert (root / "sessions/talk/chat.md").stat().st_size < 1_000_000
