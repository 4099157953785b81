import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests

from context_agent import ArgumentError, Memory
from context_agent.integrations.langchain import MemoryRetriever


@pytest.mark.anyio
class TestStandardSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def four_notes(self, root):
        self.root = root
        for tea in ("green", "black", "white", "mint"):
            Memory(root).remember(f"Likes {tea} tea")

    @property
    def retriever_constructor(self):
        return MemoryRetriever

    @property
    def retriever_constructor_params(self):
        return {"storage_dir": self.root, "k": 2}

    @property
    def retriever_query_example(self):
        return "tea"


def test_a_document_says_where_it_came_from_and_follows_the_store(root, make_agent):
    retriever = MemoryRetriever(storage_dir=root)
    assert retriever.invoke("ferry") == []
    make_agent().chat("Is the ferry late?")
    (found,) = retriever.invoke("ferry")
    assert found.page_content == "Is the ferry late?"
    lines = (root / found.metadata["source"]).read_text().split("\n")
    assert lines[found.metadata["line"] - 1] == found.page_content
    assert found.metadata["role"] == "user"
    assert MemoryRetriever(storage_dir=root, session_id="other").invoke("ferry") == []


@pytest.mark.parametrize("arguments", [{"k": 0}, {"k": "3"}, {"session_id": "../x"}])
def test_a_bad_argument_is_refused_by_name(root, arguments):
    with pytest.raises(ArgumentError, match=f"^{next(iter(arguments))} "):
        MemoryRetriever(storage_dir=root, **arguments)
