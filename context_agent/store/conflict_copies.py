"""Telling a sync tool's or an editor's copy of a file by its name.

A copy lies beside its original, and has the original's name with the tool's addition. Some tools
add what a person might too, as in `Chapter 2.md`. That makes a copy only of one of our own files.
"""

import re
from collections.abc import Collection, Container
from posixpath import basename, splitext

from context_agent.patterns import lazy_pattern
from context_agent.store import layout

_BREAK = lazy_pattern(r"[ ._(（\[-]")
_CONFLICT = "[ck]onfli[ckt]|конфл[иі]кт|競合|冲突|衝突|충돌"
_COPY = r"\b[ck][oó]p(?:y|i[aeo]?)\b|копи[яи]|копія|コピー|副本|複本|사본"
_BY_A_TOOL = lazy_pattern(
    rf"""[ ]?[(（] (?: (?=.*(?:{_CONFLICT})) .*(?:{_COPY}).*          # Dropbox, Nextcloud, Obsidian
                   | (?:SF)?conflict(?:ed)?[ ](?:\S+@\S+[ ])?\d{{4}}-\d\d-\d\d[\d ._-]*  # Seafile
                   | conflicted | (?:case|unicode[ ]encoding|whitespace)[ ]conflict
                ) [)）] (?:[ ]?\(\d+\))?
      | [ ]?(?-i:\[Conflict\]) (?:[ ]?\(\d+\))?                       # Google Drive
      | [._](?:sync-)?conflict-\d{{8}}-\d+(?:-\w+)?                   # Syncthing, ownCloud
      | _\w+_[a-z]{{3}}-\d\d-\d{{6}}-\d{{4}}_\w*Conflict\w*           # Synology
      | [._](?-i:BACKUP|BASE|LOCAL|REMOTE)[._]\d+                     # git mergetool
      | \.(?:bak|orig|conflict\d+)                                    # editors, rclone
      | -(?-i:(?:DESKTOP|LAPTOP)-(?=[A-Z]*\d)[A-Z\d]{{5,8}})(?:-\d+)? # OneDrive
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BY_A_TOOL_OR_A_PERSON = lazy_pattern(
    r"""[ ]\d{1,2} | [ ]?\(\d{1,2}\)                                  # iCloud, Google Drive
      | (?:[ ]-)?[ ]copy (?:[ ]\d+ | [ ]\(\d+\))?                     # Finder, Explorer
      | [ ]\((?:\S+[ ]){3,}\d{4}-\d\d-\d\d\)                          # Dropbox in any language
      | -(?:.+[ -])?(?:desktop-|laptop-|MacBook|iMac|Mac[ -]mini|Mac[ -]Studio|pc\b).*  # OneDrive
    """,
    re.IGNORECASE | re.VERBOSE,
)


def find_copies(paths: Collection[str], present: Container[str] | None = None) -> dict[str, str]:
    """The copies among the paths, each with its original, which is sought in `present` or there."""
    present = set(paths) if present is None else present
    splits: dict[str, list[tuple[str, str]]] = {}
    copies = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        if name not in splits:
            splits[name] = _splits(name)
        for original_name, addition in splits[name]:
            original = folder + slash + original_name
            if original in present and _makes_copy(addition, original):
                copies[path] = original
    return copies


def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a file's name as an original's name and an addition."""
    stem, suffix = splitext(name)
    return [(stem[: cut.start()] + suffix, stem[cut.start() :]) for cut in _BREAK.finditer(stem, 1)]


def _makes_copy(addition: str, original: str) -> bool:
    if _BY_A_TOOL.fullmatch(addition):
        return True
    return _is_our_file(original) and bool(_BY_A_TOOL_OR_A_PERSON.fullmatch(addition))


def _is_our_file(path: str) -> bool:
    """`course/Notes.md` is its owner's, though it is named like one of ours."""
    if basename(path) in (layout.SESSION_INFO, layout.AGENT_STATE):
        return True
    return layout.kind_of(path) is not None and not layout.is_owners_document(path)
