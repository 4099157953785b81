"""From bytes to text. A store is in UTF-8, and chardet names whatever else someone has saved."""

import codecs
from typing import NamedTuple

_CANDIDATES = (
    *(f"cp{n}" for n in (850, 852, 857, 866, 874, 932, 949, *range(1250, 1258))),
    *("big5hkscs", "euc-jp", "gb18030", "iso8859-2", "koi8-r", "mac-roman"),
    *("utf-16-le", "utf-16-be"),
)
"""What editors and shells save. Given all that it knows, chardet takes accents for rarer pages."""
_CLEAR_LEAD = 1.5
"""A few words give no confidence in any page, so what counts is the lead over other readings."""
_COMMONEST_BONUS = 1.3
"""Most files that are not Unicode are in Windows-1252."""
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Encoding(NamedTuple):
    """How to read a file, and how to write lines that go into it."""

    name: str = "utf-8"
    bom: bytes = b""
    guess: str | None = None
    """In a file whose encoding is in doubt, how the lines that are not UTF-8 are read."""

    @property
    def is_unicode(self) -> bool:
        return self.name.startswith("utf")

    def text_of(self, raw: bytes) -> str:
        body = raw.removeprefix(self.bom)
        if not self.guess:
            return body.decode(self.name, "replace")
        lines = body.splitlines(keepends=True)
        return "".join(x.decode("utf-8" if _is_utf8(x) else self.guess, "replace") for x in lines)


def encoding_of(raw: bytes, *, may_be_torn: bool = False) -> Encoding:
    """In a file that `may_be_torn`, a kill can have ended a line within a character."""
    for bom, name in _BOMS.items():
        if raw.startswith(bom):
            return Encoding(name, bom)
    if b"\0" in raw[:2]:  # UTF-16 without a BOM, or no text at all
        return Encoding(_likely_encodings(raw)[0])
    utf8 = Encoding(bom=codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b"")
    if _is_utf8(raw) or b"\0" in raw:
        return utf8
    # chardet sees only these lines, as a few foreign words drown among many English ones.
    lines = [line for line in raw.splitlines() if not line.isascii()]
    if all(_is_utf8(line, is_whole=not may_be_torn) for line in lines):
        return utf8
    foreign = [line for line in lines if not _is_utf8(line)]
    page, *rivals = _likely_encodings(b"\n".join(foreign))
    if utf8.bom or len(foreign) < len(lines) or page.startswith("utf"):
        return utf8._replace(guess=page)
    return Encoding(page, guess=page if rivals else None)


def _likely_encodings(sample: bytes) -> list[str]:
    """The likeliest, and then those that come near it but give another text."""
    import chardet

    ranked = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample),
        include_encodings=_CANDIDATES,
        compat_names=False,
    )
    scores = {each["encoding"] or "utf-8": each["confidence"] for each in ranked}
    if "cp1252" in scores:
        scores["cp1252"] *= _COMMONEST_BONUS
    least = max(scores.values()) / _CLEAR_LEAD
    readings: dict[str, str] = {}
    for name in sorted(scores, key=lambda name: -scores[name]):
        if scores[name] >= least:
            readings.setdefault(sample.decode(name, "replace"), name)
    return list(readings.values())


def _is_utf8(raw: bytes, *, is_whole: bool = True) -> bool:
    try:
        codecs.utf_8_decode(raw, "strict", is_whole)
    except UnicodeDecodeError:
        return False
    return True
