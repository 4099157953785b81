"""Where the skills' files lie.

A file is known by its origin: its path in the store, or an absolute path if it lies elsewhere.
"""

import os
import posixpath
from contextlib import suppress
from pathlib import Path

from context_agent import limits
from context_agent.errors import ArgumentError, warn
from context_agent.store.backends.folder.listing import stamp_of
from context_agent.store.backends.folder.storage import FolderStorage
from context_agent.store.backends.storage import Stamp, Storage
from context_agent.store.formats.document import decode
from context_agent.store.layout import SKILLS

SKILL_FILE = "SKILL.md"

_FILES_NAMED = 30


def is_skill_file(path: str) -> bool:
    return posixpath.basename(path).lower() == SKILL_FILE.lower()


def markdown_in_store(storage: Storage) -> dict[str, Stamp]:
    """Without what lies deeper within a skill, where a SKILL.md is just a file of that one."""
    if root := storage.root:
        return markdown_in(str(root / SKILLS), SKILLS)
    listing = storage.list(SKILLS, suffix=".md")
    homes = {Path(path).parent for path in listing if is_skill_file(path)} - {Path(SKILLS)}
    return {p: stamp for p, stamp in listing.items() if homes.isdisjoint(Path(p).parent.parents)}


def markdown_in(top: str, label: str) -> dict[str, Stamp]:
    """By their origins, which start with `label`. Each turn asks, so it stops at each skill."""
    found, visited = {}, set()
    for parent, folders, names in os.walk(top, onerror=_warn_if_closed, followlinks=True):
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "node_modules")
        if parent != top and (own := list(filter(is_skill_file, names))):
            folders[:], names = [], own
        elif (real := os.path.realpath(parent)) in visited:  # links may lead in a circle
            folders[:], names = [], []
        else:
            visited.add(real)
        folder = label + parent[len(top) :].replace(os.sep, "/")
        for name in (each for each in names if each[0] != "." and each.lower().endswith(".md")):
            with suppress(OSError):  # a link that leads nowhere
                found[f"{folder}/{name}"] = stamp_of(Path(parent, name).stat())
    return found


def _warn_if_closed(error: OSError) -> None:
    if isinstance(error, PermissionError):
        warn(f"{error.filename}: skipped, as it cannot be listed: {error.strerror}")


class SkillFolder:
    """The folder of the SKILL.md at `origin`. A fault in reading it is a `StoreError`."""

    def __init__(self, storage: Storage, origin: str) -> None:
        self._storage, self._path = storage, origin
        if (path := Path(origin)).is_absolute():
            self._storage, self._path = FolderStorage(path.parent, create=False), path.name

    def read_skill(self) -> bytes | None:
        return self._storage.read(self._path)

    def files(self) -> dict[str, tuple[str, int]]:
        """Each file's stored path and size, by its path here. Links that lead out are absent."""
        root, folder = self._storage.root, posixpath.dirname(self._path)
        listing = self._storage.list(folder)
        # The SKILL.md may itself be a link into a vault: its text goes into the prompt in any case.
        contents = {SKILL_FILE: (self._path, listing.get(self._path, (0,))[0])}
        for path, stamp in sorted(listing.items()):
            inside = not root or (root / path).resolve().is_relative_to((root / folder).resolve())
            if inside and path != self._path:
                contents.setdefault(path[len(folder) :].lstrip("/"), (path, stamp[0]))
        return contents

    def read(self, path: str = SKILL_FILE) -> str:
        """The text of one of `files()`."""
        contents, wanted = self.files(), posixpath.normpath(str(path).replace("\\", "/"))
        found = contents.get(SKILL_FILE if wanted.lower() == SKILL_FILE.lower() else wanted)
        if found is None:
            named = ", ".join(list(contents)[:_FILES_NAMED])
            more = ", …" if len(contents) > _FILES_NAMED else ""
            raise ArgumentError(f"{path!r} is not a file of this skill. It has: {named}{more}")
        stored, size = found
        limits.check(wanted, size, limits.SKILL_BYTES, "bytes")
        document = decode(stored, self._storage.read(stored))
        if document.binary_line or document.text.startswith("%PDF-"):
            raise ArgumentError(f"{wanted} is not a text file")
        return document.text
