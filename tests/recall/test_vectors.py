"""The vectors as a cache: computed once, in the background, and erased with their text."""

import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from context_agent import AgentConfig, Memory, SessionMemory
from context_agent.errors import ContextAgentWarning, ModelError, SetupError
from context_agent.recall.index.reading import content_key
from context_agent.recall.semantic import backlog, search
from context_agent.recall.semantic.space import UNRELATED
from tests.embeddings import SubjectEmbeddings


@pytest.fixture
def model():
    model = SubjectEmbeddings()
    yield model
    model.may_embed.set()


@pytest.fixture
def memory(root, model):
    with Memory(root, embeddings=model) as memory:
        yield memory


def embedded(model):
    return [text for text in model.documents if text not in UNRELATED]


def cached(root):
    with closing(sqlite3.connect(root / ".cache/vectors.sqlite")) as database:
        return dict(database.execute("SELECT key, vector FROM vectors"))


def found(memory, query):
    return [hit.text for hit in memory.search(query)]


def test_index_embeds_the_skills_and_an_erasure_takes_only_the_stores_own(root, model):
    (root / "skills/oven").mkdir(parents=True)
    (root / "skills/oven/SKILL.md").write_text("---\ndescription: Baking bread.\n---\nKnead it.\n")
    with SessionMemory(storage_dir=root, config=AgentConfig(embeddings=model)) as session:
        session.memory.index()
        own = {content_key(text) for text in model.documents if "Baking bread" in text}
        before, model.batches = cached(root).keys(), []
        session.prepare("Rescue my sourdough")
        assert own and not model.documents
        session.memory.purge()
        assert own <= before - cached(root).keys() and len(before) - len(cached(root)) <= 2


def test_opening_a_store_asks_nothing_of_the_model(memory, model):
    memory.remember("Owns a spaniel")
    memory.notes()
    assert model.queries == model.batches == []


def test_no_text_is_embedded_twice(root, say, memory, model):
    say("I was in Chicago.", "Noted.")
    say("Noted.", session="b")
    memory.index()
    assert sorted(embedded(model)) == ["I was in Chicago.", "Noted."]

    say("And in Lisbon.")
    (root / ".cache/index").unlink()
    later = SubjectEmbeddings()
    Memory(root, embeddings=later).index()
    assert later.documents == ["And in Lisbon."]
    memory.index()
    assert "And in Lisbon." not in model.documents
    assert len(found(memory, "city")) == 2


def test_another_model_has_vectors_of_its_own(root, say, memory):
    say("I was in Chicago.")
    memory.index()
    Memory(root, embeddings=(other := SubjectEmbeddings("other"))).index()
    assert embedded(other) == ["I was in Chicago."]


def test_two_at_once_share_the_work_in_batches(root, say):
    say(*(f"Message {n}" for n in range(300)))
    models = [SubjectEmbeddings(), SubjectEmbeddings()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: Memory(root, embeddings=each).index(), models))
    assert len(embedded(models[0]) + embedded(models[1])) == 300
    assert len(models[0].batches + models[1].batches) < 20


def test_words_answer_while_the_backlog_waits_and_the_newest_come_first(say, memory, model):
    say("I was in Chicago.", *(f"Old {n}" for n in range(300)), on="2025-01-01", session="z")
    say("The newest message", on="2026-01-01")
    model.may_embed.clear()
    assert found(memory, "Chicago") == ["I was in Chicago."]
    assert found(memory, "city") == model.documents == []
    model.may_embed.set()
    memory.index()
    assert embedded(model)[0] == "The newest message"
    assert found(memory, "city") == ["I was in Chicago."]


def test_indexing_shows_its_progress(root, say, model):
    say("I was in Chicago.")
    lines = []
    Memory(root, embeddings=model, progress_callback=lines.append).index()
    assert lines[-1].startswith("Embedding memory") and lines[-1].endswith("100%")


def test_a_failing_model_gives_one_warning_and_is_tried_again(say, memory, model, monkeypatch):
    monkeypatch.setattr(search, "RETRY_SECONDS", 0)
    say("I was in Chicago.")
    model.error = ConnectionError("no route")
    with pytest.warns(ContextAgentWarning, match="by words alone.*no route") as warnings:
        assert [found(memory, "Chicago") for _ in range(3)] == [["I was in Chicago."]] * 3
    assert len(warnings) == 1
    with pytest.raises(ModelError, match="no route"):
        memory.index()
    model.error = None
    memory.index()
    assert found(memory, "city") == ["I was in Chicago."]


@pytest.mark.parametrize("answer", [[], [[1.0]], None, "text", [[float("nan")] * 256] * 9])
def test_a_bad_answer_is_a_failure_and_is_not_stored(root, say, memory, model, answer):
    say("I was in Chicago.")
    model.embed_documents = lambda texts: answer
    with pytest.raises(ModelError, match="embedding model"):
        memory.index()
    with pytest.warns(ContextAgentWarning, match="by words alone"):
        assert found(memory, "Chicago") == ["I was in Chicago."]
    assert len(cached(root)) == 1  # the probe's, which was asked for as a query


def test_a_model_that_hangs_is_not_waited_for(say, memory, model, monkeypatch):
    monkeypatch.setattr(search, "QUERY_SECONDS", 0.05)
    say("I was in Chicago.")
    model.embed_query = lambda text: (model.may_embed.wait(60), [1.0])[1]
    model.may_embed.clear()
    with pytest.warns(ContextAgentWarning, match="not ready"):
        assert found(memory, "Chicago") == ["I was in Chicago."]


def test_a_local_model_that_cannot_be_had_leaves_words(root, say):
    say("I was in Chicago.")
    memory = Memory(root, embeddings="local")  # the tests are offline
    with pytest.warns(ContextAgentWarning, match="by words alone"):
        assert found(memory, "Chicago") == ["I was in Chicago."]
    with pytest.raises(SetupError):
        memory.index()


def test_a_damaged_cache_is_rebuilt(root, say, memory):
    say("I was in Chicago.")
    memory.index()
    (root / ".cache/vectors.sqlite").write_bytes(b"not a database" * 100)
    with Memory(root, embeddings=SubjectEmbeddings()) as later:
        later.index()
        assert found(later, "city") == ["I was in Chicago."]
    assert content_key("I was in Chicago.") in cached(root)


def test_a_cache_that_cannot_be_written_is_a_warning(root, say, memory):
    say("I was in Chicago.")
    (root / ".cache/vectors.sqlite").mkdir(parents=True)
    with pytest.warns(ContextAgentWarning, match="in memory only"):
        memory.index()
    assert found(memory, "city") == ["I was in Chicago."]


def test_no_secret_reaches_the_model(root, memory, model):
    key = "sk-ant-api03-" + "Zq7xK2mP9vL4nB8cR5tY1wE6" * 2
    (root / "keys.md").write_text(f"The staging key is {key}\n")
    memory.index()
    memory.search(f"Where do I use {key}?")
    assert any("staging key" in text for text in model.documents)
    assert not any(key in text for text in model.documents + model.queries)


@pytest.mark.parametrize("eraser_has_embeddings", [True, False])
def test_forgetting_removes_just_the_vectors_of_that_text(
    root, say, memory, model, eraser_has_embeddings
):
    say("I was in Chicago.", "Casablanca is a fine film.")
    memory.index()
    before, gone = cached(root), content_key("I was in Chicago.")
    eraser = memory if eraser_has_embeddings else Memory(root)
    eraser.forget("Chicago")
    eraser.confirm()
    assert cached(root).keys() == before.keys() - {gone}
    assert not any(before[gone] in path.read_bytes() for path in (root / ".cache").iterdir())
    assert found(memory, "city") == []
    assert found(memory, "movie") == ["Casablanca is a fine film."]
    assert model.documents.count("Casablanca is a fine film.") == 1


def test_a_purge_removes_those_of_deleted_text(root, say, memory):
    say("I was in Chicago.")
    say("Casablanca is a fine film.", session="b")
    memory.index()
    before = cached(root)
    (root / "sessions/a/chat.md").unlink()
    memory.purge()
    assert cached(root).keys() == before.keys() - {content_key("I was in Chicago.")}


def test_a_batch_that_is_under_way_at_an_erasure_is_not_stored(root, say, memory, model):
    say("Casablanca is a fine film.")
    memory.index()
    say("I was in Chicago.")
    embed, is_inside = model.embed_documents, threading.Event()
    model.embed_documents = lambda texts: (is_inside.set(), embed(texts))[1]
    model.may_embed.clear()
    with ThreadPoolExecutor() as pool:
        indexing = pool.submit(memory.index)
        assert is_inside.wait(60)
        eraser = Memory(root)
        eraser.forget("Chicago")
        eraser.confirm()
        model.may_embed.set()
        indexing.result()
    assert "I was in Chicago." in model.documents
    assert content_key("I was in Chicago.") not in cached(root)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_forked_amid_the_backlog_finishes_it(say, memory, model):
    say("I was in Chicago.", *(f"Message {n}" for n in range(10 * backlog.BATCH)))
    model.may_embed.clear()
    memory.search("city")
    if not (child := os.fork()):
        try:
            model.may_embed = threading.Event()
            model.may_embed.set()
            memory.index()
            os._exit(int(found(memory, "city") != ["I was in Chicago."]))
        finally:
            os._exit(2)
    model.may_embed.set()
    assert os.waitpid(child, 0)[1] == 0


def test_the_mark_of_an_erasure_is_neither_embedded_alone_nor_found(root, say, memory, model):
    say("I was in Chicago.", "Chicago is windy. Take a coat.", "I forgot my keys.")
    memory.forget("Chicago")
    memory.confirm()
    memory.index()
    assert sorted(embedded(model)) == ["I forgot my keys.", "[forgotten] Take a coat."]
    assert found(Memory(root), "forgotten") == ["I forgot my keys."]
