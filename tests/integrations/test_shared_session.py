"""Several conversations in one session: a turn in one brings back nothing erased from another."""

import shutil

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import Memory

PIN = "My PIN is QZ4471."


@pytest.fixture(params=["checkpointer", "whole history", "numbered"])
def say(request, make_graph):
    saver, histories = InMemorySaver() if request.param == "checkpointer" else None, {}
    graph = make_graph(session_id="t", checkpointer=saver)

    def say(text, thread):
        history = [] if saver else histories.setdefault(thread, [])
        messages = [*history, {"role": "user", "content": text}]
        if request.param == "numbered":
            messages = [each | {"id": str(n)} for n, each in enumerate(messages)]
        graph.invoke({"messages": messages}, {"configurable": {"thread_id": thread}})
        history += [{"role": "user", "content": text}, {"role": "assistant", "content": "Fine."}]

    return say


def forget_the_pin(root):
    with Memory(root) as memory:
        assert memory.forget("QZ4471")
        memory.confirm()


def files_with_the_pin(root):
    return [p.name for p in root.rglob("*") if p.is_file() and b"QZ4471" in p.read_bytes()]


@pytest.mark.parametrize("removal", ["forget", "by hand"])
def test_the_same_greeting_in_another_conversation(say, root, stored, removal):
    say("Hi", "a")
    say(PIN, "a")
    if removal == "forget":
        forget_the_pin(root)
    else:
        chat = root / "sessions/t/chat.md"
        chat.write_text(chat.read_text().rpartition("## user")[0])
    say("Hi", "b")
    say("Weather?", "a")
    assert stored()[-2:] == ["Weather?", "Fine."]
    assert "QZ4471" not in str(stored())
    assert removal != "forget" or files_with_the_pin(root) == []


@pytest.mark.parametrize("say", ["checkpointer"], indirect=True)
@pytest.mark.parametrize("folder_removed", [False, True])
def test_a_failed_turn_stays_forgotten_after_a_turn_in_another_thread(
    say, root, model, stored, folder_removed
):
    model.replies = [RuntimeError("down")]
    with pytest.raises(RuntimeError):
        say(PIN, "a")
    forget_the_pin(root)
    if folder_removed:
        shutil.rmtree(root / "sessions/t")
    say("Hi", "b")
    say("Weather?", "a")
    assert stored()[-4:] == ["Hi", "Fine.", "Weather?", "Fine."]
    assert files_with_the_pin(root) == []
