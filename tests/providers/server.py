"""A loopback server that speaks OpenAI's Chat Completions and Anthropic's Messages API.

It gives scripted replies, keeps each request, and refuses a malformed one with status 400. To add
a provider's rule, write a function that yields what is wrong with a request's body, and list it in
that provider's `rules`.
"""

import json
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from context_agent import ToolCall


def has_model_and_messages(body):
    for field in ("model", "messages"):
        if not body.get(field):
            yield f"`{field}` is required"


def messages_have_content(body):
    for message in body["messages"]:
        content = message.get("content")
        if not isinstance(content, str | list | None):
            yield "`content` must be text or a list of blocks"
        elif not content and not message.get("tool_calls"):
            yield "a message has no content"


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


def each_tool_call_has_one_result(body):
    waiting = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                yield "a tool message answers no call"
            waiting.discard(message.get("tool_call_id"))
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    if waiting:
        yield "a tool call has no result"


def strict_schemas_are_closed(body):
    formats = [tool["function"] for tool in body.get("tools", ())]
    formats.append(body.get("response_format", {}).get("json_schema", {}))
    for each in formats:
        if each.get("strict"):
            schema = each.get("schema") or each["parameters"]
            optional = schema["properties"].keys() - set(schema.get("required", ()))
            if optional or schema.get("additionalProperties") is not False:
                yield "a strict schema must require all its properties, and forbid others"


def has_max_tokens(body):
    if "max_tokens" not in body:
        yield "`max_tokens` is required"


def openai_response(model, reply):
    message, finish = {"role": "assistant", "content": reply, "refusal": None}, "stop"
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"id": reply.id, "type": "function", "function": function}
        message, finish = message | {"content": None, "tool_calls": [call]}, "tool_calls"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def anthropic_response(model, reply):
    block, stop = {"type": "text", "text": reply}, "end_turn"
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": reply.id, "name": reply.name, "input": reply.arguments}
        stop = "tool_use"
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": stop,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


@dataclass(frozen=True)
class Provider:
    """One API. Its rules run in order, so each may rely on those before it."""

    rules: list[Callable]
    response: Callable


PROVIDERS = {
    "/v1/chat/completions": Provider(
        rules=[
            has_model_and_messages,
            roles_are("system", "developer", "user", "assistant", "tool"),
            fields_are("role", "content", "name", "refusal", "tool_calls", "tool_call_id"),
            messages_have_content,
            each_tool_call_has_one_result,
            strict_schemas_are_closed,
        ],
        response=openai_response,
    ),
    "/v1/messages": Provider(
        rules=[
            has_model_and_messages,
            has_max_tokens,
            roles_are("user", "assistant"),
            fields_are("role", "content"),
            messages_have_content,
        ],
        response=anthropic_response,
    ),
}


class ProviderServer(ThreadingHTTPServer):
    """Serves inside a `with` block. Put texts or `ToolCall`s in `replies`, and read `requests`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = deque()
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "test",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "test",
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        """The status and the JSON for one request."""
        self.requests.append(body)
        if path not in PROVIDERS:
            return 404, error(f"no such path: {path}")
        for rule in PROVIDERS[path].rules:
            if problems := list(rule(body)):
                return 400, error("; ".join(problems))
        if not self.replies:
            return 400, error("the test scripted no further reply")
        return 200, PROVIDERS[path].response(body["model"], self.replies.popleft())


def error(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.answer(self.path.partition("?")[0], body)
        data = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """Keep the tests' output quiet."""
