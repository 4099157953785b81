"""`/v1`: the upstream's chat completions, with memory added and the exchange recorded.

A failure of the memory is logged, and never costs the reply. A reply is stored before its end is
passed on, so a turn that a client has seen finish is in the store.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from typing import TypeVar

import anyio
import httpx2
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from context_agent.server import chat_apps
from context_agent.server.chat import Chat
from context_agent.server.completions import ChatRequest, Json, ReplyReader, event
from context_agent.server.logs import cause_of, log
from context_agent.server.upstream import STREAM, Upstream, UpstreamModel, is_stream

T = TypeVar("T")
_Record = Callable[[Json], Awaitable[None]]

_PASSED = re.compile(r"content-type|retry-after.*|x-should-retry|x-request-id|x-ratelimit.*")

router = APIRouter(prefix="/v1", tags=["OpenAI"])


@router.get("/models")
async def models(request: Request) -> Response:
    """The upstream's models."""
    return await _relay(request, "models")


@router.post("/chat/completions")
async def chat_completions(request: Request) -> Response:
    """The upstream's, with memory. It reads the headers `X-Session-Id` and `X-Memory: off`."""
    upstream, body = _upstream(request), await request.body()
    sent = ChatRequest(_checked(body))
    if chat_apps.wants_no_memory(request.headers) or not sent.is_users_turn():
        return await _relay(request, "chat/completions", body)

    @cache
    def chat() -> Chat:
        model = UpstreamModel(upstream, str(sent.body.get("model")))
        return Chat(request.app.state.users.open(request.user), sent, request.headers, model)

    if command := sent.command:
        answer = await run_in_threadpool(lambda: chat().run_command(command))
        kind = STREAM if sent.body.get("stream") else "application/json"
        return Response(sent.answered_with(_as_markdown(answer)), media_type=kind)

    async def record(reply: Json) -> None:
        await _unless_it_fails(request, "the turn was not recorded", lambda: chat().record(reply))

    recalled = await _unless_it_fails(request, "nothing was recalled", lambda: chat().recall())
    body = json.dumps(recalled or sent.with_memory()).encode()
    return await _relay(request, "chat/completions", body, record)


def _upstream(request: Request) -> Upstream:
    upstream: Upstream | None = request.app.state.upstream
    if not upstream:
        raise HTTPException(404, "This server has no upstream. Start it with --upstream URL.")
    return upstream


def _checked(body: bytes) -> Json:
    try:
        given = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}") from None
    messages = given.get("messages") if isinstance(given, dict) else None
    if not (messages and isinstance(messages, list) and all(isinstance(m, dict) for m in messages)):
        raise HTTPException(400, "messages must be a list of one or more messages")
    return dict(given)


def _as_markdown(answer: str) -> str:
    """A chat app would join the lines of a listing, and take notes' words for markup."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", answer))])
    return f"{fence}text\n{answer}\n{fence}" if re.search(r"[\n<[*_`]", answer) else answer


async def _unless_it_fails(request: Request, consequence: str, work: Callable[[], T]) -> T | None:
    try:
        return await run_in_threadpool(work)
    except Exception as error:  # noqa: BLE001  (the chat goes on without its memory)
        log.error("%s for %s: %s", consequence, request.user, cause_of(error))
        return None


async def _relay(
    request: Request, path: str, body: bytes | None = None, record: _Record | None = None
) -> Response:
    try:
        response = await _while_awaited(request, _upstream(request).send(path, body))
    except httpx2.HTTPError as error:
        raise HTTPException(502, _reported(error)) from None
    if is_stream(response):
        return _RelayedStream(response, record)
    if record and response.is_success:
        (reader := ReplyReader()).read(response.content)
        if reply := reader.message():
            await record(reply)
    return Response(response.content, response.status_code, _passed(response))


async def _while_awaited(request: Request, work: Awaitable[T]) -> T:
    """Give up when the client does. A late reply would take the place of the turns since."""
    await request.body()  # after which all that can arrive is the client's departure
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            log.info("%s left before the upstream answered", request.user)
            raise HTTPException(499, "The client has left.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


class _RelayedStream(StreamingResponse):
    """Passes a stream on byte for byte, and records its reply once, whoever ends it."""

    def __init__(self, response: httpx2.Response, record: _Record | None) -> None:
        super().__init__(self._pieces(), response.status_code, _passed(response))
        self._response, self._record, self._reader = response, record, ReplyReader()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await self._response.aclose()
            await self._record_once()

    async def _pieces(self) -> AsyncIterator[bytes]:
        try:
            async for piece in self._response.aiter_bytes():
                self._reader.read_stream(piece)
                if self._reader.is_finished:
                    await self._record_once()
                yield piece
        except httpx2.HTTPError as error:
            await self._record_once()
            failure = {"error": {"message": _reported(error), "type": "server_error"}}
            yield b"\n\n" + event(json.dumps(failure).encode())

    async def _record_once(self) -> None:
        record, self._record = self._record, None
        if record and (reply := self._reader.message()):
            with anyio.CancelScope(shield=True):
                await record(reply)


def _passed(response: httpx2.Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if _PASSED.fullmatch(name)}


def _reported(error: httpx2.HTTPError) -> str:
    log.error(problem := f"The upstream gave no whole answer: {type(error).__name__}")
    return problem
