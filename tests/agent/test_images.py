"""Images: how they are given, where they are kept, and what removes them."""

import asyncio
import base64
import json
import re

import pytest
from langchain_core.messages import HumanMessage

from context_agent import (
    ArgumentError,
    FileSessionManager,
    LimitError,
    Memory,
    Message,
    ScriptedModel,
    SessionMemory,
    limits,
)
from context_agent.doctor import check_store
from context_agent.importers import export_session, import_path
from context_agent.store import transcript
from context_agent.store.copying import copy_store
from tests.helpers import Chat, said, stored
from tests.images import photo, png

GULL, TERN = png(1), png(2)
ENCODED = base64.b64encode(GULL).decode()
URL = f"data:image/png;base64,{ENCODED}"


def shown_in(path):
    """The images that a Markdown viewer would show for this file."""
    links = re.findall(r"!\[.*?\]\((.*?)\)", path.read_text())
    return [(path.parent / link).read_bytes() for link in links]


def kept(root):
    return sorted(path.read_bytes() for path in root.rglob("*.png"))


def sent(model):
    contents = (each.content for each in model.seen[-1] if isinstance(each.content, list))
    return [base64.b64decode(b["base64"]) for blocks in contents for b in blocks if "base64" in b]


@pytest.fixture
def chat_md(root):
    return root / "sessions/main/chat.md"


@pytest.mark.parametrize("way", ["chat", "achat", "stream", "astream"])
def test_paths_and_bytes_are_sent_stored_and_linked(make_agent, root, chat_md, tmp_path, way):
    (tmp_path / "tern.jpg").write_bytes(TERN)
    agent = make_agent(model := Chat(script=["Two birds."]), enable_structured_notes=False)
    answer = getattr(agent, way)("What are these?", attachments=[GULL, tmp_path / "tern.jpg"])

    async def read():
        return await answer if way == "achat" else [piece async for piece in answer]

    assert "".join(asyncio.run(read()) if way[0] == "a" else answer) == "Two birds."
    assert sent(model) == shown_in(chat_md) == [GULL, TERN]
    assert said(root)[0] == ("user", "What are these?")
    assert list(check_store(root)) == []


def test_an_image_needs_no_words(make_agent, root):
    agent = make_agent(model := Chat(script=["A gull.", "Grey."]), upkeep_llm=ScriptedModel())
    agent.chat("", attachments=[GULL])
    agent.chat("Which colour?")
    assert sent(model) == [GULL]


@pytest.mark.parametrize(
    ("attachments", "problem"),
    [
        ("gull.png", "must be a list"),
        (GULL, "must be a list"),
        ([7], r"attachments\[0\] must be a path or bytes"),
        (["gone.png"], "'gone.png' is not a file"),
        (["."], "is not a file"),
        ([GULL, b"%PDF-1.7"], r"attachments\[1\] is not a PNG"),
        ([GULL + bytes(limits.IMAGE_BYTES)], "the limit is 5,000,000"),
        ([GULL] * 21, "the limit is 20"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_usable_image_is_refused_by_name(make_agent, root, attachments, problem):
    with pytest.raises(ArgumentError, match=problem):
        make_agent().chat("Look.", attachments=attachments)
    assert (said(root), kept(root)) == ([], [])


@pytest.mark.parametrize(
    ("llm", "text", "problem"),
    [
        ("local", "Look.", "takes no images"),
        (lambda _: "OK.", "Look.", "takes no images"),
        (None, "!notes", "a command"),
    ],
)
def test_images_are_refused_where_they_would_be_lost(make_agent, root, llm, text, problem):
    with pytest.raises(ArgumentError, match=problem):
        make_agent(llm).chat(text, attachments=[GULL])
    assert (said(root), kept(root)) == ([], [])


@pytest.mark.parametrize(
    ("images", "tokens"),
    [([png(n) for n in range(12)], 12 * 85), ([photo(0, 560, 280)], 200), ([photo()] * 7, 11_200)],
)
def test_images_count_by_their_size_and_leave_room_for_the_notes(make_agent, images, tokens):
    agent = make_agent(model := ScriptedModel(), enable_structured_notes=False)
    agent.memory.remember("Ringed the gull with the red band")
    agent.chat("Is my gull here?", attachments=images)
    assert tokens < agent.memory.why().tokens < tokens + 200
    assert "red band" in model.prompts[-1]


def test_images_count_toward_the_budget_and_the_oldest_go_first(make_agent):
    agent = make_agent(model := Chat(script=["A bird."]), enable_structured_notes=False)
    for n in range(8):
        agent.chat(f"And picture {n}?", attachments=[photo(n)])
        assert 1600 * len(sent(model)) < agent.memory.why().tokens <= 8000
    assert sent(model)[-2:] == [photo(6), photo(7)]
    assert "[image]\n\nAnd picture 0?" in [each.content for each in model.seen[-1]]


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image_url", "image_url": {"url": URL}},
        {"type": "input_image", "image_url": URL},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": ENCODED}},
        {"type": "image", "base64": ENCODED, "mime_type": "image/png"},
    ],
)
@pytest.mark.parametrize("wrap", [list, HumanMessage, lambda c: {"role": "user", "content": c}])
def test_an_own_loop_gets_its_block_back_and_the_image_is_stored(root, chat_md, block, wrap):
    message = wrap([{"type": "text", "text": "Which bird?"}, block])
    with SessionMemory(root, "main") as session:
        context = session.prepare(message)
        image, words = context.messages[-1]["content"]
        assert image == block and words["text"].endswith("Which bird?")
        assert context.report.tokens > 85
        session.record(message, [context.messages[-1], {"role": "assistant", "content": "A gull."}])
        assert session.prepare("Which colour?").messages[1]["content"] == "[image]\n\nWhich bird?"
    assert said(root) == [("user", "Which bird?"), ("assistant", "A gull.")]
    assert shown_in(chat_md) == [GULL]


def test_record_refuses_an_image_past_the_limit(root):
    huge = base64.b64encode(GULL + bytes(limits.IMAGE_BYTES)).decode()
    with SessionMemory(root, "main") as session, pytest.raises(LimitError, match="an image"):
        session.record([{"type": "image", "base64": huge}], "A gull.")


def test_a_link_in_a_messages_text_is_only_text(make_agent, root, chat_md):
    agent = make_agent(model := Chat(script=["OK."]), enable_structured_notes=False)
    agent.chat("Look.", attachments=[GULL])
    link = re.search(r"!\[.*", chat_md.read_text())[0]
    agent.chat(f"```\n{link}", attachments=[TERN])
    assert stored(root)[2].content == f"```\n{link}"
    assert sent(model) == [GULL, TERN]


@pytest.mark.parametrize("what", ["link", "file"])
def test_an_image_deleted_by_hand_is_no_longer_sent(make_agent, root, chat_md, what):
    agent = make_agent(model := Chat(script=["OK."]), enable_structured_notes=False)
    agent.chat("Look.", attachments=[GULL])
    if what == "link":
        chat_md.write_text(re.sub(r"!\[.*", "", chat_md.read_text()))
    else:
        next(root.rglob("*.png")).unlink()
    agent.chat("Which colour?")
    assert sent(model) == []


def test_links_still_work_from_the_archive(make_agent, root, monkeypatch):
    monkeypatch.setattr(transcript, "ROLL_OVER_BYTES", 600)
    agent = make_agent()
    agent.chat("Look.", attachments=[GULL])
    for n in range(6):
        agent.chat(f"And question {n}?")
    assert shown_in(min(root.glob("sessions/main/archive/*.md"))) == [GULL]
    assert stored(root)[0].attachments[0].data == GULL


@pytest.mark.parametrize(
    "remove",
    [
        lambda agent, _: agent.clear_chat_history(),
        lambda agent, _: agent.reset_memory(),
        lambda _, sessions: sessions.delete_session("main"),
        lambda _, sessions: sessions.save_conversation("main", [Message.user("Anew.")]),
    ],
)
def test_images_go_with_their_messages_and_come_back_with_them(make_agent, root, chat_md, remove):
    (agent := make_agent()).chat("Look.", attachments=[GULL])
    remove(agent, FileSessionManager(root))
    assert kept(root / "sessions") == []
    agent.memory.undo()
    assert shown_in(chat_md) == [GULL]


def test_copies_and_exports_carry_the_images(make_agent, root, tmp_path):
    (agent := make_agent()).chat("Look.", attachments=[GULL, TERN])
    agent.chat("", attachments=[GULL])
    copy_store(root, tmp_path / "copy")
    FileSessionManager(tmp_path / "saved").save_conversation("main", stored(root))
    (tmp_path / "main.jsonl").write_text(exported := export_session("main", root))
    import_path(tmp_path / "main.jsonl", tmp_path / "imported")
    assert json.loads(exported.splitlines()[0])["content"][0]["image_url"]["url"] == URL
    for name in ("copy", "saved", "imported"):
        assert shown_in(tmp_path / name / "sessions/main/chat.md") == [GULL, TERN, GULL]
        assert stored(tmp_path / name) == stored(root)


@pytest.mark.parametrize("text", ["Quaglia", "X4471"])
@pytest.mark.parametrize("was_cleared", [False, True])
def test_an_erasure_takes_the_images_of_the_exchange(make_agent, root, chat_md, text, was_cleared):
    agent = make_agent(ScriptedModel(["Its number is X4471.", "A tern."]))
    agent.chat("Here is Anna Quaglia's passport.", attachments=[GULL])
    agent.chat("Which bird?", attachments=[TERN])
    if was_cleared:
        agent.clear_chat_history()
    assert "These images would go" in agent.chat(f"!forget {text}")
    assert agent.chat("!confirm") == "Erased for good."
    if was_cleared:
        agent.memory.undo()
    assert kept(root) == shown_in(chat_md) == [TERN]


def test_a_message_that_sent_the_same_image_is_listed_and_marked(make_agent, root):
    agent = make_agent()
    agent.chat("Here is Anna Quaglia's passport.", attachments=[GULL])
    agent.chat("Is this sharp?", attachments=[GULL, TERN])
    preview = agent.chat("!forget Quaglia")
    assert preview.count("sent again") == preview.count("sent again: “Is this sharp?”") == 1
    agent.chat("!confirm")
    assert stored(root)[2].content == "Is this sharp?\n\n[image forgotten]"
    assert kept(root) == [TERN]


def test_the_bytes_of_an_image_are_not_taken_for_words(make_agent, root):
    make_agent().chat("Look.", attachments=[GULL])
    with Memory(root) as memory:
        assert memory.forget("IHDR") == []
