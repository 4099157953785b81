"""Which notes reach the model."""

import json

import pytest

from context_agent import ContextAgentWarning, ScriptedModel

FILLER = "".join(f"- Sailing tip {n} <!-- 2026-02-01 -->\n" for n in range(3000))
MOVED = (
    "- ~~Lives in Porto~~ <!-- 2025-01-05 source=a/1; replaced 2026-01-11 -->\n"
    "- Lives in Ghent <!-- 2026-01-11 source=a/2; replaces=nrgn22 -->\n"
)


@pytest.fixture
def prompt_for(make_agent, root):
    def ask(question, model=None, config=None, **files):
        agent = make_agent(
            model := model or ScriptedModel(), enable_structured_notes=False, **config or {}
        )
        for name, text in files.items():
            (root / f"{name}.md").write_text(text, encoding="utf-8")
        agent.chat(question)
        return model.prompts[-1]

    return ask


def test_the_profile_is_in_the_stable_part_at_any_size(prompt_for):
    notes = f"## Profile\n\n- Is allergic to sesame\n\n## Boats\n\n{FILLER}"
    first, second = (prompt_for(each, NOTES=notes) for each in ("A snack?", "A sailing tip?"))
    assert "sesame" in first.partition("\n\nUser:")[0]
    assert first.partition("\n\nUser:")[0] == second.partition("\n\nUser:")[0]


def test_the_profile_goes_with_a_message_that_alone_passes_the_budget(prompt_for):
    with pytest.warns(ContextAgentWarning, match="sent whole"):
        prompt = prompt_for("word " * 9000, NOTES="## profile\n- Is allergic to sesame\n")
    assert "sesame" in prompt


def test_a_profile_that_has_to_be_cut_is_warned_of(prompt_for):
    with pytest.warns(ContextAgentWarning, match="all of the profile"):
        prompt_for("Hello", NOTES=f"## Profile\n\n{FILLER}")


def test_the_relevant_the_open_and_the_newest_fill_the_share_and_the_rest_is_counted(prompt_for):
    prompt = prompt_for(
        "Where is the spare key?",
        NOTES=f"- The spare key is under the geranium\n{FILLER}",
        TODO="- [ ] Renew the passport\n- [x] Pay the rent\n",
    )
    shown = [text in prompt for text in ("geranium", "passport", "tip 2999", "rent", "tip 7 ")]
    assert shown == [True, True, True, False, False]
    assert f"({3000 - prompt.count('Sailing tip'):,} other notes not shown)" in prompt
    assert 50 < prompt.count("Sailing tip") < 200


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which decisions have we made?", "no ads"),
        ("Welche Entscheidungen gibt es?", "no ads"),
        ("What have I finished?", "Pay the rent"),
        ("Did I pay the rent?", "Pay the rent"),
        ("What's on my to-do list?", "crate 0\n"),
        ("What do you know about me?", "tip 2700 "),
    ],
)
def test_a_question_about_a_kind_of_note_gets_that_kind(prompt_for, question, expected):
    todos = "- [x] Pay the rent\n" + "".join(f"- crate {n}\n" for n in range(150))
    files = {"NOTES": FILLER, "TODO": todos, "DECISIONS": "- no ads\n"}
    assert expected not in prompt_for("Hello", **files)
    assert expected in prompt_for(question, **files)


def test_a_replaced_note_is_shown_as_earlier_and_its_words_find_the_new_one(prompt_for):
    prompt = prompt_for("When did I leave Porto?", NOTES=MOVED + FILLER)
    assert "Ghent (noted 2026-01-11)\n  (earlier, until 2026-01-11: Lives in Porto)" in prompt


def test_a_chain_of_changes_is_shown_latest_first(make_agent):
    def move(prompt):
        said = prompt.rpartition("latest message:\n<conversation_log>\n")[2].partition("\n")[0]
        return json.dumps({"quote": said, "action": "replace", "note": 1, "text": said})

    agent = make_agent(ScriptedModel(notes=move))
    for town in ("Porto", "Ghent", "Porto", "Oslo"):
        agent.chat(f"I live in {town}")
    (note,) = agent.memory.notes()
    assert [old.text[10:] for old in note.earlier] == ["Porto", "Ghent", "Porto"]


def test_a_model_that_invents_gets_no_predecessors(prompt_for):
    model = ScriptedModel()
    model.invents = True
    assert "Porto" not in prompt_for("Where do I live?", model, NOTES=MOVED)


def test_text_that_is_struck_with_no_successor_is_never_shown(prompt_for):
    notes = "- I am vegan\n- ~~I live in Porto~~\n"
    prompt = prompt_for("Do I live in town?", NOTES=notes, CONTEXT="Answer in ~~French~~ Dutch\n")
    assert "I am vegan" in prompt and "Porto" not in prompt and "French" not in prompt


@pytest.mark.parametrize(
    "text",
    ["**Backups**\n- restic nightly\n", "For backups I run:\n\n```sh\nrestic nightly\n```\n"],
)
@pytest.mark.parametrize("name", ["NOTES", "servers"])
def test_a_label_comes_with_its_list_or_code(prompt_for, name, text):
    assert "restic" in prompt_for(
        "How are my backups made?", **{name: f"{text}\n## Boats\n{FILLER}"}
    )


@pytest.mark.parametrize("file", ["TODO", "Boat"])
def test_long_overdue_tasks_are_counted_until_they_are_asked_for(prompt_for, set_clock, file):
    set_clock("2026-06-30 09:00")
    tasks = "- [ ] Oil the tiller 📅 2026-05-31\n- [ ] Patch the jib 📅 2026-05-30\n"
    tasks += "- [ ] Scrape the hull 📅 2025-01-01\n"
    prompt = prompt_for("Name a river.", **{file: tasks})
    assert "tiller" in prompt and "jib" not in prompt and "hull" not in prompt
    assert "(2 open todos overdue by more than 30 days not shown)" in prompt
    prompt = prompt_for("Is the hull seaworthy?")
    assert "Scrape the hull" in prompt and "(1 open todo overdue" in prompt
    prompt = prompt_for("What is overdue?")
    assert "Patch the jib" in prompt and "not shown" not in prompt


def test_long_overdue_tasks_are_counted_when_there_is_no_other_note(prompt_for):
    assert "(1 open todo overdue" in prompt_for("Hello", TODO="- [ ] Patch the jib 📅 2001-05-30\n")
