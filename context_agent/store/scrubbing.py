"""Taking a piece of text out of each kind of file, while the file stays sound.

What goes is the list item or the sentence that holds the text, since the words around a name or a
number usually give it away. Scrubbing what is scrubbed changes nothing.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from context_agent.messages import Message
from context_agent.store.formats.note_comment import AGENT_COMMENT
from context_agent.store.formats.notes import Note, parse_notes
from context_agent.store.formats.transcript import Entry, parse, preamble, render
from context_agent.text.sentences import sentence_spans

FORGOTTEN = "[forgotten]"

_REACH = 300
"""Characters. A sentence that goes on for longer on either side of the text is cut there."""
_LEAST_OF_A_CUT = 3
_MARKUP_BEFORE = re.compile(r"(?s).*<!-- ?|(?:[ \t>]|[-*+] |#+ |\d+[.)] )*")
"""What opens a comment, a quote, a list item or a heading. It stays when its sentence goes."""
_STRUCTURE = re.compile(
    rf"(\A# (?:NOTES|TODO|DECISIONS|CONTEXT|Session .*)$|{AGENT_COMMENT})", re.MULTILINE
)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^( *[\w-]+: [\"'\[]?)(.*?)([\"'\]]?)$", re.MULTILINE)
_SPACE = r"(?:\s|\\[nrt])(?:[\s>]|\\[nrt])*"


class Scrubber:
    """Finds the text whatever its case, spacing, Unicode form or escaping."""

    def __init__(self, text: str, *, cut_off: bool = False) -> None:
        """With `cut_off`, the start of the text counts too where a snippet ends within it."""
        plain = " ".join(unicodedata.normalize("NFC", text).split())
        units = [_any_spelling(unit) for unit in re.findall(r"\\+|.", plain)]
        if cut_off:  # each later character may instead be the "…" that ends the line
            units[_LEAST_OF_A_CUT:] = [f"(?:{unit}|…|(?<=…))" for unit in units[_LEAST_OF_A_CUT:]]
        self.pattern = re.compile("".join(units), re.IGNORECASE)
        self.mark = "[…]" if self.pattern.search(FORGOTTEN) else FORGOTTEN

    def sentences(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each sentence that holds the text starts and ends."""
        end = 0
        for match in self.pattern.finditer(text):
            if match.end() > end:
                earliest = max(end, match.start() - _REACH)
                nearby = text[earliest : match.end() + _REACH]
                ends = [earliest + stop for _, stop in sentence_spans(nearby)]
                start = max((each for each in ends if each <= match.start()), default=earliest)
                stop = min(each for each in ends if each >= match.end())
                if markup := _MARKUP_BEFORE.match(text[start : match.start()]):
                    start += markup.end()
                end = match.end() + len(text[match.end() : stop].partition("-->")[0].rstrip())
                yield start, end

    def prose(self, text: str) -> str:
        kept, place = [], 0
        for start, end in self.sentences(text):
            kept += [text[place:start], self.mark]
            place = end
        return "".join(kept) + text[place:]

    def value(self, value: Any) -> Any:
        """A JSON value. An entry whose key holds the text goes whole."""
        if isinstance(value, dict):
            return {k: self.value(item) for k, item in value.items() if not self.pattern.search(k)}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.prose(value)
        is_number = type(value) in (int, float)
        return self.mark if is_number and self.pattern.search(str(value)) else value

    def messages(self, text: str) -> list[Entry]:
        """The messages of a transcript that hold the text."""
        if not self.pattern.search(text):
            return []
        return [entry for entry in parse(text) if self._message(entry.message) != entry.message]

    def transcript(self, text: str) -> str:
        head = preamble(text)
        kept, place = [self.markdown(head)], len(head)
        for entry in self.messages(text):
            kept += [text[place : entry.start], render(self._message(entry.message))]
            place = entry.end
        return "".join(kept) + text[place:]

    def notes(self, text: str, path: str, sources: Collection[str]) -> list[Note]:
        """The notes that go whole: those drawn from one of `sources`, and some that hold the text.

        These are list items and table rows, and what is struck, as half a strike would be none.
        """
        if not self.pattern.search(text) and not any(source in text for source in sources):
            return []
        lines = text.split("\n")

        def holds_it(note: Note) -> bool:
            own = _STRUCTURE.sub("", "\n".join(lines[note.line - 1 : note.last_line]))
            is_whole = note.bullet or own.startswith("|") or "~~" in own.replace("~~~", "")
            return bool(is_whole and self.pattern.search(own))

        return [n for n in parse_notes(text, path) if n.source in sources or holds_it(n)]

    def markdown(self, text: str) -> str:
        """Prose, but for the default title and the agent's comments, which are nobody's words."""
        text = _FRONT_MATTER.sub(lambda header: _FIELD.sub(self._field, header[0]), text)
        parts = _STRUCTURE.split(text)
        return "".join(part if n % 2 else self.prose(part) for n, part in enumerate(parts))

    def _field(self, field: re.Match[str]) -> str:
        """A line of front matter keeps its key. Square brackets would make its value a list."""
        value = self.prose(field[2])
        if value != field[2]:
            value = value.replace(self.mark, f"({self.mark[1:-1]})")
        return field[1] + value + field[3]

    def _message(self, message: Message) -> Message:
        calls = [replace(each, arguments=self.value(each.arguments)) for each in message.tool_calls]
        name = message.name if message.role == "tool" else self.value(message.name)
        return replace(
            message, content=self.prose(message.content), name=name, tool_calls=tuple(calls)
        )


def _any_spelling(unit: str) -> str:
    """The pattern for one character, or for a run of backslashes."""
    if unit == " ":
        return _SPACE
    if unit[0] == "\\":
        return rf"\\{{1,{8 * len(unit)}}}+"
    if unit in "'’":
        return r"(?:\\{0,7}+['’]|\\u2019)"
    if unit.isascii():
        return unit if unit.isalnum() else rf"\\{{0,7}}+{re.escape(unit)}"
    units = unit.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    as_json = "".join(rf"\\{{1,4}}u{each}" for each in units)
    forms = dict.fromkeys([unit, unicodedata.normalize("NFD", unit)])
    return f"(?:{'|'.join(map(re.escape, forms))}|{as_json})"
