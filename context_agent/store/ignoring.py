"""`.memoryignore`: the files that the owner keeps out of the memory, in gitignore's syntax."""

import re
import unicodedata
from contextlib import suppress

from context_agent.errors import Finding
from context_agent.store import layout

_WINDOWS_SEPARATOR = re.compile(r"(?<=[^\\])\\(?=\w|$|\*(?:\*|\.|$))")
_NO_PATTERN = "this line is no gitignore pattern, and leaves nothing out. Fix or delete it."


class IgnoreRules:
    """The patterns of a `.memoryignore`. As elsewhere in a store, case does not matter."""

    def __init__(self, text: str) -> None:
        self.problems: list[Finding] = []
        self._spec = None
        if not text.strip():
            return
        from pathspec import GitIgnoreSpec

        patterns = []
        for number, line in enumerate(text.split("\n"), 1):
            pattern = _as_git_reads_it(line)
            try:
                GitIgnoreSpec.from_lines([pattern], backend="simple")
                patterns.append(pattern)
            except (ValueError, re.error):
                self.problems.append(Finding(layout.IGNORE, number, _NO_PATTERN))
        self._spec = GitIgnoreSpec.from_lines(patterns, backend="simple")

    def excludes(self, path: str) -> bool:
        """The agent's four note files cannot be left out, or it could take no notes."""
        return not layout.is_note_file(path) and self._verdict(path) is True

    def includes(self, path: str) -> bool:
        """Whether a `!` pattern asks for this file."""
        return self._verdict(path) is False

    def _verdict(self, path: str) -> bool | None:
        return self._spec.check_file(_folded(path)).include if self._spec else None


def _as_git_reads_it(line: str) -> str:
    """Git would match nothing for an indented line, `./private` or `private\\diary.md`."""
    pattern = _WINDOWS_SEPARATOR.sub("/", line.replace("\xa0", " ").strip(" \t\ufeff"))
    return _folded(re.sub(r"^(!?)\./", r"\1/", pattern))


def _folded(text: str) -> str:
    with suppress(UnicodeError):  # in an ASCII locale, a file's name comes as escaped bytes
        text = text.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", text).lower()
