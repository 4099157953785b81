import pytest

from context_agent import ArgumentError, LimitError, Memory


@pytest.fixture
def memory(root):
    with Memory(root) as opened:
        yield opened


def test_each_kind_goes_to_its_file_once(memory):
    for _ in range(2):
        made = [memory.remember("I ski"), memory.todo("wax skis"), memory.decide("go in March")]
    assert made == [None] * 3 and memory.remember("i  SKI.") is None
    assert [note.place for note in memory.notes()] == ["NOTES.md:3", "DECISIONS.md:3"]
    assert [hit.place for hit in memory.search("wax")] == ["TODO.md:3"]


def test_a_finished_todo_can_come_up_again(memory):
    memory.todo("water the fern")
    memory.done("fern")
    assert memory.todo("water the fern")
    assert [todo.kind for todo in memory.todos()] == ["done", "todo"]


def test_done_ticks_one_todo_or_says_why_not(memory):
    for text in ("call Ada", "call Ada's bank", "print the labels"):
        memory.todo(text)
    with pytest.raises(ArgumentError, match=r"(?s)Several.*TODO.md:3.*TODO.md:4"):
        memory.done("call")
    with pytest.raises(ArgumentError, match=r"(?s)No open todo.*nearest.*print the labels"):
        memory.done("order labels")
    assert memory.done("Call Ada").text == "call Ada"
    assert memory.done("labels printed").text == "print the labels"
    assert [todo.kind for todo in memory.todos()] == ["done", "todo", "done"]


@pytest.mark.parametrize("method", ["remember", "todo", "decide", "done", "forget"])
@pytest.mark.parametrize("text", ["", " \n", None, 7])
def test_a_text_that_is_none_is_refused(memory, method, text):
    with pytest.raises(ArgumentError, match="text"):
        getattr(memory, method)(text)
    assert memory.history() == []


def test_a_huge_text_is_refused(memory):
    for method in (memory.remember, memory.forget):
        with pytest.raises(LimitError):
            method("x" * 300_000)


def test_undo_after_a_restart_keeps_what_was_edited_since(memory, root):
    memory.remember("first")
    memory.remember("second")
    path = root / "NOTES.md"
    path.write_text(path.read_text().replace("first", "first, reworded") + "- by hand\n")
    with Memory(root) as reopened:
        assert reopened.undo().description == "note “second”"
        assert [note.text for note in reopened.notes()] == ["first, reworded", "by hand"]
        reopened.undo()
        assert [note.text for note in reopened.notes()] == ["first, reworded", "by hand"]
        assert reopened.undo() is None


def test_undo_unticks_a_todo(memory):
    memory.todo("wax skis")
    memory.done("wax")
    memory.undo()
    assert [todo.kind for todo in memory.todos()] == ["todo"]
