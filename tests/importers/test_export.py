import json
import tempfile
from pathlib import Path

from hypothesis import given, settings, strategies as st

from context_agent import FileSessionManager, Message, ToolCall
from context_agent.importers import export_session, import_path
from tests.importers import samples

TEXT = st.text() | st.sampled_from(["## user", "```", "\n a \n", "\u2028", "<think>x</think>"])
NAME = st.from_regex(r"[a-z]{1,5}", fullmatch=True)
ARGUMENTS = st.dictionaries(NAME, TEXT | st.integers()) | st.just('{"cut": "of')
CALLS = st.lists(st.builds(ToolCall, NAME, ARGUMENTS, NAME), max_size=2)
MESSAGES = st.one_of(
    st.builds(Message.user, TEXT, name=st.none() | NAME),
    st.builds(Message.system, TEXT),
    st.builds(Message.assistant, TEXT, CALLS),
    st.builds(Message, st.just("assistant"), TEXT, status=st.just("interrupted")),
    st.builds(Message.tool_result, st.builds(ToolCall, NAME, id=NAME), TEXT, error=st.booleans()),
)


@settings(max_examples=40)
@given(st.lists(MESSAGES, min_size=1, max_size=6))
def test_an_export_is_read_back_as_the_same_messages(messages):
    with tempfile.TemporaryDirectory() as name:
        here, there, file = (Path(name, each) for each in ("here", "there", "s.jsonl"))
        FileSessionManager(here).save_conversation("s", messages)
        file.write_text(text := export_session("s", here), "utf-8")
        assert len([json.loads(line) for line in text.splitlines()]) == len(messages)
        assert not import_path(file, there).problems
        original, copy = (FileSessionManager(each).load_conversation("s") for each in (here, there))
    assert [(m, m.id, m.timestamp) for m in copy] == [(m, m.id, m.timestamp) for m in original]


def test_importing_an_export_into_its_own_store_changes_nothing(bring, make_agent, root, snapshot):
    make_agent().chat("hello")
    bring(samples.chatgpt())
    before = snapshot()
    for name in ("main", "chatgpt-c1"):
        assert bring(export_session(name, root), f"{name}.jsonl").unchanged == 1
    assert snapshot() == before
