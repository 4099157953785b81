"""A file as text, however its editor saved it, and the way back to bytes in the same style.

`Document.text` always ends its lines with `\\n`, and has as many lines as the file. Encoding a
changed text gives every unchanged line the bytes that it had.
"""

import codecs
import re
from dataclasses import dataclass, replace
from functools import cached_property

from context_agent.store.merge import matching_lines, split_lines

MERGE_MARKER = r"(?:<{7}|>{7}|\|{7})(?: .*)?$"

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]
_CODE_PAGES += ["cp874", "cp932", "gb18030", "cp949", "cp950", "koi8_r", "mac_roman", "cp850"]
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOISE = re.compile("[\x01-\x08\x0e-\x1a\ufffd]")
_CONFLICT = re.compile(r"^<{7}(?: .*)?$", re.MULTILINE)
_WESTERN = re.compile(r"[\0-\x7f\xa0\xa3\xa7\xa9\xab\xae\xb0\xb5\xb7\xbb-\xffœŒ€–—‘’“”„…•™¡²]*")


@dataclass(frozen=True)
class Document:
    path: str
    raw: bytes | None
    """None when there is no such file."""
    text: str = ""
    encoding: str = "utf-8"
    bom: bytes = b""
    newline: str = "\n"
    binary_line: int | None = None
    """The first line that is not text, if any. Such a file is read in part and never rewritten."""

    def problems(self) -> list[str]:
        found = []
        if self.binary_line:
            found.append(
                f"{self.path}:{self.binary_line}: binary content. Only its lines of text are read, "
                "and it is not rewritten. Save it as UTF-8 text, or move it out of the store."
            )
        if marker := self._conflict:
            line = self.text.count("\n", 0, marker.start()) + 1
            found.append(
                f"{self.path}:{line}: merge conflict. Both sides are read as true. "
                "Keep the right lines and delete the markers."
            )
        return found

    def encode(self, text: str) -> bytes:
        """The file's bytes if it held `text`. Raises UnicodeEncodeError if that does not fit."""
        old, new = split_lines(self.text), split_lines(text)
        kept, raw_lines = matching_lines(old, new), self._raw_lines()
        return self.bom + b"".join(
            raw_lines[kept[number]] if number in kept else self._encode(line)
            for number, line in enumerate(new)
        )

    def encode_addition(self, text: str) -> bytes:
        """The bytes that put `text` after the file's end, even if that end was torn."""
        unit = len("\n".encode(self.encoding))
        return b"\0" * (-len(self.raw or b"") % unit) + self._encode(text)

    @cached_property
    def _conflict(self) -> re.Match[str] | None:
        return _CONFLICT.search(self.text) if "<<<<<<<" in self.text else None

    def _encode(self, text: str) -> bytes:
        return text.replace("\n", self.newline).encode(self.encoding)

    def _raw_lines(self) -> list[bytes]:
        body = (self.raw or b"")[len(self.bom) :]
        if not self.encoding.startswith(("utf-16", "utf-32")):
            return body.splitlines(keepends=True)
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", body.decode(self.encoding, "replace"))
        return [line.encode(self.encoding) for line in lines]


def decode(path: str, raw: bytes | None) -> Document:
    if not raw:
        return Document(path, raw)
    bom, encoding = next(
        ((bom, name) for bom, name in _BOMS if raw.startswith(bom)), (b"", _wide_encoding(raw))
    )
    body = raw[len(bom) :] if bom else raw
    if encoding == "utf-8":
        encoding, text = _decode_narrow(body, certain=bool(bom))
    else:
        text = body.decode(encoding, "replace")
    newline = "\n"
    if "\r" in text:
        pairs = text.count("\r\n")
        counts = {"\r\n": pairs, "\n": text.count("\n") - pairs, "\r": text.count("\r") - pairs}
        newline = max(counts, key=counts.__getitem__)
        text = unify_line_ends(text)
    if b"\0" not in body or (nul := text.find("\0")) < 0:  # bytes are far quicker to search
        return Document(path, raw, text, encoding, bom, newline)
    lines = ("" if _NOISE.search(line) else line for line in text.replace("\0", "").split("\n"))
    first = text.count("\n", 0, nul) + 1
    return Document(path, raw, "\n".join(lines), encoding, bom, newline, first)


def decode_again(known: Document, path: str, raw: bytes) -> Document:
    """Like `decode`, but if `raw` is a known file with lines added, decodes only those.

    Decoding a growing transcript anew each turn is slow, and leaves a hole in the heap each time.
    """
    if (path, raw) == (known.path, known.raw):
        return known
    if known.raw and known.raw.endswith(b"\n") and raw.startswith(known.raw):
        added = decode(path, raw[len(known.raw) :])
        styles = {(each.encoding, each.newline, each.binary_line) for each in (known, added)}
        if styles == {("utf-8", "\n", None)} and added.text.encode() == added.raw:
            return replace(known, path=path, raw=raw, text=known.text + added.text)
    return decode(path, raw)


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(raw: bytes) -> str:
    """UTF-16 without a BOM shows itself by a zero in every other byte."""
    even, odd = raw[0:400:2].count(0), raw[1:400:2].count(0)
    if max(even, odd) > min(len(raw), 400) / 10 and min(even, odd) <= max(even, odd) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _decode_narrow(body: bytes, certain: bool) -> tuple[str, str]:
    try:
        return "utf-8", body.decode()
    except UnicodeDecodeError:
        if b"\0" in body:
            return "utf-8", body.decode(errors="replace")
    lines = [line.decode(errors="surrogateescape") for line in body.splitlines(keepends=True)]
    foreign = {n: _bytes_of(line) for n, line in enumerate(lines) if _UNDECODED.search(line)}
    native = sum(not line.isascii() for line in lines) - len(foreign)
    torn = {n for n, line in foreign.items() if _is_torn(line)}
    page = _guess_code_page(b"".join(line for n, line in foreign.items() if n not in torn))
    if not certain and len(foreign) - len(torn) > 4 * native:
        return page, body.decode(page, "replace")
    # UTF-8, but for lines that were cut off by a crash or added by a program with a code page.
    for n, line in foreign.items():
        lines[n] = line.decode("utf-8" if n in torn else page, "replace")
    return "utf-8", "".join(lines)


def _bytes_of(line: str) -> bytes:
    return line.encode(errors="surrogateescape")


def _is_torn(line: bytes) -> bool:
    """Whether this is UTF-8 that stops within a character, and not "café" in a code page."""
    line = line.rstrip(b"\r\n")
    try:
        whole, _ = codecs.utf_8_decode(line, "strict", False)
    except UnicodeDecodeError:
        return False
    return not whole.isascii() or not line[-1:].decode("cp1252", "replace").islower()


def _guess_code_page(sample: bytes) -> str:
    """Windows-1252 where that gives Western words: statistics misjudge a handful of accents."""
    sample = sample[:100_000]
    western = sample.decode("cp1252", "replace")
    if _WESTERN.fullmatch(western) and not re.search(
        r"[À-ÿ]{4}|[a-z][À-Þ]|[a-z][¡-¿][a-z]", western
    ):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else "cp1252"
