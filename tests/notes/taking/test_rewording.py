"""`tidy` offers new words for the raw sentences that an older store holds."""

import json
import re

import pytest

from context_agent import ContextAgentWarning, Memory, ScriptedModel
from tests.helpers import markdown_files

SAID = [
    ("My aunt Noor is visiting.", "Lovely. Shall I suggest 1. a curry or 2. a tagine?"),
    ("Ugh, rain. she cant have nuts and shes 80", "Noted."),
    ("cook the second one tomorrow", "Will do."),
    ("I row on the Lek. She leaves on Friday.", "OK."),
]
NOTES = """\
# NOTES

## Family

- she cant have nuts and shes 80 <!-- 2026-01-05 source=old/u1; check this --> %% ask Mum %%
- I row on the Rhine <!-- 2026-01-05 source=old/u3 -->
- My aunt Noor is visiting
- She leaves on Friday (2026-01-09) <!-- 2026-01-05 source=old/u3 -->
"""
NUTS = {"of": "nuts", "quote": "cant have nuts", "text": "Aunt Noor cannot have nuts"}
AGE = {"of": "nuts", "quote": "shes 80", "text": "Aunt Noor is 80"}
COOK = {"of": "cook", "quote": "cook the second one", "text": "Cook a tagine"}


@pytest.fixture(autouse=True)
def older_store(root, set_clock):
    set_clock("2026-01-05 18:00", "UTC")
    Memory(root)
    time = "ts=2026-01-05T12:00:00Z"
    (root / "sessions/old").mkdir(parents=True)
    (root / "sessions/old/chat.md").write_text(
        "".join(
            f"## user ({time} id=u{n})\n\n{text}\n\n## assistant ({time} id=a{n})\n\n{reply}\n\n"
            for n, (text, reply) in enumerate(SAID)
        )
    )
    (root / "NOTES.md").write_text(NOTES)
    todo = "- [ ] cook the second one 📅 2026-01-06 <!-- 2026-01-05 source=old/u2 -->\n"
    (root / "TODO.md").write_text(todo)


def rewording(*entries, asked=None):
    """`of` is a word of the note that an entry is for."""

    def answer(prompt):
        if asked is not None:
            asked.append(prompt)
        found = ((each, re.search(rf"(\d+)\. \(.*{each['of']}", prompt)) for each in entries)
        return json.dumps({"notes": [each | {"note": int(n[1])} for each, n in found if n]})

    return ScriptedModel(notes=answer)


def texts(notes):
    return [note.text for note in notes]


def test_rewording_is_previewed_made_on_confirm_and_undone_at_once(make_agent, root):
    agent = make_agent(rewording(NUTS, AGE, COOK))
    before, preview = markdown_files(root), agent.chat("!tidy")
    assert "shes 80\n    → Aunt Noor cannot have nuts\n    → Aunt Noor is 80\n" in preview
    assert markdown_files(root) == before

    agent.chat("!confirm")
    nuts, age, *_ = agent.memory.notes()
    assert texts([nuts, age]) == ["Aunt Noor cannot have nuts", "Aunt Noor is 80"]
    assert (age.source, age.date, age.context) == (nuts.source, nuts.date, ("Family",))
    assert "; check this --> %% ask Mum %%\n" in (root / "NOTES.md").read_text()
    assert texts(agent.memory.todos()) == ["Cook a tagine 📅 2026-01-06"]
    assert not any("outdated" in hit.text for hit in agent.memory.search("nuts"))

    agent.chat("!undo")
    assert markdown_files(root) == before


def test_only_raw_notes_are_offered_and_only_once(make_agent):
    agent = make_agent(rewording(NUTS, AGE, COOK, asked=(asked := [])))
    for command in ("!tidy", "!confirm", "!tidy"):
        agent.chat(command)
    first, second = (re.findall(r"(?m)^\d+\. \(.*?\) (\w+ \w+)", prompt) for prompt in asked)
    assert first == ["she cant", "cook the", "She leaves"] and second == ["She leaves"]


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([NUTS, AGE | {"text": "Aunt Noor is 81"}], "the number 81"),
        ([NUTS], "leaves out a number"),
        ([NUTS | {"quote": "a curry"}], "its quote"),
        ([NUTS | {"text": "Owns three yachts in Monaco"}], "a third"),
        ([{"of": "leaves", "quote": "She leaves", "text": "She leaves soon"}], "a date"),
    ],
)
def test_a_wording_that_fails_a_check_leaves_its_note_whole(make_agent, entries, reason):
    plan = make_agent(rewording(*entries)).memory.tidy()
    assert not plan and reason in str(plan)


def test_a_note_that_was_edited_after_the_preview_is_left_alone(make_agent, root):
    memory = make_agent(rewording(NUTS, AGE)).memory
    memory.tidy()
    (root / "NOTES.md").write_text(edited := NOTES.replace("have nuts", "have peanuts"))
    memory.confirm()
    assert (root / "NOTES.md").read_text() == edited


def test_a_loose_note_is_filed_by_its_new_words(make_agent, root):
    (root / "NOTES.md").write_text("- shes 80 <!-- 2026-01-05 source=old/u1 -->\n")
    filing = lambda prompt: json.dumps({"topics": {"Family": [1] if "Noor" in prompt else []}})  # noqa: E731
    memory = make_agent(ScriptedModel(notes=[json.dumps({"note": 1} | AGE), filing])).memory
    memory.tidy()
    memory.confirm()
    assert [(note.context, note.text) for note in memory.notes()] == [(("Family",), AGE["text"])]


def test_many_notes_go_in_batches_and_a_failing_model_keeps_what_was_done(make_agent, root):
    (root / "TODO.md").write_text("")
    words = ["she cant", "cant have", "have nuts", "nuts and", "and shes", "shes 80"]
    lines = (f"- {each} <!-- 2026-01-05 source=old/u1 -->\n" for each in words)
    (root / "NOTES.md").write_text("## Family\n\n" + "".join(lines))
    model = ScriptedModel(notes=[json.dumps({"note": 1} | NUTS), ConnectionError("down")])
    with pytest.warns(ContextAgentWarning, match="not all notes were reworded"):
        plan = make_agent(model, max_context_tokens=400).memory.tidy()
    assert texts(plan) == [NUTS["text"]]


@pytest.mark.parametrize("answer", ["No idea.", ConnectionError("down")])
def test_a_failed_model_is_not_taken_for_nothing_to_tidy(make_agent, answer):
    with pytest.warns(ContextAgentWarning, match="reworded"):
        reply = make_agent(ScriptedModel(notes=answer)).chat("!tidy")
    assert "The note model failed" in reply and "nothing to" not in reply
