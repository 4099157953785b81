"""An agent as another's tool.

It brings its model, tools and settings, and works in the caller's store, in a session of its own
under `agents/<name>/`. It takes no notes, since its requests are a model's words, not the user's.
"""

from dataclasses import replace
from typing import Any

from context_agent import limits
from context_agent.agent.loop import take_turn
from context_agent.agent.turn import AgentSetup, AgentTurn
from context_agent.config import require_text
from context_agent.context.session_memory import SessionMemory
from context_agent.errors import LimitError
from context_agent.messages import Message
from context_agent.runtime.flow import Flow, blocking
from context_agent.sessions.checkpoint import ContextAggregator
from context_agent.text.display import snippet
from context_agent.tools.tool import BaseTool

_PARAMETERS = {
    "type": "object",
    "properties": {"task": {"type": "string", "description": "What to do, with all it needs."}},
    "required": ["task"],
}


class AgentTool(BaseTool):
    """Hands a task to an agent, and returns its answer."""

    def __init__(self, helper: AgentSetup, name: str, description: str) -> None:
        super().__init__(name, description, _PARAMETERS)
        self._helper = helper

    def run(self, arguments: dict[str, Any], host: AgentTurn) -> Flow[str]:
        yield from blocking(self.check, arguments)
        require_text("task", arguments["task"])
        if host.session.depth >= limits.AGENT_DEPTH:
            raise LimitError(f"sub-agents may be nested only {limits.AGENT_DEPTH} deep")
        setup = yield from blocking(self._open, host)
        # The name keeps the task from being recalled as something that the user said.
        task = Message.user(arguments["task"], name="calling agent")
        found = yield from take_turn(setup, task, streaming=False, parent=host)
        # The checkpoint gets the start of the answer, and the caller all of it.
        host.findings.add_context(self.name, snippet(host.session.store.redact(found), 600))
        report = ContextAggregator()
        report.add_context(self.name, found)
        return report.get_summary()

    def _open(self, host: AgentTurn) -> AgentSetup:
        helper = self._helper.session_memory
        config = replace(helper.config, upkeep_llm=helper.upkeep_model, background_upkeep=False)
        if host.scope:
            config = replace(config, recall_scope="session")
        session = host.session.sub_agent(self.name)
        opened = SessionMemory(host.memory, session, config, progress_callback=host.progress.step)
        opened.use_model(helper.model)
        return AgentSetup(opened, self._helper.toolbox)
