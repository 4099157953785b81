"""Reaching the model under a Runnable's bindings, retries, fallbacks and pipes."""

from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable, RunnableWithFallbacks

AnyRunnable = Runnable[Any, Any]


def layers(runnable: AnyRunnable) -> Iterator[AnyRunnable]:
    """The Runnable and each that it wraps. The last is what gets the input."""
    yield runnable
    if name := _inner_field(runnable):
        yield from layers(vars(runnable)[name])


def first_step(runnable: AnyRunnable) -> AnyRunnable:
    return list(layers(runnable))[-1]


def models_in(runnable: AnyRunnable) -> Iterator[AnyRunnable]:
    """The first step, and that of each fallback which may get the input in its place."""
    yield first_step(runnable)
    for layer in layers(runnable):
        for fallback in layer.fallbacks if isinstance(layer, RunnableWithFallbacks) else ():
            yield from models_in(fallback)


def with_models(runnable: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each of `models_in` changed. The caller's object stays as it is."""
    if not (name := _inner_field(runnable)):
        return change(runnable)
    changes = {name: with_models(vars(runnable)[name], change)}
    if isinstance(runnable, RunnableWithFallbacks):
        changes["fallbacks"] = [with_models(each, change) for each in runnable.fallbacks]
    return runnable.model_copy(update=changes)


def with_fallback_inputs(runnable: Any, input_for: Callable[[AnyRunnable], Any]) -> Any:
    """A copy in which each fallback gets an input of its own, in place of the first model's."""
    if not (name := _inner_field(runnable)):
        return runnable

    def fed(fallback: AnyRunnable) -> Any:
        return (lambda _: input_for(fallback)) | with_fallback_inputs(fallback, input_for)

    changes = {name: with_fallback_inputs(vars(runnable)[name], input_for)}
    if isinstance(runnable, RunnableWithFallbacks):
        changes["fallbacks"] = [fed(each) for each in runnable.fallbacks]
    return runnable.model_copy(update=changes)


def reasons(model: AnyRunnable) -> bool:
    """Whether the model is known to reason before it calls a tool."""
    profile = (model.profile if isinstance(model, BaseChatModel) else None) or {}
    settings = (vars(model).get(key) for key in ("thinking", "reasoning"))
    return bool(profile.get("reasoning_output")) or any(settings)


def is_a(runnable: object, class_name: str) -> bool:
    """`isinstance` for a class whose package may not be installed."""
    return any(kind.__name__ == class_name for kind in type(runnable).__mro__)


def _inner_field(runnable: AnyRunnable) -> str | None:
    if isinstance(runnable, BaseChatModel | BaseLLM):
        return None
    names = ("bound", "runnable", "first", "default")
    return next((name for name in names if isinstance(vars(runnable).get(name), Runnable)), None)
