"""One skill: what its SKILL.md says, and as much of that as fits a prompt."""

import re
import textwrap
import unicodedata
from typing import NamedTuple

from context_agent import limits
from context_agent.errors import ArgumentError, Finding
from context_agent.store.formats.document import MERGE_MARKER, decode
from context_agent.store.formats.front_matter import FrontMatter, read_front_matter
from context_agent.store.formats.private_comments import without_private
from context_agent.text.sentences import split_sentences
from context_agent.text.tokens import Counter, largest

_SUMMARY_CHARS = 100
_NAME_CHARS = 64
_TITLES_NAMED = 6
_TITLE_CHARS = 40
_EXAMPLE_CHARS = 300
_CHARS_PER_TOKEN = 16  # more than any tokenizer averages, so a longer text need not be counted


class _Block(NamedTuple):
    start: int
    title: str | None
    """None unless the block is a heading."""


class Skill(NamedTuple):
    """Instructions for one kind of task, which go into the prompt when a request needs them."""

    name: str
    description: str
    body: str
    origin: str
    """The file that it came from, for messages."""
    automatic: bool = True
    """False if it is only ever used when forced on."""
    examples: tuple[str, ...] = ()
    """Requests that call for it, by which it is chosen when there are embeddings."""

    @property
    def summary(self) -> str:
        """The description's first sentence, on one short line."""
        sentences = split_sentences(" ".join(self.description.split()))
        return _clip(sentences[0], _SUMMARY_CHARS) if sentences else ""

    def fit(self, budget: int, count: Counter) -> str:
        """The name and body within `budget` tokens, or "" if no instruction fits.

        The cut falls between sections, or between blocks if the first section is too long.
        """

        def fits(text: str) -> bool:
            return len(text) <= budget * _CHARS_PER_TOKEN and count(text) <= budget

        if fits(whole := self._titled(self.body)):
            return whole
        blocks = self._blocks()
        cuts = [n for n in range(1, len(blocks)) if blocks[n - 1].title is None]
        section_cuts = [n for n in cuts if blocks[n].title is not None]

        def longest(among: list[int]) -> str:
            def cut(n: int) -> str:
                return self._without(blocks[among[n - 1] :]) if n else ""

            return cut(largest(len(among), lambda n: fits(cut(n))))

        return longest(section_cuts) or longest(cuts)

    def _titled(self, text: str) -> str:
        return f"Skill: {self.name}\n\n{text}"

    def _without(self, rest: list[_Block]) -> str:
        titles = [block.title for block in rest if block.title]
        named = [_clip(title, _TITLE_CHARS) for title in titles[:_TITLES_NAMED]]
        if rest[0].title is None:
            named.insert(0, "the rest of this section")
        if len(titles) > _TITLES_NAMED:
            named.append(f"and {len(titles) - _TITLES_NAMED} more")
        kept = self.body[: rest[0].start].rstrip()
        return self._titled(f"{kept}\n\n[Left out for length: {'; '.join(named) or 'the rest'}]")

    def _blocks(self) -> list[_Block]:
        """The top-level blocks, each item of a list being one."""
        from markdown_it import MarkdownIt

        # Skills wrap sections in tags such as <rules>, which as HTML would hide their headings.
        parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.LIST_DEPTH + 10})
        tokens = parser.enable("table").disable(["inline", "html_block"]).parse(self.body)
        starts = [0, *(match.end() for match in re.finditer("\n", self.body))]
        return [
            _Block(
                starts[token.map[0]],
                tokens[n + 1].content if token.type == "heading_open" else None,
            )
            for n, token in enumerate(tokens)
            if token.map
            and token.level == (1 if token.type == "list_item_open" else 0)
            and not token.type.endswith("_list_open")
        ]


def canonical(name: str) -> str:
    """A skill's name as the format spells it, so that `Weekly_Review` is `weekly-review`."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFKC", name).lower()).strip("-")


def skip_finding(origin: str, cause: str, remedy: str, line: int = 1) -> Finding:
    return Finding(origin, line, f"{cause}, so the skill is skipped. {remedy}.")


def parse_skill(origin: str, folder: str, raw: bytes) -> Skill:
    """Read a SKILL.md. An ArgumentError gives the line, the cause and how to fix it."""

    def broken(line: int, cause: str, remedy: str) -> ArgumentError:
        return ArgumentError.at(*skip_finding(origin, cause, remedy, line))

    document = decode(origin, raw)
    text = unicodedata.normalize("NFC", document.text)
    if document.binary_line:
        raise broken(document.binary_line, "binary content", "Save it as UTF-8 text")
    header = read_front_matter(text)
    if line := _conflict_line(text):
        raise broken(line, "merge conflict", "Keep the right lines and delete the markers")
    if header.refused:
        raise broken(1, str(header.problem), "Shorten or simplify it")
    if not header.lines:
        raise broken(1, "no front matter", "Start with name: and description: between --- lines")
    if not (description := _field(header, "description")):
        raise broken(1, "no description", "Add a line such as `description: Use when …`")
    if not (body := without_private(header.body).strip("\n").rstrip()):
        raise broken(header.lines, "no instructions", "Write them below the front matter")
    if len(name := canonical(_field(header, "name")) or canonical(folder)) > _NAME_CHARS:
        raise broken(1, f"the name is longer than {_NAME_CHARS} characters", "Shorten it")
    automatic = _field(header, "disable-model-invocation").lower() not in ("true", "yes")
    return Skill(name, description, body, origin, automatic, _examples(header))


def _examples(header: FrontMatter) -> tuple[str, ...]:
    """One on each line. The format allows further fields only under `metadata`, and only text."""
    lines = header.fields.get("metadata.examples", "").splitlines()
    return tuple(line.strip()[:_EXAMPLE_CHARS] for line in lines if line.strip())


def _field(header: FrontMatter, key: str) -> str:
    value = " ".join(header.fields.get(key, "").split())
    if header.problem:  # read line by line, so YAML's own marks are still in it
        value = re.sub(r"^[>|][+-]?(?: |$)", "", value)
        value = re.sub(r"""^(["'])(.*)\1$""", r"\2", value)
    return value


def _conflict_line(text: str) -> int | None:
    """Where a merge conflict starts. A skill about git may show one in a fence."""
    fenced = False
    for number, line in enumerate(text.split("\n") if "<<<<<<<" in text else (), 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and re.match(MERGE_MARKER, line):
            return number
    return None


def _clip(text: str, length: int) -> str:
    clipped = textwrap.shorten(text[: 2 * length], length, placeholder="…")
    return text[: length - 1] + "…" if clipped == "…" else clipped
