"""The skills that come with the package."""

from pathlib import Path

from context_agent.patterns import lazy_pattern
from context_agent.store.formats.front_matter import FrontMatter, read_front_matter

_PACKAGE = Path(__file__).parent.parent
_FIELDS = "name", "description", "metadata.examples"
_HEADER = lazy_pattern(
    r"---\nname: ([a-z-]+)\ndescription: >-\n((?:  .+\n)+)"
    r"metadata:\n  examples: \|\n((?:    .+\n)+)---\n"
)


def bundled_folder() -> Path:
    in_wheel = _PACKAGE / "bundled_skills"
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "skills"


def read_bundled_header(text: str) -> FrontMatter:
    """They all have one layout, which spares every new process the loading of a YAML parser."""
    if not (header := _HEADER.match(text)):
        return read_front_matter(text)
    fields = dict(zip(_FIELDS, header.groups(), strict=True))
    return FrontMatter(text[header.end() :], header[0].count("\n"), fields)
