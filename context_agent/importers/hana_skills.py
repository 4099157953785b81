"""hana-ai's `skills.md`: a `## skill_name` section for each skill, described under `Goal:`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from context_agent.errors import ArgumentError
from context_agent.importers.files import PassedOver
from context_agent.skills.files import SKILL_FILE
from context_agent.skills.skill import canonical, parse_skill
from context_agent.store import layout
from context_agent.store.store import Store

_NAME = re.compile(r"[^\W_][\w-]*")
_SKILLS_TITLE = re.compile("[a-z0-9_]+")
_GOAL = re.compile(
    r"^[ *_]*Goal(?:[*_]*[ \xa0]?:|：)[*_]*\s*(.+(?:\n(?!#|```|[^-*+\s].*:\s*$).*\S.*)*)",
    re.MULTILINE | re.IGNORECASE,
)
_BULLET = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+", re.MULTILINE)
_DESCRIPTION_CHARS = 1024


class SkillSection(NamedTuple):
    """A `##` section of the file, which may describe a skill."""

    title: str
    line: int
    body: str
    goal: str


def sections_in(name: str, text: str, was_named: bool) -> list[SkillSection]:
    """Nothing unless the file is one of skills. `was_named`: it is not just part of a folder.

    Any Markdown may have a section with a `Goal:`, so the file's name or the title must fit too.
    """
    is_called_so = name.lower().endswith("skills.md")
    sections = list(_sections(text)) if is_called_so or was_named else []
    titles = (each.title for each in sections if each.goal)
    return sections if any(is_called_so or _SKILLS_TITLE.fullmatch(t) for t in titles) else []


def _sections(text: str) -> Iterator[SkillSection]:
    """The second-level sections. A heading in a code block does not count."""
    from markdown_it import MarkdownIt

    tokens, lines = MarkdownIt().disable(["inline", "html_block"]).parse(text), text.split("\n")
    headings = [
        (token.tag, tokens[n + 1].content, token.map[0], token.map[1])
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.tag <= "h2" and not token.level and token.map
    ]
    ends = [heading[2] for heading in headings[1:]] + [len(lines)]
    for (tag, title, line, start), end in zip(headings, ends, strict=False):
        if tag == "h2":
            body = "\n".join(lines[start:end]).strip()
            yield SkillSection(title.replace("\\_", "_"), line + 1, body, _goal_in(body))


def _goal_in(body: str) -> str:
    found = _GOAL.search(body)
    if not found or re.fullmatch(r"[^-*+\s].*:\s*", found[1].partition("\n")[0]):  # the next label
        return ""
    return " ".join(_BULLET.sub("", found[1]).split())


def add_skill(store: Store, section: SkillSection) -> str | None:
    """The new skill's name, or None if it is there already."""
    name = canonical(section.title)
    if not section.goal and not _SKILLS_TITLE.fullmatch(section.title):
        raise PassedOver(f"“{section.title:.80}” is no skill")
    if not section.goal:
        raise ArgumentError(f"{section.title} has no `Goal:` line with a description under it")
    if not _NAME.fullmatch(name):
        raise ArgumentError("a skill's name may hold only letters, digits, `_` and `-`")
    folder = f"{layout.SKILLS}/{layout.check_name('the name', name)}"
    header = {"name": name, "description": store.redact(section.goal)[:_DESCRIPTION_CHARS]}
    front_matter = yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=10_000)
    text = f"---\n{front_matter}---\n\n{store.redact(section.body)}\n"
    path = f"{folder}/{SKILL_FILE}"
    parse_skill(path, name, data := text.encode(errors="replace"))
    with store.lock():
        if store.find(path).text == text:
            return None
        if name in (canonical(each.split("/")[1]) for each in store.storage.list(layout.SKILLS)):
            raise PassedOver(f"the store has its own {folder}, which stays as it is")
        store.write(path, data)
    return name
