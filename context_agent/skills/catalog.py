"""Every skill that an agent can use, kept in step with the files.

A file is read again only when its stamp changes, and a problem is reported once for each version of
the file. While nothing changes, `skills()` returns the same mapping.
"""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from context_agent import limits
from context_agent.errors import ArgumentError, Finding, StoreError, warn
from context_agent.runtime.fork import ForkSafeLock
from context_agent.skills.bundled import bundled_folder, read_bundled_header
from context_agent.skills.skill import Skill, canonical, parse_skill, skip_finding
from context_agent.skills.sources import (
    SKILL_FILE,
    Source,
    is_skill_file,
)
from context_agent.store.backends.storage import Stamp
from context_agent.store.formats.document import decode
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.known_encodings import cached_encoding_of
from context_agent.store.layout import SKILLS
from context_agent.store.store import Store

_FILES_NAMED = 30

_Problem = tuple[Finding | str, int]
"""What to warn of, and the version of the file that it is about."""


class _File(NamedTuple):
    source: Source
    path: str

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def name(self) -> str:
        """The skill's name as its folder gives it."""
        return canonical(Path(self.source.label, self.folder).name)

    @property
    def origin(self) -> str:
        return f"{self.source.label}/{self.path}"


class _Loaded(NamedTuple):
    stamp: Stamp
    version: int
    """Identifies the content. A stamp can change while the content stays the same."""
    skill: Skill | None = None
    problem: Finding | str = ""


class Catalog:
    """The skills on offer: bundled, in `skill_dirs` and in the store. A later source overrides."""

    def __init__(self, store: Store, skill_dirs: Sequence[str | os.PathLike[str]] = ()) -> None:
        folders = [bundled_folder(), *map(_folder, skill_dirs)]
        self._sources = [*map(Source, folders), Source(store.storage)]
        self._listings: list[Mapping[str, Stamp]] = []
        self._loaded: dict[_File, _Loaded] = {}
        self._files: dict[str, _File] = {}
        self._skills: Mapping[str, Skill] = MappingProxyType({})
        self._detect = partial(cached_encoding_of, store.storage)
        self._reported: set[_Problem] = set()
        self._lock = ForkSafeLock()

    def skills(self) -> Mapping[str, Skill]:
        """The skills as their files stand now, in the order of their names."""
        with self._lock:
            listings = [source.scan() for source in self._sources]
            if listings != self._listings:
                problems = self._reload(listings) + self._resolve_names()
                self._listings = listings
                self._report(problems)
            return self._skills

    def find(self, name: str) -> Skill:
        """The skill of this name, in which case and `_` for `-` do not matter."""
        skills = self.skills()
        if skill := skills.get(wanted := canonical(str(name))):
            return skill
        import difflib

        nearest = [known for known in skills if wanted and wanted in known]
        nearest += difflib.get_close_matches(wanted[:100], skills, n=1, cutoff=0)
        hint = f" The nearest is {nearest[0]}." if nearest else ""
        raise ArgumentError(f"Unknown skill {name!r}.{hint}")

    def files(self, name: str) -> list[str]:
        """The paths in a skill's folder, SKILL.md first. Hidden files and links out are absent."""
        return list(_files_in_skill(self._file_of(name)))

    def read(self, name: str, path: str = SKILL_FILE) -> str:
        """The text of one of `files(name)`."""
        file = self._file_of(name)
        contents = _files_in_skill(file)
        wanted = posixpath.normpath(str(path).replace("\\", "/"))
        found = contents.get(SKILL_FILE if wanted.lower() == SKILL_FILE.lower() else wanted)
        if found is None or ".." in str(path).replace("\\", "/").split("/"):
            named = ", ".join(list(contents)[:_FILES_NAMED])
            more = ", …" if len(contents) > _FILES_NAMED else ""
            raise ArgumentError(f"{path!r} is not a file of skill {name}. It has: {named}{more}")
        stored, size = found
        limits.check(wanted, size, limits.SKILL_BYTES, "bytes")
        document = decode(stored, file.source.read(stored))
        if document.raw is None:
            raise ArgumentError(f"{wanted} of skill {name} has just been deleted")
        if document.binary_line or document.text.startswith("%PDF-"):
            raise ArgumentError(f"{wanted} of skill {name} is not a text file")
        return document.text

    def close(self) -> None:
        """Stop watching the folders. Using the catalog again starts anew."""
        for source in self._sources:
            source.close()

    def _file_of(self, name: str) -> _File:
        with self._lock:
            found = self.find(name)
            return self._files[found.name]

    def _reload(self, listings: list[Mapping[str, Stamp]]) -> list[_Problem]:
        """Read the files that changed. Returns every present problem, old or new."""
        found = [
            (_File(source, path), listing[path])
            for source, listing in zip(self._sources, listings, strict=True)
            for path in _skill_paths(listing)
        ]
        self._loaded = {file: self._load(file, stamp) for file, stamp in found[: limits.SKILLS]}
        problems = [(each.problem, each.version) for each in self._loaded.values() if each.problem]
        if len(found) > limits.SKILLS:
            problems.append((_too_many(found[limits.SKILLS][0], len(found)), 0))
        return problems + [(_misplaced(path), 0) for path in _loose_files(listings[-1])]

    def _resolve_names(self) -> list[_Problem]:
        """Give each name to one skill. Returns the clashes within one source."""
        problems: list[_Problem] = []
        skills: dict[str, Skill] = {}
        self._files = {}
        # A copied folder keeps its old name, so a skill whose folder bears its name goes first.
        loaded = [(file, e.version, e.skill) for file, e in self._loaded.items() if e.skill]
        loaded.sort(key=lambda e: (self._sources.index(e[0].source), e[0].name != e[2].name))
        for file, version, skill in loaded:
            if (rival := self._files.get(skill.name)) and rival.source is file.source:
                cause, remedy = f"{rival.origin} has the same name", "Give it a name of its own"
                problems.append((skip_finding(file.origin, cause, remedy), version))
            else:
                skills[skill.name], self._files[skill.name] = skill, file
        if skills != self._skills:
            self._skills = MappingProxyType(dict(sorted(skills.items())))
        return problems

    def _load(self, file: _File, stamp: Stamp) -> _Loaded:
        known = self._loaded.get(file)
        if known and known.stamp == stamp:
            return known
        if (size := stamp[0]) > limits.SKILL_BYTES:
            cause = f"the file has {size:,} bytes and the limit is {limits.SKILL_BYTES:,}"
            remedy = "Move the detail into other files of its folder"
            return _Loaded(stamp, size, problem=skip_finding(file.origin, cause, remedy))
        try:
            raw = file.source.read(file.path)
        except StoreError as error:
            problem = skip_finding(file.origin, str(error), "Make the file readable")
            return _Loaded(stamp, 0, problem=problem)
        if raw is None:  # deleted since it was listed
            return _Loaded(stamp, 0)
        read_header = read_bundled_header if file.source is self._sources[0] else read_front_matter
        try:
            skill = parse_skill(file.origin, file.name, raw, self._detect, read_header)
            return _Loaded(stamp, hash(raw), skill)
        except ArgumentError as error:
            return _Loaded(stamp, hash(raw), problem=error.finding or str(error))

    def _report(self, problems: list[_Problem]) -> None:
        reported, self._reported = self._reported, set(problems)
        for message, version in problems:
            if (message, version) not in reported:
                warn(message)


def _folder(entry: object) -> Path:
    if isinstance(entry, str | os.PathLike) and os.fspath(entry):
        path = Path(os.path.expanduser(entry)).absolute()  # noqa: PTH111  (never raises)
        if os.path.isdir(path):  # noqa: PTH112  (never raises)
            return path
        entry = os.fspath(entry)
    raise ArgumentError(f"skill_dirs must hold folders, but {entry!r} is not one")


def _skill_paths(listing: Mapping[str, Stamp]) -> Iterator[str]:
    """Each folder's SKILL.md, at any depth. One within another skill is just a file of that one."""
    paths: dict[str, str] = {}
    for path in sorted(listing):
        if is_skill_file(path):
            paths.setdefault(posixpath.dirname(path), path)
    for folder, path in paths.items():
        parts = folder.split("/")
        if not any("/".join(parts[:depth]) in paths for depth in range(1, len(parts))):
            yield path


def _loose_files(listing: Mapping[str, Stamp]) -> list[str]:
    """Markdown files straight in the store's `skills`, where they are neither skill nor memory."""
    if any(is_skill_file(path) for path in listing if "/" not in path):
        return []
    return [path for path in listing if "/" not in path and path.lower() != "readme.md"]


def _files_in_skill(file: _File) -> dict[str, tuple[str, int]]:
    """A skill's files by their paths in its folder, with their stored paths and sizes."""
    root = file.source.root
    home = root and (root / file.folder).resolve()
    listing = file.source.list(file.folder)
    # The SKILL.md may itself be a link into a vault: its text goes into the prompt in any case.
    contents = {SKILL_FILE: (file.path, listing.get(file.path, (0,))[0])}
    for path, stamp in sorted(listing.items()):
        inside = not (root and home) or (root / path).resolve().is_relative_to(home)
        if inside and path != file.path:
            contents.setdefault(path[len(file.folder) :].lstrip("/"), (path, stamp[0]))
    return contents


def _too_many(first_skipped: _File, total: int) -> Finding:
    cause = f"there are {total:,} skills and the limit is {limits.SKILLS:,}"
    problem = f"{cause}, so this one and those after it are skipped. Remove some."
    return Finding(first_skipped.origin, 1, problem)


def _misplaced(path: str) -> Finding:
    cause = "a skill needs a folder of its own, so this file is skipped"
    return Finding(f"{SKILLS}/{path}", 1, f"{cause}. Move it to {SKILLS}/{path[:-3]}/{SKILL_FILE}.")
