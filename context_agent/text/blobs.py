"""What means nothing to a search or a model: base64, and a terminal's escape codes."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from context_agent.errors import warn
from context_agent.patterns import lazy_pattern

_LEAST_IN_A_URI = 64
_LEAST_BARE = 1000
"""A shorter run may be a token or a key, which a model has to pass on."""
_LEAST_LINE = 40
_LONGEST_PREFIX = 320
_WRAP_WIDTHS = (60, 64, 70, 72, 76, 80)
"""Those of Ruby, PEM, OpenSSH, MIME and the like. Lines of another width are a list of ids."""
_SIGNATURES = (
    *("iVBORw0KGgo", "/9j/", "_9j_", "R0lGOD", "UklGR", "SUkqA", "PHN2Z", "PD94bW"),  # images
    *("JVBERi", "UEsDB", "H4sI", "T2dnUw", "SUQz", "ZkxhQ"),  # PDF, zip, gzip and sound
)
"""How files of the common formats start, once they are encoded."""

_ALPHABET = f"{string.ascii_letters}{string.digits}+/_-"
_PLAIN, _ESCAPED = "[A-Za-z0-9+/_-]", r"\\/|%2[BbFf]"  # as in JSON, and in a URL
_CHAR = f"(?:{_PLAIN}|{_ESCAPED})"
_LINE = f"(?={_CHAR}{{{_LEAST_LINE}}})(?:{_PLAIN}++|{_ESCAPED})++"
_BREAK = r"(?:[ \t]*+\r?\n[ \t>]*+|(?:\\r)?\\n)"
_PADDING = r"(?:=|%3[Dd]){1,2}"
_RUN = lazy_pattern(
    r"(?P<uri>data:(?P<type>[\w.+-]{1,40}/[\w.+-]{1,80})?(?:;[\w.=-]{1,40}){0,4}?;base64,\s{0,8})?"
    rf"(?<!{_PLAIN})(?P<data>{_LINE}(?:{_BREAK}{_LINE})*+"
    rf"(?:{_PADDING}|{_BREAK}{_CHAR}*+{_PADDING}|{_BREAK}(?:{_CHAR}{{4}})++(?=[)\"']))?)"
)
_AS_ONE_BYTE = bytes.maketrans(f"{_ALPHABET}\\%".encode(), b"x" * (len(_ALPHABET) + 2))

_CODE = r"(?:\[[0-?]{0,64}+[ -/]?[@-~]|\][^\a\x1b\n]{0,2000}+(?:\a|\x1b\\)|\([A-Z0-2])"
"""Colours and cursor moves; titles and links; the choice of a character set."""
_RAW = lazy_pattern(rf"\x1b{_CODE}")
_IN_JSON = lazy_pattern(rf"\\{{1,4}}u001[bB]{_CODE}")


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
        position, data = run.end(), run["data"]
        if not run["uri"]:
            yield from _bare_blobs(data, run.start())
        elif len(data) >= _LEAST_IN_A_URI:
            yield _blob(*run.span(), len(data), run["type"])


def without_blobs(text: str) -> str:
    """The text with a short notice in place of each run of base64, and no terminal colours."""
    text, pieces, position = without_colours(text), [], 0
    for blob in find_blobs(text):
        pieces += [text[position : blob.start], blob.notice]
        position = blob.end
    return "".join([*pieces, text[position:]]) if pieces else text


def without_colours(text: str, *, escaped: bool = False) -> str:
    """With `escaped`, also without those that are written as in JSON."""
    text = _RAW.sub("", text) if "\x1b" in text else text
    return _IN_JSON.sub("", text) if escaped and "u001" in text else text


def warn_of_blobs(message: str) -> None:
    """Tell the caller if the model is not going to get all of the user's message."""
    if notices := [blob.notice for blob in find_blobs(message)]:
        warn(
            f"the message holds what looks like base64, so the model gets {notices[0]} in its "
            "place; the transcript keeps all of it"
        )


def _blob(start: int, end: int, size: int, media_type: str | None = None) -> Blob:
    return Blob(start, end, f"[{media_type or 'base64'} data, {size} characters]")


def _bare_blobs(run: str, offset: int) -> Iterator[Blob]:
    """The whole run if it is one wrapped text, and otherwise each line that is long enough."""
    if len(run) < _LEAST_BARE:
        return
    lines = re.split(_BREAK, run)
    end = 0
    for part in [run] if len(lines) > 1 and _is_wrapped(lines) else lines:
        start = run.index(part, end)
        end = start + len(part)
        if len(part) >= _LEAST_BARE and _looks_encoded(part):
            yield _blob(offset + start, offset + end, len(part))


def _is_wrapped(lines: list[str]) -> bool:
    lines = [unquote(line).replace("\\/", "/") for line in lines]
    if lines[0].startswith(_SIGNATURES):
        return True
    widths = {len(line) for line in lines[1:-1]}  # the first may follow other words
    has_signs = any("+" in line or "=" in line for line in lines)  # which ids and paths lack
    return len(widths) == 1 and widths <= set(_WRAP_WIDTHS) and has_signs


def _looks_encoded(run: str) -> bool:
    """Paths, hashes and gene sequences use the same characters, but not both cases so evenly."""
    sample = run[:_LEAST_BARE]
    upper, lower = (sum(map(test, sample)) for test in (str.isupper, str.islower))
    return upper > len(sample) / 4 and lower > 0 and any(map(str.isdigit, sample))
