"""Reaching the model under a Runnable's bindings, retries, fallbacks and pipes."""

from collections.abc import Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable

AnyRunnable = Runnable[Any, Any]


def layers(runnable: AnyRunnable) -> Iterator[AnyRunnable]:
    """The Runnable and each that it wraps. The last is what gets the input."""
    yield runnable
    if name := _inner_field(runnable):
        yield from layers(vars(runnable)[name])


def first_step(runnable: AnyRunnable) -> AnyRunnable:
    return list(layers(runnable))[-1]


def with_settings(runnable: Any, **settings: Any) -> Any:
    """A copy in which the first step has these fields. The caller's object stays as it is."""
    name = _inner_field(runnable)
    changes = {name: with_settings(vars(runnable)[name], **settings)} if name else settings
    return runnable.model_copy(update=changes)


def is_a(runnable: object, class_name: str) -> bool:
    """`isinstance` for a class whose package may not be installed."""
    return any(kind.__name__ == class_name for kind in type(runnable).__mro__)


def _inner_field(runnable: AnyRunnable) -> str | None:
    if isinstance(runnable, BaseChatModel | BaseLLM):
        return None
    names = ("bound", "runnable", "first", "default")
    return next((name for name in names if isinstance(vars(runnable).get(name), Runnable)), None)
