"""A file as text, however its editor saved it, and the way back to bytes in the same style.

`Document.text` always ends its lines with `\\n`, and has as many lines as the file. Encoding a
changed text gives every unchanged line the bytes that it had, so a wrong guess at a code page can
mislead the reader but cannot garble the file.
"""

import re
from collections import defaultdict
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

from context_agent.errors import Finding, StoreError
from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.formats.encodings import Encoding, encoding_of
from context_agent.store.formats.merge import common_ends, split_lines

MERGE_MARKER = r"(?:<{7}|>{7}|\|{7})(?: .*)?$"
ANY_MERGE_LINE = rf"(?:{MERGE_MARKER}|={{7}}$)"

_NOISE = lazy_pattern("[\x01-\x08\x0e-\x1a\ufffd]")
_CONFLICT = lazy_pattern(r"^<{7}(?: .*)?$", re.MULTILINE)
_LINE = lazy_pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_UTF8 = Encoding()

_BINARY = (
    "binary content. Only its lines of text are read, and it is not rewritten. "
    "Save it as UTF-8 text, or move it out of the store."
)
_CONFLICTED = "merge conflict. Keep the right lines and delete the markers."
_GUESSED = "not UTF-8, and read as {}, which may be wrong. Save the file as UTF-8."


class Document(NamedTuple):
    """A file's bytes, its text, and how the one was decoded into the other."""

    path: str
    raw: bytes | None
    """None when there is no such file."""
    text: str = ""
    encoding: Encoding = _UTF8
    newline: str = "\n"
    binary_line: int | None = None
    """The first line that is not text, if any. Such a file is read in part and never rewritten."""
    line_ends: int = 0
    conflict: int | None = None
    """The line on which the first merge conflict starts."""

    def problems(self) -> list[Finding]:
        found = []
        if self.binary_line:
            found.append(Finding(self.path, self.binary_line, _BINARY))
        if self.conflict:
            found.append(Finding(self.path, self.conflict, _CONFLICTED))
        if guess := self.encoding.guess:
            lines = enumerate(self._raw_lines(), 1)
            line = next(n for n, raw in lines if raw.decode(errors="ignore").encode() != raw)
            found.append(Finding(self.path, line, _GUESSED.format(guess)))
        return found

    def require_text(self) -> None:
        """Refuse a file with binary content, which must not be rewritten."""
        if self.binary_line:
            raise StoreError.at(self.path, self.binary_line, _BINARY)

    def encode(self, text: str) -> bytes:
        """The file's bytes if it held `text`: wholly in UTF-8, if `converts`."""
        return self._in_own_encoding(text) or text.replace("\n", self.newline).encode()

    def converts(self, text: str) -> bool:
        """Whether the text does not fit the file's code page."""
        return not self.encoding.is_unicode and self._in_own_encoding(text) is None

    def _in_own_encoding(self, text: str) -> bytes | None:
        if self.encoding == _UTF8 and self.raw == self.text.encode():
            return text.encode()
        with suppress(UnicodeError):
            return self._checked(self._with_lines(text, self.encoding.name), text)
        # Converting the old lines would make a guess final.
        return self._with_lines(text, "utf-8") if self.encoding.guess else None

    def _with_lines(self, text: str, encoding: str) -> bytes:
        """The bytes of the lines that stay, and the new ones in that encoding."""
        old, raw, new = split_lines(self.text), self._raw_lines(), split_lines(text)
        head, tail = common_ends(old, new)
        spellings = defaultdict(list)
        for n in reversed(range(head, len(old) - tail)):
            spellings[old[n]].append(raw[n])
        middle = [
            spellings[line].pop() if spellings.get(line) else self._encode(line, encoding)
            for line in new[head : len(new) - tail]
        ]
        lines = [*raw[:head], *middle, *raw[len(old) - tail :]]
        return self.encoding.bom + b"".join(self._kept_apart(lines))

    def encode_addition(self, text: str) -> bytes:
        """The bytes that put `text` after the file's end, even if that end was torn.

        Raises UnicodeError if the text does not fit the file's code page.
        """
        raw, unit = self.raw or b"", len("\n".encode(self.encoding.name))
        addition = b"\xfd" * (-len(raw) % unit) + self._encode(text, self.encoding.name)
        if not text.isascii() and not self.encoding.is_unicode:
            self._checked(raw + addition, self.text + text)
        return addition

    def _checked(self, raw: bytes, text: str) -> bytes:
        """New letters in a code page can change which page is guessed, and then be misread."""
        if not self.encoding.is_unicode and decode(self.path, raw).text != text:
            raise UnicodeError(f"the text would not read back from {self.encoding.name}")
        return raw

    def _encode(self, text: str, encoding: str) -> bytes:
        return text.replace("\n", self.newline).encode(encoding)

    def _kept_apart(self, lines: list[bytes]) -> list[bytes]:
        """Among mixed line ends, a CR and the LF of a blank line after it would be read as one."""
        cr, lf = "\r".encode(self.encoding.name), "\n".encode(self.encoding.name)
        return [
            cr + lf if line == lf and n and lines[n - 1].endswith(cr) else line
            for n, line in enumerate(lines)
        ]

    def _raw_lines(self) -> list[bytes]:
        body = (self.raw or b"")[len(self.encoding.bom) :]
        if not self.encoding.name.startswith(("utf-16", "utf-32")):
            return body.splitlines(keepends=True)
        lines = _LINE.findall(body.decode(self.encoding.name, "replace"))
        starts = list(
            accumulate((len(line.encode(self.encoding.name)) for line in lines), initial=0)
        )
        return [body[start:end] for start, end in pairwise([*starts[:-1], len(body)])]


def decode(path: str, raw: bytes | None) -> Document:
    if not raw:
        return Document(path, raw)
    encoding = encoding_of(raw, may_be_torn=layout.is_written_by_us(path))
    text, newline, binary_line = encoding.text_of(raw), "\n", None
    if "\r" in text:
        pairs = text.count("\r\n")
        counts = {"\r\n": pairs, "\n": text.count("\n") - pairs, "\r": text.count("\r") - pairs}
        newline = max(counts, key=counts.__getitem__)
        text = unify_line_ends(text)
    if b"\0" in raw and (nul := text.find("\0")) >= 0:  # bytes are far quicker to search
        binary_line = text.count("\n", 0, nul) + 1
        lines = text.replace("\0", "").split("\n")
        text = "\n".join("" if _NOISE.search(line) else line for line in lines)
    line_ends, conflict = text.count("\n"), conflict_line(text)
    return Document(path, raw, text, encoding, newline, binary_line, line_ends, conflict)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def conflict_line(text: str) -> int | None:
    """The line on which the first merge conflict starts."""
    marker = _CONFLICT.search(text) if "<<<<<<<" in text else None
    return text.count("\n", 0, marker.start()) + 1 if marker else None
