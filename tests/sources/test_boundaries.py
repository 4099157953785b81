"""Where a source ends: links into it and out of it, and folders that only look like a store's."""

import re

import pytest

from context_agent import ArgumentError, Memory, ScriptedModel, StoreError
from context_agent.cli.main import main


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(("link", "target"), [("team", ""), ("plan.md", "plan.md")])
def test_a_source_is_not_written_through_a_link(tmp_path, fingerprint, link, target):
    text = "The code is QX-4471.\n\n- [ ] Water ferns due:2026-03-02\n"
    source = written(tmp_path / "src", {"plan.md": text})
    own = written(tmp_path / "own", {"mine.md": "I know QX-4471.\n"})
    (own / link).symlink_to(source / target)
    before = fingerprint(source)
    with Memory(own, sources=[source]) as memory:
        with pytest.raises(ArgumentError, match="No open todo"):
            memory.done("ferns")
        found = [(each.path, each.kind) for each in memory.forget("QX-4471")]
        assert found == [("mine.md", "text"), ("src:plan.md", "stays")]
        assert [each.path for each in memory.confirm()] == ["src:plan.md"]
    assert fingerprint(source) == before


def test_a_note_file_that_links_to_a_source_is_not_written(tmp_path, team, fingerprint):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/NOTES.md").symlink_to(team / "NOTES.md")
    before = fingerprint(team)
    with Memory(tmp_path / "own", sources=[team]) as memory:
        with pytest.raises(StoreError, match="into the source"):
            memory.remember("Rows on Sundays")
        assert memory.todo("Wax the hull")
    assert fingerprint(team) == before


@pytest.mark.parametrize("name", ["diary.md", "CONTEXT.md", "NOTES.md"])
@pytest.mark.parametrize("target", ["../private.md", ".trash/old.md", "sessions/standup/chat.md"])
def test_a_link_to_what_is_not_shared_is_not_read(team, make_agent, name, target):
    written(team, {target: "- Ottoline has the key\n"})
    (team / name).unlink(missing_ok=True)
    (team / name).symlink_to(target)
    agent = make_agent(model := ScriptedModel(), sources=[team])
    agent.chat("Who has the key?")
    assert "Ottoline" not in model.prompts[-1] and agent.memory.search("Ottoline") == []


def test_a_link_within_a_source_is_read(team, make_agent):
    (team / "CONTEXT.md").unlink()
    (team / "CONTEXT.md").symlink_to("runbooks/restore.md")
    make_agent(model := ScriptedModel(), sources=[team]).chat("Hello")
    assert "pgbackrest" in model.prompts[-1]


@pytest.mark.parametrize("part", ["sessions", "sessions/standup", ".history"])
def test_a_private_part_of_a_store_is_no_source(root, team, part):
    with pytest.raises(ArgumentError, match="is private to its store"):
        Memory(root, sources=[team / part])


@pytest.mark.parametrize("folder", ["Sessions", "sessions", "skills", "sessions/2026"])
def test_a_plain_folder_has_no_sessions_or_skills(root, tmp_path, capsys, folder):
    vault = written(tmp_path / "vault", {f"{folder}/Knots.md": "Tie a bowline.\n"})
    with Memory(root, sources=[vault]) as memory:
        for query in ("bowline", "knots"):
            assert [hit.path for hit in memory.search(query)] == [f"vault:{folder}/Knots.md"]
    assert main(["search", "--dir", str(vault), "bowline"]) == 0
    assert f"{folder}/Knots.md" in capsys.readouterr().out
    assert Memory(root, sources=[vault / folder]).search("bowline")


def test_a_stores_skills_are_not_shared(team, memory):
    written(team, {"skills/knots/SKILL.md": "Tie a bowline.\n"})
    assert memory.search("bowline") == []


def test_a_search_of_one_session_leaves_a_plain_folder_as_it_is(tmp_path, capsys, fingerprint):
    files = {"notes.md": "- Ferry\n", "sessions/a/chat.md": "# Session a\n"}
    before = fingerprint(vault := written(tmp_path / "vault", files))
    assert main(["search", "--dir", str(vault), "--session", "x", "ferry"]) != 0
    assert "There is no session 'x'" in capsys.readouterr().err
    assert main(["search", "--dir", str(vault), "--session", "a", "ferry"]) == 0
    assert fingerprint(vault) == before


@pytest.mark.parametrize("command", [["index"], ["forget", "ferry"]])
def test_a_folder_named_sessions_makes_no_store(tmp_path, capsys, fingerprint, command):
    before = fingerprint(vault := written(tmp_path / "vault", {"Sessions/2026/a.md": "Ferry\n"}))
    assert main([*command, "--dir", str(vault)]) != 0
    assert "There is no store" in capsys.readouterr().err and fingerprint(vault) == before


def test_what_only_a_source_holds_leaves_nothing_to_confirm(team, make_agent):
    agent = make_agent(ScriptedModel(), sources=[team])
    assert "This store does not hold it." in agent.chat("!forget heron-7")
    assert "nothing to confirm" in agent.chat("!confirm")


def test_equal_tasks_are_told_apart_by_their_ids(root):
    task = "- [ ] Water ferns due:2026-03-02\n"
    with Memory(written(root, {"a.md": task, "b.md": task})) as memory:
        with pytest.raises(ArgumentError, match="Say which") as refusal:
            memory.done("ferns")
        memory.done(re.search(r"b\.md:1, id (\w+)", str(refusal.value))[1])
    assert (root / "a.md").read_text() == task and "[x]" in (root / "b.md").read_text()
