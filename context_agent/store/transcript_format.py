"""The text of `chat.md`: messages to Markdown and back, exactly (line endings aside).

Headings are found by scanning lines, since an open fence would hide them from a Markdown parser.
Whatever the writer adds to a body, the heading declares, so no body can forge anything:

    calls=2      the body ends with a fenced block of two tool calls
    fence=added  the writer closed a fence that the message left open
    pad=1,2      the message began with one line break and ended with two
    escaped=1    control characters stand as `&#0;`
"""

import json
import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from context_agent import limits
from context_agent.messages import ROLES, Message, ToolCall
from context_agent.store.document import MERGE_MARKER, unify_line_ends

_ROLE = "|".join(ROLES)
_HEADING = (
    rf"[ ]{{0,3}}\#\#[ \t\xa0]+(?:({_ROLE}):?[ \t]*$|({_ROLE})[ \t]*\((?=\w+=|ts?$|$)(.*)"
    r"|(\w+)[ \t]*\((?=ts=)(.*))"
    rf"|({_ROLE})(?:[ \t]*\((?=ts=)(.*))?\n--+[ \t]*$"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
HEADING = re.compile(rf"^(?:{_HEADING})", _FLAGS)
_TO_ESCAPE = re.compile(rf"^(?=\\*(?:{_HEADING}|{MERGE_MARKER}))", _FLAGS)
_ESCAPED = re.compile(rf"^\\(?=\\*(?:{_HEADING}|{MERGE_MARKER}))", _FLAGS)
_FIELD = re.compile(r'(?<!\w)(\w+)=("(?:[^"\\]|\\.)*"|\S*(?: (?!\w+=)\S+)*)')
_PLAIN_VALUE = re.compile(r"[\w.,:@+/-]+")
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)$", re.MULTILINE)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_FIRST_LOOK = 4_000
_CALLS_OPEN, _CALLS_CLOSE = "```tool-calls\n", "\n```"


class Entry(NamedTuple):
    """A message and where it lies in the text that was parsed."""

    message: Message
    line: int
    start: int
    end: int


def render(message: Message) -> str:
    """One message, from its heading to the blank line after it."""
    text = unify_line_ends(message.content)
    body = text.strip("\n")
    lead = len(text) - len(text.lstrip("\n"))
    fields = {
        "ts": format_time(message.timestamp) if message.timestamp else None,
        "id": message.id,
        "name": message.name,
        "call": message.tool_call_id,
        "status": message.status,
        "pad": f"{lead},{len(text) - lead - len(body)}" if body != text else None,
    }
    if _CONTROL.search(body):
        body = _CONTROL.sub(lambda m: f"&#{ord(m[0])};", body.replace("&#", "&#38;#"))
        fields["escaped"] = "1"
    if fence := open_fence(body):
        body += f"\n{fence}"
        fields["fence"] = "added"
    if message.tool_calls:
        calls = "\n".join(_dump(vars(call)) for call in message.tool_calls)
        body += ("\n\n" if body else "") + _CALLS_OPEN + calls + _CALLS_CLOSE
        fields["calls"] = str(len(message.tool_calls))
    pairs = " ".join(f"{k}={_quote(value)}" for k, value in fields.items() if value is not None)
    heading = f"## {message.role} ({pairs})" if pairs else f"## {message.role}"
    return f"{heading}\n\n" + (_TO_ESCAPE.sub(r"\\", body) + "\n\n" if body else "")


def parse(text: str, start: int = 0, stop: int | None = None) -> Iterator[Entry]:
    """The messages whose headings lie between `start` and `stop`, which must itself be one."""
    stop = len(text) if stop is None else stop
    heading = HEADING.search(text, start, stop)
    line = text.count("\n", 0, heading.start()) + 1 if heading else 0
    while heading:
        following = HEADING.search(text, heading.end(), stop)
        end = following.start() if following else stop
        yield Entry(_message(heading, text[heading.end() : end]), line, heading.start(), end)
        line += text.count("\n", heading.start(), end)
        heading = following


def parse_backwards(text: str) -> Iterator[Entry]:
    """The messages from the last on. Only those that the caller takes are parsed."""
    start = end = len(text)
    line, look = text.count("\n") + 1, _FIRST_LOOK
    while start:
        start, look = max(0, end - look), 2 * look
        for heading in reversed(list(HEADING.finditer(text, start, end))):
            line -= text.count("\n", heading.start(), end)
            yield Entry(_message(heading, text[heading.end() : end]), line, heading.start(), end)
            end = heading.start()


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
    listed = (heading[3] or heading[5] or heading[7] or "").rstrip().removesuffix(")")
    return {key.lower(): _unquote(value) for key, value in _FIELD.findall(listed)}


def _message(heading: re.Match[str], body: str) -> Message:
    fields = heading_fields(heading)
    word = heading[1] or heading[2] or heading[4] or heading[6]
    role = next((role for role in ROLES if role == word.casefold()), None)
    body = body.strip("\n")
    if "\\" in body:
        body = _ESCAPED.sub("", body)
    calls: tuple[ToolCall, ...] = ()
    if "calls" in fields:
        body, calls = _split_calls(body)
    return Message(
        role or "user",
        _restore(body, fields),
        tool_calls=calls,
        tool_call_id=fields.get("call"),
        name=fields.get("name", None if role else word),
        status=fields.get("status"),
        id=fields.get("id"),
        timestamp=parse_time(fields.get("ts", "")),
    )


def _split_calls(body: str) -> tuple[str, tuple[ToolCall, ...]]:
    text, found, block = f"\n{body}".rpartition(f"\n{_CALLS_OPEN}")
    listed, closed, after = block.partition(_CALLS_CLOSE)
    try:
        calls = [json.loads(line) for line in listed.split("\n")] if found and closed else []
        parsed = tuple(ToolCall(str(c["name"]), _arguments(c), str(c["id"])) for c in calls)
    except (ValueError, KeyError, TypeError, RecursionError):
        parsed = ()  # torn or edited: the block stays in the text, where `doctor` points to it
    return ((text + after).strip("\n"), parsed) if parsed else (body, ())


def _arguments(call: dict[str, object]) -> dict[str, object] | str:
    arguments = call["arguments"]
    return arguments if isinstance(arguments, dict | str) else json.dumps(arguments)


def _restore(body: str, fields: dict[str, str]) -> str:
    if "fence" in fields:
        text, _, last = body.rpartition("\n")
        body = text if last == open_fence(text) else body
    if "escaped" in fields:
        body = re.sub(r"&#([0-9]{1,5});", lambda m: chr(int(m[1])), body)
    if "pad" in fields and (pad := re.fullmatch(r"([0-9]{1,8}),([0-9]{1,8})", fields["pad"])):
        lead, trail = ("\n" * min(int(count), limits.MESSAGE_CHARS) for count in pad.groups())
        body = lead + body + trail
    return body


def _dump(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _CONTROL.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def _quote(value: str) -> str:
    return value if _PLAIN_VALUE.fullmatch(value) else _dump(value)


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return value
    try:
        return str(json.loads(value))
    except ValueError:
        return value.strip('"')  # typed by hand, with a backslash that is no JSON escape
