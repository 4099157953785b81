"""A real `context-agent serve` process, and a scripted upstream for it. Both are on loopback."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from context_agent.server.tokens import Tokens

PATIENCE = 120
"""Seconds. Only a failing test ever waits this long."""
UPSTREAM_KEY = "the-upstreams-key"


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


def add_token(directory, user):
    with closing(Tokens(str(directory))) as tokens:
        return tokens.add(user)


class Served:
    """Runs until it is closed. `home` gets its log and its caches."""

    def __init__(self, directory, home, *options):
        self.directory = directory
        handle, name = tempfile.mkstemp(".log", dir=home)
        self._log = Path(name)
        kept = {k: v for k, v in os.environ.items() if k.startswith(("PATH", "PYTHON", "SYSTEM"))}
        environment = kept | {"HOME": str(home), "CONTEXT_AGENT_UPSTREAM_KEY": UPSTREAM_KEY}
        command = [sys.executable, "-m", "context_agent", "serve", "--dir", str(directory)]
        self.process = subprocess.Popen(
            [*command, "--port", "0", "--embeddings", "none", *options],
            env=environment,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=handle,
            stderr=handle,
        )
        os.close(handle)
        try:
            self.url = eventually(self._address)
        except BaseException:
            self.close()
            raise

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def close(self):
        self.process.kill()
        self.process.wait()

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"Listening on (\S+)\n", self.log)
        return found and found[1]


@dataclass
class Call:
    name: str
    arguments: dict
    id: str = "call_1"


@dataclass
class Failure:
    status: int
    message: str


@dataclass
class Paused:
    """A stream that gives `start`, and then waits to go on with `rest`, or without it breaks."""

    start: str
    rest: str | None = None

    def __post_init__(self):
        self.resume = threading.Event()


class MockUpstream(ThreadingHTTPServer):
    """Answers each request's `user` from that user's script. The note taker names no user."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts, self.requests, self.headers = defaultdict(list), defaultdict(list), []
        self.take_notes = lambda prompt: []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply_to(self, body):
        if not (user := body.get("user")):
            return json.dumps({"changes": self.take_notes(body["messages"][-1]["content"])})
        self.requests[user].append(body)
        return self.scripts[user].pop(0) if self.scripts[user] else "Fine."

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may leave at any time
            super().handle_error(request, client_address)

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(200, {"object": "list", "data": [{"id": "mock", "object": "model"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.headers.append(str(self.headers))
        reply = self.server.reply_to(body)
        if isinstance(reply, Failure):
            self._send(reply.status, {"error": {"message": reply.message}}, {"retry-after": "7"})
        elif body.get("stream"):
            self._stream(reply)
        else:
            message = {"role": "assistant", "content": reply}
            if isinstance(reply, Call):
                message |= {"content": None, "tool_calls": [_call(reply, slice(None))]}
            self._send(200, _completion("message", message, _reason(reply)))

    def _send(self, status, record, headers=()):
        data = json.dumps(record).encode()
        self._start(status, "application/json", {"content-length": len(data), **dict(headers)})
        self.wfile.write(data)

    def _start(self, status, kind, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, reply):
        self._start(200, "text/event-stream", {"transfer-encoding": "chunked"})
        if isinstance(reply, Call):
            self._delta({"role": "assistant", "tool_calls": [_call(reply, slice(5))]})
            rest = {"arguments": json.dumps(reply.arguments)[5:]}
            self._delta({"tool_calls": [{"index": 0, "function": rest}]})
        elif isinstance(reply, Paused):
            self._delta({"role": "assistant", "content": reply.start})
            reply.resume.wait(PATIENCE)
            if reply.rest is None:
                self.close_connection = True
                return
            self._delta({"content": reply.rest})
        else:
            self._delta({"role": "assistant", "content": reply[:3]})
            self._delta({"content": reply[3:]})
        self._delta({}, _reason(reply))
        self._chunk(b"data: [DONE]\n\n")
        self._chunk(b"")

    def _delta(self, delta, reason=None):
        data = json.dumps(_completion("delta", delta, reason), ensure_ascii=False)
        self._chunk(f"data: {data}\n\n".encode())

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _completion(key, message, reason):
    kind = "chat.completion.chunk" if key == "delta" else "chat.completion"
    choice = {"index": 0, key: message, "finish_reason": reason}
    return {"id": "c", "object": kind, "created": 1, "model": "mock", "choices": [choice], "own": 1}


def _call(call, part):
    function = {"name": call.name, "arguments": json.dumps(call.arguments)[part]}
    return {"index": 0, "id": call.id, "type": "function", "function": function}


def _reason(reply):
    return "tool_calls" if isinstance(reply, Call) else "stop"
