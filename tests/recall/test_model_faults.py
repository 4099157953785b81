"""Embedding models that refuse a text, hide which model they are, or give useless vectors."""

import numpy as np
import pytest

from context_agent import AgentConfig, Memory, SessionMemory
from context_agent.errors import ContextAgentWarning, ModelError
from tests.embeddings import WIDTH, SubjectEmbeddings

CHICAGO = "I was in Chicago."


class Picky(SubjectEmbeddings):
    refused = "hemlock"

    def embed_documents(self, texts):
        if any(self.refused in text for text in texts):
            raise ValueError("400 content rejected")
        return super().embed_documents(texts)


class Wrapper:
    """Nothing in its attributes says which model it is."""

    def __init__(self, change=lambda vector: vector):
        self.inner, self.change = SubjectEmbeddings(), change

    def embed_query(self, text):
        return self.change(self.inner.embed_query(text))

    def embed_documents(self, texts):
        return list(map(self.change, self.inner.embed_documents(texts)))


def found(memory, query):
    return [hit.text for hit in memory.search(query)]


def test_refused_texts_are_set_aside_with_one_warning(root, say):
    say(CHICAGO, *(f"Old {n}" for n in range(50)), "Some hemlock", *map(str, range(50)))
    say("My spaniel ate hemlock.", session="b", on="2026-05-10")
    with Memory(root, embeddings=(model := Picky())) as memory:
        with pytest.warns(ContextAgentWarning, match="refused text.*content rejected") as warnings:
            memory.index()
            memory.index()
        assert len(warnings) == 1
        assert {CHICAGO, *(f"Old {n}" for n in range(50))} <= set(model.documents)
        assert found(memory, "city") == [CHICAGO]
        assert len(found(memory, "hemlock")) == 2
        assert found(memory, "pet") == []
        model.refused = "nightshade"
        memory.index()
        assert found(memory, "pet") == ["My spaniel ate hemlock."]


class Overloaded(Exception):
    status_code = 503


@pytest.mark.parametrize("fault", [Overloaded(), TimeoutError(), ValueError("HTTP 429: slow down")])
def test_a_passing_fault_that_spares_short_requests_sets_no_text_aside(root, say, fault):
    class Strained(SubjectEmbeddings):
        def embed_documents(self, texts):
            if faults and len("".join(texts)) > 60:
                raise faults[0]
            return super().embed_documents(texts)

    faults = [fault]
    say(long := f"{CHICAGO} It rained from the hour that we landed to the hour that we left.")
    with Memory(root, embeddings=Strained()) as memory:
        with pytest.raises(ModelError, match=type(fault).__name__):
            memory.index()
        faults.clear()
        memory.index()
        assert found(memory, "city") == [long]


def test_a_model_that_is_down_has_no_text_set_aside(root, say):
    say(CHICAGO, *(f"Old {n}" for n in range(100)))
    model, calls = SubjectEmbeddings(), []
    model.embed_documents = lambda texts: calls.append(texts) or 1 / 0
    with pytest.raises(ModelError, match="ZeroDivisionError"):
        Memory(root, embeddings=model).index()
    assert len(calls) == 2  # the batch and the probe


def test_a_refused_example_leaves_its_skill_the_others(root):
    (root / "skills/oven").mkdir(parents=True)
    header = "description: Baking bread.\nmetadata:\n  examples: |\n    Slice hemlock"
    (root / "skills/oven/SKILL.md").write_text(f"---\n{header}\n---\nKnead it.\n")
    session = SessionMemory(root, config=AgentConfig(embeddings=Picky()))
    with session, pytest.warns(ContextAgentWarning, match="refused text"):
        assert "Knead it" in session.prepare("Rescue my sourdough").text


def test_two_models_with_one_name_keep_their_own_vectors(root, say):
    say(CHICAGO, "The boiler needs a valve.")
    for is_first_round in (True, False):
        for model in (Wrapper(), Wrapper(lambda vector: vector[::-1])):
            with Memory(root, embeddings=model) as memory:
                assert found(memory, "city") == [CHICAGO]
            assert (CHICAGO in model.inner.documents) == is_first_round


def test_a_model_whose_vectors_vary_a_little_keeps_its_cache(root, say):
    say(CHICAGO)
    Memory(root, embeddings=Wrapper()).index()
    chance = np.random.default_rng(0)
    noisy = Wrapper(lambda vector: vector + chance.normal(0, 0.002, WIDTH))
    Memory(root, embeddings=noisy).index()
    assert noisy.inner.documents == []


USELESS = pytest.mark.parametrize(
    "useless", [[0] * WIDTH, [1] * WIDTH, list(range(WIDTH))], ids=["zeros", "ones", "a ramp"]
)


@USELESS
def test_a_model_that_starts_with_one_vector_for_all_spoils_no_cache(root, say, useless):
    say(CHICAGO, "The boiler needs a valve.")
    model = Wrapper(lambda vector: useless)
    with Memory(root, embeddings=model) as memory:
        with pytest.warns(ContextAgentWarning, match="same vector for every text"):
            memory.index()
        assert found(memory, "Chicago") == [CHICAGO]
        model.change = list
        memory.index()
        assert found(memory, "city") == [CHICAGO]


@USELESS
def test_one_vector_for_all_from_a_model_that_worked_is_a_failure(root, say, useless):
    say(CHICAGO, "The boiler needs a valve.")
    model = SubjectEmbeddings()
    model.embed_documents = lambda texts: [useless] * len(texts)
    with pytest.raises(ModelError, match="same vector for every text"):
        Memory(root, embeddings=model).index()
    assert found(Memory(root, embeddings=SubjectEmbeddings()), "city") == [CHICAGO]


def test_zeros_for_one_new_note_are_not_used_once_the_model_works_again(root):
    with Memory(root, embeddings=(model := SubjectEmbeddings())) as memory:
        memory.index()
        memory.remember(CHICAGO)
        model.embed_documents = lambda texts: [[0] * WIDTH] * len(texts)
        with pytest.raises(ModelError, match="same vector for every text"):
            memory.index()
        del model.embed_documents
        memory.index()
        assert found(memory, "city") == [CHICAGO]


def test_a_stray_vector_of_zeros_is_not_cached(root, say):
    say(CHICAGO, "The boiler needs a valve.")
    lost = SubjectEmbeddings().embed_query(CHICAGO)
    Memory(root, embeddings=Wrapper(lambda v: [0] * WIDTH if v == lost else v)).index()
    Memory(root, embeddings=(later := Wrapper())).index()
    assert later.inner.documents == [CHICAGO]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda vectors: None, r"shape \(\), not"),
        (lambda vectors: [None, *vectors[1:]], "failed"),
        (lambda vectors: [[] for _ in vectors], "9, 0"),
        (lambda vectors: vectors[1:], f"8, {WIDTH}.*not.*9, {WIDTH}"),
        (lambda vectors: [each[:3] for each in vectors], f"9, 3.*not.*9, {WIDTH}"),
    ],
)
def test_a_malformed_answer_is_described(root, say, spoil, message):
    say(CHICAGO)
    model = SubjectEmbeddings()
    model.embed_documents = lambda texts: spoil(SubjectEmbeddings().embed_documents(texts))
    with pytest.raises(ModelError, match=message):
        Memory(root, embeddings=model).index()
