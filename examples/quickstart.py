"""Tell one session a fact, and see it reach the model in another."""

from context_agent import ContextAgent


def model(prompt: str) -> str:
    """Stands in for a real model, such as "local" or "openai:gpt-5.4-mini"."""
    return "Biscuit." if "Biscuit" in prompt and prompt.endswith("?") else "I see."


with ContextAgent(model, session_id="monday") as agent:
    agent.chat("My dog is called Biscuit.")

with ContextAgent(model, session_id="friday") as agent:
    print(agent.chat("What is my dog's name?"))
    print(agent.chat("!why"))
