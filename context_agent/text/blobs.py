"""Finding base64 in text. It means nothing to a search or a model, and one image fills a prompt."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_LEAST_IN_A_URI = 64
_LEAST_BARE = 1000
"""A shorter run may be a token or a key, which a model has to pass on."""
_LEAST_LINE = 40
_LONGEST_PREFIX = 320

_ALPHABET = f"{string.ascii_letters}{string.digits}+/_-"
_PLAIN, _ESCAPED = "[A-Za-z0-9+/_-]", r"\\/|%2[BbFf]"  # as in JSON, and in a URL
_CHAR = f"(?:{_PLAIN}|{_ESCAPED})"
_LINE = f"(?={_CHAR}{{{_LEAST_LINE}}})(?:{_PLAIN}++|{_ESCAPED})++"
_BREAK = r"(?:[ \t]*+\r?\n[ \t>]*+|(?:\\r)?\\n)"
_PADDING = r"(?:=|%3[Dd]){1,2}"
_RUN = re.compile(
    r"(?P<uri>data:(?P<type>[\w.+-]{1,40}/[\w.+-]{1,80})?(?:;[\w.=-]{1,40}){0,4}?;base64,\s{0,8})?"
    rf"(?<!{_PLAIN})(?P<data>{_LINE}(?:{_BREAK}{_LINE})*+"
    rf"(?:{_PADDING}|{_BREAK}{_CHAR}*+{_PADDING}|{_BREAK}(?:{_CHAR}{{4}})++(?=[)\"']))?)"
)
_AS_ONE_BYTE = bytes.maketrans(f"{_ALPHABET}\\%".encode(), b"x" * (len(_ALPHABET) + 2))


class Blob(NamedTuple):
    """Where base64 lies in a text, and what stands for it."""

    start: int
    end: int
    notice: str


def find_blobs(text: str) -> Iterator[Blob]:
    # A byte for each character, in which a long run is found far sooner than the pattern could.
    outline, position = text.encode("ascii", errors="replace").translate(_AS_ONE_BYTE), 0
    while (start := outline.find(b"x" * _LEAST_LINE, position)) >= 0:
        if not (run := _RUN.search(text, max(position, start - _LONGEST_PREFIX))):
            return
        position, size = run.end(), len(data := run["data"])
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
