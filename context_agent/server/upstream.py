"""The model server that the proxy stands before. None of a client's headers ever reach it."""

import json
from contextlib import aclosing

import httpx2

from context_agent.errors import ModelError
from context_agent.models.message_reader import read_reply
from context_agent.models.model import Model, ModelRequest, Reply, Usage
from context_agent.models.stops import early_stop
from context_agent.runtime.jobs import Emit, Job
from context_agent.server.logs import log

STREAM = "text/event-stream"

_TIMEOUT = httpx2.Timeout(600, connect=10)


class Upstream:
    """An OpenAI-compatible API at `url`, which ends in `/v1` or the like."""

    def __init__(self, url: str, key: str | None) -> None:
        headers = {"content-type": "application/json"}
        if key:
            headers["authorization"] = f"Bearer {key}"
        self._url, limits = httpx2.URL(url), httpx2.Limits(max_connections=None)
        self._client = httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, limits=limits)
        self._upkeep_client = httpx2.Client(headers=headers, timeout=_TIMEOUT, limits=limits)

    async def send(self, path: str, body: bytes | None) -> httpx2.Response:
        """The whole response or, if `is_stream`, one that the caller reads and closes."""
        method = "GET" if body is None else "POST"
        request = self._client.build_request(method, self._at(path), content=body)
        response = await self._client.send(request, stream=True)
        if not is_stream(response):
            async with aclosing(response):
                await response.aread()
        return response

    def complete(self, body: object) -> httpx2.Response:
        return self._upkeep_client.post(self._at("chat/completions"), content=json.dumps(body))

    async def close(self) -> None:
        self._upkeep_client.close()
        await self._client.aclose()

    def _at(self, path: str) -> httpx2.URL:
        return self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")


def is_stream(response: httpx2.Response) -> bool:
    return response.is_success and response.headers.get("content-type", "").startswith(STREAM)


class UpstreamModel(Model):
    """One of the upstream's models, as the note taker."""

    def __init__(self, upstream: Upstream, name: str) -> None:
        self._upstream, self.name = upstream, name

    def job(self, request: ModelRequest) -> Job[Reply]:
        messages = [{"role": each.role, "content": each.content} for each in request.messages]

        def ask(_: Emit) -> Reply:
            response = self._upstream.complete({"model": self.name, "messages": messages})
            if not response.is_success:  # its body may quote the request
                log.warning("the upstream answered the note taker with %d", response.status_code)
                raise ModelError(f"the upstream answered with {response.status_code}")
            completion = response.json()
            choice, used = completion["choices"][0], completion.get("usage") or {}
            counts = used.get("prompt_tokens", 0), used.get("completion_tokens", 0)
            text, usage = read_reply(choice["message"])[-1].content, Usage(*counts, calls=1)
            return Reply(text, usage=usage if used else None, stop=early_stop(choice))

        return Job(ask)
