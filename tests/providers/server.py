"""A loopback server that speaks the APIs of OpenAI, Anthropic, Gemini and Ollama.

It gives scripted replies, keeps each request, and refuses a malformed one with status 400. The
rules are in `apis/`, a module for each API, and were written from the providers' documentation.
"""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from context_agent import ToolCall
from tests.providers.apis.anthropic_messages import AnthropicMessages
from tests.providers.apis.base import Answer, Api, Failure
from tests.providers.apis.gemini import Gemini
from tests.providers.apis.ollama_chat import OllamaChat
from tests.providers.apis.openai_chat import OpenAIChat
from tests.providers.apis.openai_responses import OpenAIResponses


class ProviderServer(ThreadingHTTPServer):
    """Serves inside a `with` block.

    Put texts, `ToolCall`s, `Answer`s or `Failure`s in `replies`, and read `requests`.
    """

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.replies = deque()
        self.requests = []
        self.refusals = []
        """What the rules have found wrong."""
        self.anthropic = AnthropicMessages()
        self._apis = {
            "/v1/chat/completions": OpenAIChat(),
            "/v1/responses": OpenAIResponses(),
            "/v1/messages": self.anthropic,
            "/v1beta/models/": Gemini(),
            "/api/chat": OllamaChat(),
        }
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "test",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "test",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GOOGLE_API_KEY": "test",
            "OLLAMA_HOST": self.url,
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        """The status, the content type and the text for one request."""
        self.requests.append(body)
        api = next((api for start, api in self._apis.items() if path.startswith(start)), None)
        reply = self._reply(api, body) if api else Failure(404, f"no such path: {path}")
        if isinstance(reply, Failure):
            error = (api or Api()).error(reply.status, reply.message)
            return reply.status, "application/json", json.dumps(error)
        response = api.response(body, reply)
        if api.streams(path, body):
            return 200, api.stream_type, "".join(map(api.encode, api.events(response)))
        return 200, "application/json", json.dumps(response)

    def _reply(self, api, body):
        for rule in api.rules:
            if problems := list(rule(body)):
                self.refusals += problems
                return Failure(400, "; ".join(problems))
        if not self.replies:
            return Failure(400, "the test scripted no further reply")
        reply = self.replies.popleft()
        if isinstance(reply, ToolCall):
            return Answer(calls=(reply,))
        return Answer(reply) if isinstance(reply, str) else reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, content_type, text = self.server.answer(self.path.partition("?")[0], body)
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """Keep the tests' output quiet."""
