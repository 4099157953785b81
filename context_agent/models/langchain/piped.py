"""Learning why a model stopped when its output is piped into a parser, which keeps only text."""

from typing import Any

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config

from context_agent.models.stops import EarlyStop, early_stop


class StopListener(BaseCallbackHandler):
    """Keeps the stop reason of the last model call in a run."""

    run_inline = True

    def __init__(self) -> None:
        self.stop: EarlyStop | None = None

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        for each in (each for answers in response.generations for each in answers):
            metadata = each.message.response_metadata if isinstance(each, ChatGeneration) else {}
            self.stop = early_stop((each.generation_info or {}) | metadata)

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        """The config with this listener, beside the callbacks of any run that encloses the call."""
        callbacks = ensure_config().get("callbacks")
        if isinstance(callbacks, BaseCallbackManager):
            callbacks = callbacks.copy()
            callbacks.add_handler(self)
        else:
            callbacks = [*(callbacks or ()), self]
        return {**config, "callbacks": callbacks}
