"""A reply's Markdown as lines for a terminal, block by block as it arrives.

Nothing that the model wrote is hidden, and nothing becomes a control sequence: HTML stays text, a
link shows its address, and what entities decode to is made printable.
"""

from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment, Segments

from context_agent.text.display import printable

# rich would drop an image's address, and a reference may be defined after its use was printed.
_PARSER = MarkdownIt("js-default").disable(["image", "reference"])


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that no further text can change, and the rest."""
    lines = text.split("\n")
    tokens = _PARSER.parse("\n".join(lines[:-1]))  # half a line may yet turn out to be anything
    start = max((token.map[0] for token in tokens if token.map and not token.level), default=0)
    return "\n".join(lines[:start]), "\n".join(lines[start:])


def render(text: str, console: Console) -> list[str]:
    """Styled lines, none wider than the console, with one blank line between blocks."""
    tokens = _PARSER.parse(text)
    for token in (child for block in tokens for child in block.children or ()):
        token.content = printable(token.content)
        if token.type == "softbreak":  # a model that breaks a line means it
            token.type = "hardbreak"
    starts = [n for n, token in enumerate(tokens) if token.map and not token.level]
    blocks = (_block(tokens[start:end], console) for start, end in pairwise([*starts, len(tokens)]))
    return [line for block in blocks if block for line in ("", *block)][1:]


def _block(tokens: list[Token], console: Console) -> list[str]:
    markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    markdown.parsed = tokens
    lines = console.render_lines(markdown, pad=False)
    filled = [n for n, line in enumerate(lines) if any(each.text.strip() for each in line)]
    return [styled(line, console) for line in lines[filled[0] : filled[-1] + 1]] if filled else []


def styled(line: list[Segment], console: Console) -> str:
    """One line with its colours, and without the padding that would be copied along with it."""
    width = Segment.get_line_length([Segment("".join(each.text for each in line).rstrip())])
    with console.capture() as capture:
        console.print(Segments(Segment.adjust_line_length(line, width)), end="")
    return capture.get()
