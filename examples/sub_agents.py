"""One agent hands a task to another, which keeps a session of its own under `agents/`."""

from context_agent import AgentConfig, ContextAgent, ScriptedModel, ToolCall


def count_sacks(item: str) -> int:
    """Count the sacks of an item."""
    return 2


auditor = ContextAgent(
    ScriptedModel([ToolCall("count_sacks", {"item": "flour"}), "Only two sacks are left."]),
    [count_sacks],
    config=AgentConfig(system_prompt="You check the store room, and report in one sentence."),
)
manager = ContextAgent(
    ScriptedModel([ToolCall("auditor", {"task": "Check the flour."}), "We need to order flour."]),
    [auditor.as_tool("auditor", "Checks what is in the store room.")],
)

with auditor, manager:
    print(manager.chat("Do we need to order anything?"))
    print(manager.chat("!checkpoint"))
