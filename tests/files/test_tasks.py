"""Tasks with a due date in the owner's own documents."""

import json
import time

import pytest

from context_agent import ScriptedModel
from context_agent.notes import document_tasks

PLAN = (
    "# Launch\r\n\r\n"
    "* [ ] Send the roadmap 📅 2026-03-03 #work ^a1\r\n"
    "* [ ] Book the hall [due:: 2026-02-20]\r\n"
    "* [ ] Renew the domain 📅 2026-09-01\r\n"
    "* [x] Print badges 📅 2026-03-01\r\n"
    "* [ ] Think about it tomorrow\r\n"
)


@pytest.fixture(autouse=True)
def plan(put, set_clock):
    set_clock("2026-03-02 09:00")
    put("Projects/Launch.md", PLAN)


def due(memory):
    return [" ".join(note.text.split()[:3]) for note in memory.agenda()]


def test_the_agenda_follows_the_documents(put, memory):
    put("ARCHIVE.md", "- [ ] Old thing 📅 2026-03-01\n")
    put("Projects/Launch (conflicted copy).md", PLAN)
    assert due(memory) == ["Book the hall", "Send the roadmap"]
    assert "Projects/Launch.md:3" in str(memory.agenda())
    put("Projects/Launch.md", PLAN.replace("[ ] Book", "[x] Book"))
    put("errands.txt", "- [ ] Buy some stamps due:2026-03-04\n")
    assert due(memory) == ["Send the roadmap", "Buy some stamps"]
    put(".memoryignore", "Projects/\n")
    assert due(memory) == ["Buy some stamps"]


@pytest.mark.parametrize("recalls", [True, False])
def test_a_task_is_in_the_prompt_when_it_is_due(put, make_agent, recalls):
    agent = make_agent(model := ScriptedModel(), enable_retrieval=recalls)
    agent.chat("Good morning")
    assert "(due tomorrow) Launch: Send the roadmap" in model.prompts[0]
    assert "(overdue since 2026-02-20)" in model.prompts[0] and "domain" not in model.prompts[0]
    put("Projects/Launch.md", PLAN.replace("2026-09-01", "2026-03-02"))
    agent.chat("Good evening")
    assert "(due today) Launch: Renew the domain" in model.prompts[1]


@pytest.mark.parametrize("by_id", [False, True])
def test_a_task_is_ticked_where_it_stands_and_that_can_be_undone(root, memory, by_id):
    path = root / "Projects/Launch.md"
    memory.done(memory.agenda()[1].id if by_id else "roadmap")
    assert path.read_bytes() == PLAN.replace("[ ] Send", "[x] Send").encode()
    assert due(memory) == ["Book the hall"] and "roadmap" not in (root / "TODO.md").read_text()
    path.write_bytes(path.read_bytes() + b"\r\nMore.\r\n")
    memory.undo()
    assert path.read_bytes() == PLAN.encode() + b"\r\nMore.\r\n"


def test_undoing_a_tick_in_a_text_file_keeps_later_lines(root, put, memory):
    put("errands.txt", task := "- [ ] Buy stamps due:2026-03-04\n")
    memory.done("stamps")
    put("errands.txt", (root / "errands.txt").read_text() + "- Milk\n")
    memory.undo()
    assert (root / "errands.txt").read_text() == f"{task}- Milk\n"


def test_a_task_can_be_reworded_by_its_id(root, memory):
    memory.update(memory.agenda()[0].id, "Book the barn")
    assert "* [ ] Book the barn [due:: 2026-02-20]\n" in (root / "Projects/Launch.md").read_text()


def test_saying_so_ticks_a_task(root, make_agent):
    change = {"action": "done", "note": 1, "quote": "I sent the roadmap"}
    make_agent(ScriptedModel(notes=json.dumps({"changes": [change]}))).chat("I sent the roadmap.")
    assert "[x] Send the roadmap" in (root / "Projects/Launch.md").read_text()


def test_only_changed_documents_with_a_due_date_are_parsed(put, memory, monkeypatch):
    put("prose.md", "- [ ] Someday\n")
    parsed, read = [], document_tasks.read_outline
    monkeypatch.setattr(document_tasks, "read_outline", lambda *a: parsed.append(a[1]) or read(*a))
    time.sleep(0.03)  # until the tick is over, and the stamps stay as they are
    assert memory.agenda() == memory.agenda() and parsed == ["Projects/Launch.md"]


def test_an_erased_task_leaves_the_agenda(memory):
    assert "Book the hall" in due(memory)
    memory.forget("hall")
    memory.confirm()
    assert due(memory) == ["Send the roadmap"]
