"""An agent as another's tool.

It brings its model, tools and settings, and works in the caller's store, in a session of its own
under `agents/<name>/`. It takes no notes, since its requests are a model's words, not the user's.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from context_agent import limits
from context_agent.agent.loop import AgentLoop
from context_agent.config import require_text
from context_agent.context.conversation import Conversation
from context_agent.context.turn import Turn
from context_agent.errors import LimitError
from context_agent.messages import Message
from context_agent.runtime.flow import Flow, blocking
from context_agent.sessions.checkpoint import ContextAggregator
from context_agent.text.display import snippet
from context_agent.tools.tool import BaseTool
from context_agent.tools.toolbox import Toolbox

_PARAMETERS = {
    "type": "object",
    "properties": {"task": {"type": "string", "description": "What to do, with all it needs."}},
    "required": ["task"],
}


class AgentTool(BaseTool):
    """Hands a task to an agent, and returns its answer."""

    def __init__(
        self, helper: Conversation, toolbox: Callable[[], Toolbox], name: str, description: str
    ) -> None:
        super().__init__(name, description, _PARAMETERS)
        self._helper, self._toolbox = helper, toolbox

    def run(self, arguments: dict[str, Any], host: AgentLoop) -> Flow[str]:
        yield from blocking(self.check, arguments)
        require_text("task", arguments["task"])
        if host.turn.session.depth >= limits.AGENT_DEPTH:
            raise LimitError(f"sub-agents may be nested only {limits.AGENT_DEPTH} deep")
        conversation = yield from blocking(self._open, host.turn)
        # The name keeps the task from being recalled as something that the user said.
        turn = Turn(conversation, Message.user(arguments["task"], name="calling agent"))
        found = yield from AgentLoop(turn, self._toolbox(), streaming=False, parent=host).run()
        # The checkpoint gets the start of the answer, and the caller all of it.
        host.findings.add_context(self.name, snippet(turn.session.store.redact(found), 600))
        report = ContextAggregator()
        report.add_context(self.name, found)
        return report.get_summary()

    def _open(self, calling: Turn) -> Conversation:
        helper, caller = self._helper, calling.conversation
        config = replace(helper.config, background_upkeep=False)
        if caller.scope:
            config = replace(config, recall_scope="session")
        folder = calling.session.sub_agent(self.name).folder
        opened = Conversation(caller.memory, folder, config, caller.progress, helper.upkeep_model)
        opened.use_model(helper.model)
        return opened
