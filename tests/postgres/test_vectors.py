"""A database's vectors are kept on each host."""

from context_agent import Memory
from context_agent.recall.index.reading import content_key
from context_agent.recall.semantic.cache import VectorCache
from context_agent.store.store import Store
from tests.embeddings import SubjectEmbeddings

pytest_plugins = ["tests.postgres.fixtures"]


def test_the_host_that_erases_keeps_the_other_vectors(url):
    with Memory(url, embeddings=SubjectEmbeddings()) as memory:
        memory.remember("I was in Chicago")
        memory.remember("Owns a spaniel")
        memory.index()
    with Memory(url) as eraser:
        eraser.forget("Chicago")
        eraser.confirm()
    with Memory(url, embeddings=(later := SubjectEmbeddings())) as memory:
        memory.index()
        assert [hit.text for hit in memory.search("pet")] == ["Owns a spaniel"]
        assert later.documents == []
        store = Store.open(url)
        store.version()
        keys = {each.key for each in VectorCache(store).everything()}
        store.storage.close()
    assert content_key("Owns a spaniel") in keys
    assert content_key("I was in Chicago") not in keys
