"""A timeout of the caller's while the middleware does its upkeep, and what may follow it."""

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.slow_upkeep import NOTE, SAID, SlowUpkeep

THREAD = {"configurable": {"thread_id": "t"}}


def request():
    return {"messages": [("user", SAID)]}


@pytest.fixture
def time_out(make_graph, model):
    """Returns a graph whose first run has timed out during upkeep."""
    model.replies = ["Reply 1", "Reply 2"]
    with SlowUpkeep() as upkeep:

        def run(saver, request=request):
            graph = make_graph(config={"upkeep_llm": upkeep}, checkpointer=saver)
            upkeep.time_out(graph.ainvoke(request(), THREAD))
            upkeep.hurry()
            return graph

        yield run


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver], ids=["no history", "checkpointer"])
def test_the_retry_gets_the_stored_reply(time_out, make_graph, stored, saver, is_async):
    graph = time_out(saver())
    retry = (lambda *a: asyncio.run(graph.ainvoke(*a))) if is_async else graph.invoke
    assert retry(request(), THREAD)["messages"][-1].text == "Reply 1"
    assert stored() == [SAID, "Reply 1"]
    (middleware := make_graph.middleware[0]).close()
    assert [note.text for note in middleware.memory.notes()] == [NOTE]
    graph.invoke(request(), THREAD)
    assert stored() == [SAID, "Reply 1", SAID, "Reply 2"]


def test_a_run_that_is_resumed_stores_nothing_again(time_out, stored):
    graph = time_out(InMemorySaver())
    assert graph.invoke(None, THREAD)["messages"][-1].text == "Reply 1"
    graph.invoke(request(), THREAD)
    assert stored() == [SAID, "Reply 1", SAID, "Reply 2"]


def test_the_same_words_with_another_image_are_a_new_request(time_out):
    def showing(name):
        image = {"type": "image", "url": f"https://example.com/{name}.png"}
        return {"messages": [{"role": "user", "content": [{"type": "text", "text": SAID}, image]}]}

    graph = time_out(None, lambda: showing("hive"))
    assert graph.invoke(showing("nest"), THREAD)["messages"][-1].text == "Reply 2"
