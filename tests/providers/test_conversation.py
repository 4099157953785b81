"""One conversation through every provider's real client. The server refuses what they refuse."""

import asyncio
import json

import pytest
from langchain_core.output_parsers import StrOutputParser

from context_agent import FileSessionManager, Message, ModelError, ToolCall
from tests.helpers import said, stored
from tests.images import png
from tests.providers.apis.base import THOUGHT, Answer, Failure
from tests.providers.clients import CLIENTS, claude, gemini, ollama, openai_chat, openai_responses

each_client = pytest.mark.parametrize("client", CLIENTS)
both_ways = pytest.mark.parametrize("way", ["chat", "stream"])


def departures(port: str = "Dover") -> str:
    """The ferries that leave a port today."""
    return f"From {port}: 09:30"


def look_up(port):
    return ToolCall("departures", {"port": port})


def say(agent, way, text, **options):
    if way == "achat":
        return asyncio.run(agent.achat(text, **options))
    return "".join(getattr(agent, way)(text, **options))


@each_client
@pytest.mark.parametrize("way", ["chat", "stream", "achat"])
def test_tools_a_failure_and_a_switch_of_model(server, make_agent, root, client, way):
    agent = make_agent(client(server), [departures])
    both = Answer("One moment.", (look_up("Ostend"), look_up("Calais")))
    server.replies += [both, look_up("Hull"), "All at 09:30."]
    assert say(agent, way, "Which ferries leave today?").endswith("All at 09:30.")
    assert all(f"From {port}" in json.dumps(server.requests[-1]) for port in ("Ostend", "Hull"))

    for question, script in [("Is it windy?", []), ("And Harwich?", [look_up("Harwich")])]:
        server.replies += [*script, Failure()]
        with pytest.raises(ModelError, match="unavailable"):
            say(agent, way, question)
    server.replies.append("Calm.")
    assert say(agent, way, "How is the sea?") == "Calm."

    for other in CLIENTS:
        agent.llm = other(server)
        server.replies += [look_up("Cork"), "At 09:30."]
        assert agent.chat("And from Cork?") == "At 09:30."
        assert all(words in json.dumps(server.requests[-1]) for words in ("windy", "From Hull"))
    assert server.refusals == []
    assert THOUGHT not in (root / "sessions/main/chat.md").read_text()


@each_client
def test_a_repeated_request_goes_on_after_its_tool(server, make_agent, root, client):
    server.replies += [look_up("Hull"), Failure(), look_up("Cork"), "Both at 09:30."]
    with pytest.raises(ModelError):
        make_agent(client(server), [departures]).chat("Hull and Cork?")
    assert make_agent(client(server), [departures]).chat("Hull and Cork?") == "Both at 09:30."
    assert "From Hull" in json.dumps(server.requests[-1])
    assert [role for role, _ in said(root)].count("user") == 1


@each_client
@pytest.mark.parametrize("tools", [[departures], []])
def test_any_transcript_makes_a_valid_request(server, make_agent, root, client, tools):
    foreign, again = ToolCall("web.run", {}, "functions.web.run:0"), ToolCall("f" * 90, "{", "c0")
    transcript = [
        Message.assistant("Welcome aboard."),
        Message.assistant("", [foreign]),
        Message.tool_result(foreign, ""),
        Message.user("Anyone there?"),
        Message.system("Be brief."),
        Message.user("Hello?", name="Mia Lind"),
        *[Message.assistant("", [again]), Message.tool_result(again, "Twice.")] * 2,
        Message.assistant(" "),
        Message.user("Still there?"),
        Message.assistant("", [look_up("nowhere")]),
    ]
    FileSessionManager(root).save_conversation("main", transcript)
    server.replies += ["Yes."]
    assert make_agent(client(server), tools).chat("Ahoy?") == "Yes."
    sent = json.dumps(server.requests[0])
    assert all(each.content.strip() in sent for each in transcript)


def test_calls_that_are_all_numbered_alike_get_their_own_results(server, make_agent):
    server.replies += [ToolCall("departures", {"port": p}, "call_0") for p in ("Hull", "Cork")]
    server.replies += ["Both."]
    assert make_agent(openai_chat(server), [departures]).chat("Hull and Cork?") == "Both."
    hull_call, hull, cork_call, cork = server.requests[-1]["messages"][-4:]
    assert (hull["tool_call_id"], "Hull" in hull["content"]) == ("call_0", True)
    assert hull_call["tool_calls"][0]["id"] == "call_0"
    assert cork_call["tool_calls"][0]["id"] == cork["tool_call_id"]


@pytest.mark.parametrize("client", [openai_responses, claude, gemini])
def test_long_results_leave_a_full_prompt_valid(server, make_agent, root, client):
    filler = [Message.user("the tide turns " * 60), Message.assistant("It does.")] * 20
    FileSessionManager(root).save_conversation("main", filler)

    def read_log(page: int) -> str:
        """A page of the ship's log."""
        return f"Page {page} says: " + "wind from the west " * 600

    agent = make_agent(client(server), [read_log], max_context_tokens=4000)
    server.replies += [*(ToolCall("read_log", {"page": n}) for n in range(7)), "Westerly."]
    assert agent.chat("What does the log say?") == "Westerly."
    assert server.refusals == []
    assert all(f"Page {n} says" in json.dumps(server.requests[-1]) for n in range(7))
    assert agent.memory.why().tokens <= 4000


@both_ways
def test_ollamas_thinking_goes_back_with_the_result(server, make_agent, way):
    server.replies += [look_up("Hull"), "At 09:30."]
    say(make_agent(ollama(server, reasoning=True), [departures]), way, "Hull?")
    assert server.requests[1]["messages"][-2]["thinking"] == THOUGHT


@both_ways
@pytest.mark.parametrize("client", [claude, openai_responses])
def test_thinking_is_kept_apart_from_the_reply(server, make_agent, client, way):
    server.replies += ["At 09:30."]
    assert say(agent := make_agent(client(server)), way, "When?") == "At 09:30."
    assert agent.state.conversation.thoughts == [THOUGHT]


@each_client
@both_ways
def test_a_cut_reply_says_so_and_is_marked(server, make_agent, root, client, way):
    server.replies += [Answer("The ferry leaves at", stop="length")]
    reply = say(make_agent(client(server)), way, "When?")
    assert reply == "The ferry leaves at\n\n[Stopped: the model reached its output limit.]"
    assert (stored(root)[-1].content, stored(root)[-1].status) == (reply, "truncated")


@pytest.mark.parametrize("way", ["chat", "stream", "achat"])
def test_a_cut_is_noticed_behind_a_parser(server, make_agent, way):
    server.replies += [Answer("It leaves at", stop="length"), "At 09:30."]
    agent = make_agent(claude(server) | StrOutputParser())
    assert say(agent, way, "When?").endswith("its output limit.]")
    assert say(agent, way, "When, again?") == "At 09:30."


@each_client
@both_ways
def test_a_call_of_a_name_that_the_api_refuses_gets_its_error(server, make_agent, client, way):
    server.replies += [ToolCall("web.run"), "I cannot browse."]
    assert say(make_agent(client(server), [departures]), way, "Browse.") == "I cannot browse."
    assert "unknown tool" in json.dumps(server.requests[-1])


@each_client
@both_ways
def test_a_cut_call_is_not_run(server, make_agent, client, way):
    removed = []

    def remove(pattern: str = "*") -> str:
        """Remove the bookings that match."""
        removed.append(pattern)
        return "Done."

    agent = make_agent(client(server), [remove])
    server.replies += [Answer(calls=(ToolCall("remove", {"pattern": "old-*"}),), stop="length")]
    assert "Its call of remove was not run" in say(agent, way, "Remove the old ones.")
    assert removed == []
    server.replies += ["Nothing is gone."]
    assert say(agent, way, "Is anything gone?") == "Nothing is gone."


@pytest.mark.parametrize("client", [each for each in CLIENTS if each is not ollama])
@both_ways
def test_a_refusal_says_so_and_is_not_sent_again(server, make_agent, root, client, way):
    agent = make_agent(client(server))
    server.replies += [Answer(stop="refusal"), "Sunny."]
    assert "[Stopped: the model refused" in say(agent, way, "Forge a ticket.")
    assert stored(root)[-1].status == "refused"
    assert say(agent, way, "How is the weather?") == "Sunny."
    assert "Forge" not in json.dumps(server.requests[-1])
    assert said(root)[0] == ("user", "Forge a ticket.")


@each_client
@both_ways
def test_an_image_reaches_the_model_now_and_in_the_next_turn(server, make_agent, client, way):
    server.replies += ["A gull.", "Grey."]
    say(make_agent(client(server)), way, "Which bird?", attachments=[png()])
    say(make_agent(client(server)), way, "Which colour?")
    for request in server.requests:
        assert json.dumps(request).count("iVBORw0KGgo") == 1
