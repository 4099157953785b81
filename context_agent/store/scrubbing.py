"""Taking a piece of text out of each kind of file, while the file stays sound.

What goes is the note or the sentence that holds the text, since the words around a name or a number
usually give it away.
"""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from context_agent.messages import Message
from context_agent.store.note_edits import remove_notes
from context_agent.store.note_format import COMMENT, Note, parse_notes
from context_agent.store.transcript_format import Entry, parse, preamble, render

FORGOTTEN = "[forgotten]"

_REACH = 300
_SENTENCE_END = re.compile(r"[.!?]+[\"'”’)]*(?=\s|$)|[。！？]|(?=\n)")
_SENTENCE_START = re.compile(
    r"(?s).*(?:[.!?][\"'”’)]*[ \t]+|[。！？]|(?:\n|\A)(?:[ \t>]|[-*+] |#+ |\d+[.)] )*)"
)
_OUR_REMARK = re.compile(r" (?:replaced )?\d{4}-\d\d-\d\d(?: source=\S.*|; .*)? ")
_STRUCTURE = re.compile(
    r"(\A# (?:NOTES|TODO|DECISIONS|CONTEXT|Session .*)$|<!-- \d{4}-\d\d-\d\d(?: source=.*?)? -->)",
    re.MULTILINE,
)


class Scrubber:
    """Finds the text whatever its case, spacing, Unicode form or escaping."""

    def __init__(self, text: str) -> None:
        words = unicodedata.normalize("NFC", text).split()
        spelled = ("".join(map(_any_spelling, word)) for word in words)
        self.pattern = re.compile(r"(?:\s|\\n)+".join(spelled), re.IGNORECASE)

    def prose(self, text: str) -> str:
        kept, place = [], 0
        for match in self.pattern.finditer(text):
            if match.end() <= place:
                continue
            earliest = max(place, match.start() - _REACH)
            before = _SENTENCE_START.match(text[earliest : max(match.start(), earliest)])
            after = _SENTENCE_END.search(text, match.end() - 1, match.end() + _REACH)
            kept += [text[place : earliest + (before.end() if before else 0)], FORGOTTEN]
            place = max(after.end(), match.end()) if after else match.end() + _REACH
        return "".join(kept) + text[place:]

    def value(self, value: Any) -> Any:
        """A JSON value. An entry whose key holds the text goes whole."""
        if isinstance(value, dict):
            return {k: self.value(item) for k, item in value.items() if not self.pattern.search(k)}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.prose(value)
        return (
            FORGOTTEN if type(value) in (int, float) and self.pattern.search(str(value)) else value
        )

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
        """The list items that hold the text, and the notes drawn from one of `sources`."""
        if not self.pattern.search(text) and not any(source in text for source in sources):
            return []
        lines = text.split("\n")

        def holds_it(note: Note) -> bool:
            own = "\n".join(lines[note.line - 1 : note.last_line])
            words = COMMENT.sub(lambda c: "" if _OUR_REMARK.fullmatch(c[1]) else c[0], own)
            return bool((note.bullet or own.startswith("|")) and self.pattern.search(words))

        return [n for n in parse_notes(text, path) if n.source in sources or holds_it(n)]

    def document(self, text: str, path: str, sources: Collection[str]) -> str:
        return self.markdown(remove_notes(text, self.notes(text, path, sources)))

    def markdown(self, text: str) -> str:
        """Prose, but for the default title and the agent's remarks, which are nobody's words."""
        parts = _STRUCTURE.split(text)
        return "".join(part if n % 2 else self.prose(part) for n, part in enumerate(parts))

    def _message(self, message: Message) -> Message:
        calls = [replace(each, arguments=self.value(each.arguments)) for each in message.tool_calls]
        name = message.name if message.role == "tool" else self.value(message.name)
        return replace(
            message, content=self.prose(message.content), name=name, tool_calls=tuple(calls)
        )


def _any_spelling(char: str) -> str:
    if char.isascii():
        return char if char.isalnum() else rf"\\*{re.escape(char)}"
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    as_json = "".join(rf"\\u{unit}" for unit in units)
    return f"(?:{re.escape(char)}|{re.escape(unicodedata.normalize('NFD', char))}|{as_json})"
