"""An agent as another's tool.

It brings its model, tools and settings, and works in the caller's store, in a session of its own
under `agents/<name>/`. It takes no notes, since its requests are a model's words, not the user's.
"""

from dataclasses import replace
from typing import Any

from context_agent import limits
from context_agent.agent.loop import take_turn
from context_agent.agent.turn import Turn
from context_agent.config import require_text
from context_agent.context.session_memory import Conversation
from context_agent.errors import LimitError
from context_agent.runtime.flow import Flow, blocking
from context_agent.sessions.checkpoint import ContextAggregator
from context_agent.store import layout
from context_agent.text.display import snippet
from context_agent.tools.tool import BaseTool

_PARAMETERS = {
    "type": "object",
    "properties": {"task": {"type": "string", "description": "What to do, with all it needs."}},
    "required": ["task"],
}


class AgentTool(BaseTool):
    def __init__(self, helper: Conversation, name: str, description: str) -> None:
        super().__init__(name, description, _PARAMETERS)
        self._helper = helper

    def run(self, arguments: dict[str, Any], host: Turn) -> Flow[str]:
        yield from blocking(self.check, arguments)
        require_text("task", arguments["task"])
        if host.session.folder.split("/")[2::2].count(layout.AGENTS) >= limits.AGENT_DEPTH:
            raise LimitError(f"sub-agents may be nested only {limits.AGENT_DEPTH} deep")
        conversation = yield from blocking(self._open, host)
        turn = Turn(conversation, arguments["task"], streaming=False, parent=host)
        found = yield from take_turn(turn)
        # The checkpoint gets the gist, and the caller all of it.
        host.findings.add_context(self.name, snippet(host.session.store.redact(found), 600))
        report = ContextAggregator()
        report.add_context(self.name, found)
        return report.get_summary()

    def _open(self, host: Turn) -> Conversation:
        helper, parent = self._helper, host.conversation
        scope = "session" if host.scope else helper.config.recall_scope
        config = replace(helper.config, recall_scope=scope, background_upkeep=False)
        folder = host.session.sub_agent(self.name).folder
        return Conversation(
            helper.model,
            helper.toolbox,
            config,
            host.memory,
            folder,
            parent.progress,
            helper.upkeep_model,
        )
