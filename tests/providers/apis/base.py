"""What the imitated APIs share: the script's entries, and rules that more than one of them has."""

import hashlib
import json
import re
from dataclasses import dataclass

from context_agent import ToolCall

THOUGHT = "Let me think about the timetable."


@dataclass(frozen=True)
class Answer:
    """A scripted reply. `stop` is "end", "length" or "refusal". A cut call loses its arguments."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: str = "end"

    def arguments(self, call):
        whole = json.dumps(call.arguments)
        return whole[: len(whole) // 2] if self.stop == "length" else whole


@dataclass(frozen=True)
class Failure:
    """A scripted error."""

    status: int = 503
    message: str = "the service is unavailable"


class Api:
    """One provider's API. Its rules run in order, so each may rely on those before it.

    A rule is a function that yields what is wrong with a request's body.
    """

    rules = ()
    stream_type = "text/event-stream"

    def streams(self, path, body):
        return body.get("stream", False)

    def response(self, body, answer):
        raise NotImplementedError

    def events(self, response):
        """The same response as the events of a stream."""
        raise NotImplementedError

    def encode(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    def error(self, status, message):
        fields = {"type": "invalid_request_error", "code": status, "message": message}
        return {"type": "error", "error": fields}


def pieces(text):
    return re.findall(r"(?s).{1,7}", text)


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def requires(*fields):
    def rule(body):
        yield from (f"`{field}` is required" for field in fields if not body.get(field))

    return rule


def roles_are(*roles):
    def rule(body):
        for message in body["messages"]:
            if message.get("role") not in roles:
                yield f"unknown role {message.get('role')!r}"

    return rule


def fields_are(*fields):
    def rule(body):
        for message in body["messages"]:
            for field in message.keys() - set(fields):
                yield f"unknown field {field!r} in a message"

    return rule


def messages_have_content(body):
    for message in body["messages"]:
        content = message.get("content")
        if not isinstance(content, str | list | None):
            yield "`content` must be text or a list of blocks"
        elif not content and not message.get("tool_calls") and not message.get("images"):
            yield "a message has no content"


def roles_alternate(body):
    """As Mistral's chat template has it, which is Gemma's but for the tool calls."""
    messages = body["messages"][body["messages"][0]["role"] in ("system", "developer") :]
    spoken = [m["role"] for m in messages if m["role"] != "tool" and not m.get("tool_calls")]
    if any(role != ("user", "assistant")[n % 2] for n, role in enumerate(spoken)):
        yield "conversation roles must alternate user/assistant/user/assistant/..."


def bad_calls(names, ids):
    for name in names:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
            yield f"the name {name!r} does not match the pattern"
    for key in ids:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,40}", key):
            yield f"the id {key!r} does not match the pattern"
    if len(set(ids)) < len(ids):
        yield "ids must be unique"
