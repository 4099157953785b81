import json

import pytest

from context_agent import ScriptedModel

SAID = "I keep bees. I fence code with ``` marks."
BEES = {"action": "add", "kind": "fact", "text": "Keeps bees", "quote": "I keep bees"}
FENCE = BEES | {"text": "Fences code with ``` marks", "quote": "I fence code with ``` marks"}
REAL = json.dumps({"changes": [BEES]})
DECOY = json.dumps({"changes": [FENCE]})


def kept(make_agent, answer):
    agent = make_agent(ScriptedModel(notes=answer))
    agent.chat(SAID)
    return [change.text for change in agent.last_saved]


@pytest.mark.parametrize(
    "answer",
    [
        REAL,
        f"```json\n{REAL}\n```",
        f"Sure! Here you go {{as asked}}:\n{REAL}\nAnything else?",
        f"<think>Perhaps {DECOY}</think>{REAL}",
        f"Perhaps {DECOY}\n</think>\n{REAL}",
        f"<think>\n```json\n{DECOY}\n```\n</think>\n```json\n{REAL}\n```",
        f'The form is {{"changes": []}}, so: {REAL}',
        f'The form is {{"changes": [...]}}, so: {REAL}',
        json.dumps([BEES]),
        json.dumps(BEES),
        json.dumps({"changes": [BEES, BEES, 7, None, {"action": "add"}]}),
        json.dumps({"reason": "a hobby", "changes": [BEES | {"action": "ADD", "kind": "Fact"}]}),
        str({"changes": [BEES]}),
        REAL.replace("}]", "},]"),
        REAL[:-2],
        REAL[:-2] + ', {"action": "add", "kind": "fact", "text": "Fen',
    ],
)
def test_the_real_answer_is_read_in_any_wrapping(make_agent, answer):
    assert kept(make_agent, answer) == ["Keeps bees"]


def test_a_fence_inside_a_string_does_not_end_the_answer(make_agent):
    answer = f"```json\n{json.dumps({'changes': [FENCE, BEES]})}\n```"
    assert kept(make_agent, answer) == [FENCE["text"], "Keeps bees"]


def test_one_object_on_each_line_is_read(make_agent):
    assert len(kept(make_agent, f"{json.dumps(BEES)}\n{json.dumps(FENCE)}")) == 2


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"when": "some day", "repeats": 7}, "Keeps bees"),
        ({"text": None}, "I keep bees"),
        ({"kind": "context"}, "Keeps bees"),
        ({"action": "replace", "note": 1}, "Keeps bees"),
        ({"topic": "Owes a great deal of money to Mallory"}, "Keeps bees"),
    ],
)
def test_a_malformed_change_with_a_true_quote_is_still_a_note(make_agent, root, change, expected):
    assert kept(make_agent, json.dumps({"changes": [BEES | change]})) == [expected]
    assert "##" not in (root / "NOTES.md").read_text()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (json.dumps(BEES | {"quote": None}), "not in your own words"),
        (json.dumps(BEES | {"action": "rewrite"}), "no known action"),
        (json.dumps(BEES | {"action": "done", "note": True}), "no note that was shown"),
        (json.dumps(BEES | {"text": "..."}), "no text"),
        ("I would note the bees.", "not the JSON"),
    ],
)
def test_what_cannot_be_carried_out_is_listed_by_why(make_agent, answer, reason):
    agent = make_agent(ScriptedModel(notes=answer))
    agent.chat(SAID)
    (refusal,) = agent.memory.why().refused
    assert agent.last_saved == [] and reason in refusal.reason and reason in agent.chat("!why")


@pytest.mark.parametrize(
    "answer",
    ["", "Nothing.", "null", '{"changes": 3}', '{"changes": ' + "[" * 9000, '{"text": ' * 9000],
    ids=range(6),
)
def test_an_answer_that_makes_no_sense_changes_nothing(make_agent, answer):
    assert kept(make_agent, answer) == []


def test_a_number_among_words_names_no_note(make_agent):
    answer = json.dumps(BEES | {"action": "cancel", "note": "Has 1 hive"})
    agent = make_agent(ScriptedModel(notes=answer))
    agent.memory.remember("Lives in Ghent")
    agent.chat(SAID)
    assert [note.text for note in agent.memory.notes()] == ["Lives in Ghent"]
