"""A pydantic-ai agent with this memory, in async code.

pip install "pydantic-ai-slim[openai]"
export OPENAI_API_KEY=…
python examples/pydantic_ai_loop.py monday "My ferry leaves from Ostend."
python examples/pydantic_ai_loop.py friday "Where does my ferry leave from?"
"""

import asyncio
import sys

from pydantic_ai import Agent, ModelMessage, ModelRequest, ModelResponse, TextPart

from context_agent import SessionMemory

MODEL = "openai-chat:gpt-5.4-mini"


def to_pydantic_ai(message: dict[str, str]) -> ModelMessage:
    if message["role"] == "user":
        return ModelRequest.user_text_prompt(message["content"])
    return ModelResponse(parts=[TextPart(message["content"])])


async def ask(agent: Agent, session: SessionMemory, question: str) -> str:
    context = await session.aprepare(question)
    *earlier, last = [message for message in context.messages if message["role"] != "system"]
    result = await agent.run(
        last["content"],
        instructions=context.system,
        message_history=[to_pydantic_ai(message) for message in earlier],
    )
    await session.arecord(question, result.output)
    return result.output


if __name__ == "__main__":
    session_id, question = sys.argv[1:]
    with SessionMemory(session_id=session_id) as session:
        print(asyncio.run(ask(Agent(MODEL), session, question)))
