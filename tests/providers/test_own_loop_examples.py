"""The own-loop examples run unchanged, as programs, with the providers' real clients."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from context_agent import FileSessionManager, Memory, ToolCall

EXAMPLES = Path(__file__).parents[2] / "examples"
FACT, QUESTION = "My ferry leaves from Ostend.", "Where does my ferry leave from?"


def run(example, session_id, message):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", EXAMPLES / example, session_id, message],
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    return done.stdout


def stored(session_id):
    return FileSessionManager().load_conversation(session_id)


def structured(text, *times):
    return json.dumps({"text": text, "departure_times": times})


def system_and_rest(request):
    if "system" in request:
        return request["system"], request["messages"]
    first, *rest = request["messages"]
    assert first["role"] in ("system", "developer")
    return first["content"], rest


@pytest.mark.parametrize(
    ("example", "reply_with"),
    [("openai_loop.py", structured), ("anthropic_loop.py", str), ("pydantic_ai_loop.py", str)],
)
def test_a_later_run_recalls_another_session_and_resumes_its_own(server, example, reply_with):
    Path(".context_agent").mkdir()
    Path(".context_agent/CONTEXT.md").write_text("Always use the 24-hour clock.")
    server.replies.extend(map(reply_with, ["Noted.", "From Ostend.", "Will do."]))

    assert run(example, "monday", FACT) == "Noted.\n"
    assert run(example, "friday", QUESTION) == "From Ostend.\n"
    assert run(example, "friday", "Remind me to pack.") == "Will do.\n"

    _, (system, (recalling,)), (_, resumed) = map(system_and_rest, server.requests)
    assert "24-hour clock" in system and FACT not in system
    assert FACT in recalling["content"] and recalling["content"].endswith(QUESTION)
    exchange = [("user", QUESTION), ("assistant", reply_with("From Ostend."))]
    assert [(message["role"], message["content"]) for message in resumed[:-1]] == exchange
    assert [(message.role, message.content) for message in stored("friday")] == [
        *exchange,
        ("user", "Remind me to pack."),
        ("assistant", reply_with("Will do.")),
    ]
    with Memory() as memory:
        assert [todo.text for todo in memory.todos()] == ["pack"]


def test_the_openai_loop_stores_its_tool_calls_and_can_resume_after_them(server):
    call = ToolCall("Departures", {"port": "Ostend"}, "call_1")
    answer, result = structured("Two today.", "09:30", "16:45"), "From Ostend: 09:30 and 16:45"
    server.replies.extend([call, answer, structured("At 16:45.")])

    assert run("openai_loop.py", "trip", "Any ferries from Ostend?") == "Two today.\n09:30\n16:45\n"

    first, second = server.requests
    assert first["tools"][0]["function"]["name"] == "Departures"
    assert first["response_format"]["json_schema"]["strict"] is True
    assert second["messages"][:-2] == first["messages"]
    assert second["messages"][-1] == {"role": "tool", "tool_call_id": "call_1", "content": result}
    asked, calling, returned, answered = stored("trip")
    assert (asked.content, list(calling.tool_calls)) == ("Any ferries from Ostend?", [call])
    assert (returned.role, returned.tool_call_id, returned.content) == ("tool", "call_1", result)
    assert (answered.role, answered.content) == ("assistant", answer)

    assert run("openai_loop.py", "trip", "And the later one?") == "At 16:45.\n"
    assert result in json.dumps(server.requests[-1]["messages"])


def test_the_readmes_three_lines_run(server):
    readme = (EXAMPLES.parent / "README.md").read_text(encoding="utf-8")
    program = re.search(r"(?s)## In your own loop.*?```python\n(.*?)```", readme)[1]
    with Memory() as memory:
        memory.remember("My ferry code is QX-4471")
    server.replies.append("It is QX-4471.")

    subprocess.run([sys.executable, "-c", program], check=True)

    assert "QX-4471" in server.requests[0]["messages"][-1]["content"]
    assert [each.content for each in stored("friday")] == [
        "What is my ferry code?",
        "It is QX-4471.",
    ]
