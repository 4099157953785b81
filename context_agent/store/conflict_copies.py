"""Telling a sync tool's or an editor's copy of a file from a document with a similar name.

A copy lies beside its original, and has the original's name with something added. Where that
addition could be a person's too, as in `Chapter 2.md`, the text decides.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Container, Iterator, Sequence
from posixpath import basename, splitext
from typing import NamedTuple

from context_agent.store import layout
from context_agent.store.formats.front_matter import read_front_matter

_BREAKS = " ._(（[-"
_BREAK = re.compile(f"[{re.escape(_BREAKS)}]")
_CONFLICT = "[ck]onfli[ckt]|конфл[иі]кт|競合|冲突|衝突|충돌"
_COPY = r"\b[ck][oó]p(?:y|i[aeo]?)\b|копи[яи]|копія|コピー|副本|複本|사본"
_BY_A_TOOL = re.compile(
    rf"""[ ]?[(（] (?: (?=.*(?:{_CONFLICT})) .*(?:{_COPY}).*          # Dropbox, Nextcloud
                   | (?:SF)?conflict(?:ed)?[ ](?:\S+@\S+[ ])?\d{{4}}-\d\d-\d\d[\d ._-]*
                   | conflicted | (?:case|unicode[ ]encoding|whitespace)[ ]conflict
                ) [)）] (?:[ ]?\(\d+\))?
      | [ ]?(?-i:\[Conflict\]) (?:[ ]?\(\d+\))?                       # Google Drive
      | [._](?:sync-)?conflict-\d{{8}}-\d+(?:-\w+)?                   # Syncthing, ownCloud
      | _\w+_[a-z]{{3}}-\d\d-\d{{6}}-\d{{4}}_\w*Conflict\w*           # Synology
      | [._](?-i:BACKUP|BASE|LOCAL|REMOTE)[._]\d+                     # git mergetool
      | \.(?:bak|orig|conflict\d+)
      | -(?-i:(?:DESKTOP|LAPTOP)-(?=[A-Z]*\d)[A-Z\d]{{5,8}})(?:-\d+)? # OneDrive
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LIKE_A_TOOL = re.compile(
    rf"""[ ]?[(（\[] (?: (?=.*(?:{_CONFLICT})) (?:\S+|.*(?:[ck]op[iyí]|\d).*)  # (conflicted copy)
                     | (?:[^\W\d][^ ]*[ ]){{3,}}\d{{4}}-\d\d-\d\d[\d ._-]*  # in any language
                  ) [)）\]] (?:[ ]?\(\d+\))?
      | [ ]?[._-].*(?:{_CONFLICT}).*\d{{4}}.* | [._](?:sync-)?conflict\w*
      | -(?-i:DESKTOP|LAPTOP)-\w+ | -(?:.+[ -])?(?-i:MacBook|iMac|Mac[ -]mini|Mac[ -]Studio).*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER_OR_DEVICE = re.compile(
    r" \d{1,2}| ?\(\d{1,2}\)|(?: -)? copy(?: \d+| \(\d+\))?|-(?:desktop|laptop)-\w+|-.*\bpc",
    re.IGNORECASE,
)
_BY_ANYONE = re.compile(r" \d{1,2}| copy\b.*| ?[(（\[].+[)）\]]|(?: - |[._-]).+", re.IGNORECASE)


class PossibleCopy(NamedTuple):
    path: str
    original: str
    is_certain: bool
    """Whether the name settles it. If not, ask `reads_like_copy`."""


def possible_copies(
    paths: Collection[str], present: Container[str] | None = None
) -> Iterator[PossibleCopy]:
    """Each file whose name is that of a file beside it, with an addition that a tool may make.

    The originals are sought in `present`, or else among the paths themselves.
    """
    present = set(paths) if present is None else present
    splits: dict[str, list[tuple[str, str]]] = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        if name not in splits:
            splits[name] = _splits(name)
        for original_name, addition in splits[name]:
            if (original := folder + slash + original_name) not in present:
                continue
            is_likely = _LIKE_A_TOOL.fullmatch(addition) or _NUMBER_OR_DEVICE.fullmatch(addition)
            if _BY_A_TOOL.fullmatch(addition) or (is_likely and _is_our_file(original)):
                yield PossibleCopy(path, original, True)
            elif is_likely or _BY_ANYONE.fullmatch(addition):
                yield PossibleCopy(path, original, False)


def named_after(original: str, sorted_paths: Sequence[str]) -> Iterator[str]:
    """The paths whose names start as that of a copy of this file would."""
    stem = splitext(original)[0]
    for mark in _BREAKS:
        start, end = (bisect_left(sorted_paths, stem + each) for each in (mark, chr(ord(mark) + 1)))
        yield from (path for path in sorted_paths[start:end] if "/" not in path[len(stem) :])


def reads_like_copy(text: str, original_text: str, original: str) -> bool:
    """Whether at least half of the text's lines are also in the original."""
    if _is_our_file(original):
        lines = [line for line in text.split("\n") if line.strip()]
    else:  # documents made from one template share their fields, headings and labels
        body = read_front_matter(text).body.split("\n")
        lines = [line for line in body if not line.startswith("#") and re.search(r"\w \w", line)]
        if _title(text) != _title(original_text):
            return False
    shared = set(original_text.split("\n"))
    return bool(lines) and 2 * sum(line in shared for line in lines) >= len(lines)


def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a file's name as an original's name and an addition."""
    stem, suffix = splitext(name)
    return [(stem[: cut.start()] + suffix, stem[cut.start() :]) for cut in _BREAK.finditer(stem, 1)]


def _title(text: str) -> str:
    title = re.search(r"^# .*", text, re.MULTILINE)
    return title[0] if title else ""


def _is_our_file(path: str) -> bool:
    """`course/Notes.md` is its owner's, though it is named like one of ours."""
    if basename(path) in (layout.SESSION_INFO, layout.AGENT_STATE):
        return True
    return layout.kind_of(path) is not None and not layout.is_owners_document(path)
