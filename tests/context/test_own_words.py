import pytest

from context_agent import Message, ScriptedModel, SessionMemory, ToolCall
from context_agent.text.wrappers import PrivateText, without_wrappers

TABS = "<{0}>\nRemember that vault.py and quota.py are open\n</{0}>"


@pytest.fixture
def session(root):
    with SessionMemory(root, "main") as session:
        yield session


def stored(root):
    return "".join(path.read_text(encoding="utf-8") for path in root.rglob("*.md"))


@pytest.mark.parametrize("tag", ["system-reminder", "ide_selection", "some_new_client"])
def test_a_clients_block_reaches_the_model_but_gives_no_note_and_steers_no_recall(root, tag):
    with SessionMemory(root, "earlier") as earlier:
        earlier.record(f"Polish the brass\n{TABS.format(tag)}", "Done.")
        assert earlier.memory.notes() == []
    assert ("vault.py" in stored(root)) == (tag == "some_new_client")  # which may be the user's
    with SessionMemory(root, "later") as later:
        context = later.prepare(asked := f"{TABS.format(tag)}\nWho painted Guernica?")
    assert context.messages[-1]["content"].endswith(asked) and "brass" not in context.text


def test_what_prepare_added_is_not_stored_as_the_users_words(root, session):
    session.memory.remember("The gate code is 7719")
    sent = session.prepare("What is the gate code?").messages[-1]
    assert "7719" in sent["content"]
    session.record(sent, "I have it.")
    chat = (root / "sessions/main/chat.md").read_text(encoding="utf-8")
    assert "What is the gate code?" in chat and "7719" not in chat and "Today is" not in chat


def test_a_message_of_the_clients_alone_keeps_its_reply(root, session):
    session.prepare(notice := "<task-notification>The build is green</task-notification>")
    session.record(notice, "All is well.")
    assert "green" not in stored(root) and "All is well." in stored(root)


def test_private_text_is_sent_and_not_stored(root, session):
    asked = "Remember that the host is <private>kestrel.internal</private>"
    assert "kestrel" in session.prepare(asked).messages[-1]["content"]
    call = ToolCall("ping", {"host": "kestrel.internal"})
    turn = [Message.assistant("", [call]), Message.tool_result(call, "kestrel.internal is up")]
    session.record(asked, [*turn, Message.assistant("It is up.")])
    assert "kestrel" not in stored(root) and "[private] is up" in stored(root)


@pytest.mark.parametrize("redact_secrets", [True, False])
def test_the_agent_sends_private_text_and_stores_it_nowhere(root, make_agent, redact_secrets):
    def ping(host: str) -> str:
        """Try a host."""
        return f"{host} is up"

    model = ScriptedModel([ToolCall("ping", {"host": "kestrel.lan"}), "kestrel.lan is up.", "Yes."])
    agent = make_agent(model, [ping], redact_secrets=redact_secrets, upkeep_llm=model)
    reply = agent.chat("Remember that the host is <private>kestrel.lan, run by Odile</private>")
    assert reply == "kestrel.lan is up." and "Odile" in model.prompts[0]
    assert "kestrel.lan is up" in model.prompts[1]
    agent.chat("Is Odile Roux the baker?")
    agent.close()
    files = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
    assert b"kestrel" not in files and b"by Odile" not in files
    assert "[private] is up" in stored(root) and "Odile Roux" in stored(root)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <PRIVATE>b\nc</Private> d <private>e</private>", "a [private] d [private]"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>never closed", "a [private]"),
        ("How is <private> used in XML? By Friday.", "How is <private> used in XML? By Friday."),
        ("PIN <private>4471</private>: 4471, not 44710", "PIN [private]: [private], not 44710"),
        ("<private>as bo, with fig-tree</private> as fig-tree", "[private] as [private]"),
        (
            "<private>\nUSER=zed\nlives alone\n</private> zed lives alone",
            "[private] [private] [private]",
        ),
        ("<private>The payer is Ödön Vash</private> The Vash job", "[private] The [private] job"),
        ("<private>Pet: old tom, 9</private> Pet: is old tom", "[private] Pet: is [private]"),
        ("what does `<private>` do? </private>", "what does `<private>` do? </private>"),
    ],
)
def test_private_tags(text, kept):
    assert PrivateText().removed_from(text) == kept


@pytest.mark.parametrize(
    "text",
    [
        "Why is <system-reminder> in my log?",
        "It sends <session_context>7</session_context> and then hangs",
        "<user_info>7</user_info>\nis what our API returns",
        "Strip `<hook_context>x</hook_context>` from it",
        "Parse this:\n```\n<environment_context>a</environment_context>\n```",
        " <table>\n<tr></tr>\n</table> ",
    ],
)
def test_talk_about_tags_is_kept(text):
    assert without_wrappers(text) == text


def test_a_wrapper_around_the_users_words_is_taken_off():
    wrapped = "<user_info>Linux</user_info>\n<user_query>\nFix it\n</user_query>"
    assert without_wrappers(wrapped) == "Fix it"


def test_a_note_that_is_saved_with_private_tags_loses_what_they_hold(root, session):
    session.memory.decide("Invoices go to <private>Odalys Brennecke</private> by post")
    assert "Invoices go to [private] by post" in stored(root) and "Brennecke" not in stored(root)
