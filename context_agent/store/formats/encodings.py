"""From bytes to text. chardet names the encoding of whatever a person or another program saved."""

import codecs
from collections.abc import Callable
from typing import NamedTuple

from context_agent.patterns import lazy_pattern

_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{n}" for n in (874, 932, 949, *range(1250, 1258))),
    *("big5hkscs", "euc-jp", "gb18030", "koi8-r", "mac-roman"),
)
"""What editors save. Given all that it knows, chardet takes a few accents for DOS or EBCDIC."""
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_A_TEAR = lazy_pattern("[\udc80-\udcff](?![\udc80-\udcff]{0,2}(?:\r?\n|\\Z))")
"""A byte that is not UTF-8 in the middle of a line. A character that a kill has torn ends one."""


class Encoding(NamedTuple):
    """How to read a file, and how to write lines that go into it."""

    name: str = "utf-8"
    bom: bytes = b""
    is_sure: bool = True

    @property
    def is_unicode(self) -> bool:
        return self.name.startswith("utf")

    def text_of(self, raw: bytes) -> str:
        return raw[len(self.bom) :].decode(self.name, "replace")


Detect = Callable[[bytes], Encoding]


def encoding_of(raw: bytes) -> Encoding:
    import chardet

    found = chardet.detect(
        raw, max_bytes=len(raw) or 1, include_encodings=_CANDIDATES, compat_names=False
    )
    name = found["encoding"]
    if name in (None, "ascii"):  # neither says what new letters should be written in
        return Encoding()
    if name in ("utf-8-sig", "utf-16", "utf-32"):  # these codecs would put a BOM before each line
        return _by_bom(raw)
    if name in ("utf-16-le", "utf-16-be"):  # without a BOM, UTF-8 with stray NULs passes for these
        return Encoding(name, is_sure=b"\0" in raw[:2])
    # A few accents give no confidence in any page, so only a surprising reading is worth a warning.
    is_usual = raw.decode(name, "replace") == raw.decode("cp1252", "replace")
    return Encoding(name, is_sure=is_usual or found["confidence"] >= chardet.MINIMUM_THRESHOLD)


def encoding_of_ours(raw: bytes) -> Encoding:
    """For a file that we write, in UTF-8, and that a kill may tear, which chardet would garble.

    Once an editor has saved it otherwise, it is like any other file.
    """
    if (marked := _by_bom(raw)).bom:
        return marked
    text = raw.decode(errors="surrogateescape")
    has_code_page = text != marked.text_of(raw) and "\0" not in text and _NOT_A_TEAR.search(text)
    return encoding_of(raw) if has_code_page or text[:2] in ("#\0", "\0#") else marked


def _by_bom(raw: bytes) -> Encoding:
    marked = (Encoding(name, bom) for bom, name in _BOMS.items() if raw.startswith(bom))
    return next(marked, Encoding())
