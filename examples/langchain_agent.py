"""A LangChain agent that recalls in one thread what it was told in another.

It runs offline, with a stand-in that quotes its prompt. To use a real model, name one:

    python examples/langchain_agent.py openai:gpt-5.4-mini
"""

import sys

from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel
from langgraph.checkpoint.memory import InMemorySaver

from context_agent.integrations.langchain import MemoryMiddleware, MemoryRetriever


class QuotingModel(SimpleChatModel):
    """Answers a question with the line of its prompt that holds a booking code."""

    @property
    def _llm_type(self):
        return "quoting"

    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        prompt = messages[-1].text
        if not prompt.endswith("?"):
            return "Noted."
        quotes = [line for line in prompt.splitlines() if "code is" in line]
        return f"I recall: {quotes[0]}" if quotes else "I don't know."


agent = create_agent(
    sys.argv[1] if sys.argv[1:] else QuotingModel(),
    system_prompt="You are a travel agent.",
    middleware=[MemoryMiddleware(storage_dir="travel_memory")],
    checkpointer=InMemorySaver(),
)

for thread, text in [
    ("monday", "My ferry booking code is QX-4471."),
    ("friday", "What was my ferry booking code?"),
]:
    result = agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})
    print(f"[{thread}] {text}\n  {result['messages'][-1].text}")

for found in MemoryRetriever(storage_dir="travel_memory", k=2).invoke("QX-4471"):
    print(f"{found.id}: {found.page_content}")
