"""Fitting titled lists into one block of a given size, and keeping track of what went in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from context_agent.text.display import counted, printable
from context_agent.text.markup import block, defuse

_FRAME_CHARS = 35
"""For our tags, or for the count of the lines that are not shown."""


@dataclass
class Known:
    """What one session has in its context already."""

    given: list[str] = field(default_factory=list)
    """Hashes of texts and of turns, and the `exchange_key` of each message that a note cites."""
    left_out: list[str] = field(default_factory=list)
    """The hashes of what had no room in a brief. The brief at a resume has only what is new."""
    is_briefed: bool = False
    since: float = 0
    """When it was last compacted. It has lost its own words from before that."""
    compactions: int = 0


class Item(NamedTuple):
    """Lines that are given together or not at all."""

    text: str
    keys: list[str]


class Packer:
    """Makes one block, and adds to `known` what it holds."""

    def __init__(self, heading: str, most: int, known: Known, redact: Callable[..., str]) -> None:
        self._parts, self._known, self._redact = [heading], known, redact
        self._room = most - size(heading) - _FRAME_CHARS

    @property
    def room(self) -> int:
        """For one more item, which redaction may yet lengthen a little."""
        return self._room - 2 * _FRAME_CHARS

    def add(self, sections: Mapping[str, Sequence[Item]]) -> None:
        """Each section has an equal share of the room, and leaves to the others what it spares."""
        waiting = [title for title, items in sections.items() if items]
        waiting.sort(key=lambda title: sum(size(item.text) for item in sections[title]))
        texts = dict.fromkeys(sections, "")
        for done, title in enumerate(waiting):
            share = self._room // (len(waiting) - done)
            texts[title] = self._section(title, sections[title], share)
            self._room -= size(texts[title])
        self._parts += filter(None, texts.values())

    def block(self) -> str:
        return block("project_memory", "\n".join(self._parts)) if self._parts[1:] else ""

    def _section(self, title: str, items: Sequence[Item], room: int) -> str:
        lines, room = [], room - size(title) - _FRAME_CHARS
        for item in items:
            text = defuse(printable(self._redact(item.text, is_note=item.text.startswith("- "))))
            if (room := room - size(text)) < 0:
                break
            lines.append(text)
            self._known.given += item.keys
        if title and lines and (left := [item.keys[0] for item in items[len(lines) :]]):
            self._known.left_out += left
            lines.append(f"({counted(len(left), 'more line')} not shown)")
        return "\n".join(filter(None, [title, *lines])) if lines else ""


def size(text: str) -> int:
    """With its line break. Codex cuts at 10,000 bytes, which 4,000 characters may exceed."""
    return max(len(text), len(text.encode(errors="replace")) // 2) + 1
