"""Your own loop on the OpenAI SDK, with a tool and structured output.

pip install openai
export OPENAI_API_KEY=…
python examples/openai_loop.py monday "My ferry leaves from Ostend."
python examples/openai_loop.py friday "When is my next ferry?"
"""

import sys

from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel

from context_agent import SessionMemory

MODEL = "gpt-5.4-mini"
MAX_ROUNDS = 5


class Departures(BaseModel):
    """List today's ferry departures from a port."""

    port: str

    def run(self) -> str:
        return f"From {self.port}: 09:30 and 16:45"


class Answer(BaseModel, extra="forbid"):
    text: str
    departure_times: list[str]


ANSWER_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "answer", "schema": Answer.model_json_schema(), "strict": True},
}


def ask(client: OpenAI, session: SessionMemory, question: str) -> Answer:
    context = session.prepare(question)
    turn = []  # what follows the question: tool calls, their results, and the answer
    for _ in range(MAX_ROUNDS):
        completion = client.chat.completions.create(
            model=MODEL,
            messages=[*context.messages, *turn],
            tools=[pydantic_function_tool(Departures)],
            response_format=ANSWER_FORMAT,
        )
        message = completion.choices[0].message
        if message.refusal:
            raise RuntimeError(f"The model refused: {message.refusal}")
        turn.append(message.to_dict())
        if not message.tool_calls:
            session.record(question, turn)
            return Answer.model_validate_json(message.content)
        for call in message.tool_calls:
            result = Departures.model_validate_json(call.function.arguments).run()
            turn.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise RuntimeError(f"The model gave no answer in {MAX_ROUNDS} rounds.")


if __name__ == "__main__":
    session_id, question = sys.argv[1:]
    with OpenAI() as client, SessionMemory(session_id=session_id) as session:
        answer = ask(client, session, question)
    print(answer.text, *answer.departure_times, sep="\n")
