"""The server as an ASGI app: its routes, who may call them, and how errors are worded."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from context_agent import limits
from context_agent.errors import ArgumentError, ContextAgentError, LimitError, StoreError
from context_agent.integrations.mcp import memory_server
from context_agent.server import api, proxy
from context_agent.server.logs import cause_of, log
from context_agent.server.tokens import Tokens
from context_agent.server.upstream import Upstream
from context_agent.server.users import Users

_PUBLIC = "/health", "/docs", "/openapi.json"


def create_app(
    tokens: Tokens, users: Users, upstream: Upstream | None, origins: Sequence[str] = ()
) -> FastAPI:
    """`origins` are the web pages that may call it. It closes what it is given when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(users.close)  # waits for upkeep, which needs the upstream
        tokens.close()
        if upstream:
            await upstream.close()

    app = FastAPI(
        title="context-agent", version=version("context-agent"), redoc_url=None, lifespan=lifespan
    )
    app.state.users, app.state.upstream = users, upstream
    for router in proxy.router, api.router:
        app.include_router(router, dependencies=[Depends(HTTPBearer())])  # for the OpenAPI page
    app.add_api_route("/health", health)
    app.router.add_route("/mcp", _Mcp(users), include_in_schema=False)  # type: ignore[arg-type]
    for kind in ContextAgentError, HTTPException, RequestValidationError:
        app.add_exception_handler(kind, _on_error)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.BODY_BYTES)
    app.add_middleware(_RequireToken, tokens=tokens)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    return app


async def health() -> dict[str, str]:
    """Whether the server is up. It asks neither the storage nor the upstream."""
    return {"status": "ok"}


class _RequireToken:
    """Names the user of each request, before its body is read. A new route is closed by default."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and scope["path"] not in _PUBLIC:
            try:
                scope["user"] = await self._user(Headers(scope=scope))
            except HTTPException as error:
                app = _response_to(error)
        await app(scope, receive, send)

    async def _user(self, headers: Headers) -> str:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        try:
            user = await run_in_threadpool(self._tokens.user_of, token.strip())
        except StoreError as error:
            log.error("the tokens cannot be read: %s", error)
            raise HTTPException(503, "The server cannot read its tokens.") from None
        if not user or scheme.lower() != "bearer":
            problem = "Send `Authorization: Bearer TOKEN`, from `context-agent token add`."
            raise HTTPException(401, problem, {"www-authenticate": "Bearer"})
        return user


class _Mcp:
    """Serves each request from an MCP server of its own, so no user's state outlives it."""

    def __init__(self, users: Users) -> None:
        self._users = users

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        server = await run_in_threadpool(
            lambda: memory_server(self._users.open(scope["user"]).memory)
        )
        # A page that rebinds its name to this host still has no token.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            json_response=True,
            stateless_http=True,
            max_request_body_size=limits.BODY_BYTES,
            transport_security=any_host,
        )
        async with server.session_manager.run():
            await server.session_manager.handle_request(scope, receive, send)


async def _on_error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, ContextAgentError) and not isinstance(error, ArgumentError):
        log.error("a request of %s failed: %s", request.user, cause_of(error))
    return _response_to(error)


def _response_to(error: Exception) -> JSONResponse:
    """In OpenAI's form, which its clients show."""
    message, status, field, headers = str(error), 503, None, None
    if isinstance(error, HTTPException):
        message, status, headers = error.detail, error.status_code, error.headers
    elif isinstance(error, RequestValidationError):
        faults = {_field(each["loc"]): each["msg"] for each in error.errors()}
        message = "; ".join(f"{name}: {fault}" for name, fault in faults.items())
        status, field = 400, next(iter(faults))
    elif isinstance(error, ArgumentError):
        status = 413 if isinstance(error, LimitError) else 400
    kind = "invalid_request_error" if status < 500 else "server_error"
    message = message.encode(errors="replace").decode()  # it may quote half a character
    return JSONResponse(
        {"error": {"message": message, "type": kind, "param": field}}, status, headers
    )


def _field(place: Sequence[object]) -> str:
    return next(each for each in reversed(place) if isinstance(each, str))
