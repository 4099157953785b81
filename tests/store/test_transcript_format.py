from datetime import UTC, datetime

import pytest
from hypothesis import given, settings, strategies as st

from context_agent import Message, ToolCall
from context_agent.store.formats.document import decode, unify_line_ends
from context_agent.store.formats.transcript import open_fence, parse, parse_backwards, render

TRICKY = [
    *("## user", "### User", "## assistant (ts=2026-01-01 id=a)", "## User (Mia)", "## Mia (ts=x)"),
    *("user\n---", "\\", "\n", "\n\n", " ", "\t", "```", "~~~", "```tool-calls\n", "&#10;", "&#"),
    *("<<<<<<< HEAD", "=======", ">>>>>>> x", "#", "## as", "\r\n", "\0", "\u2028", "\xa0", "é"),
    *("\ufeff", "a,", "## Mia Lind (ts="),
]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=4), max_size=8).map("".join)
calls = st.builds(ToolCall, texts, st.dictionaries(texts, texts, max_size=2) | texts, texts)
messages = st.builds(
    Message,
    st.sampled_from(["user", "assistant", "system", "tool"]),
    texts.map(unify_line_ends),
    tool_calls=st.lists(calls, max_size=2).map(tuple),
    tool_call_id=st.none() | texts,
    name=st.none() | texts,
    id=st.none() | texts,
)


def read(text):
    return [entry.message for entry in parse(text)]


@settings(max_examples=200)
@given(st.lists(messages, max_size=3))
def test_any_messages_round_trip(said):
    text = "# Session x\n\n" + "".join(map(render, said))
    assert read(text.encode().decode()) == said
    assert [message.id for message in read(text)] == [message.id for message in said]
    document = decode("chat.md", text.encode())
    assert list(parse_backwards(document))[::-1] == list(parse(document.text))


@pytest.mark.parametrize("text", ["\n" * 500, "\n" * 150 + "a" + "\n" * 150, " \na\n ", "\ud800"])
def test_blank_edges_and_lone_surrogates_round_trip(text):
    assert read(render(Message.user(text)).encode().decode()) == [Message.user(text)]


def test_a_fence_left_open_is_closed_for_the_viewer():
    assert open_fence(render(Message.user("````py\nx = 1"))) is None


@pytest.mark.parametrize(
    ("heading", "role", "name", "day"),
    [
        ("## User", "user", None, None),
        ("##User", "user", None, None),
        ("## USER: ", "user", None, None),
        ("## **Assistant:**", "assistant", None, None),
        ("## Assistant ##", "assistant", None, None),
        ("##\xa0User\xa0", "user", None, None),
        ("User\n----", "user", None, None),
        ("## User (Mia)", "user", "Mia", None),
        ("## user (mia)", "user", "mia", None),
        ("## User (Dr. Mia Lind):", "user", "Dr. Mia Lind", None),
        ("## User (2026-03-02 09:15)", "user", None, 2),
        ("## Assistant (Ada, 2026-03-04)", "assistant", "Ada", 4),
        ("## user (ts=2026-03-02 09:15 name=Mia Lind)", "user", "Mia Lind", 2),
        ("## Mia (ts=2026-03-05T09:15:00Z)", "user", "Mia", 5),
        ("## Mia Lind (ts=2026-03-05)", "user", "Mia Lind", 5),
        ("## AI (ts=2026-03-05)", "assistant", None, 5),
        ("## human (ts=2026-03-05)", "user", None, 5),
        ("## user (ts=2026-03-05, name=Mia)", "user", "Mia", 5),
        ("## user (ts=2026-03-05 turn-id=3 name=Mia app.version=2)", "user", "Mia", 5),
        ("## user (turn-id=3 ts=2026-03-05)", "user", None, 5),
        ("## user ( ts=2026-03-05 )", "user", None, 5),
        ("\ufeff## User", "user", None, None),
    ],
)
def test_headings_as_people_type_them(heading, role, name, day):
    _, message = read(f"## system\n\nBe brief.\n\n{heading}\nHello\n")
    assert message == Message(role, "Hello", name=name)
    assert (message.timestamp and message.timestamp.day) == day


@pytest.mark.parametrize(
    "line", ["## Users", "## User stories", "### User", "## System (overview)"]
)
def test_other_headings_stay_in_their_message(line):
    assert read(f"## assistant\n\n{line}\ntext\n") == [Message.assistant(f"{line}\ntext")]


def test_a_message_torn_at_any_place_spoils_neither_neighbour():
    stamp = {"id": "0123456789", "timestamp": datetime(2026, 3, 2, tzinfo=UTC)}
    before, after = Message("user", "Before"), Message("user", "After")
    torn = render(Message("assistant", "```\ncode\n```", tool_calls=(ToolCall("f"),), **stamp))
    for length in range(len(torn)):
        found = read(render(before) + torn[:length] + "\n\n" + render(after))
        assert (found[0], found[-1]) == (before, after)
        assert [message.role for message in found[1:-1]] in ([], ["assistant"])


def test_spaces_that_an_editor_adds_to_lines_break_no_tool_call():
    call = ToolCall("weather", {"city": "Ghent"})
    [found] = read(render(Message.assistant("", [call])).replace("\n", " \n"))
    assert found == Message.assistant("", [call])


def test_both_sides_of_a_merge_conflict_are_read_without_its_markers():
    ours, theirs = Message.user("ours"), Message.user("theirs\n=======\nunderlined")
    first = Message.user("first")
    text = f"{render(first)}<<<<<<< HEAD\n{render(ours)}=======\n{render(theirs)}>>>>>>> laptop\n"
    assert read(text) == [first, ours, theirs]
