"""What `SessionMemory.prepare` returns."""

from functools import cached_property, partial

from context_agent.memory.report import PromptReport, cited_messages
from context_agent.models.model import ExternalModel
from context_agent.prompt.packing import Prompt
from context_agent.store.store import Store


class PreparedContext:
    """The prompt for one message, whole and in parts, in a form that every provider takes."""

    def __init__(self, prompt: Prompt, store: Store) -> None:
        plain = ExternalModel().adapt(prompt.request).messages
        self.messages = [{"role": message.role, "content": message.content} for message in plain]
        """The system message, the latest exchanges, then the message with what was recalled."""
        self.system = prompt.system
        """The part that seldom changes: the instructions, `CONTEXT.md` and the summary."""
        self.text = prompt.recalled
        """What was recalled for this message, to go before it."""
        self._report, self._store = prompt.report, store

    @cached_property
    def report(self) -> PromptReport:
        """What `!why` shows."""
        return self._report.with_origins(partial(cited_messages, self._store))
