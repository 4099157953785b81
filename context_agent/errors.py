"""Everything that the package raises or warns of.

ContextAgentError
├── ArgumentError        the caller passed something unusable (also a ValueError and a TypeError)
│   └── LimitError       the input is past a stated limit
├── SetupError           a package, key or download is missing
├── ModelError           the model failed
└── StoreError           the store cannot be read or written
        └── DamagedFileError
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Self


class Finding(NamedTuple):
    """A problem at one line of a file."""

    path: str
    line: int
    problem: str
    """What is wrong, and how to fix it."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.problem}"


class ContextAgentError(Exception):
    """The base of every error that this package raises on purpose."""

    finding: Finding | None = None
    """The file, line and problem, if this is about one place in a file."""

    @classmethod
    def at(cls, path: str, line: int, problem: str) -> Self:
        finding = Finding(path, line, problem)
        error = cls(str(finding))
        error.finding = finding
        return error


class ArgumentError(ContextAgentError, ValueError, TypeError):
    """The caller passed something unusable. The message names it."""


class LimitError(ArgumentError):
    """The input is past one of the limits in `context_agent.limits`."""


class SetupError(ContextAgentError):
    """Something has to be installed or set first. The message gives the line to type."""


class ModelError(ContextAgentError):
    """The model failed. The original exception is the `__cause__`."""


class StoreError(ContextAgentError):
    """The store cannot be read or written."""

    reply: str | None = None
    """What the model answered, if the turn got that far before it could not be saved."""


class DamagedFileError(StoreError):
    """A bookkeeping file cannot be parsed."""


class ContextAgentWarning(UserWarning):
    """Something needs the owner's attention, but the work went on."""

    finding: Finding | None = None


_warning_prefix = ContextVar("warning_prefix", default="")


@contextmanager
def warnings_about(subject: str) -> Iterator[None]:
    """Start each warning in the block with whose it is, lest it be taken for the user's store's."""
    token = _warning_prefix.set(f"{subject}: ")
    try:
        yield
    finally:
        _warning_prefix.reset(token)


def warn(message: str | Finding) -> None:
    warning = ContextAgentWarning(f"{_warning_prefix.get()}{message}")
    warning.finding = message if isinstance(message, Finding) else None
    warnings.warn(warning, stacklevel=2)


def describe(error: BaseException) -> str:
    """Name an exception from someone else's code, whose message alone may be empty."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into the line that installs `extra`."""
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"{purpose} needs the {extra!r} extra ({error}). "
            f'Install it with: pip install "context-agent[{extra}]"'
        ) from error
