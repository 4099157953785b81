"""One call of the graph's model, through whatever middleware lies between it and ours.

That middleware may answer in the model's place: a guardrail with a notice, a retry with its last
error. Such a reply looks like any other, so only the model's own callbacks can tell.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

_listener: ContextVar[BaseCallbackHandler | None] = ContextVar("context_agent_call", default=None)
register_configure_hook(_listener, inheritable=True)


class ModelCall(BaseCallbackHandler):
    """A request for a flow to yield. Afterwards it says how the call went."""

    run_inline = True

    def __init__(self, handler: Callable[[Any], Any], request: Any) -> None:
        self._handler, self.request = handler, request
        self.response: Any = None
        self.was_answered = False
        """Whether the response is a model's."""
        self.error: Exception | None = None
        """What the call raised, or what the model raised before other middleware answered."""

    def run(self) -> None:
        with self._listening():
            self.response = self._handler(self.request)

    async def arun(self) -> None:
        with self._listening():
            self.response = await self._handler(self.request)

    def on_llm_end(self, *_: Any, **__: Any) -> None:
        self.was_answered, self.error = True, None

    def on_llm_error(self, error: BaseException, **_: Any) -> None:
        self.was_answered, self.error = False, error if isinstance(error, Exception) else None

    @contextmanager
    def _listening(self) -> Iterator[None]:
        token = _listener.set(self)
        try:
            yield
        except Exception as error:  # noqa: BLE001  (the middleware raises it again)
            self.was_answered, self.error = False, error
        finally:
            _listener.reset(token)
