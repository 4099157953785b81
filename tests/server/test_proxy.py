"""The proxy, through OpenAI's Python client."""

import base64
import json
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import openai
import pytest

from tests.server.harness import PATIENCE, UPSTREAM_KEY, Call, Failure, Paused, eventually

TOOLS = [{"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}]


def test_one_chat_is_recalled_in_another(ana, stream):
    reply = "A fine name\u2028for a ferret ✓"
    assert ana.say("My ferret is called Biscotti", reply=reply, stream=stream) == reply
    assert ana.transcripts() == [["My ferret is called Biscotti", reply]]
    ana.say("What is my ferret called?", stream=stream)
    assert "Biscotti" in ana.prompt


def test_the_client_keeps_its_prompt_its_history_and_its_fields(ana):
    ana.say("My ferret is called Biscotti")
    history = [
        {"role": "system", "content": "Talk like a pirate."},
        {"role": "user", "content": "Ahoy", "name": "ana"},
        {"role": "assistant", "content": "Arr.", "reasoning_content": "A greeting."},
        {"role": "user", "content": "What is my ferret called?"},
    ]
    fields = {"temperature": 0.25, "response_format": {"type": "json_object"}, "tools": TOOLS}
    answer = ana.create(*history, extra_body={"top_k": 3}, **fields)
    sent = dict(ana.requests[-1])
    system, *kept, last = sent.pop("messages")
    assert sent == fields | {"top_k": 3, "model": "mock", "user": ana.name}
    assert system["content"].startswith("Talk like a pirate.\n\n")
    assert kept == history[1:3]
    assert "Biscotti" in last["content"]
    assert last["content"].endswith("\n\nWhat is my ferret called?")
    assert answer.own == 1


def test_what_the_client_holds_is_not_added_again(ana):
    ana.say("My ferret is called Biscotti")
    ana.say("My ferret is called Biscotti", "Fine.", "Is that a good name for a ferret?")
    assert ana.prompt.count("Biscotti") == 1


@pytest.mark.parametrize(("size", "kept"), [(10, 1), (5_100_000, 0)])
def test_images_pass_through_whatever_their_size(ana, size, kept):
    data = base64.b64encode(b"GIF89a" + bytes(size)).decode()
    image = {"type": "image_url", "image_url": {"url": f"data:image/gif;base64,{data}"}}
    parts = [image, {"type": "text", "text": "Which bird is this?"}]
    ana.say({"role": "user", "content": parts})
    assert ana.requests[-1]["messages"][-1]["content"][-2:] == parts
    ((request, _),) = ana.sessions().values()
    assert (request.content, len(request.attachments)) == ("Which bird is this?", kept)


@pytest.mark.parametrize("headers", [None, {"X-Session-Id": "tides"}])
def test_a_tool_loop_is_one_turn(ana, stream, headers):
    ana.script += [Call("tide", {"port": "Brest"}), Call("tide", {"port": "Cork"}, "c2"), "At six."]
    messages = [{"role": "user", "content": "Remember that I sail. Tides?"}]
    fields = {"model": "mock", "user": ana.name, "tools": TOOLS, "extra_headers": headers}
    for _ in range(3):
        if stream:
            with ana.client.chat.completions.stream(messages=messages, **fields) as events:
                answer = events.get_final_completion()
        else:
            answer = ana.client.chat.completions.create(messages=messages, **fields)
        messages.append(reply := answer.choices[0].message)
        for call in reply.tool_calls or ():
            messages.append({"role": "tool", "tool_call_id": call.id, "content": "06:00"})
    (stored,) = ana.sessions().values()
    assert [m.content for m in stored[1:]] == ["", "06:00", "", "06:00", "At six."]
    assert [c.arguments["port"] for m in stored for c in m.tool_calls] == ["Brest", "Cork"]
    assert ana.requests[2]["messages"][:2] == ana.requests[0]["messages"]
    assert ana.notes() == ["I sail"]


def test_an_error_passes_through_and_stores_nothing(ana, stream):
    with pytest.raises(openai.RateLimitError, match="Slow down") as caught:
        ana.say("Hello there", reply=Failure(429, "Slow down"), stream=stream)
    assert caught.value.response.headers["retry-after"] == "7"
    assert ana.transcripts() == []


def test_the_upstream_gets_its_own_key_and_never_the_token(ana, upstream):
    ana.say("Hello there", headers={"Cookie": f"token={ana.token}"})
    assert [model.id for model in ana.client.models.list()] == ["mock"]
    assert all(f"Bearer {UPSTREAM_KEY}" in each for each in upstream.headers)
    assert ana.token not in str([upstream.headers, ana.requests])


def test_a_stream_that_the_client_leaves_is_recorded_as_far_as_it_got(ana):
    reply = Paused("Once upon", " a time")
    with ana.create("Tell a story", reply=reply, stream=True) as chunks:
        assert next(chunks).choices[0].delta.content == "Once upon"
    eventually(lambda: ana.transcripts() == [["Tell a story", "Once upon"]])
    reply.resume.set()
    ana.say("Tell a story", "Once", "Go on")
    (stored,) = ana.sessions().values()
    assert [m.status for m in stored] == [None, "interrupted", None, None]


def test_a_stream_that_the_upstream_breaks_off_is_an_error_and_is_recorded(ana):
    (reply := Paused("Once upon")).resume.set()
    with pytest.raises(openai.APIError, match="no whole answer"):
        ana.say("Tell a story", reply=reply, stream=True)
    assert ana.transcripts() == [["Tell a story", "Once upon"]]


def test_a_request_that_the_client_gave_up_on_is_dropped(ana, served, upstream, monkeypatch):
    arrived, may_answer, reply_to = threading.Event(), threading.Event(), upstream.reply_to

    def slowly(body):
        if body.get("user") == ana.name and not arrived.is_set():
            arrived.set()
            may_answer.wait(PATIENCE)
        return reply_to(body)

    monkeypatch.setattr(upstream, "reply_to", slowly)
    body = json.dumps({"user": ana.name, "messages": [{"role": "user", "content": "A slow one"}]})
    with closing(HTTPConnection(served.url.removeprefix("http://"), timeout=PATIENCE)) as client:
        client.request("POST", "/v1/chat/completions", body, dict(ana.http.headers))
        assert arrived.wait(PATIENCE)
    eventually(lambda: f"{ana.name} left before" in served.log)
    may_answer.set()
    ana.say("A quick one")
    assert ana.transcripts() == [["A quick one", "Fine."]]


def test_the_requested_model_takes_notes(ana, upstream, monkeypatch):
    note = {"action": "add", "text": "Keeps a tortoise", "quote": "i keep a tortoise"}
    monkeypatch.setattr(upstream, "take_notes", lambda text: [note] * ("tortoise" in text))
    ana.say("btw i keep a tortoise")
    assert eventually(ana.notes) == ["Keeps a tortoise"]


def test_commands_are_answered_here_and_reach_no_model(ana, stream):
    saved = ana.say("!remember The gate code is 5521", stream=stream)
    assert "5521" in ana.say("!notes", stream=stream)
    assert "not allowed" in ana.say("!session other", stream=stream)
    assert (ana.requests, ana.transcripts()) == ([], [])
    ana.say("Hello", "Fine.", "!remember The gate code is 5521", saved, "Thanks")
    assert "!remember" not in ana.prompt


def test_forgotten_text_does_not_come_back_with_the_history(ana):
    history = ["My locker opens with QX8841", "Fine.", "!forget QX8841"]
    ana.say(history[0])
    history += [ana.say(*history), "!confirm"]
    ana.say("Something in another chat")
    history += [ana.say(*history), "What now?"]
    assert history[-2] == "Erased for good."
    ana.say(*history)
    assert "What now?" in str(ana.transcripts())
    assert ana.http.post("/memory/forget", json={"text": "QX8841"}).json()["found"] == []


def test_confirm_erases_no_more_than_was_shown(ana):
    ana.say("!remember Locker QX8841 is mine")
    history = ["!forget QX8841", ana.say("!forget QX8841"), "!confirm"]
    ana.say("!remember QX8841 is also a flight")
    assert "also a flight" in ana.say(*history)
    assert len(ana.notes()) == 2


def test_a_confirm_that_was_refused_may_be_sent_again(ana):
    ana.say("!remember Locker QX8841 is mine")
    history = ["!forget QX8841", ana.say("!forget QX8841"), "!confirm"]
    ana.say("!remember QX8841 is also a flight")
    assert ana.say(*history, ana.say(*history), "!confirm") == "Erased for good."
    assert ana.notes() == []


@pytest.mark.parametrize("before", [None, "Hello", "!notes", "!tidy", "!confirm"])
def test_confirm_does_not_answer_another_chats_forget(ana, before):
    ana.say("!remember Locker QX8841 is mine")
    history = [before, ana.say(before)] if before else []
    shown = ana.say("!forget QX8841")
    assert "nothing to confirm" in ana.say(*history, "!confirm")
    assert ana.notes() == ["Locker QX8841 is mine"]
    assert ana.say("!forget QX8841", shown, "!confirm") == "Erased for good."


def test_confirm_carries_out_its_own_chats_tidy(ana):
    ana.say("!remember Likes figs")
    Path(ana.location, "NOTES.md").write_text("# NOTES\n\n- Likes figs\n- Likes figs\n")
    assert "Tidied" in ana.say("!tidy", ana.say("!tidy"), "!confirm")
    assert ana.notes() == ["Likes figs"]


@pytest.mark.parametrize("in_parts", [False, True])
def test_an_escaped_command_reaches_the_model_without_its_backslash(ana, in_parts):
    def asked(text):
        return {"role": "user", "content": [{"type": "text", "text": text}] if in_parts else text}

    ana.say(first := asked(r"\!important in CSS?"), reply=r"\!yes")
    ana.say(first, r"\!yes", asked(r"\!notes"))
    *_, earlier, reply, present = ana.requests[-1]["messages"]
    assert (earlier, reply["content"]) == (asked("!important in CSS?"), r"\!yes")
    assert "!notes" in str(present)
    assert r"\!notes" not in str(present)
    assert ana.transcripts() == [["!important in CSS?", r"\!yes", "!notes", "Fine."]]


def test_regenerating_an_undo_undoes_nothing_more(ana):
    history = []
    for text in ("!remember Likes figs", "!remember Likes quinces", "!undo"):
        history += [text, ana.say(*history, text)]
    ana.say(*history[:-1])
    assert ana.notes() == ["Likes figs"]
    ana.say(*history, "!undo")
    assert ana.notes() == []


def test_the_chat_goes_on_if_the_memory_fails(ana, served, stream):
    (served.directory / ana.name).write_text("a file, where the store should be")
    assert ana.say("A secret about walruses", reply="Still here.", stream=stream) == "Still here."
    assert f"nothing was recalled for {ana.name}" in served.log
    assert f"the turn was not recorded for {ana.name}" in served.log
    assert "walruses" not in served.log
    assert ana.http.get("/memory/notes").status_code == 503
