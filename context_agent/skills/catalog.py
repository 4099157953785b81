"""Every skill that an agent can use, kept in step with the files.

A file is read again only when its stamp changes, and a problem is reported once for each version of
the file. While nothing changes, `skills()` returns the same mapping.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from context_agent import limits
from context_agent.errors import ArgumentError, Finding, StoreError, warn
from context_agent.runtime.fork import ForkSafeLock
from context_agent.skills.files import (
    SKILL_FILE,
    SkillFolder,
    is_skill_file,
    markdown_in,
    markdown_in_store,
)
from context_agent.skills.skill import Skill, canonical, parse_skill, skip_finding
from context_agent.store.backends.storage import Stamp
from context_agent.store.layout import SKILLS
from context_agent.store.store import Store

_PACKAGE = Path(__file__).parent.parent
_BUNDLED_HEADER = r"description: >-\n((?:  .+\n)+)metadata:\n  examples: \|\n((?:    .+\n)+)---\n"


class Catalog:
    """The skills on offer: bundled, in `skill_dirs` and in the store. A later place overrides."""

    def __init__(self, store: Store, skill_dirs: Sequence[str | os.PathLike[str]] = ()) -> None:
        self._storage, self._folders = store.storage, list(map(_folder, skill_dirs))
        self._listings: list[dict[str, Stamp]] = []
        self._loaded: dict[tuple[str, Stamp], Skill | None] = {}
        self._skills: Mapping[str, Skill] = {}
        self._reported: set[tuple[Finding | str, int]] = set()
        self._lock = ForkSafeLock()

    def skills(self) -> Mapping[str, Skill]:
        """The skills as their files stand now, in the order of their names."""
        with self._lock:
            listings = [markdown_in(each, each) for each in self._folders]
            listings.append(markdown_in_store(self._storage))
            if listings != self._listings:
                self._reload(listings)
                self._listings = listings
            return self._skills

    def find(self, name: str) -> Skill:
        """The skill of this name, in which case and `_` for `-` do not matter."""
        skills = self.skills()
        if skill := skills.get(wanted := canonical(str(name))):
            return skill
        import difflib

        nearest = [known for known in skills if wanted and wanted in known]
        nearest += difflib.get_close_matches(wanted[:100], skills, n=1, cutoff=0)
        raise ArgumentError(f"Unknown skill {name!r}. The nearest is {nearest[0]}.")

    def folder_of(self, name: str) -> SkillFolder:
        return SkillFolder(self._storage, self.find(name).origin)

    def _reload(self, listings: list[dict[str, Stamp]]) -> None:
        skills = {skill.name: skill for skill in _bundled()}
        files = (file for listing in listings for file in sorted(listing.items()))
        found = [(origin, stamp) for origin, stamp in files if is_skill_file(origin)]
        known, room = self._loaded, limits.SKILLS - len(skills)
        if len(found) > room:
            cause = f"the limit is {limits.SKILLS:,} skills"
            self._report(skip_finding(found[room][0], cause, "So are those after it. Remove some"))
        self._loaded = {f: known[f] if f in known else self._load(*f) for f in found[:room]}
        for listing in listings:
            skills |= self._by_name([s for s in self._loaded.values() if s and s.origin in listing])
        for path in map(PurePosixPath, listings[-1]):
            # There it is neither a skill nor memory.
            if str(path.parent) == SKILLS and path.stem.lower() not in ("skill", "readme"):
                remedy = f"Move it to {SKILLS}/{path.stem}/{SKILL_FILE}"
                self._report(skip_finding(str(path), "it needs a folder of its own", remedy))
        if skills != self._skills:
            self._skills = dict(sorted(skills.items()))

    def _by_name(self, skills: list[Skill]) -> dict[str, Skill]:
        """A copied folder keeps its old name, so a skill whose folder bears its name goes first."""
        named: dict[str, Skill] = {}
        for skill in sorted(skills, key=lambda each: each.name != _name_of(each.origin)):
            if (rival := named.setdefault(skill.name, skill)) is not skill:
                cause, remedy = f"{rival.origin} has the same name", "Give it a name of its own"
                self._report(skip_finding(skill.origin, cause, remedy))
        return named

    def _load(self, origin: str, stamp: Stamp) -> Skill | None:
        if (size := stamp[0]) > limits.SKILL_BYTES:
            cause = f"the file has {size:,} bytes and the limit is {limits.SKILL_BYTES:,}"
            remedy = "Move the detail into other files of its folder"
            self._report(skip_finding(origin, cause, remedy))
            return None
        try:
            if (raw := SkillFolder(self._storage, origin).read_skill()) is not None:
                return parse_skill(origin, _name_of(origin), raw)
        except StoreError as error:
            self._report(skip_finding(origin, str(error), "Make the file readable"))
        except ArgumentError as error:
            self._report(error.finding or str(error), hash(raw))
        return None

    def _report(self, problem: Finding | str, version: int = 0) -> None:
        if (problem, version) not in self._reported:
            self._reported.add((problem, version))
            warn(problem)


@cache
def _bundled() -> list[Skill]:
    """They all have one layout, which spares every new process the loading of a YAML parser."""
    in_wheel, skills = _PACKAGE / "bundled_skills", []
    for path in (in_wheel if in_wheel.is_dir() else _PACKAGE.parent / SKILLS).glob("*/SKILL.md"):
        _, about, listed, body = re.split(_BUNDLED_HEADER, path.read_text("utf-8"), maxsplit=1)
        description, examples = " ".join(about.split()), tuple(map(str.strip, listed.splitlines()))
        skills.append(Skill(path.parent.name, description, body.strip(), str(path), True, examples))
    return skills


def _folder(entry: object) -> str:
    if isinstance(entry, str | os.PathLike) and os.fspath(entry):
        path = Path(os.path.expanduser(entry)).absolute()  # noqa: PTH111  (never raises)
        if os.path.isdir(path):  # noqa: PTH112  (never raises)
            return str(path)
        entry = os.fspath(entry)
    raise ArgumentError(f"skill_dirs must hold folders, but {entry!r} is not one")


def _name_of(origin: str) -> str:
    """The skill's name as its folder gives it."""
    return canonical(Path(origin).parent.name)
