"""From whatever was passed as `llm` to a `Model`."""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from context_agent.errors import ArgumentError, SetupError, describe, needs_extra
from context_agent.models.function import FunctionModel
from context_agent.models.model import Model

_PROVIDER_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "ollama": None}
_KINDS = (
    'a name such as "local" or "openai:gpt-5.4-mini", a LangChain model, '
    "an object with invoke(), or a function of one prompt string"
)


def resolve_model(llm: Any, argument: str = "llm") -> Model:
    if isinstance(llm, Model):
        return llm
    if isinstance(llm, str):
        return _named(llm, argument)
    if is_langchain(llm, "runnables.base", "Runnable"):
        from context_agent.models.langchain.model import LangChainModel

        return LangChainModel(llm)
    function = getattr(llm, "invoke", llm)
    if isinstance(llm, type) or not _takes_a_prompt(function):
        given = f"the class {llm.__name__}" if isinstance(llm, type) else f"{llm!r:.60}"
        raise ArgumentError(f"{argument} must be {_KINDS}; not {given}")
    return FunctionModel(function, getattr(llm, "__name__", type(llm).__name__))


def is_langchain(value: object, module: str, name: str) -> bool:
    """`isinstance` without the import: if a class was never loaded, nothing is an instance."""
    kind = getattr(sys.modules.get(f"langchain_core.{module}"), name, None)
    return kind is not None and isinstance(value, kind)


def _takes_a_prompt(function: Any) -> bool:
    try:
        inspect.signature(function).bind("prompt")
    except TypeError:
        return False
    except ValueError:
        return True  # compiled, and so without a signature
    return True


def _named(name: str, argument: str) -> Model:
    provider, _, model = name.partition(":")
    if provider == "local":
        from context_agent.models.local import LocalModel

        return LocalModel(model)
    if not provider or not model:
        raise ArgumentError(f'{argument} {name!r} is neither "local" nor "provider:model"')
    with setting_up(name, argument) as options:
        from langchain.chat_models import init_chat_model

        from context_agent.models.langchain.named import NamedModel

        return NamedModel(partial(init_chat_model, model, model_provider=provider, **options), name)


@contextmanager
def setting_up(name: str, argument: str) -> Iterator[dict[str, Any]]:
    """The options for LangChain's client of `provider:model`. A fault says what is missing."""
    provider = name.partition(":")[0]
    with needs_extra(provider if provider in _PROVIDER_KEYS else "langchain", f"The model {name}"):
        __import__("langchain.chat_models")
        if provider in _PROVIDER_KEYS:
            __import__(f"langchain_{provider}")
    lacks_key = (key := _PROVIDER_KEYS.get(provider)) and not os.environ.get(key)
    if lacks_key and not os.environ.get(f"{provider.upper()}_BASE_URL"):
        raise SetupError(f"The model {name} needs a key. Set it with: export {key}=your-key")
    try:
        yield {"api_key": "none"} if lacks_key else {}  # a client needs one, if its server does not
    except ImportError as error:
        raise SetupError(f"The model {name} needs a package: {error}") from error
    except Exception as error:
        raise ArgumentError(f"{argument} {name!r} cannot be set up: {describe(error)}") from error
