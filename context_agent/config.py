"""The agent's settings, checked when they are made."""

import math
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import tzinfo
from typing import Any, Literal

from context_agent.errors import ArgumentError
from context_agent.text.tokens import estimate_tokens

SYSTEM_PROMPT = (
    "You are a helpful assistant. Answer directly. When the user asks about their own life, give "
    "the answer from their notes, or else from their earlier words. Trust newer over older, and "
    "make nothing up."
)
ADDED_PROMPT = (
    "You have a long-term memory. Use what you recall when it helps, and trust newer over older. "
    "Do not invent memories."
)
"""In place of `SYSTEM_PROMPT`, for a caller who has instructions of its own."""


class Default(int):
    """Marks a number as the default, which a small model may lower, unlike one that was set."""


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    """The settings of a `ContextAgent`, a `SessionMemory` or a `MemoryMiddleware`."""

    system_prompt: str = SYSTEM_PROMPT
    """The instructions at the start of every prompt."""
    max_context_tokens: int = Default(8000)
    """The most that a whole request may hold."""
    token_counter: Callable[[str], int] = estimate_tokens
    """Counts the tokens of a text."""
    enable_retrieval: bool = True
    """Recall excerpts from the past before each turn."""
    recall_scope: Literal["all", "session"] = "all"
    """Whether other sessions are recalled too."""
    retrieval_top_k: int | None = None
    """The most excerpts in a prompt. None: as many as are relevant and fit."""
    embeddings: Any = None
    """Recall by meaning too: "local", "provider:model" or a LangChain `Embeddings`."""
    sources: Sequence[str | os.PathLike[str]] = field(default=(), repr=False)  # URLs hold passwords
    """Further folders or stores that are read and never written."""
    enable_structured_notes: bool = True
    """Take notes after each turn."""
    enable_compaction: bool = True
    """Fold older messages into the session's summary."""
    upkeep_llm: Any = None
    """A cheaper model for notes and summaries. None: the main one."""
    background_upkeep: bool = False
    """Return the reply before notes and the summary are done."""
    trigger_chars: int = 6000
    """How long the messages not yet summarised may grow."""
    keep_recent: int = 6
    """How many of the latest messages stay out of the summary."""
    summary_prefix: str = "[Prior conversation summary]"
    """The line above the summary in a prompt."""
    window_size: int = 20
    """The most recent exchanges in a prompt."""
    enable_skills: bool = True
    """Put skills in the prompt."""
    max_active_skills: int = 2
    """The most skills that are chosen for one request. Forced ones come on top."""
    skill_dirs: Sequence[str | os.PathLike[str]] = ()
    """Further folders of skills."""
    max_tool_iterations: int = 8
    """The most rounds of tool calls in a turn."""
    max_turn_seconds: float = 300
    """How long a turn may wait for the model and its tools."""
    allow_commands: bool | Collection[str] = True
    """Whether input may be a bang command, or the names of those that it may be."""
    redact_secrets: bool = True
    """Keep recognisable keys and tokens out of every file."""
    timezone: str | None = None
    """The user's time zone by its IANA name, such as "Europe/Lisbon". None: the system's."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type in (bool, str):
                wanted = "True or False" if each.type is bool else "a string"
                require(each.name, value, type(value) is each.type, wanted)
            elif each.type is int or (each.name == "retrieval_top_k" and value is not None):
                require_count(each.name, value, least=int(each.name not in _MAY_BE_ZERO))
        for name, (wanted, holds) in _RULES.items():
            require(name, getattr(self, name), holds(getattr(self, name)), wanted)
        require_embeddings(self.embeddings)
        require_sources(self.sources)
        zone_named(self.timezone)


def checked_config(config: AgentConfig | None) -> AgentConfig:
    require("config", config, isinstance(config, AgentConfig | None), "an AgentConfig")
    return config or AgentConfig()


def require(name: str, value: object, holds: object, wanted: str) -> None:
    if not holds:
        raise ArgumentError(f"{name} must be {wanted}, not {value!r:.80}")


def require_count(name: str, value: object, least: int = 1) -> None:
    holds = isinstance(value, int) and not isinstance(value, bool) and value >= least
    require(name, value, holds, f"a whole number of at least {least}")


def require_text(name: str, value: object) -> None:
    require(name, value, isinstance(value, str) and value.strip(), "a string that is not empty")


def require_embeddings(value: object) -> None:
    if isinstance(value, str):
        provider, _, model = value.partition(":")
        holds = value == "local" or bool(provider and model.strip())
    else:
        methods = (getattr(value, name, None) for name in ("embed_query", "embed_documents"))
        holds = value is None or (all(map(callable, methods)) and not isinstance(value, type))
    wanted = 'None, "local", "local:<repo or folder>", "provider:model" or a LangChain Embeddings'
    require("embeddings", value, holds, wanted)


def require_sources(value: object) -> None:
    """The error does not show the value, which may hold a password."""
    if not _all_of(value, str, os.PathLike):
        raise ArgumentError("sources must be a list of folders or postgresql:// URLs, even for one")


def zone_named(name: str | None) -> tzinfo | None:
    """None stands for the system's zone, as it does for `datetime`."""
    if name is None:
        return None
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, TypeError, ValueError) as error:
        raise ArgumentError(
            f'timezone must be an IANA name such as "Europe/Lisbon" or "UTC", not {name!r:.80}'
        ) from error


def _all_of(value: object, *kinds: type) -> bool:
    is_collection = isinstance(value, list | tuple | set | frozenset)
    return is_collection and all(isinstance(item, kinds) for item in value)  # type: ignore[attr-defined]


_MAY_BE_ZERO = {"keep_recent", "max_active_skills", "max_tool_iterations", "retrieval_top_k"}
_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "token_counter": ("a function from text to a number", lambda value: callable(value)),
    "recall_scope": ('"all" or "session"', lambda value: value in ("all", "session")),
    "skill_dirs": ("a list of folders", lambda value: _all_of(value, str, os.PathLike)),
    "max_turn_seconds": (
        "a number above 0",
        lambda value: type(value) in (int, float) and not math.isnan(value) and value > 0,
    ),
    "allow_commands": (
        "True, False or a set of command names",
        lambda value: isinstance(value, bool) or _all_of(value, str),
    ),
}
