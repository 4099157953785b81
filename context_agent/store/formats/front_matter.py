"""YAML front matter, read without ever hiding the text under it.

Values stay the strings that were typed (`no`, `1.10`), and a header is never written back.
"""

import re
import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

from context_agent import limits
from context_agent.errors import LimitError
from context_agent.patterns import lazy_pattern

_BLOCK = lazy_pattern(r"\A\n*---+[ \t]*\n(.*?\n)??(?:---+|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = lazy_pattern(
    r"^([^\s:#-][^:\n]*):(?:[ \t]+|$)(.*(?:\n[ \t]+.*|\n[^\s:#-][^:\n]*$)*)", re.MULTILINE
)
_USUAL_KEYS = {"title", "tags", "date", "name", "description", "aliases", "created", "author"}
_EMPTY: Mapping[str, Any] = {}


class FrontMatter(NamedTuple):
    body: str
    lines: int = 0
    """How many lines of the file lie before the body."""
    fields: Mapping[str, str] = _EMPTY
    """The fields that are text, under lower-cased keys: top-level ones and `metadata.<key>`."""
    problem: str | None = None
    """Why the header is not valid YAML, in which case `fields` is a reading line by line."""
    refused: bool = False
    """Whether the header is past a limit, and was not read at all."""
    values: Mapping[str, list[str]] = _EMPTY
    """Every text under each top-level key, also those in lists and nested fields."""


def read_front_matter(text: str) -> FrontMatter:
    block = _BLOCK.match(text)
    header = textwrap.dedent((block[1] or "").replace("\xa0", " ")) if block else ""
    if not block or not _is_header(header):
        return FrontMatter(text)
    body, lines = text[block.end() :], block[0].count("\n")
    import yaml

    try:
        loaded = _parse(header)
        nested = metadata if isinstance(metadata := loaded.get("metadata"), dict) else {}
        flat = loaded | {f"metadata.{key.lower()}": value for key, value in nested.items()}
        texts = {key: value for key, value in flat.items() if isinstance(value, str)}
        values = {key: _texts_in(value) for key, value in loaded.items()}
        return FrontMatter(body, lines, texts, values=values)
    except LimitError as error:
        return FrontMatter(body, lines, problem=str(error), refused=True)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        fields = {key.lower(): " ".join(value.split()) for key, value in _FIELD.findall(header)}
        if "description" not in fields and _has_paragraphs(header):  # a skill's may run on
            return FrontMatter(text)
        cause = getattr(error, "problem", None) or type(error).__name__
        problem = f"the front matter is not valid YAML ({cause})"
        values = {key: [value] for key, value in fields.items() if value}
        return FrontMatter(body, lines, fields, problem, values=values)


def _is_header(block: str) -> bool:
    """Tell fields from prose that happens to lie between two `---` rules."""
    keys = [key for key, _ in _FIELD.findall(block)]
    if not keys:
        return not block.strip()
    top_level = _top_level(block)
    if not _FIELD.match(top_level[0]):
        return False
    if _USUAL_KEYS & {key.lower() for key in keys}:
        return True
    only_fields = all(_FIELD.match(line) or line.startswith("- ") for line in top_level)
    return only_fields and any(re.fullmatch(r"[a-z_][\w-]*", key) for key in keys)


def _has_paragraphs(block: str) -> bool:
    """Blank lines, and more than fields: notes that merely start with `Name: Mia`."""
    return "\n\n" in f"\n{block}" and not all(map(_FIELD.match, _top_level(block)))


def _top_level(block: str) -> list[str]:
    return [line for line in block.split("\n") if line[:1] not in " \t#"]


def _texts_in(value: object) -> list[str]:
    """An alias is followed once, or the texts could double at every level."""
    texts, seen, pending = [], set(), [value]
    while pending:
        if isinstance(each := pending.pop(), str):
            texts.append(each)
        elif isinstance(each, list | dict) and id(each) not in seen:
            seen.add(id(each))
            pending += reversed(list(each.values()) if isinstance(each, dict) else each)
    return [text for text in texts if text.strip()]


def _parse(header: str) -> dict[str, object]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    limits.check("the front matter", len(header), limits.FRONT_MATTER_CHARS, "characters")
    aliases = depth = 0
    for event in yaml.parse(header, yaml.BaseLoader):
        aliases += isinstance(event, yaml.AliasEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        limits.check("the front matter", aliases, limits.FRONT_MATTER_ALIASES, "aliases")
        limits.check("the front matter", depth, limits.LIST_DEPTH, "levels of nesting")
    loaded = YAMLHandler().load(header, Loader=yaml.BaseLoader)
    fields = loaded.items() if isinstance(loaded, dict) else ()
    return {key.lower(): value for key, value in fields}
