"""A WSGI application whose agent is opened, and used, before gunicorn forks its workers."""

import json
import os

from context_agent import AgentConfig, ContextAgent


def take_notes(prompt):
    """Notes the last user's message, which ends the prompt's list of them."""
    said = "I keep " + prompt.rpartition("I keep ")[2].partition(".")[0]
    return json.dumps({"changes": [{"action": "add", "kind": "note", "text": said, "quote": said}]})


agent = ContextAgent(
    lambda prompt: str(os.getpid()),
    storage_dir=os.environ["STORE"],
    session_id="main",
    config=AgentConfig(background_upkeep=True, upkeep_llm=take_notes, enable_compaction=False),
)
agent.chat("I keep ants.")


def application(request, start_response):
    reply = agent.chat(request["wsgi.input"].read().decode())
    start_response("200 OK", [])
    return [reply.encode()]
