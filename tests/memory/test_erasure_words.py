"""An erasure takes whole words, and only the notes that rest on them."""

import json
import re

import pytest

from context_agent import ScriptedModel
from context_agent.text.finder import PhraseFinder


@pytest.mark.parametrize(
    ("phrase", "holds_it", "does_not"),
    [
        ("Ann", "Ann's plan, ann_b and ANN2", "planning, Anna and Joann"),
        ("Ann", "a\\nAnn, &#27;[1mAnn and 我叫Ann吧", "Annë"),
        ("Иван", "Это Иван.", "Иванов и диван"),
        ("राम", "राम आया", "आराम और रामायण"),
        ("471", "PIN471, or 471kg", "4471 and 4712"),
        ("7700900123", "+447700900123", "770090012"),
        ("小明", "我叫小明啊", "小红"),
        ("철수", "철수가 왔다", "영희"),
    ],
)
def test_words_are_whole_where_a_script_has_them(phrase, holds_it, does_not):
    finder = PhraseFinder(phrase)
    assert len(list(finder.spans(holds_it))) == holds_it.lower().count(phrase.lower())
    assert not finder.is_in(does_not)


@pytest.mark.parametrize("cites_sentences", [True, False])
def test_only_the_notes_on_an_erased_sentence_go(make_agent, root, cites_sentences):
    notes = {
        "Dr Okoro says I have asthma": "Has asthma",
        "My bike is a red Brompton": "Owns a red Brompton bike",
        "I sing in the Leith choir": "Sings in a choir",
    }
    changes = [{"action": "add", "kind": "fact", "quote": q, "text": t} for q, t in notes.items()]
    agent = make_agent(ScriptedModel(notes=json.dumps({"changes": changes})))
    agent.chat(". ".join(notes) + ".")
    if not cites_sentences:
        file = root / "NOTES.md"
        file.write_text(re.sub(r"#[a-z]{4}\.[a-z]{3}", "", file.read_text()))
    for word, left in (("Okoro", slice(1, 3)), ("Leith", slice(1, 2))):
        assert (
            sum(
                each.kind == "note" and each.path == "NOTES.md"
                for each in agent.memory.forget(word)
            )
            == 1
        )
        agent.memory.confirm()
        assert [note.text for note in agent.memory.notes()] == list(notes.values())[left]
