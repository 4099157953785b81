"""What one provider needs: Anthropic's cache, Ollama's context, and models that can do less."""

import json

import pytest
from langchain_core.callbacks import BaseCallbackHandler

from context_agent import ArgumentError, FileSessionManager, Message, ModelError, ToolCall
from context_agent.cli.main import main
from tests.helpers import Chat, said
from tests.images import png
from tests.providers.apis.base import Answer, Failure
from tests.providers.clients import claude, ollama, openai_chat

LONG_TALK = [Message.user("the tide turns " * 100), Message.assistant("It does.")] * 20


def departures(port: str) -> str:
    """The ferries that leave a port today."""
    return f"From {port}: 09:30"


@pytest.mark.parametrize(
    "build",
    [
        lambda server: "anthropic:claude-sonnet-5-6",
        claude,
        lambda server: claude(server).with_retry(),
        lambda server: claude(server).bind(cache_control={"type": "ephemeral", "ttl": "1h"}),
    ],
)
def test_each_turn_reads_the_earlier_ones_from_claudes_cache(server, make_agent, root, build):
    agent = make_agent(build(server))
    (root / "CONTEXT.md").write_text("Always use the 24-hour clock.")
    server.replies += ["First.", "Second.", "Third."]
    for question in ("Which ferry?", "Which deck?", "Which cabin?"):
        agent.chat(question)
    first, second, third = server.anthropic.cache_hits
    assert first == []
    assert "24-hour clock" in second[-1]["text"]
    assert third[-1]["text"] == "First."


def test_each_round_reads_the_whole_request_before_it_from_the_cache(server, make_agent):
    server.replies += [*(ToolCall("departures", {"port": p}) for p in ("Hull", "Cork")), "Both."]
    make_agent(claude(server), [departures]).chat("Hull and Cork?")
    _, second, third = server.anthropic.cache_hits
    assert second[-1]["text"].endswith("Hull and Cork?")
    assert third[-1]["content"][0]["text"] == "From Hull: 09:30"


def test_no_cache_mark_reaches_a_fallback_of_another_provider(server, make_agent):
    server.replies += [Failure(), "Here."]
    model = claude(server).with_fallbacks([openai_chat(server)])
    assert make_agent(model).chat("Anyone?") == "Here."


@pytest.mark.parametrize("budget", [8000, 20_000])
@pytest.mark.parametrize(
    "build", [lambda server: "ollama:able", lambda server: ollama(server).with_retry()]
)
def test_ollama_is_asked_for_one_context_that_holds_the_budget(
    server, make_agent, root, build, budget
):
    FileSessionManager(root).save_conversation("main", LONG_TALK)
    agent = make_agent(build(server), max_context_tokens=budget, enable_structured_notes=True)
    server.replies += ["Noted.", '{"changes": []}']
    assert agent.chat("I live in Ghent.") == "Noted."
    for_reply, for_notes = (request["options"]["num_ctx"] for request in server.requests)
    assert for_reply == for_notes > budget


def test_a_context_that_the_caller_set_stays_and_bounds_the_prompt(server, make_agent, root):
    FileSessionManager(root).save_conversation("main", LONG_TALK)
    server.replies += ["It turns."]
    assert make_agent(ollama(server, num_ctx=2048, seed=7)).chat("The tide?") == "It turns."
    assert server.requests[0]["options"] == {"num_ctx": 2048, "seed": 7}


@pytest.mark.parametrize("way", ["chat", "stream"])
def test_a_model_that_refuses_tools_calls_them_in_text_from_then_on(server, make_agent, way):
    agent = make_agent(ollama(server, "plain"), [departures])
    call = '<tool_call>{"name": "departures", "arguments": {"port": "Hull"}}</tool_call>'
    server.replies += [call, "At 09:30.", "Bye."]
    assert "".join(getattr(agent, way)("From Hull?")) == "At 09:30."
    assert "From Hull: 09:30" in server.requests[-1]["messages"][-1]["content"]
    assert agent.chat("Thanks.") == "Bye."
    assert len(server.refusals) == 1


@pytest.mark.parametrize(
    ("message", "falls_back"),
    [
        ("tools param requires --jinja flag", True),
        ('"auto" tool choice requires --enable-auto-tool-choice to be set', True),
        ("No endpoints found that support tool use.", True),
        ("Function calling is not enabled for models/gemma-3-27b-it", True),
        ("Unsupported parameter: 'tools' is not supported with this model.", True),
        ("Invalid schema for function 'departures' in tools[0]", False),
        ("Rate limit reached", False),
    ],
)
def test_only_a_refusal_of_tools_leads_to_text_calls(server, make_agent, message, falls_back):
    agent = make_agent(openai_chat(server), [departures])
    server.replies += [Failure(400, message), "Yes."]
    if not falls_back:
        with pytest.raises(ModelError):
            agent.chat("Any ferries?")
    assert agent.chat("Any ferries?") == "Yes."
    assert ("tools" not in server.requests[-1]) == falls_back


def test_an_image_that_the_server_refuses_is_not_stored(server, make_agent, root):
    agent = make_agent(ollama(server, "plain"))
    with pytest.raises(ModelError, match="did not take the attached images"):
        agent.chat("Which bird?", attachments=[png()])
    assert (said(root), list(root.rglob("*.png"))) == ([], [])


def test_a_model_whose_profile_has_no_images_is_not_even_asked(server, make_agent):
    agent = make_agent(openai_chat(server, profile={"image_inputs": False}))
    with pytest.raises(ArgumentError, match="takes no images"):
        agent.chat("Which bird?", attachments=[png()])
    assert server.requests == []


def test_an_earlier_image_does_not_stop_a_model_that_takes_none(server, make_agent):
    agent = make_agent(claude(server))
    server.replies += ["A gull.", "Grey.", "Bye."]
    agent.chat("Which bird?", attachments=[png()])
    agent.llm = ollama(server, "plain")
    assert (agent.chat("Which colour?"), agent.chat("Thanks.")) == ("Grey.", "Bye.")
    assert "[image]" in json.dumps(server.requests[-1])
    assert len(server.refusals) == 1


def test_a_cut_summary_does_not_replace_the_whole_one(server, make_agent, root):
    agent = make_agent(claude(server), enable_compaction=True, trigger_chars=10, keep_recent=0)
    server.replies += ["Yes.", "The user builds a kiln.", "Yes.", Answer("The user", stop="length")]
    agent.chat("Shall I build a kiln?")
    with pytest.warns(match="summary was not updated.*output limit"):
        agent.chat("With firebrick?")
    assert "builds a kiln" in (root / "sessions/main/session_summary.md").read_text()


def test_a_trace_tells_replies_notes_and_summaries_apart(make_agent):
    runs = []

    class Tracer(BaseCallbackHandler):
        def on_chat_model_start(self, *_, name, tags, **__):
            runs.append((name, set(tags)))

    script = ["Noted.", '{"changes": []}', "The user lives in Ghent."]
    model = Chat(script=script, callbacks=[Tracer()], tags=["mine"])
    upkeep = {"enable_structured_notes": True, "enable_compaction": True}
    make_agent(model, trigger_chars=10, keep_recent=0, **upkeep).chat("I live in Ghent.")
    names = [f"context_agent:{purpose}" for purpose in ("reply", "notes", "summary")]
    assert runs == [(name, {name, "context_agent", "mine"}) for name in names]


def test_ask_attaches_images_and_names_one_that_it_cannot_read(server, root, tmp_path, capsys):
    (tmp_path / "gull.png").write_bytes(png())
    ask = ["ask", "--dir", str(root), "--model", "ollama:able", "Which bird?", "--attach"]
    server.replies += ["A gull."]
    assert main([*ask, str(tmp_path / "gull.png")]) == 0
    assert capsys.readouterr().out == "A gull.\n"
    assert len(server.requests[0]["messages"][-1]["images"]) == 1
    assert main([*ask, "tern.png"]) != 0
    assert "'tern.png' is not a file" in capsys.readouterr().err
