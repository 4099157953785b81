"""A chat service with one memory for each user. Any number of replicas can share its database.

    pip install "context-agent[postgres]" fastapi uvicorn
    export DATABASE_URL=postgresql://app:password@localhost/app CONTEXT_AGENT_MODEL=provider:model
    python examples/service.py
    curl -N localhost:8000/chat -H "X-User: alice" --json '{"text": "I keep bees."}'

It has NO AUTHENTICATION: whoever can reach it can be any user. So it listens on loopback only.
Replace `current_user` before you change that.
"""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Annotated, Any

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from context_agent import AgentConfig, ContextAgent, ContextAgentError

# Nothing here clears, erases, undoes or changes the session.
CONFIG = AgentConfig(allow_commands={"remember", "todo", "decide", "done", "notes", "search"})
CUT_SHORT = "\n[The reply was cut short or not saved. Please try again.]"

log = logging.getLogger("service")


def current_user(x_user: Annotated[str, Header(min_length=1, max_length=200)]) -> str:
    """AUTHENTICATION GOES HERE. Check a token or a cookie, and return the user's permanent id."""
    return x_user


class Question(BaseModel):
    text: str = Field(max_length=100_000, pattern=r"\S")


class Agents:
    """Keeps the agents of the latest users open, as each holds its search index in memory."""

    def __init__(self, open_agent: Callable[[str], ContextAgent], most: int) -> None:
        self._open_agent, self._most = open_agent, most
        self._agents: dict[str, ContextAgent] = {}  # the least recently used first
        self._requests: Counter[str] = Counter()
        self._changing = asyncio.Lock()

    @asynccontextmanager
    async def of(self, user: str) -> AsyncIterator[ContextAgent]:
        async with self._changing:
            agent = self._agents.pop(user, None) or await self._open(user)
            self._agents[user] = agent
            self._requests[user] += 1
        try:
            yield agent
        finally:
            self._requests -= Counter([user])

    async def close(self) -> None:
        while self._agents:
            await asyncio.to_thread(self._agents.popitem()[1].close)

    async def _open(self, user: str) -> ContextAgent:
        if len(self._agents) >= self._most:
            idle = next((name for name in self._agents if not self._requests[name]), None)
            if idle is None:
                raise HTTPException(503, "Too many users at once. Please try again.")
            await asyncio.to_thread(self._agents.pop(idle).close)
        return await asyncio.to_thread(self._open_agent, user)


async def continued(first: str, rest: AsyncIterator[str]) -> AsyncIterator[str]:
    yield first
    try:
        async for piece in rest:
            yield piece
    except ContextAgentError:
        log.exception("a turn failed")
        yield CUT_SHORT  # the status line has been sent already


def create_app(llm: Any, database_url: str, most_agents: int = 100) -> FastAPI:
    def open_agent(user: str) -> ContextAgent:
        return ContextAgent(llm, storage_dir=f"{database_url}#{user}", config=CONFIG)

    agents = Agents(open_agent, most_agents)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await agents.close()

    async def turn(
        question: Question, user: Annotated[str, Depends(current_user)]
    ) -> AsyncIterator[AsyncIterator[str]]:
        """FastAPI leaves this block when the response has ended, or its reader has gone."""
        async with agents.of(user) as agent, aclosing(agent.astream(question.text)) as pieces:
            yield pieces

    app = FastAPI(lifespan=lifespan)

    @app.post("/chat")
    async def chat(pieces: Annotated[AsyncIterator[str], Depends(turn)]) -> StreamingResponse:
        first = await anext(pieces, "")  # so that an early fault gets a status of its own
        return StreamingResponse(continued(first, pieces), media_type="text/plain")

    @app.exception_handler(ContextAgentError)
    def unavailable(_: Request, error: ContextAgentError) -> JSONResponse:
        log.error("a turn failed", exc_info=error)
        return JSONResponse({"detail": "The assistant is unavailable. Please try again."}, 503)

    return app


if __name__ == "__main__":
    model = os.environ.get("CONTEXT_AGENT_MODEL", "local")
    uvicorn.run(create_app(model, os.environ["DATABASE_URL"]), host="127.0.0.1", port=8000)
