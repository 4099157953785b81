"""OpenAI's chat completions: what a request and its reply say, and what we add to either.

A request is never rebuilt from what was read of it, so whatever is not understood passes through.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, groupby
from typing import Any

from context_agent.agent.commands.parser import Invocation, parse, unescape
from context_agent.errors import ArgumentError
from context_agent.messages import INTERRUPTED, Message, new_id
from context_agent.models.message_reader import read_reply, read_request
from context_agent.models.replies import split_thoughts
from context_agent.server.chat_apps import is_task, typed_words

Json = dict[str, Any]
DONE = b"[DONE]"

_SYSTEM = "system", "developer"


class ChatRequest:
    """A request's body, which has a list of messages."""

    def __init__(self, body: Json) -> None:
        self.body = body
        given = _exchanges(body["messages"])
        *past, self._present = given
        is_answered = any(each.get("role") == "assistant" for each in self._present)
        self.command = None if is_answered else _command_in(self._present)
        commands = map(_command_in, reversed(past))
        before = (each for each in commands if not each or each.name != "confirm")
        self.previous_command = next(before, None)
        """A `!confirm` that was refused may be sent again, so those are passed over."""
        self.previous_answer = _text(past[-1][-1]) if past else ""
        # Commands and our answers to them are no part of the conversation, and reach no model.
        self._past = [
            message
            for exchange in past
            for is_command in [_command_in(exchange)]
            for message in exchange
            if not is_command or message.get("role") in _SYSTEM
        ]
        while self._past and self._past[-1].get("role") == "user":  # one that got no answer
            self._present.insert(0, self._past.pop())

    def is_users_turn(self) -> bool:
        opening = [_text(each) for each in [*self._past, *self._present][:2]]
        is_apps_own = any(map(is_task, opening)) and not self.earlier()
        return any(each.get("role") == "user" for each in self._present) and not is_apps_own

    def earlier(self) -> list[Message]:
        """The words of the history, by which its conversation is known."""
        said = (each for each in self._past if each.get("role") in ("user", "assistant"))
        messages = []
        for role, run in groupby(said, lambda each: each["role"]):
            texts = [_text(each) for each in run]
            words = _typed(texts) if role == "user" else split_thoughts(texts[-1])[0]
            messages.append(Message(role, words))
        return list(dropwhile(lambda each: each.role != "user", messages))  # an app's greeting

    def request(self) -> Message:
        """The user's message. Several in a row count as one."""
        asked = [each for each in self._present if each.get("role") == "user"]
        words = _typed([_text(each) for each in asked])
        images = [part for each in asked for part in _parts(each) if "image_url" in part]
        with suppress(ArgumentError):  # an image that is too large to keep must not cost the words
            if images and (kept := read_request(images).attachments):
                return Message("user", words, attachments=kept)
        return read_request(words)

    def steps(self, reply: Json | None = None) -> list[Message]:
        """All that follows the user's message: the tool rounds so far, and then this reply."""
        steps = [each for each in self._present if each.get("role") not in ("user", *_SYSTEM)]
        if reply and steps and steps[-1].get("role") == "assistant":  # it goes on from these words
            reply = reply | {"content": _text(steps.pop()) + _text(reply)}
        steps += [reply] if reply else []
        return [replace(each, timestamp=None) for each in read_reply(steps)] if steps else []

    def with_memory(self, instructions: str = "", recalled: str = "") -> Json:
        """The body, with the memory's instructions after its own and `recalled` before the turn."""
        messages = [_unescaped(each) for each in [*self._past, *self._present]]
        asked = len(self._past)
        messages[asked] = _with_text(messages[asked], before=recalled)
        if messages[0].get("role") in _SYSTEM:  # many models take only one system message
            messages[0] = _with_text(messages[0], after=instructions)
        elif instructions:
            messages.insert(0, {"role": "system", "content": instructions})
        return self.body | {"messages": messages}

    def answered_with(self, text: str) -> bytes:
        """A whole response of our own, streamed if the client asked for that."""
        streams = self.body.get("stream")
        message = {"role": "assistant", "content": text}
        completion = {
            "id": f"chatcmpl-{new_id()}",
            "object": "chat.completion.chunk" if streams else "chat.completion",
            "created": int(time.time()),
            "model": self.body.get("model"),
            "choices": [
                {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
            ],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }
        data = json.dumps(completion).encode()
        return event(data) + event(DONE) if streams else data


class ReplyReader:
    """Adds a response up to the message of its first choice, from the body or a stream's bytes."""

    def __init__(self) -> None:
        self.is_finished = False
        self._texts: dict[str, list[str]] = {"content": [], "refusal": []}
        self._calls: dict[object, Json] = {}
        self._reason: object = None
        self._unread = b""

    def read_stream(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self.read(line[5:].strip())

    def read(self, data: bytes) -> None:
        self.is_finished |= data == DONE and self._reason != "error"
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # it is no completion
            if "error" in (record := json.loads(data)):
                self._reason = "error"
            choice: Json = next((each for each in record["choices"] if not each.get("index")), {})
            self._add(choice.get("delta") or choice.get("message") or {})
            self._reason = choice.get("finish_reason") or self._reason
            self.is_finished |= bool(choice.get("finish_reason") or choice.get("message"))

    def message(self) -> Json | None:
        """None if nothing was said. A call that was cut off was never run, and is left out."""
        message: Json = {key: "".join(pieces) for key, pieces in self._texts.items()}
        if self.is_finished:
            message |= {"tool_calls": list(self._calls.values()), "finish_reason": self._reason}
        elif any(message.values()):
            message["status"] = INTERRUPTED
        else:
            return None
        return message | {"role": "assistant"}

    def _add(self, delta: Json) -> None:
        self._texts["content"].append(_text(delta))
        self._texts["refusal"].append(str(delta.get("refusal") or ""))
        for call in delta.get("tool_calls") or ():
            # Some servers give every call the same index, or none.
            new = {"id": call.get("id"), "index": call.get("index"), "name": "", "arguments": ""}
            alike = [key for key, each in self._calls.items() if each["index"] == new["index"]]
            whole = self._calls.setdefault(new["id"] or (alike or [len(self._calls)])[-1], new)
            function = call.get("function") or call.get("custom") or {}
            whole["name"] = whole["name"] or function.get("name")
            given = function.get("arguments") or function.get("input") or ""
            whole["arguments"] += given if isinstance(given, str) else json.dumps(given)


def event(data: bytes) -> bytes:
    return b"data: " + data + b"\n\n"


def _exchanges(messages: Sequence[Json]) -> list[list[Json]]:
    exchanges: list[list[Json]] = []
    for message in messages:
        if message.get("role") == "user" or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


def _command_in(exchange: Sequence[Json]) -> Invocation | None:
    return parse(typed_words(_text(exchange[0]))) if exchange[0].get("role") == "user" else None


def _typed(texts: Sequence[str]) -> str:
    words = "\n\n".join(unescape(typed_words(text)) for text in texts)
    return words if words.strip() else "[attachment]"


def _parts(message: Json) -> list[Json]:
    content = message.get("content")
    return [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []


def _text(message: Json) -> str:
    if isinstance(content := message.get("content"), str):
        return content
    return "\n\n".join(str(part["text"]) for part in _parts(message) if part.get("text"))


def _unescaped(message: Json) -> Json:
    """The backslash that keeps a user's message from being a command is not for the model."""
    if message.get("role") != "user" or unescape(text := _text(message)) == text:
        return message
    if isinstance(content := message["content"], str):
        return message | {"content": unescape(content)}
    parts = [p | {"text": unescape(str(p["text"]))} if "text" in p else p for p in _parts(message)]
    return message | {"content": parts}


def _with_text(message: Json, before: str = "", after: str = "") -> Json:
    if isinstance(content := message.get("content"), list):
        first, last = ([{"type": "text", "text": text}] if text else [] for text in (before, after))
        return message | {"content": [*first, *content, *last]}
    return message | {"content": "\n\n".join(filter(None, [before, _text(message), after]))}
