"""Regular expressions that are compiled on first use.

A coding agent starts a process for each prompt, and uses few of the package's patterns. So for one
at the top of a module, write `lazy_pattern(...)` in place of `re.compile(...)`, and
`lazy_regex(...)` in place of `regex.compile(...)`, with any flags inline.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, AnyStr, cast

if TYPE_CHECKING:
    import regex


class _LazyPattern:
    """Takes over each method of the compiled pattern when it is first asked for."""

    def __init__(self, pattern: str | bytes, build: Callable[[], object]) -> None:
        self.pattern = pattern
        self._build = build
        self._compiled: object = None

    def __getattr__(self, name: str) -> Any:
        self._compiled = self._compiled or self._build()
        value = vars(self)[name] = getattr(self._compiled, name)
        return value


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, lambda: re.compile(pattern, flags)))


def lazy_regex(pattern: str, **word_lists: Any) -> "regex.Pattern[str]":
    """For Unicode properties, which only the `regex` package has. It too is imported late."""

    def build() -> object:
        import regex

        return regex.compile(pattern, **word_lists)

    return cast("regex.Pattern[str]", _LazyPattern(pattern, build))
