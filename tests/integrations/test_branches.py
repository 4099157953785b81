"""A regenerated or edited turn takes the old one's place, and the transcript keeps both."""

import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from context_agent import Memory

THREAD = {"configurable": {"thread_id": "t"}}
OPENING = ["Good morning", "Morning!"]


@pytest.fixture
def send(make_graph, model):
    """`send(*texts, reply=)`: the user's and the assistant's words in turn, as a whole history."""

    def send(*texts, reply="Fine.", thread=THREAD, **options):
        model.replies = [reply]
        messages = [(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
        make_graph(**options).invoke({"messages": messages}, thread)

    send(OPENING[0], reply=OPENING[1])
    return send


def found(root, query):
    with Memory(root) as memory:
        return " ".join(hit.text for hit in memory.search(query))


def notes(root):
    with Memory(root) as memory:
        return [note.text for note in memory.notes()]


def test_a_regenerated_reply_is_kept_but_not_recalled(send, root, stored, model):
    send(*OPENING, "Name my kayak", reply="Name the kayak Puffin.")
    send(*OPENING, "Name my kayak", reply="Name the kayak Gannet.")
    assert "Puffin" not in model.prompt
    assert "Gannet" in found(root, "kayak")
    assert "Puffin" not in found(root, "kayak")
    assert stored()[3::2] == ["Name the kayak Puffin.", "Name the kayak Gannet."]


def test_an_edit_takes_back_the_notes_of_all_that_followed(send, root, model):
    send(*OPENING, "Remember that I row on Fridays.")
    send(*OPENING, "Remember that I row on Fridays.", "Fine.", "Remember that my oar is red.")
    send(*OPENING, "Remember that I swim on Fridays.")
    assert "row on" not in model.prompt
    assert notes(root) == ["I swim on Fridays"]


def test_a_note_that_the_edited_message_had_replaced_is_true_again(send, root, model):
    with Memory(root) as memory:
        memory.remember("Lives in Ghent")
    change = {"action": "replace", "note": 1, "text": "Lives in Porto", "quote": "I moved to Porto"}
    model.upkeep = json.dumps({"changes": [change]})
    send(*OPENING, "I moved to Porto")
    assert notes(root) == ["Lives in Porto"]
    model.upkeep = '{"changes": []}'
    send(*OPENING, "My sister moved to Porto")
    assert notes(root) == ["Lives in Ghent"]


def test_what_was_noted_or_reworded_since_stays(send, root):
    send(*OPENING, "Remember that I row on Fridays. Remember that my oar is red.")
    with Memory(root) as memory:
        memory.update(memory.notes("oar")[0].id, "My oar is crimson")
        memory.remember("Has a canoe")
    send(*OPENING, "Never mind")
    assert notes(root) == ["My oar is crimson", "Has a canoe"]


def test_a_regeneration_that_fails_discards_nothing(send, root):
    send(*OPENING, "Remember that my oar is red.")
    with pytest.raises(RuntimeError):
        send(*OPENING, "Remember that my oar is red.", reply=RuntimeError("down"))
    assert notes(root) == ["my oar is red"]


def test_going_back_to_a_branch_restores_it(send, root):
    first = *OPENING, "Remember that my oar is red."
    send(*first, reply="A scarlet oar.")
    send(*OPENING, "Remember that my oar is blue.", reply="An azure oar.")
    send(*first, "A scarlet oar.", "Thanks")
    assert notes(root) == ["my oar is red"]
    assert "scarlet" in found(root, "oar")
    assert "azure" not in found(root, "oar")


def test_a_run_from_an_earlier_checkpoint_is_a_regeneration(make_graph, model, root):
    graph = make_graph(checkpointer=InMemorySaver())
    model.replies = ["Morning!", "Name the kayak Puffin.", "Name the kayak Gannet."]
    for text in ("Good morning", "Name my kayak"):
        graph.invoke({"messages": [("user", text)]}, THREAD)
    before = next(each for each in graph.get_state_history(THREAD) if each.next == ("model",))
    graph.invoke(None, before.config)
    assert "Gannet" in found(root, "kayak")
    assert "Puffin" not in found(root, "kayak")


@pytest.mark.parametrize(
    ("history", "options"),
    [
        ([], {}),
        (["Good morning", "Words that were never said"], {}),
        (OPENING, {"session_id": "t"}),
    ],
    ids=["no history", "an unknown history", "a shared session"],
)
def test_what_may_be_no_edit_discards_nothing(send, root, history, options):
    send(*OPENING, "Remember that I row on Fridays.")
    send(*history, "Something else", **options)
    assert notes(root) == ["I row on Fridays"]
    assert "discarded" not in (root / "sessions/t/chat.md").read_text()
