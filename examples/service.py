"""A chat service with one memory for each user. Any number of replicas can share its database.

    pip install ".[postgres]" fastapi uvicorn
    export DATABASE_URL=postgresql://app:password@localhost/app CONTEXT_AGENT_MODEL=provider:model
    python examples/service.py
    curl -N localhost:8000/chat -H "X-User: alice" --json '{"text": "I keep bees."}'

It has NO AUTHENTICATION: whoever can reach it can be any user. So it listens on loopback only.
Replace `current_user` before you change that.
"""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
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


@dataclass
class Seat:
    """One user's place among the open agents."""

    agent: ContextAgent | None = None
    requests: int = 0
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def close(self) -> None:
        if self.agent:
            await asyncio.to_thread(self.agent.close)


class Agents:
    """Keeps the agents of the latest users open, as each holds its search index in memory."""

    def __init__(self, open_agent: Callable[[str], ContextAgent], most: int) -> None:
        self._open_agent, self._most = open_agent, most
        self._seats: dict[str, Seat] = {}  # the least recently used first

    @asynccontextmanager
    async def of(self, user: str) -> AsyncIterator[ContextAgent]:
        """No user waits for another's agent to open, which can take as long as a database fault."""
        is_full = user not in self._seats and len(self._seats) >= self._most
        vacated = self._vacate() if is_full else None
        seat = self._seats[user] = self._seats.pop(user, Seat())
        seat.requests += 1
        try:
            if vacated:
                await vacated.close()
            async with seat.opening:
                seat.agent = seat.agent or await asyncio.to_thread(self._open_agent, user)
            yield seat.agent
        finally:
            seat.requests -= 1

    async def close(self) -> None:
        while self._seats:
            await self._seats.popitem()[1].close()

    def _vacate(self) -> Seat:
        idle = next((user for user, seat in self._seats.items() if not seat.requests), None)
        if idle is None:
            raise HTTPException(503, "Too many users at once. Please try again.")
        return self._seats.pop(idle)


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
