"""Finding base64 in text. It means nothing to a search or a model, and one image fills a prompt."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_LEAST_IN_A_URI = 64
_LEAST_BARE = 1000
"""A shorter run may be a token or a key, which a model has to pass on."""
_LEAST_LINE = 40

_ALPHABET = f"{string.ascii_letters}{string.digits}+/_-"
_CHAR = r"(?:[A-Za-z0-9+/_-]|\\/|%2[BbFf])"  # JSON may escape a slash, and a URL a plus too
_BREAK = r"(?:[ \t]*+\r?\n[ \t>]*+|(?:\\r)?\\n)"
_PADDING = r"(?:=|%3[Dd]){1,2}"
_RUN = re.compile(
    r"(?P<uri>data:(?P<type>[\w.+-]{1,40}/[\w.+-]{1,80})?(?:;[\w.=-]{1,40}){0,4}?;base64,\s{0,8})?"
    rf"(?<![A-Za-z0-9+/_-])(?P<data>{_CHAR}{{{_LEAST_LINE},}}+"
    rf"(?:{_BREAK}{_CHAR}{{{_LEAST_LINE},}}+)*+"
    rf"(?:{_PADDING}|{_BREAK}{_CHAR}*+{_PADDING}|{_BREAK}(?:{_CHAR}{{4}})++(?=[)\"']))?)"
)
_AS_ONE_BYTE = bytes.maketrans(f"{_ALPHABET}\\%".encode(), b"x" * (len(_ALPHABET) + 2))


class Blob(NamedTuple):
    """Where base64 lies in a text, and what stands for it."""

    start: int
    end: int
    notice: str


def find_blobs(text: str) -> Iterator[Blob]:
    # Nearly all text has no long run, which this finds out far sooner than the pattern.
    if b"x" * _LEAST_LINE not in text.encode(errors="replace").translate(_AS_ONE_BYTE):
        return
    for run in _RUN.finditer(text):
        size = len(data := run["data"])
        if size >= _LEAST_IN_A_URI if run["uri"] else size >= _LEAST_BARE and _looks_encoded(data):
            yield Blob(*run.span(), f"[{run['type'] or 'base64'} data, {size} characters]")


def without_blobs(text: str) -> str:
    """The text with a short notice in place of each run of base64."""
    pieces, position = [], 0
    for blob in find_blobs(text):
        pieces += [text[position : blob.start], blob.notice]
        position = blob.end
    return "".join([*pieces, text[position:]]) if pieces else text


def _looks_encoded(run: str) -> bool:
    """Paths, hashes and gene sequences use the same characters, but not both cases so evenly."""
    sample = run[:_LEAST_BARE]
    upper, lower = (sum(map(test, sample)) for test in (str.isupper, str.islower))
    return upper > len(sample) / 4 and lower > 0 and any(map(str.isdigit, sample))
