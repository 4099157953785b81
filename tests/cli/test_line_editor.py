import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from context_agent import ContextAgentWarning, Memory
from context_agent.cli import input_history
from context_agent.cli.input_history import InputHistory
from context_agent.cli.line_editor import CommandCompleter
from context_agent.store.layout import INPUT_HISTORY


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("!sess", ["!sessions", "!session"]),
        ("!Clear-T", ["!clear_todo"]),
        ("!session ma", ["main"]),
        ("!enable_skill week", ["weekly-review"]),
        ("!remember ma", []),
        ("sess", []),
    ],
)
def test_tab_completes_commands_sessions_and_skills(make_agent, typed, offered):
    completer = CommandCompleter(make_agent()._conversation)
    found = completer.get_completions(Document(typed), CompleteEvent())
    assert [each.text for each in found] == offered


def test_history_is_one_json_string_a_line_with_no_secret_and_no_forget(store, root):
    for text in "Zoë\nsaid\u2028hi", f"key ghp_{'a1' * 18}", " !Forget my pin", " ":
        InputHistory(store).append_string(text)
    stored = (root / INPUT_HISTORY).read_bytes().decode()
    assert stored == '"Zoë\\nsaid\u2028hi"\n"key [redacted secret]"\n'
    loaded = InputHistory(store).load_history_strings()
    assert loaded == ["key [redacted secret]", "Zoë\nsaid\u2028hi"]


def test_history_is_bounded(store, monkeypatch):
    monkeypatch.setattr(input_history, "MOST_ENTRIES", 2)
    history = InputHistory(store)
    for text in "one", "two", "three", "x" * (input_history.LONGEST_ENTRY + 1):
        history.append_string(text)
    assert history.load_history_strings() == ["three", "two"]


@pytest.mark.parametrize("text", ["Zoë", 'say "hi"', r"C:\keys", "two\nlines"])
def test_forgetting_reaches_the_history(store, root, text):
    history = InputHistory(store)
    history.append_string("kept")
    history.append_string(f"well,\n{text} then")
    with Memory(root) as memory:
        memory.forget(text)
        memory.confirm()
    assert history.load_history_strings() == ["kept"]


def test_a_damaged_history_is_read_as_far_as_it_goes(store):
    store.write(INPUT_HISTORY, b'"good"\n"cut \xff\n\n"\\u001b[2J"')
    assert InputHistory(store).load_history_strings() == ["\ufffd[2J", '"cut \ufffd', "good"]


def test_a_history_that_cannot_be_saved_is_only_a_warning(store, root):
    (root / INPUT_HISTORY).mkdir(parents=True)
    with pytest.warns(ContextAgentWarning, match="input history was not saved"):
        InputHistory(store).append_string("hello")
