"""The real embedded model, in this process and behind llama-server."""

import subprocess
import sys

import pytest
from langchain_core.tools import tool

from context_agent.errors import ModelError
from context_agent.models.local import load_engine

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def engine():
    return load_engine()


def ask(engine, text):
    return list(engine.generate([{"role": "user", "content": text}]))


@pytest.mark.parametrize(
    ("note", "question", "fact"),
    [
        ("My dog is called Biscuit.", "What is my dog's name?", "Biscuit"),
        ("My locker code is 7777-1212.", "What is my locker code?", "7777-1212"),
        ("My sister is called 美咲.", "What is my sister called?", "美咲"),
    ],
)
def test_a_fact_is_copied_from_the_prompt(engine, note, question, fact):
    pieces = ask(engine, f"Notes:\n- {note}\n\n{question}")
    assert len(pieces) > 1
    assert fact in "".join(pieces)
    assert not {"\ufffd", "<"} & set("".join(pieces))


def test_a_reply_that_would_repeat_for_ever_is_ended(engine):
    reply = "".join(ask(engine, "Write the word ha 1000 times."))
    assert "ha ha ha" in reply
    assert len(reply.split()) < 100


def test_a_prompt_past_the_context_is_refused(engine):
    with pytest.raises(ModelError, match="exceeds the available context size of 8192"):
        ask(engine, "word " * 9000)


def test_it_loads_offline_and_exits_cleanly_in_the_middle_of_a_reply(engine):
    code = """
import socket, threading
def no_network(*_): raise AssertionError("the network was touched")
socket.socket.connect = socket.getaddrinfo = no_network
from context_agent.models.local import load_engine
stream = load_engine().generate([{"role": "user", "content": "Write a long story."}])
next(stream)
threading.Thread(target=list, args=[stream], daemon=True).start()
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


@tool
def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    return f"It is 17 degrees and foggy in {city}."


@pytest.mark.parametrize("streaming", [False, True])
def test_llama_server_calls_a_tool_and_answers_from_its_result(llama_url, streaming):
    from langchain_openai import ChatOpenAI

    chat = ChatOpenAI(base_url=llama_url, api_key="none", model="local", temperature=0)
    model = chat.bind_tools([get_weather])

    def reply(messages):
        if not streaming:
            return model.invoke(messages)
        first, *rest = model.stream(messages)
        assert len(rest) > 2
        return first + rest

    question = ("user", "Use the get_weather tool to get the weather in Oslo.")
    request = reply([question])
    [call] = request.tool_calls
    assert (call["name"], call["args"]) == ("get_weather", {"city": "Oslo"})
    answer = reply([question, request, get_weather.invoke(call)])
    assert "17 degrees" in answer.text
    assert not answer.tool_calls
