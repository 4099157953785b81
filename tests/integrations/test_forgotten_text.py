"""What was erased does not come back from a history that the caller still holds."""

import shutil

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import Memory


def send(graph, text):
    return graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "t"}})


def forget(root, text):
    with Memory(root) as memory:
        memory.forget(text)
        memory.confirm()


def files_with(root, text):
    return [path for path in root.rglob("*") if path.is_file() and text in path.read_bytes()]


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("removed_first", [False, True])
@pytest.mark.parametrize("removed", ["sessions/t", "sessions", "sessions/t/session.json"])
def test_after_the_sessions_files_were_removed(
    make_graph, root, stored, removed, removed_first, restarted
):
    def remove():
        (shutil.rmtree if (root / removed).is_dir() else type(root).unlink)(root / removed)

    graph = make_graph(checkpointer=(saver := InMemorySaver()))
    send(graph, "Remember that my safe word is Zanzibar.")
    send(graph, "thanks")
    steps = [remove, lambda: forget(root, "Zanzibar")]
    for step in steps if removed_first else reversed(steps):
        step()
    graph = make_graph(checkpointer=saver) if restarted else graph
    for text in ("thanks", "bye"):
        send(graph, text)
    assert not files_with(root, b"Zanzibar")
    assert stored()[-4:] == ["thanks", "Fine.", "bye", "Fine."]


def test_nor_from_an_exchange_that_this_memory_missed(make_graph, model, root, stored):
    graph = make_graph(checkpointer=(saver := InMemorySaver()))
    without_memory = create_agent(model, checkpointer=saver)
    send(graph, "Remember that my safe word is Zanzibar.")
    send(without_memory, "Zanzibar, as I said.")
    forget(root, "Zanzibar")
    send(graph, "hello")
    send(without_memory, "missed after the erasure")
    send(graph, "bye")
    assert not files_with(root, b"Zanzibar")
    assert stored()[-6::2] == ["hello", "missed after the erasure", "bye"]


@pytest.mark.parametrize("folder_removed", [False, True])
def test_nor_from_a_request_that_was_never_answered(make_graph, model, root, folder_removed):
    graph, model.replies = make_graph(checkpointer=InMemorySaver()), [OSError("down")]
    with pytest.raises(OSError, match="down"):
        send(graph, "Zanzibar")
    forget(root, "Zanzibar")
    if folder_removed:
        shutil.rmtree(root / "sessions/t")
    send(graph, "hello")
    assert not files_with(root, b"Zanzibar")
