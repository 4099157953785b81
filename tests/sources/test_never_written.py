import pytest

from context_agent import ArgumentError, ContextAgentWarning, Memory, ScriptedModel
from tests.embeddings import SubjectEmbeddings

pytest_plugins = ["tests.postgres.fixtures"]


def test_no_turn_or_command_writes_to_it(any_team, make_agent, fingerprint):
    team = any_team[0]
    with Memory(team) as owner:
        owner._store.write_json(".erasing.json", {"text": "Tuesdays"})
    before = fingerprint(team)
    agent = make_agent(sources=[team], embeddings=SubjectEmbeddings())
    assert "heron" not in agent.chat("!tidy")
    for line in (
        "Remember that the staging host is heron-7.",
        "Forget that we deploy on Tuesdays.",
        "I have renewed the wildcard certificate.",
        *("!compact", "!forget heron-7", "!confirm", "!clear all", "!undo", "!purge"),
    ):
        agent.chat(line)
    agent.memory.index()
    agent.close()
    assert fingerprint(team) == before


def test_a_change_to_one_of_its_notes_is_refused(team, memory):
    with Memory(team) as owner:
        note, todo = owner.notes("staging")[0], owner.todos()[0]
    for change in (
        lambda: memory.update(note.id, "The staging host is mine"),
        lambda: memory.remove(note.id),
        lambda: memory.pin(note.id),
        lambda: memory.done(todo.id),
        lambda: memory.done("wildcard certificate"),
    ):
        with pytest.raises(ArgumentError):
            change()
    memory.todo("Renew the wildcard certificate")
    assert memory.done("wildcard certificate")


def test_a_task_in_a_document_is_ticked_only_if_it_is_the_users(root, team, memory):
    (team / "plan.md").write_text("- [ ] Book the hall 📅 2026-10-21\n")
    with pytest.raises(ArgumentError, match="No open todo"):
        memory.done("Book the hall")
    (root / "plan.md").write_text("- [ ] Book the hall 📅 2026-10-21\n")
    memory.done("Book the hall")
    assert ["[x]" in (each / "plan.md").read_text() for each in (root, team)] == [True, False]


def test_the_note_taker_is_not_shown_its_notes(team, make_agent):
    agent = make_agent(model := ScriptedModel(), sources=[team])
    agent.chat("I have moved the staging host to my own rack.")
    assert "heron-7" in model.prompts[-1] and "heron-7" not in model.note_prompts[-1]


def test_forget_says_where_the_text_stays(team, make_agent):
    agent = make_agent(sources=[team])
    only_there = agent.chat("!forget heron-7")
    assert "team:NOTES.md:" in only_there and "!confirm" not in only_there
    agent.chat("!remember I like heron-7")
    assert "team:NOTES.md:" in agent.chat("!forget heron-7")
    assert "team:NOTES.md:" in agent.chat("!confirm")
    assert [hit.source for hit in agent.memory.search("heron")] == ["team"]


def test_forget_says_which_source_it_could_not_search(root, tmp_path):
    with pytest.warns(ContextAgentWarning):
        [place] = Memory(root, sources=[tmp_path / "gone"]).forget("heron")
    assert place.kind == "stays" and "not searched" in place.text
