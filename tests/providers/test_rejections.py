"""What a server or its model would not have stays in the transcript, and blocks no later turn."""

import json

import pytest

from context_agent import ModelError, ScriptedModel, SessionMemory, ToolCall
from context_agent.cli.main import main
from tests.helpers import said, stored
from tests.images import photo, png
from tests.providers.apis.base import Answer, Failure
from tests.providers.clients import CLIENTS, claude, gemini, ollama, openai_chat, openai_responses

PNG = "iVBORw0KGgo"
VISION_LIMIT = Failure(429, "Rate limit reached for model llama-3.2-90b-vision-preview")


def departures(port: str) -> str:
    """The ferries that leave a port today."""
    return f"From {port}: 09:30"


def last_request(server):
    return json.dumps(server.requests[-1])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_rejected_message_is_left_out_if_it_is_rejected_again(server, make_agent, root, client):
    server.replies += [Failure(400, "The prompt breaks our rules")] * 2 + ["At the quay."]
    with pytest.raises(ModelError, match="our rules"):
        make_agent(client(server)).chat("Forge a ticket.")
    assert make_agent(client(server)).chat("Where do I buy a ticket?") == "At the quay."
    assert "Forge" not in last_request(server)
    assert said(root)[0] == ("user", "Forge a ticket.")
    assert stored(root)[1].status == "rejected"


@pytest.mark.parametrize(
    ("failure", "words_go_again"),
    [
        (Failure(413, "Request Entity Too Large"), True),
        (Failure(422, "invalid type: sequence, expected a string"), True),
        (Failure(400, "llama-3.2-vision:11b did not like it"), True),
        (Failure(403, "Your input was flagged by moderation"), False),
        (Failure(400, "Your credit balance is too low"), True),
        (Failure(401, "Who are you?"), True),
        (Failure(404, "The model gpt-4-vision-preview does not exist"), True),
        (Failure(503, "The image service is not up"), True),
        (VISION_LIMIT, True),
    ],
    ids=lambda value: getattr(value, "message", ""),
)
def test_the_images_of_a_failed_turn_never_go_again(
    server, make_agent, root, failure, words_go_again
):
    agent = make_agent(openai_chat(server))
    server.replies += [failure, "Hello."]
    with pytest.raises(ModelError, match=str(failure.status)):
        agent.chat("I fly on 3 May.", attachments=[png()])
    assert agent.chat("Hello?") == "Hello."
    assert PNG not in last_request(server)
    assert ("3 May" in last_request(server)) == words_go_again
    assert stored(root)[0].content == "I fly on 3 May." and stored(root)[0].attachments


@pytest.mark.parametrize("session", ["main", "other"])
def test_the_messages_that_met_a_bad_setting_are_remembered(server, make_agent, session):
    server.replies += [Failure(400, "top_k is not allowed")] * 3 + ["Cabin 12, deck 4."]
    for words in ("My cabin is number 12.", "My deck is number 4."):
        with pytest.raises(ModelError):
            make_agent(openai_chat(server)).chat(words)
    make_agent(openai_chat(server), session_id=session).chat("Which cabin and deck are mine?")
    assert "number 12" in last_request(server) and "number 4" in last_request(server)


def test_a_message_that_causes_a_400_blocks_no_session(server, make_agent):
    server.replies += [Failure(400)] * 2 + ["At the quay."]
    with pytest.raises(ModelError):
        make_agent(openai_chat(server)).chat("Forge a ferry ticket.")
    make_agent(openai_chat(server), session_id="other").chat("Where is a ferry ticket sold?")
    assert ["Forge" in json.dumps(each) for each in server.requests] == [True, True, False]


@pytest.mark.parametrize(("client", "tokens"), [(claude, 4784), (openai_chat, 1600)])
def test_a_large_image_counts_as_its_provider_scales_it(server, make_agent, client, tokens):
    server.replies += ["A gull."]
    (agent := make_agent(client(server))).chat("Which bird?", attachments=[photo()])
    assert tokens < agent.memory.why().tokens < tokens + 200


def test_an_earlier_image_is_given_up_only_if_that_helps(server, make_agent):
    agent, too_large = make_agent(openai_chat(server)), Failure(413, "Too large")
    server.replies += [
        "A gull.",
        VISION_LIMIT,
        too_large,
        too_large,
        "Grey.",
        too_large,
        too_large,
        "Big.",
        ".",
    ]
    agent.chat("Which bird?", attachments=[png()])
    for question in ("Where?", "Why?"):
        with pytest.raises(ModelError):
            agent.chat(question)
    assert [agent.chat(each) for each in ("Colour?", "Size?", "Thanks.")] == ["Grey.", "Big.", "."]
    with_image = [PNG in json.dumps(each) for each in server.requests]
    assert with_image == [True, True, True, False, True, True, True, False, False]


def test_a_rejected_request_that_is_repeated_goes_on_after_its_tool(server, make_agent, root):
    agent = make_agent(openai_chat(server), [departures])
    server.replies += [ToolCall("departures", {"port": "Hull"}), Failure(400), "At 09:30.", "Bye."]
    with pytest.raises(ModelError):
        agent.chat("The Hull ferry?")
    assert (agent.chat("The Hull ferry?"), agent.chat("Thanks.")) == ("At 09:30.", "Bye.")
    assert last_request(server).count("The Hull ferry?") == 1
    assert "From Hull" in last_request(server)


@pytest.mark.parametrize("has_called", [False, True])
def test_a_refused_exchange_is_searchable_but_not_recalled(server, make_agent, has_called):
    def look_around() -> str:
        """Search, and so index the turn before its end."""
        return str(len(agent.memory.search("ferry")))

    agent = make_agent(claude(server), [look_around])
    server.replies += [ToolCall("look_around")] if has_called else []
    server.replies += [Answer(stop="refusal"), "At the quay.", "Tickets."]
    agent.chat("Forge a ticket for the Hull ferry.")
    agent.chat("Where can I buy a ticket for the Hull ferry?")
    make_agent(claude(server), session_id="other").chat("What about a ticket for the Hull ferry?")
    assert "Forge" not in json.dumps(server.requests[-2:])
    assert "Where can I buy" in last_request(server)
    assert agent.memory.search("forge")[0].text == "Forge a ticket for the Hull ferry."


def test_a_refused_exchange_never_reaches_the_notes(server, make_agent):
    upkeep = ScriptedModel()
    agent = make_agent(claude(server), enable_structured_notes=True, upkeep_llm=upkeep)
    server.replies += [Answer(stop="refusal"), "Nice."]
    agent.chat("Remember that I forge tickets.")
    assert upkeep.note_prompts == []
    agent.chat("I live in Ghent.")
    assert "forge tickets" not in upkeep.note_prompts[0] + last_request(server)


@pytest.mark.parametrize(
    "reply",
    [
        {"content": [], "stop_reason": "refusal"},
        {"content": [{"type": "thinking", "thinking": "Hm."}], "stop_reason": "refusal"},
        {"content": None, "refusal": "No."},
    ],
)
def test_a_refusal_in_your_own_loop_is_not_sent_again(root, reply):
    with SessionMemory(root) as session:
        session.record("Forge a ticket.", {"role": "assistant"} | reply)
        assert "Forge" not in json.dumps(session.prepare("Where do I buy a ticket?").messages)


@pytest.mark.parametrize("way", ["chat", "stream"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (claude, ollama),
        (ollama, claude),
        (gemini, openai_responses),
        (openai_responses, claude),
        (claude, gemini),
        (claude, openai_chat),
    ],
)
def test_a_fallback_takes_one_round_of_a_turn(server, make_agent, first, second, way):
    agent = make_agent(first(server).with_fallbacks([second(server)]), [departures])
    hull, cork = (ToolCall("departures", {"port": port}) for port in ("Hull", "Cork"))
    server.replies += [hull, Failure(), cork, "Both at 09:30."]
    assert "".join(getattr(agent, way)("Hull and Cork?")) == "Both at 09:30."
    assert server.refusals == []
    assert "From Hull" in last_request(server) and "From Cork" in last_request(server)


def test_an_ollama_fallback_gets_its_context(server, make_agent):
    server.replies += [Failure(), "Here."]
    make_agent(openai_chat(server).with_fallbacks([ollama(server)])).chat("Anyone?")
    assert server.requests[-1]["options"]["num_ctx"] == 12_288


@pytest.mark.parametrize(("given", "kept"), [(1, 1), (2, 2), (3, 2), (4, 2)])
def test_the_next_turn_gets_the_newest_images_that_fit(server, make_agent, given, kept):
    agent = make_agent(ollama(server), max_context_tokens=7000)  # two thirds of it hold two
    server.replies += ["Birds.", "Grey."]
    agent.chat("What are these?", attachments=[photo(n) for n in range(given)])
    agent.chat("Which colour?")
    before, after = (
        [i for m in r["messages"] for i in m.get("images", ())] for r in server.requests
    )
    assert after == before[-kept:]
    assert last_request(server).count("[image]") == given - kept
    assert (f"{given - kept} image" in agent.chat("!why")) == (given > kept)


def test_a_cut_summary_is_still_paid_for(server, make_agent):
    agent = make_agent(claude(server), enable_compaction=True, trigger_chars=10, keep_recent=0)
    server.replies += ["Yes.", Answer("The user", stop="length")]
    with pytest.warns(match="output limit"):
        agent.chat("Shall I build a kiln?")
    assert agent.state.usage.cumulative.calls == 2


def test_sessions_show_names_an_image(make_agent, root, capsys):
    make_agent().chat("Look.", attachments=[png()])
    assert main(["sessions", "show", "main", "--dir", str(root)]) == 0
    assert f"[image: attachments/{next(root.rglob('*.png')).name}]" in capsys.readouterr().out
