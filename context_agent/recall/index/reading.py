"""From a file's text to the passages that are indexed, each short enough to be shown whole."""

import hashlib
import json
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, time
from itertools import chain
from posixpath import basename, splitext
from typing import NamedTuple

from context_agent.messages import REFUSED, REJECTED, Message, is_discarded, is_recollection
from context_agent.patterns import lazy_pattern
from context_agent.recall.passages import cut, excerpt, lead_ins
from context_agent.store import layout
from context_agent.store.formats import transcript as transcript_format
from context_agent.store.formats.file_dates import file_date
from context_agent.store.formats.front_matter import read_front_matter
from context_agent.store.formats.json_records import map_strings
from context_agent.store.formats.private_comments import without_private
from context_agent.store.formats.transcript import FORGOTTEN, Entry
from context_agent.store.store import body_of
from context_agent.text.blobs import find_blobs, without_blobs
from context_agent.text.terms import terms

_NAMING_FIELDS = "title", "aliases", "alias", "tags", "tag"
_MOST_KEYWORDS = 40
_REFUSAL = lazy_pattern(rf"status=\W?(?:{REFUSED}|{REJECTED})", re.IGNORECASE)
_BLANK_LINES = lazy_pattern(r"\n*")
_ERASED = lazy_pattern(rf"{re.escape(FORGOTTEN)}|\[…\]")


class Passage(NamedTuple):
    """The unit of search: a message or a note, or a part of a long one."""

    text: str
    line: int
    anchor: int
    """The first line of the message or note that this is, or is a part of."""
    thread: int
    """Passages next to each other in one thread explain each other: a session's, or a note's.

    A note's is a hash of its path plus its line, so it moves with the note's lines.
    """
    timestamp: datetime | None = None
    role: str | None = None
    speaker: str | None = None
    whole: int = 0
    """How many characters the message or note has."""
    offset: int = 0
    keywords: tuple[str, ...] = ()
    """Terms that find it without being in its text, such as those of its file's name."""
    refusal: int = 0
    """1 if a model refused its exchange, and 2 if a server rejected it."""
    exchange: int = 0
    """The `exchange_key` of the user's message that it is a part of, or that it answers."""


ReadNotes = Callable[[str, str], Iterator[Passage]]
"""From the path and text of any Markdown file but a transcript, to its notes' passages."""


def read_passages(path: str, text: str, read_notes: ReadNotes, start: int = 0) -> Iterator[Passage]:
    """The file's passages, from `start` on if `only_adds_messages` allows that."""
    if layout.kind_of(path) == "transcript":
        return _from_transcript(layout.session_folder_of(path) or path, text, start)
    if layout.is_owners_document(path):
        return _from_document(path, text, read_notes(path, text))
    return read_notes(path, text)


def only_adds_messages(text: str, start: int) -> bool:
    """Whether the text from `start` on leaves the passages before it as they were."""
    heading = transcript_format.HEADING.match(text, _after_blank_lines(text, start))
    return bool(heading) and not _changes_a_refusal(text, start)


def _changes_a_refusal(text: str, start: int) -> bool:
    """Whether the new text may end an exchange in a refusal, or go on with one that did."""
    last_heading = text.rfind("\n## ", 0, max(start - 1, 0))
    return bool(_REFUSAL.search(text, max(last_heading, 0)))


def item_passages(
    text: str, path: str, line: int, day: date | None, under: Iterable[str]
) -> Iterator[Passage]:
    """Those of one item of a Markdown file, each led by the titles that it lies `under`."""
    lead = "".join(f"{_one_line(title)} › " for title in under)
    for part in _split(Passage(text, line, line, _thread(path, line), _midnight(day))):
        yield part._replace(text=lead + part.text)


def passage_terms(passage: Passage) -> list[str]:
    """The terms that find it. The mark that an erasure leaves is nobody's word."""
    return [*terms(passage.text.replace(FORGOTTEN, " ")), *passage.keywords]


def labelled(speaker: str | None, text: str) -> str:
    """A passage as it is embedded."""
    return f"{speaker}: {text}" if speaker else text


def content_key(text: str) -> int:
    """The name of a text's vector: a hash that fits a signed 64-bit column."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def exchange_key(source: str) -> int:
    """A number for a message that notes may cite as `<session>/<message id>`."""
    return zlib.crc32(source.encode(errors="surrogatepass")) or 1


def _thread(name: str, line: int = 0) -> int:
    return (zlib.crc32(name.encode(errors="surrogatepass")) + line) % 2**32


def _from_transcript(folder: str, text: str, start: int) -> Iterator[Passage]:
    thread, exchange = _thread(folder), None
    if not start and (body := body_of(preamble := transcript_format.preamble(text))):
        line = preamble.count("\n", 0, max(0, preamble.rfind(body))) + 1
        yield from _split(Passage(body, line, line, thread))
    for (message, anchor, offset, _), refusal in _marked(transcript_format.parse(text, start)):
        heading = transcript_format.HEADING.match(text, offset)
        body_start = _after_blank_lines(text, heading.end() if heading else offset)
        line = anchor + text.count("\n", offset, body_start)
        who = message.role, message.name
        if message.role == "user":
            exchange = _exchange_of(folder, message)
        elif exchange is None:
            exchange = _exchange_before(folder, text, start)
        whole = Passage(_words(message), line, anchor, thread, message.timestamp, *who)
        yield from _split(whole._replace(refusal=refusal, exchange=exchange))


def _exchange_of(folder: str, request: Message) -> int:
    return exchange_key(layout.source_of(folder, transcript_format.message_key(request)))


def _exchange_before(folder: str, text: str, end: int) -> int:
    """That of the user's last message before this place, which what follows may still answer."""
    start = end = _after_blank_lines(text, end) if end else 0
    while start:
        start = max(text.rfind("\n## user", 0, start), 0)
        said = (entry.message for entry in transcript_format.parse(text, start, end))
        if requests := [message for message in said if message.role == "user"]:
            return _exchange_of(folder, requests[-1])
    return 0


def _marked(entries: Iterator[Entry]) -> Iterator[tuple[Entry, int]]:
    """Each message that is indexed, with the `Passage.refusal` of its exchange."""
    exchange: list[Entry] = []
    for entry in chain(entries, [None]):
        if exchange and (entry is None or entry.message.role == "user"):
            refusal = {REFUSED: 1, REJECTED: 2}.get(exchange[-1].message.status or "", 0)
            kept = [] if is_discarded(exchange[0].message) else exchange
            yield from ((each, refusal) for each in kept if not is_recollection(each.message))
            exchange = []
        if entry:
            exchange.append(entry)


def _from_document(path: str, text: str, passages: Iterator[Passage]) -> Iterator[Passage]:
    """Every passage is found by the document's names, and the first by all its front matter."""
    matter, name = read_front_matter(text), splitext(path)[0]
    fields = {
        key: _one_line(without_private(", ".join(each))) for key, each in matter.values.items()
    }
    naming = [name, *(fields.get(key, "") for key in _NAMING_FIELDS)]
    names = _keywords(*naming)
    first = next(passages, None)
    header = "; ".join(f"{key}: {value}" for key, value in fields.items() if value)
    if header or not first:  # an empty note can still be found by its name
        day = _midnight(file_date(path, matter.fields))
        for part in _split(Passage(header or basename(name), 1, 1, _thread(path), day)):
            yield part._replace(keywords=names)
    if first:
        yield first._replace(keywords=_keywords(*naming, *fields.values()))
    yield from (passage._replace(keywords=names) for passage in passages)


def _keywords(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(terms(" ".join(texts))))[:_MOST_KEYWORDS]


def _midnight(day: date | None) -> datetime | None:
    return datetime.combine(day, time(), UTC) if day else None


def _words(message: Message) -> str:
    """What a message says, and the tools that it calls."""
    words = message.content.strip("\n")
    for call in message.tool_calls:
        # JSON would write a line break as `\n`, and so glue an n to the next word.
        arguments = map_strings(call.arguments, _one_line)
        words += f"\n\n{call.name}({json.dumps(arguments, ensure_ascii=False)})"
    return words.lstrip("\n")


def _split(message: Passage) -> Iterator[Passage]:
    text, line = without_blobs(message.text), message.line
    hidden_lines = _lines_in_blobs(message.text)
    spans = list(cut(text))
    for (start, end), lead in zip(spans, lead_ins(text[a:b] for a, b in spans), strict=True):
        while hidden_lines and hidden_lines[0][0] <= start:
            line += hidden_lines.popleft()[1]
        part = text[start:end]
        if (words := part.lstrip()) and not _is_erased(part):
            skipped = part.count("\n", 0, len(part) - len(words))
            shown = lead + excerpt(text, (start, end))
            yield message._replace(text=shown, line=line + skipped, whole=len(text), offset=start)
        line += part.count("\n")


def _is_erased(text: str) -> bool:
    """Whether an erasure has left nothing of the text but its marks, and maybe punctuation."""
    rest, marks = _ERASED.subn("", text)
    return marks > 0 and not any(map(str.isalnum, rest))


def _one_line(text: str) -> str:
    return " ".join(without_blobs(text).split())


def _lines_in_blobs(text: str) -> deque[tuple[int, int]]:
    """For each run of base64: where it ends once it is left out, and the line breaks in it."""
    found: deque[tuple[int, int]] = deque()
    removed = 0
    for start, end, notice in find_blobs(text):
        removed += end - start - len(notice)
        found.append((end - removed, text.count("\n", start, end)))
    return found


def _after_blank_lines(text: str, start: int) -> int:
    blank = _BLANK_LINES.match(text, start)
    return blank.end() if blank else start
