"""The real command in a subprocess: on pipes, or on a pseudo-terminal with an emulated screen."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMAND = [sys.executable, "-m", "context_agent"]
PATIENCE = 60


def command(*arguments, stdin="", **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=5 * PATIENCE,
    )


class Terminal:
    def __init__(self, *arguments, **environment):
        import pexpect
        import pyte

        self._screen = pyte.HistoryScreen(80, 16, history=10_000)
        self._stream = pyte.Stream(self._screen)
        self._nothing = (pexpect.TIMEOUT, pexpect.EOF)
        self.raw = ""
        settings = {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": "80", "LINES": "16"}
        self.process = pexpect.spawn(
            COMMAND[0],
            [*COMMAND[1:], *map(str, arguments)],
            env=os.environ | settings | {"PYTHONUTF8": "1"} | environment,
            dimensions=(16, 80),
            # A test run that a shell has put in the background ignores Ctrl-C, and passes that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            encoding="utf-8",
        )
        self.type = self.process.send

    @property
    def text(self):
        """All that a reader would see, scrollback included."""
        above = ["".join(line[x].data for x in range(80)) for line in self._screen.history.top]
        return "\n".join(line.rstrip() for line in [*above, *self._screen.display]).rstrip()

    def wait_for(self, text, *, at_end=False):
        deadline = time.monotonic() + PATIENCE
        while not (self.text.endswith(text) if at_end else text in self.text):
            assert time.monotonic() < deadline, f"no {text!r} in:\n{self.text}"
            with suppress(*self._nothing):
                self._stream.feed(output := self.process.read_nonblocking(65_536, 0.05))
                self.raw += output

    def say(self, message, answer):
        self.type(f"{message}\r")
        self.wait_for(answer)
        self.wait_for("\n>", at_end=True)

    def leave(self):
        self.type("\x04")
        self.process.read()
        return self.process.wait()


@contextmanager
def openai_server(replies, notes, models=()):
    """Yield the URL of a server that streams `replies` in turn, and answers upkeep with `notes()`.

    A reply is an HTTP status, or a list of pieces and of events to wait for between them.
    It also lists `models`, as Ollama does.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/api/tags" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"models": models}).encode())

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = replies.pop(0) if request.get("stream") else notes()
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            with suppress(ConnectionError):  # a test may stop the reply
                self._write(reply)

        def _write(self, reply):
            if isinstance(reply, int):
                self.wfile.write(b'{"error": {"message": "out of credit"}}')
            elif isinstance(reply, str):
                self.wfile.write(_choice("message", reply))
            else:
                for piece in reply:
                    if isinstance(piece, threading.Event):
                        piece.wait(PATIENCE)
                    else:
                        self.wfile.write(b"data: " + _choice("delta", piece) + b"\n\n")
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def _choice(key, text):
    choice = {"index": 0, key: {"role": "assistant", "content": text}}
    return json.dumps({"id": "1", "model": "mock", "choices": [choice]}).encode()
