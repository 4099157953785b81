"""The text of `chat.md`: messages to Markdown and back, exactly (line endings aside).

Headings are found by scanning lines, since an open fence would hide them from a Markdown parser.
Whatever the writer adds to a body, the heading declares, so no body can forge anything:

    calls=2      the body ends with a fenced block of two tool calls
    images=2     before that come two lines that link to images
    fence=added  the writer closed a fence that the message left open
    pad=1,2      the message began with one line break and ended with two
    escaped=1    control characters, and blank space at either end, stand as `&#0;`

A line of a body that looks like a heading or a merge marker gains a backslash.
"""

import json
import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from context_agent.messages import ROLES, Attachment, Message, Role, ToolCall
from context_agent.patterns import lazy_pattern
from context_agent.store.formats.document import (
    ANY_MERGE_LINE,
    Document,
    conflict_line,
    unify_line_ends,
)
from context_agent.store.formats.image_links import render_links, split_links
from context_agent.store.formats.merge import whole_lines

_ROLE = "|".join(ROLES)
_ROLE_OF: dict[str, Role] = {role: role for role in ROLES} | {
    "human": "user",
    "ai": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "function": "tool",
}
"""Any other word before `(ts=` is the name of a user."""
_KEY = r"[\w.-]++="
_HASHES = r"[ \ufeff]{0,3}\#\#[ \t\xa0]*+"  # files that are joined keep their BOMs
_HEADING = (
    rf"{_HASHES}(?:(?:\*\*)?(?P<role>{_ROLE}):?(?:\*\*:?)?[ \t\xa0]*+"
    rf"(?:\#*[ \t]*$|\((?=[ ]*+{_KEY}|[a-z]{{0,6}}$)(?P<fields>.*))"
    r"|(?P<party>user|assistant)[ \t]*\((?P<aside>[^()\n]{1,80})\):?[ \t]*$"
    r"|(?P<speaker>\w[\w .'’-]{0,79}?)[ \t]*+\((?=ts=)(?P<speaker_fields>.*))"
    rf"|(?P<underlined>{_ROLE})[ \t]*+(?:\((?=ts=)(?P<underlined_fields>.*))?\n--+[ \t]*$"
)
_TORN = "|".join(["#", "##", *(f"## {role[:n]}" for role in ROLES for n in range(len(role)))])
_TORN = rf"(?-i:{_TORN})\Z"
"""What a crash can leave of a heading, at the end of the message before it."""
_NEAR_HEADING = r"[ ]{0,3}\#{1,4}[ \t]*(?-i:User|Assistant|Human)(?::.*|[ \t]*)$"
_LOOK_ALIKE = rf"(?=\\*(?:{_HEADING}|{_NEAR_HEADING}|{ANY_MERGE_LINE}|{_TORN}))"
_FLAGS = re.IGNORECASE | re.MULTILINE
FORGOTTEN = "[forgotten]"
"""Stands for an erased sentence. It has no full stop, and so is read as the start of the next."""

HEADING = lazy_pattern(rf"^(?:{_HEADING})", _FLAGS)
NEAR_HEADING = lazy_pattern(rf"^(?!{_HEADING}){_NEAR_HEADING}", _FLAGS)
"""A line that starts no message, though its writer may have meant it to. We never write one."""
_TO_ESCAPE = lazy_pattern(rf"^{_LOOK_ALIKE}", _FLAGS)
_ESCAPED = lazy_pattern(rf"^\\{_LOOK_ALIKE}", _FLAGS)
_TORN_END = lazy_pattern(rf"(?:\A|\n\n){_TORN}")
_MERGE_LINES = lazy_pattern(rf"^{ANY_MERGE_LINE}\n?", re.MULTILINE)
_FIELD = lazy_pattern(rf'(?<![\w.-])([\w.-]+)=("(?:[^"\\]|\\.)*"|\S*(?: (?!{_KEY})\S+)*)')
_PLAIN_VALUE = lazy_pattern(r"[\w.,:@+/-]+(?<!,)")
_FENCE = lazy_pattern(r"^ {0,3}(`{3,}|~{3,})(.*)$", re.MULTILINE)
_CONTROL = lazy_pattern("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_FIRST_LOOK = 4_000
_CALLS_OPEN = lazy_pattern(r"^```tool-calls[ \t]*\n", re.MULTILINE)
_MOST_PADDING = 99


class Entry(NamedTuple):
    """A message and where it lies in the text that was parsed."""

    message: Message
    line: int
    start: int
    end: int


def render(message: Message) -> str:
    """One message, from its heading to the blank line after it."""
    text = unify_line_ends(message.content)
    lead = min(len(text) - len(text.lstrip("\n")), _MOST_PADDING)
    trail = min(len(text) - lead - len(text[lead:].rstrip("\n")), _MOST_PADDING)
    body = text[lead : len(text) - trail]
    fields = {
        "ts": format_time(message.timestamp) if message.timestamp else None,
        "id": message.id,
        "name": message.name,
        "call": message.tool_call_id,
        "status": message.status,
        "pad": f"{lead},{trail}" if body != text else None,
    }
    if _CONTROL.search(body) or _trimmed(body) != body:
        body, fields["escaped"] = _with_references(body), "1"
    if fence := open_fence(body):
        body += f"\n{fence}"
        fields["fence"] = "added"
    if message.attachments:
        body += ("\n\n" if body else "") + render_links(message.attachments)
        fields["images"] = str(len(message.attachments))
    if message.tool_calls:
        calls = "\n".join(_dump(vars(call)) for call in message.tool_calls)
        body += ("\n\n" if body else "") + f"```tool-calls\n{calls}\n```"
        fields["calls"] = str(len(message.tool_calls))
    pairs = " ".join(f"{k}={_quote(value)}" for k, value in fields.items() if value is not None)
    heading = f"## {message.role} ({pairs})" if pairs else f"## {message.role}"
    return f"{heading}\n\n" + (_TO_ESCAPE.sub(r"\\", body) + "\n\n" if body else "")


def without_line_tags(text: str) -> str:
    """A transcript without what `_untagged` removes from each of its messages."""
    headings = list(HEADING.finditer(text)) if "\t" in text else []
    ends = [*(heading.start() for heading in headings), len(text)]
    return text[: ends[0]] + "".join(
        _untagged(text[heading.start() : end], heading_fields(heading).get("id", ""))
        for heading, end in zip(headings, ends[1:], strict=True)
    )


def _untagged(body: str, message_id: str) -> str:
    """For git's `union` merge, some lines once ended in blanks that spell a hash of the id."""
    if "\t" not in body:
        return body
    bits = f"{zlib.crc32(message_id.encode(errors='surrogatepass')) & 0xFFFF:016b}"
    tag = "\t" + bits.replace("0", " ").replace("1", "\t")
    return body.replace(f"{tag}\n", "\n").removesuffix(tag)


def parse(text: str, start: int = 0, stop: int | None = None) -> Iterator[Entry]:
    """The messages whose headings lie between `start` and `stop`, which must itself be one."""
    stop = len(text) if stop is None else stop
    heading = HEADING.search(text, start, stop)
    line = text.count("\n", 0, heading.start()) + 1 if heading else 0
    in_conflict = bool(conflict_line(text))
    while heading:
        following = HEADING.search(text, heading.end(), stop)
        end = following.start() if following else stop
        yield from _entry(heading, end, line, in_conflict)
        line += text.count("\n", heading.start(), end)
        heading = following


def parse_backwards(document: Document) -> Iterator[Entry]:
    """The messages from the last on. Only those taken are parsed."""
    text, in_conflict = document.text, bool(document.conflict)
    line, end = document.line_ends + 1, len(text)
    start, look = end, _FIRST_LOOK
    while start:
        start, look = max(0, end - look), 2 * look
        for heading in reversed(list(HEADING.finditer(text, start, end))):
            line -= text.count("\n", heading.start(), end)
            yield from _entry(heading, end, line, in_conflict)
            end = heading.start()


def split_messages(text: str) -> list[str]:
    """The text in pieces that a merge must not cut: the lines of the preamble, then messages."""
    starts = [heading.start() for heading in HEADING.finditer(text)]
    messages = (text[a:b].rstrip("\n") + "\n\n" for a, b in pairwise([*starts, len(text)]))
    return [*whole_lines(preamble(text)), *messages]


def preamble(text: str) -> str:
    """What lies before the first message: the title, and any text whose heading was cut away."""
    heading = HEADING.search(text)
    return text[: heading.start()] if heading else text


def message_key(message: Message) -> str:
    """The message's id, or for one that has none, a stand-in made from what it says."""
    if message.id:
        return message.id
    said = f"{message.role}{message.timestamp}{message.content}"
    return f"x{zlib.crc32(said.encode(errors='surrogatepass')):08x}"


def format_time(time: datetime) -> str:
    utc = time.astimezone(UTC) if time.tzinfo else time
    return utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse_time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def open_fence(text: str) -> str | None:
    """The fence that would close the code block which `text` leaves open, if it leaves one."""
    opened = None
    for fence, rest in _FENCE.findall(text):
        if opened is None:
            opened = None if fence[0] == "`" and "`" in rest else fence
        elif fence.startswith(opened) and not rest.strip():
            opened = None
    return opened


def heading_fields(heading: re.Match[str]) -> dict[str, str]:
    if aside := heading["aside"]:  # `(Mia)`, `(2026-03-02 09:15)` or both
        parts = [part.strip() for part in aside.split(",")]
        times = [part for part in parts if parse_time(part)]
        name = ", ".join(part for part in parts if part not in times)
        return {key: value for key, value in (("name", name), ("ts", "".join(times[:1]))) if value}
    listed = (_field_list(heading) or "").rstrip(" \t#").removesuffix(")")
    return {key.lower(): _unquote(value) for key, value in _FIELD.findall(listed)}


def is_torn(heading: re.Match[str]) -> bool:
    """Whether the heading stops within its brackets."""
    listed = _field_list(heading)
    return listed is not None and not listed.rstrip(" \t#").endswith(")")


def _entry(heading: re.Match[str], end: int, line: int, in_conflict: bool) -> Iterator[Entry]:
    body = heading.string[heading.end() : end]
    body = _trimmed(_MERGE_LINES.sub("", body) if in_conflict else body)
    if body or not is_torn(heading):
        yield Entry(_message(heading, body), line, heading.start(), end)


def _field_list(heading: re.Match[str]) -> str | None:
    lists = heading.group("fields", "speaker_fields", "underlined_fields")
    return next((listed for listed in lists if listed is not None), None)


def _trimmed(body: str) -> str:
    """Without the blank lines around it, to which an editor may have added spaces."""
    first, last = len(body) - len(body.lstrip(" \t\n")), len(body.rstrip(" \t\n"))
    end = body.find("\n", last)
    return body[body.rfind("\n", 0, first) + 1 : end if end >= 0 else None] if last else ""


def _with_references(body: str) -> str:
    body = _CONTROL.sub(lambda m: f"&#{ord(m[0])};", body.replace("&#", "&#38;#"))
    if body[0] in " \t\n":
        body = f"&#{ord(body[0])};{body[1:]}"
    return f"{body[:-1]}&#{ord(body[-1])};" if body[-1] in " \t\n" else body


def _message(heading: re.Match[str], body: str) -> Message:
    fields = heading_fields(heading)
    word = heading["role"] or heading["party"] or heading["speaker"] or heading["underlined"]
    role = _ROLE_OF.get(word.casefold())
    body = _untagged(body, fields.get("id", ""))
    if torn := _TORN_END.search(body, max(0, len(body) - 20)):
        body = body[: torn.start()]
    if "\\" in body:
        body = _ESCAPED.sub("", body)
    calls: tuple[ToolCall, ...] = ()
    if "calls" in fields:
        body, calls = _split_calls(body)
    images: tuple[Attachment, ...] = ()
    if "images" in fields:
        body, images = split_links(body, fields["images"])
        body = _trimmed(body)
    return Message(
        role or "user",
        _restore(body, fields),
        tool_calls=calls,
        tool_call_id=fields.get("call"),
        name=fields.get("name", None if role else word),
        status=fields.get("status"),
        attachments=images,
        id=fields.get("id"),
        timestamp=parse_time(fields.get("ts", "")),
    )


def _split_calls(body: str) -> tuple[str, tuple[ToolCall, ...]]:
    opening = max(_CALLS_OPEN.finditer(body), key=re.Match.start, default=None)
    if not opening:
        return body, ()
    text = body[: opening.start()]
    listed, closed, after = body[opening.end() :].partition("\n```")
    try:
        calls = [json.loads(line) for line in listed.split("\n")] if closed else []
        parsed = tuple(ToolCall(str(c["name"]), _arguments(c), str(c["id"])) for c in calls)
    except (ValueError, KeyError, TypeError, RecursionError):
        parsed = ()  # torn or edited: the block stays in the text, where `doctor` points to it
    return (_trimmed(text + after), parsed) if parsed else (body, ())


def _arguments(call: dict[str, object]) -> dict[str, object] | str:
    arguments = call["arguments"]
    return arguments if isinstance(arguments, dict | str) else json.dumps(arguments)


def _restore(body: str, fields: dict[str, str]) -> str:
    if "fence" in fields:
        text, _, last = body.rpartition("\n")
        body = text if last.rstrip() == open_fence(text) else body
    if "escaped" in fields:
        body = re.sub(r"&#([0-9]{1,5});", lambda m: chr(int(m[1])), body)
    if "pad" in fields and (pad := re.fullmatch(r"([0-9]{1,2}),([0-9]{1,2})", fields["pad"])):
        body = "\n" * int(pad[1]) + body + "\n" * int(pad[2])
    return body


def _dump(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _CONTROL.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def _quote(value: str) -> str:
    return value if _PLAIN_VALUE.fullmatch(value) else _dump(value)


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return value.removesuffix(",")  # people put commas between fields
    try:
        return str(json.loads(value))
    except ValueError:
        return value.strip('"')  # typed by hand, with a backslash that is no JSON escape
