"""Detecting a file's encoding.

Unicode is recognisable. A legacy code page can only be guessed, so a guess says whether it is sure.
Whatever is valid UTF-8 is read as UTF-8, line by line, since programs mix the two in one file.
"""

import codecs
import re
from typing import NamedTuple

from context_agent.caches import text_cache

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DOUBLE_BYTE = ("cp932", "gb18030", "cp949", "cp950")
_CODE_PAGES = (*(f"cp{n}" for n in range(1250, 1258)), "cp874", "koi8_r", "mac_roman", "cp850")
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257", "cp850", "mac-roman")
_READS_ALL = "mac_roman"
_SUPERSETS = {"big5": "cp950", "shift_jis": "cp932", "euc_kr": "cp949"}
_WESTERN = re.compile(
    r"[\0-\x7f\xa0\xa3\xa7\xa9-\xab\xae\xb0\xb1\xb5\xb7\xba-\xffœŒ€–—‘’“”„…•™¡²]*"
)
_NOT_WESTERN = re.compile(r"[À-ÿ]{3}|[a-z][À-Þ]|[a-z][¡-¿][a-z]")
_ONLY_ACCENTS = re.compile(
    rb"(?:[\0-\x7f]|(?<=[A-Za-z])[\x80-\xff]{1,2}|.(?=[A-Za-z])|[\x80-\xbf\xd7\xe0](?=[\0-\x7f]))*+"
)
"""Each high byte lies against a Latin letter, or is a lone sign or `à`."""
_NARROW_LINES = re.compile(rb"(?<=[\n -~]\0)([^\0]*[^\0\n]{4}\n)\xfd?(?=\Z|[\r\n]\0)")
"""What a shell's `>>` adds to a UTF-16 file, and the byte with which we even out its length."""
_SAMPLE_BYTES = 20_000


class Guess(NamedTuple):
    """How the lines that are not UTF-8 were read."""

    code_page: str
    is_sure: bool
    line: int


class Decoded(NamedTuple):
    text: str
    encoding: str
    """What new text is written in. It is a code page only if that is sure to be the file's."""
    bom: bytes = b""
    guess: Guess | None = None


def decode_bytes(raw: bytes) -> Decoded:
    marked = ((bom, name) for bom, name in _BOMS if raw.startswith(bom))
    bom, encoding = next(marked, (b"", _unmarked_encoding(raw)))
    body = raw[len(bom) :]
    if encoding == "utf-16-le":
        body = _NARROW_LINES.sub(_widened, body)
    try:
        return Decoded(body.decode(encoding), encoding, bom)
    except UnicodeDecodeError:
        if encoding != "utf-8" or b"\0" in body:
            return Decoded(body.decode(encoding, "replace"), encoding, bom)
    return _decode_by_line(body.splitlines(keepends=True), bom)


def _unmarked_encoding(raw: bytes) -> str:
    """UTF-16 without a BOM is recognised by a zero in every other byte, or by its heading."""
    if re.match(rb"[^\0]{2,400}?\n[\n\r -~]", raw) and raw[:2].isascii():
        return "utf-8"  # even if PowerShell has added lines in UTF-16
    even, odd = raw[0:400:2].count(0), raw[1:400:2].count(0)
    is_striped = max(even, odd) > min(len(raw), 400) / 10 and min(even, odd) <= max(even, odd) / 20
    if is_striped or raw.startswith((b"#\0 \0", b"\0#\0 ")):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _widened(lines: re.Match[bytes]) -> bytes:
    """Led by a NUL, which marks the file as one that is read in part and never rewritten."""
    return f"\0{lines[1].decode(errors='replace')}".encode("utf-16-le")


def _decode_by_line(lines: list[bytes], bom: bytes) -> Decoded:
    texts = [line.decode(errors="replace") for line in lines]
    foreign = {n for n, line in enumerate(lines) if texts[n].encode() != line}
    # A line or two that stop within a character were cut off by a crash.
    if not (whole := [n for n in sorted(foreign) if not _is_torn(lines[n])]):
        return Decoded("".join(texts), "utf-8", bom)
    page, is_sure = _guess_code_page(b"".join(lines[n] for n in whole)[:_SAMPLE_BYTES])
    guess = Guess(page, is_sure, whole[0] + 1)
    native = [text for n, text in enumerate(texts) if n not in foreign and not text.isascii()]
    # A short word in a double-byte page can be valid UTF-8 by chance, but hardly of wide letters.
    by_chance = page in _DOUBLE_BYTE and 4 * len(native) < len(whole)
    all_foreign = not native or (by_chance and max("".join(native)) < "\u0800")
    if is_sure and all_foreign and not bom:
        return Decoded("".join(line.decode(page, "replace") for line in lines), page, bom, guess)
    for n in whole:
        texts[n] = lines[n].decode(page, "replace")
    return Decoded("".join(texts), "utf-8", bom, guess)


def _is_torn(line: bytes) -> bool:
    """Whether this is UTF-8 that stops within a character, and not "café" in a code page."""
    line = line.rstrip(b"\r\n")
    try:
        whole, length = codecs.utf_8_decode(line, "strict", False)
    except UnicodeDecodeError:
        return False
    is_word = re.search(
        rb"(?:[A-Za-z][\xe0-\xf4]|[A-Z][\xc2-\xde]|[A-Za-z]\xdf| \xe0)\Z", line[-2:]
    )
    return not whole.isascii() or length < len(line) - 1 or not is_word


@text_cache(maxsize=64)
def _guess_code_page(sample: bytes) -> tuple[str, bool]:
    """The likeliest page, and whether no other reading comes near."""
    import chardet

    pages = [page for page in _CODE_PAGES + _DOUBLE_BYTE if _reading(sample, page)]
    scores: dict[str | None, tuple[float, str]] = {}
    for found in chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=pages, no_match_encoding=_READS_ALL
    ):  # best first; pages that read the sample alike are one candidate
        name = codecs.lookup(found["encoding"] or _READS_ALL).name
        page = _SUPERSETS.get(name, name)
        scores.setdefault(_reading(sample, page), (found["confidence"], page))
    scores.pop(None, None)
    (best, page), (second, _), *_ = *scores.values(), (0.0, _READS_ALL), (0.0, _READS_ALL)
    is_clear = best > 1.4 * second
    # A handful of accents is too little for statistics, and is most often Windows-1252.
    western = _reading(sample, "cp1252") or "\x81"
    score = scores.get(western, (0.0,))[0]
    looks_western = _WESTERN.fullmatch(western) and not _NOT_WESTERN.search(western)
    if looks_western and page not in _LATIN and re.search(rb"[a-z][\xe0-\xff][a-z]", sample):
        return "cp1252", True  # no word changes its script in the middle
    if looks_western and (score == best or best < 0.08 or not is_clear):
        return "cp1252", score >= best / 2
    if looks_western and page not in _LATIN + _DOUBLE_BYTE and _ONLY_ACCENTS.fullmatch(sample):
        return "cp1252", False  # text in another script would have words of it
    return page, is_clear


def _reading(sample: bytes, page: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(page)().decode(sample)
    except UnicodeDecodeError:
        return None
