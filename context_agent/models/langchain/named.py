"""A provider's model that was given by name, and so can be made again in a forked child.

Its client keeps connections open, and two processes that shared one could swap their replies.
"""

import sys
from collections.abc import Callable

from context_agent.models.langchain.model import LangChainModel
from context_agent.models.langchain.wrappers import AnyRunnable
from context_agent.models.model import ModelRequest, Reply
from context_agent.runtime.fork import ForkSafeLock, never_free, renew_after_fork
from context_agent.runtime.jobs import Job

_MODULES_THAT_CACHE_CLIENTS = (
    "langchain_anthropic._client_utils",
    "langchain_openai.chat_models._client_utils",
)


class NamedModel(LangChainModel):
    """Calls the chat model that `build` makes, and in a child of a fork one of the child's own."""

    def __init__(self, build: Callable[[], AnyRunnable], name: str) -> None:
        super().__init__(build(), name)
        self._build, self._lock = build, ForkSafeLock()
        self._is_inherited = False
        self._replacement: LangChainModel | None = None
        renew_after_fork(self._leave_client_to_parent)

    def job(self, request: ModelRequest) -> Job[Reply]:
        if not self._is_inherited:
            return super().job(request)
        with self._lock:
            self._replacement = self._replacement or LangChainModel(self._build(), self.name)
        return self._replacement.job(request)

    def _leave_client_to_parent(self) -> None:
        never_free(self._replacement or self)  # a client that is freed closes its connections
        self._is_inherited, self._replacement = True, None


def _drop_cached_clients() -> None:
    """These packages give every new model the same client, and have no public way to reset it."""
    for name in _MODULES_THAT_CACHE_CLIENTS:
        if module := sys.modules.get(name):
            for function in list(vars(module).values()):
                if hasattr(function, "cache_clear"):
                    function.cache_clear()


renew_after_fork(_drop_cached_clients)
