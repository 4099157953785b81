"""`tidy`: filing, merging and archiving, as one change that rewords nothing."""

import json
import re

import pytest

from context_agent import ArgumentError, ContextAgentWarning, Memory, ScriptedModel
from context_agent.notes.format.note import Note, text_id
from tests.helpers import markdown_files

PORTO = text_id(Note("Lives in Porto", "NOTES.md", 1, 1))
NOTES = f"""\
# NOTES

- Is allergic to sesame <!-- 2026-01-05 source=main/a1 -->
- ~~Lives in Porto~~ <!-- 2026-01-05 source=main/a2; replaced 2026-02-01 -->
- Lives in Ghent <!-- 2026-02-01 source=main/a3; replaces={PORTO} -->
- Keeps bees <!-- 2026-02-02 source=main/a4 -->
- My flight is tomorrow 📅 2026-02-04 <!-- 2026-02-03 -->
- keeps bees. <!-- 2026-02-04 source=main/a5 -->
"""
TODO = """\
# TODO

- [x] order jars <!-- 2026-01-05 -->
- [x] wash jars <!-- 2026-05-30 -->
- [ ] plan the move <!-- 2026-01-05 -->
  - [x] get boxes <!-- 2026-01-05 -->
"""


def filer(prompt):
    numbers = {text: int(n) for n, text in re.findall(r"(\d+)\. \(note\) (.*)", prompt)}
    profile = [numbers["Is allergic to sesame"], numbers["Lives in Ghent"]]
    return json.dumps({"topics": {"Profile": profile, "Bees": [numbers["Keeps bees"]]}})


@pytest.fixture(autouse=True)
def lived_in(root, set_clock):
    set_clock("2026-06-01T12:00Z", "UTC")
    Memory(root)
    (root / "NOTES.md").write_text(NOTES)
    (root / "TODO.md").write_text(TODO)


def page(root, name):
    return re.sub(" <!--.*", "", (root / name).read_text())


def test_a_tidy_is_previewed_made_on_confirm_and_undone_at_once(make_agent, root):
    agent = make_agent(ScriptedModel(notes=filer))
    before, preview = markdown_files(root), agent.chat("!tidy")
    assert "File under Profile:\n  Is allergic to sesame" in preview
    assert markdown_files(root) == before

    assert agent.chat("!confirm").startswith("Tidied")
    assert page(root, "NOTES.md") == (
        "# NOTES\n\n## Profile\n\n- Is allergic to sesame\n- ~~Lives in Porto~~\n"
        "- Lives in Ghent\n\n## Bees\n\n- Keeps bees\n"
    )
    assert (
        page(root, "TODO.md")
        == "# TODO\n\n- [x] wash jars\n- [ ] plan the move\n  - [x] get boxes\n"
    )
    assert [old.text for old in agent.memory.notes()[1].earlier] == ["Lives in Porto"]
    assert {agent.memory.search(word)[0].path for word in ("flight", "order")} == {"ARCHIVE.md"}
    assert agent.chat("!tidy") == "There is nothing to tidy."

    agent.chat("!undo")
    assert markdown_files(root) == before


def test_without_a_model_it_merges_and_archives(root):
    memory = Memory(root)
    plan = memory.tidy()
    assert [change.action for change in plan] == ["merge", "archive", "archive"]
    assert len(plan.loose) == 3 and memory.confirm() == []
    assert memory.notes()[-1].sources == ("main/a4", "main/a5")


def test_forget_reaches_a_note_through_the_twin_that_was_merged_into_it(root):
    (root / "sessions/main").mkdir(parents=True)
    (root / "sessions/main/chat.md").write_text("## user (id=a5)\n\nI keep bees in Zanzibar\n")
    memory = Memory(root)
    memory.tidy()
    memory.confirm()
    memory.forget("Zanzibar")
    memory.confirm()
    assert "bees" not in (root / "NOTES.md").read_text()


def test_a_note_that_was_edited_after_the_preview_is_left_alone(root):
    memory = Memory(root)
    memory.tidy()
    (root / "NOTES.md").write_text(
        edited := NOTES.replace("Keeps bees", "Kept bees").replace("flight", "train")
    )
    memory.confirm()
    assert (root / "NOTES.md").read_text() == edited


def test_anything_in_between_cancels(make_agent):
    agent = make_agent(ScriptedModel(notes=filer))
    agent.memory.tidy()
    agent.chat("!notes")
    with pytest.raises(ArgumentError, match="nothing to confirm"):
        agent.memory.confirm()


@pytest.mark.parametrize("answer", ["No idea.", RuntimeError("down")])
def test_a_model_that_fails_costs_only_the_filing(make_agent, answer):
    agent = make_agent(ScriptedModel(notes=answer))
    with pytest.warns(ContextAgentWarning, match="filed"):
        preview = agent.chat("!tidy")
    assert "Merge" in preview and "No model has filed 3 notes" in preview


def test_unfiled_notes_are_not_called_nothing_to_tidy(root):
    (root / "NOTES.md").write_text("- Rows\n")
    (root / "TODO.md").write_text("")
    assert str(Memory(root).tidy()) == "There is nothing to merge or archive."


def test_a_merged_twin_hands_over_its_comments(root):
    twins = "- Rows %% since 2019 %%\n- Rows <!-- on the Lek --> %% ask Ida %%\n- Rows %% solo %%\n"
    (root / "NOTES.md").write_text(twins)
    memory = Memory(root)
    memory.tidy()
    memory.confirm()
    assert [note.text for note in memory.notes()] == ["Rows"]
    kept = (root / "NOTES.md").read_text()
    assert all(each in kept for each in ("%% since 2019 %%", "Lek", "%% ask Ida %%", "%% solo %%"))
