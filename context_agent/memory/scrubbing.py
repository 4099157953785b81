"""Taking a piece of text out of each kind of file, while the file stays sound.

What goes is the list item or the sentence that holds the text, since the words around a name or a
number usually give it away. Scrubbing what is scrubbed changes nothing.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from context_agent.messages import Message
from context_agent.notes.format.citations import cited_span, likeliest_sentences
from context_agent.notes.format.note import Note
from context_agent.notes.format.outline import Outline, read_outline
from context_agent.patterns import lazy_pattern, lazy_regex
from context_agent.store.formats.private_comments import AGENT_COMMENT
from context_agent.store.formats.transcript import FORGOTTEN, parse, preamble, render
from context_agent.text.finder import PhraseFinder
from context_agent.text.sentences import sentence_spans

_REACH = 300
"""Characters. A sentence that goes on for longer on either side of the text is cut there."""
_MARKUP_BEFORE = lazy_pattern(r"(?s).*(?:<!--|%%) ?|(?:[ \t>]|[-*+] |#+ |\d+[.)] )*")
"""What opens a comment, a quote, a list item or a heading. It stays when its sentence goes."""
_COMMENT_EDGE = lazy_pattern("-->|%%")
_STRUCTURE = lazy_pattern(
    rf"(\A# (?:NOTES|TODO|DECISIONS|CONTEXT|Session .*)$|{AGENT_COMMENT})", re.MULTILINE
)
_FRONT_MATTER = lazy_pattern(r"\A---\n.*?\n---$", re.DOTALL | re.MULTILINE)
_FIELD = lazy_pattern(r"^( *[\w-]+: [\"'\[]?)(.*?)([\"'\]]?)$", re.MULTILINE)
_CLOSING_EMPHASIS = lazy_regex(r"(?<=\p{Sentence_Terminal})[*_~]{1,3}+(?=\s)")
_MARKS = r"(?:\*++|_++|~~++|==++|`++)"
_EMPHASIS = lazy_pattern(
    rf"(?P<opens>(?<![\w\\]){_MARKS}(?=\S)|\*\*(?=\w))|(?<=[^\s\\]){_MARKS}(?![\w(])"
)
_SPACE_AS_FULL_STOP = lazy_regex(r"(?<=[\p{Thai}\p{Lao}]) ++(?=[\p{Thai}\p{Lao}])")
"""These scripts put no space between words, and no mark between sentences."""


class Scrubber:
    """Takes one text out of prose, notes, transcripts and JSON values."""

    def __init__(self, text: str, *, cut_off: bool = False) -> None:
        """With `cut_off`, the start of the text counts too where a snippet ends within it."""
        self._finder = PhraseFinder(text, cut_off=cut_off)
        self.finds = self._finder.is_in
        self.mark = "[…]" if self.finds(FORGOTTEN) else FORGOTTEN
        self._outline: Outline | None = None
        """Of the last text, as the copies of a file in the undo history differ by a line or two."""

    def sentences(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each sentence that holds the text starts and ends."""
        end = 0
        for first, last in self._finder.spans(text):
            if last > end:
                earliest = max(end, first - _REACH)
                ends = [earliest + each for each in _sentence_ends(text[earliest : last + _REACH])]
                start = max((each for each in ends if each <= first), default=earliest)
                stop = min(each for each in ends if each >= last)
                if markup := _MARKUP_BEFORE.match(text[start:first]):
                    start += markup.end()
                end = last + len(_COMMENT_EDGE.split(text[last:stop])[0].rstrip())
                yield start, end

    def places(self, text: str) -> Iterator[tuple[int, str]]:
        """Each sentence that holds the text, after the number of its line."""
        line, place = 1, 0
        for start, end in self.sentences(text):
            line, place = line + text.count("\n", place, start), start
            yield line, text[start:end]

    def prose(self, text: str) -> str:
        kept, place = [], 0
        for start, end in self.sentences(text):
            opening, closing = _shared_emphasis(text, start, end)
            kept += [text[place:start], opening, self.mark, closing]
            place = end
        return "".join(kept) + text[place:]

    def value(self, value: Any) -> Any:
        """A JSON value. An entry whose key holds the text goes whole."""
        if isinstance(value, dict):
            return {k: self.value(item) for k, item in value.items() if not self.finds(k)}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.prose(value)
        is_number = type(value) in (int, float)
        return self.mark if is_number and self.finds(str(value)) else value

    def message(self, message: Message) -> Message:
        calls = [replace(each, arguments=self.value(each.arguments)) for each in message.tool_calls]
        name = message.name if message.role == "tool" else self.value(message.name)
        return replace(
            message, content=self.prose(message.content), name=name, tool_calls=tuple(calls)
        )

    def transcript(self, text: str, then: Callable[[Message], Message]) -> str:
        """`then` may take more out of each message."""
        head = preamble(text)
        kept, place = [self.markdown(head)], len(head)
        for entry in parse(text):
            if (new := then(self.message(entry.message))) != entry.message:
                kept += [text[place : entry.start], render(new)]
                place = entry.end
        return "".join(kept) + text[place:]

    def notes(self, text: str, path: str, said: Mapping[str, str]) -> list[Note]:
        """The notes that go whole: those that rest on an erased sentence, and some that hold it.

        These are list items and table rows, and what is struck, as half a strike would be none.
        `said` has the messages that hold the text, by their sources.
        """
        places = [start for start, _ in self._finder.spans(text)]
        if not places and not any(source in text for source in said):
            return []
        lines = text.split("\n")
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        found = {bisect_right(starts, place) for place in places}
        self._outline = read_outline(text, path, self._outline)

        def holds_it(note: Note) -> bool:
            if found.isdisjoint(range(note.line, note.last_line + 1)):
                return False
            own = _STRUCTURE.sub("", "\n".join(lines[note.line - 1 : note.last_line]))
            is_whole = note.bullet or own.startswith("|") or "~~" in own.replace("~~~", "")
            splits_comment = own.count("%%") % 2  # the rest of which would become memory
            return bool(is_whole and not splits_comment and self.finds(own))

        def rests_on_it(note: Note) -> bool:
            cited = zip(note.comment.citations, note.sources, strict=True)
            return any(s in said and self._is_cited(note, each, said[s]) for each, s in cited)

        return [n for n in self._outline.notes if holds_it(n) or (said and rests_on_it(n))]

    def _is_cited(self, note: Note, citation: str, message: str) -> bool:
        """Whether the note cites an erased sentence of the message. In doubt, it does."""
        if not (span := cited_span(citation, message)):  # an older note names no sentence
            if not (best := likeliest_sentences(note.terms, [message])):
                return True
            span = best[0][1][0], best[-1][1][1]
        erased = list(self.sentences(message))
        return not erased or any(start < span[1] and span[0] < end for start, end in erased)

    def markdown(self, text: str) -> str:
        """Prose, but for the default title and the agent's comments, which are nobody's words."""
        if not self.finds(text):
            return text
        text = _FRONT_MATTER.sub(lambda header: _FIELD.sub(self._field, header[0]), text)
        parts = _STRUCTURE.split(text)
        return "".join(part if n % 2 else self.prose(part) for n, part in enumerate(parts))

    def _field(self, field: re.Match[str]) -> str:
        """A line of front matter keeps its key. Square brackets would make its value a list."""
        value = self.prose(field[2])
        if value != field[2]:
            value = value.replace(self.mark, f"({self.mark[1:-1]})")
        return field[1] + value + field[3]


def _shared_emphasis(text: str, start: int, end: int) -> tuple[str, str]:
    """The marks in a sentence that open emphasis for later ones, and that close earlier ones'."""
    # A mark with no partner nearby is part of the words, as at the end of a password.
    before, after = text[max(0, start - 2000) : start], text[end : end + 2000]
    opened: list[str] = []
    closing = ""
    for marks in _EMPHASIS.finditer(text[start:end]):
        if marks[0] in opened:
            opened.remove(marks[0])
        elif marks["opens"]:
            opened.append(marks[0])
        elif marks[0] in before:
            closing += marks[0]
    return "".join(marks for marks in opened if marks in after), closing


def _sentence_ends(text: str) -> list[int]:
    """Where each sentence ends, also if emphasis closes right after its full stop."""
    text = _CLOSING_EMPHASIS.sub(lambda marks: " " * len(marks[0]), text)
    ends = {end for _, end in sentence_spans(text)}
    return sorted(ends | {space.end() for space in _SPACE_AS_FULL_STOP.finditer(text)})
