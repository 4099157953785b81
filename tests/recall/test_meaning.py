"""What is found by meaning, wherever recall is used."""

from contextlib import closing

import numpy as np
import pytest

from context_agent import AgentConfig, Memory, SessionMemory
from context_agent.context.conversation import Conversation
from context_agent.errors import ArgumentError, ContextAgentWarning
from context_agent.integrations.langchain import MemoryRetriever, memory_tools
from context_agent.recall.semantic import search, table
from context_agent.recall.semantic.embedder import unit
from tests.embeddings import SubjectEmbeddings

CITIES = "Which cities has he seen?"


@pytest.fixture
def past(say):
    say("I was in Chicago.", session="trip")
    say("The boiler needs a valve.", "Order part QX-4471.", session="house")
    say("Casablanca moved me to tears.", session="evening")


def prompt_for(root, request, **config):
    with SessionMemory(root, "asking", AgentConfig(**config)) as session:
        session.memory.index()
        return session.prepare(request).text


@pytest.mark.parametrize("offset", [0, 2], ids=["cosines from 0", "cosines from 0.8"])
def test_a_search_finds_what_is_related_and_nothing_else(root, past, offset):
    with Memory(root, embeddings=SubjectEmbeddings(offset=offset)) as memory:
        memory.index()
        assert [hit.text for hit in memory.search(CITIES)] == ["I was in Chicago."]
        assert memory.search("Explain photosynthesis") == []
        assert memory.search("QX-4471")[0].text == "Order part QX-4471."
        assert memory.search(CITIES, session_id="house") == []
    assert Memory(root).search(CITIES) == []


def test_a_prompt_gets_what_the_request_leans_on(root, past):
    assert "Casablanca" in prompt_for(root, "Suggest a film", embeddings=SubjectEmbeddings())
    assert "Casablanca" not in prompt_for(root, "Suggest a film")


def test_a_language_that_the_model_does_not_know_does_not_flood_the_prompt(root, say):
    class English(SubjectEmbeddings):
        """All Cyrillic sounds much alike to it."""

        def _vector(self, text):
            alike = 0 if text.isascii() else np.array(super()._vector("foreign"))
            return (alike + np.array(super()._vector(text))).tolist()

    lines = [f"Посылка {n} лежит на складе {n + 100}." for n in range(80)]
    for n, line in enumerate([*lines, "Ключ от гаража у соседки."]):
        say(line, session=f"s{n}")
    unrelated = prompt_for(root, "Объясни фотосинтез", embeddings=English())
    assert sum(line in unrelated for line in lines) < 10
    assert "у соседки" in prompt_for(root, "Где ключ от гаража?", embeddings=English())


def test_a_follow_up_keeps_the_meaning_of_its_request(root, past):
    with SessionMemory(root, "asking", AgentConfig(embeddings=SubjectEmbeddings())) as session:
        session.record("Suggest a film", "Gladly.")
        session.memory.index()
        assert "Casablanca" in session.prepare("And what else?").text


def test_a_document_and_a_later_edit_are_found(root, past):
    with Memory(root, embeddings=SubjectEmbeddings()) as memory:
        (root / "family.md").write_text("Mum has a spaniel.\n")
        memory.index()
        assert [hit.path for hit in memory.search("Any pet?")] == ["family.md"]
        (root / "family.md").write_text("Mum loves sourdough.\n")
        memory.index()
        assert memory.search("Any pet?") == []
        assert [hit.path for hit in memory.search("bread")] == ["family.md"]


def write_many_notes(root, first):
    root.mkdir(exist_ok=True)
    others = "".join(f"- Locker {n} has the combination {n * 7919}\n" for n in range(600))
    (root / "NOTES.md").write_text(f"# NOTES\n\n- {first}\n{others}")


def test_the_prompt_gets_an_old_note_by_its_meaning(root):
    write_many_notes(root, "Owns a spaniel")
    assert "spaniel" in prompt_for(root, "Name my pet", embeddings=SubjectEmbeddings())
    assert "spaniel" not in prompt_for(root, "Name my pet")
    with Memory(root, embeddings=SubjectEmbeddings()) as memory:
        memory.index()
        assert memory.notes("pet")[0].text == "Owns a spaniel"


@pytest.mark.parametrize("with_meaning", [True, False])
def test_the_note_taker_is_shown_the_note_that_a_message_outdates(root, with_meaning):
    write_many_notes(root, "Eats vegetarian")
    asked = []
    config = AgentConfig(
        embeddings=SubjectEmbeddings() if with_meaning else None,
        upkeep_llm=lambda prompt: asked.append(prompt) or '{"changes": []}',
    )
    with SessionMemory(root, config=config) as session:
        session.memory.index()
        session.record("I am pescatarian now.", "Noted.")
    assert ("Eats vegetarian" in asked[0]) == with_meaning


def test_a_skill_is_chosen_for_a_task_in_other_words(root):
    (root / "skills/oven").mkdir(parents=True)
    (root / "skills/oven/SKILL.md").write_text("---\ndescription: Baking bread.\n---\nKnead it.\n")
    assert "Knead it" in prompt_for(root, "Rescue my sourdough", embeddings=SubjectEmbeddings())
    assert "Knead it" not in prompt_for(root, "Rescue my sourdough")
    for other in ("My sourdough is lovely", "Who invented sourdough?", "Rescue my spaniel"):
        assert "Knead it" not in prompt_for(root, other, embeddings=SubjectEmbeddings())


def test_a_skill_is_chosen_by_its_examples(root):
    (root / "skills/oven").mkdir(parents=True)
    header = "description: Cooking.\nmetadata:\n  examples: |\n    Shape a loaf\n    Slice bread"
    (root / "skills/oven/SKILL.md").write_text(f"---\n{header}\n---\nKnead it.\n")
    assert "Knead it" in prompt_for(root, "Rescue my sourdough", embeddings=SubjectEmbeddings())


def test_the_retriever_and_the_tools_take_embeddings(root, past):
    Memory(root, embeddings=SubjectEmbeddings()).index()
    retriever = MemoryRetriever(storage_dir=root, embeddings=SubjectEmbeddings())
    assert [each.page_content for each in retriever.invoke(CITIES)] == ["I was in Chicago."]
    tool = memory_tools(root, embeddings=SubjectEmbeddings())[0]
    assert "Chicago" in tool.invoke({"query": CITIES})


@pytest.mark.parametrize("value", ["", "minilm", "openai:", ":x", 3, SubjectEmbeddings, object()])
def test_a_bad_setting_is_refused_before_anything_is_written(root, value):
    with pytest.raises(ArgumentError, match="embeddings must be"):
        AgentConfig(embeddings=value)
    with pytest.raises(ArgumentError, match="embeddings must be"):
        Memory(root, embeddings=value)
    assert not root.exists()


def test_the_shortlist_of_a_large_table_holds_the_nearest():
    chance = np.random.default_rng(0)
    vectors = unit(chance.normal(size=(5 * table.SHORTLIST, 200)) + 1)
    query = unit(vectors[:20].sum(axis=0) - 19 * vectors.mean(axis=0))
    held = table.VectorTable(200)
    for start in range(0, len(vectors), 5000):  # it grows between searches
        held.add(range(start, start + 5000), table.quantized(vectors[start : start + 5000]))
        chosen, _, contrasts = held.nearest(query, np.arange(len(held)))
    mean = vectors.mean(axis=0)
    exact = unit(vectors - mean) @ unit(query - mean)
    assert len(chosen) == table.SHORTLIST
    assert set(np.argsort(-exact)[:10]) <= set(chosen)
    assert np.allclose(contrasts, exact[chosen], atol=0.01)


@pytest.fixture
def oven(root):
    (root / "skills/oven").mkdir(parents=True)
    (root / "skills/oven/SKILL.md").write_text("---\ndescription: Baking bread.\n---\nKnead it.\n")


def test_a_stores_first_turn_chooses_a_skill_by_meaning(root, oven, monkeypatch):
    monkeypatch.setattr(search, "TURN_SECONDS", 0)
    monkeypatch.setattr(search, "SKILL_SECONDS", 60)
    config = AgentConfig(embeddings=SubjectEmbeddings())
    with closing(Conversation.open(root, "main", config)) as session:
        assert [skill.name for skill in session.router.choose("Rescue my sourdough")] == ["oven"]


def test_skills_that_are_not_embedded_in_time_give_one_warning(root, oven, monkeypatch):
    monkeypatch.setattr(search, "SKILL_SECONDS", 0)
    model = SubjectEmbeddings()
    model.may_embed.clear()
    with closing(Conversation.open(root, "main", AgentConfig(embeddings=model))) as session:
        with pytest.warns(ContextAgentWarning, match="skills are chosen by words") as warnings:
            chosen = [session.router.choose("Rescue my sourdough") for _ in range(2)]
        model.may_embed.set()
    assert (chosen, len(warnings)) == ([[], []], 1)


def test_the_tool_that_lists_notes_goes_by_meaning_and_says_when_none_matches(root):
    Memory(root).remember("Owns a spaniel")
    Memory(root).todo("Buy sourdough")
    tools = {tool.name: tool for tool in memory_tools(root, embeddings=SubjectEmbeddings())}
    pets, bread, none = (tools["list_notes"].invoke({"query": q}) for q in ("pet", "loaf", "film"))
    assert "spaniel" in pets and "sourdough" not in pets
    assert "sourdough" in bread
    assert none.startswith("No note matches")
