"""Your own loop on the Anthropic SDK.

pip install anthropic
export ANTHROPIC_API_KEY=…
python examples/anthropic_loop.py monday "My ferry leaves from Ostend."
python examples/anthropic_loop.py friday "Where does my ferry leave from?"
"""

import sys

from anthropic import Anthropic

from context_agent import SessionMemory

MODEL = "claude-sonnet-5-6"


def ask(client: Anthropic, session: SessionMemory, question: str) -> str:
    context = session.prepare(question)
    # Anthropic takes the system prompt as an argument, and not as a message.
    messages = [message for message in context.messages if message["role"] != "system"]
    response = client.messages.create(
        model=MODEL, max_tokens=4096, system=context.system, messages=messages
    )
    reply = "".join(block.text for block in response.content if block.type == "text")
    session.record(question, reply)
    return reply


if __name__ == "__main__":
    session_id, question = sys.argv[1:]
    with Anthropic() as client, SessionMemory(session_id=session_id) as session:
        print(ask(client, session, question))
