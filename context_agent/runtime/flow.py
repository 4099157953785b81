"""Work written once and run sync or async.

A flow is a generator. It yields requests, which a driver carries out and answers, and pieces of
the reply, which the driver hands to the reader. A request's exception is raised inside the flow.
If the reader leaves or is cancelled, `Abandoned` is raised there instead, and only the flow's
blocking calls are still carried out, so that it can save what it has. A flow belongs to the
process that started it: in the child of a fork it ends without saving anything.
"""

import os
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing, suppress
from functools import partial
from typing import Any, Generic, ParamSpec, Protocol, TypeVar

from context_agent.errors import ContextAgentError

T = TypeVar("T")
P = ParamSpec("P")


class Abandoned(BaseException):
    """Nobody waits for the result any more. Not an `Exception`, so that no handler retries."""


class Cancelled(Abandoned):
    """The caller was still waiting when its task was cancelled, as by a timeout. It may retry."""


class Request(Protocol):
    """Something that a flow asks its driver to do."""

    def run(self) -> Any: ...
    async def arun(self) -> Any: ...


Flow = Generator[Request | str, Any, T]


class Done(Generic[T]):
    def __init__(self, value: T) -> None:
        self.value = value


Step = Request | str | Done[Any]


class Blocking:
    """A short call, such as file I/O, that is never left half done."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call = call
        self._running = threading.Lock()
        self._withdrawn = False

    def run(self) -> Any:
        with self._running:
            return None if self._withdrawn else self._call()

    async def arun(self) -> Any:
        import asyncio  # here and below, since a sync caller need not pay for it

        return await asyncio.to_thread(self.run)

    def settle(self) -> None:
        """Wait for the call if it has begun, and otherwise keep it from beginning."""
        with self._running:
            self._withdrawn = True


def blocking(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Flow[T]:
    result: T = yield Blocking(partial(call, *args, **kwargs))
    return result


class _Stepper:
    """Takes a flow from one step to the next."""

    def __init__(self, flow: Flow[Any]) -> None:
        self._flow, self._process = flow, os.getpid()

    def resume(self, answer: Any = None, error: BaseException | None = None) -> Step:
        if os.getpid() != self._process:  # a child that went on would store the turn twice
            self._flow.close()
            if isinstance(error, Abandoned):
                raise error
            raise ContextAgentError("this turn began before fork(), and goes on in the parent")
        try:
            return self._flow.send(answer) if error is None else self._flow.throw(error)
        except StopIteration as end:
            return Done(end.value)

    def wind_down(self, interrupted: Step, cause: BaseException) -> None:
        ending = Abandoned if isinstance(cause, GeneratorExit | KeyboardInterrupt) else Cancelled
        if isinstance(interrupted, Blocking):
            interrupted.settle()
        with suppress(Abandoned):
            step = self.resume(error=ending())
            while not isinstance(step, Done):
                try:
                    if not isinstance(step, Blocking):
                        raise ending
                    answer = step.run()
                except (Exception, Abandoned) as error:  # noqa: BLE001  (raised again, in the flow)
                    step = self.resume(error=error)
                else:
                    step = self.resume(answer)


def drive(flow: Flow[T]) -> Generator[str | Done[T], None, None]:
    step = (stepper := _Stepper(flow)).resume()
    while not isinstance(step, Done):
        try:
            answer = (yield step) if isinstance(step, str) else step.run()
        except Exception as error:  # noqa: BLE001  (raised again, in the flow)
            step = stepper.resume(error=error)
        except BaseException as cause:
            stepper.wind_down(step, cause)
            raise
        else:
            step = stepper.resume(answer)
    yield step


async def adrive(flow: Flow[T]) -> AsyncGenerator[str | Done[T], None]:
    import asyncio

    step = (stepper := _Stepper(flow)).resume()
    while not isinstance(step, Done):
        try:
            answer = (yield step) if isinstance(step, str) else await step.arun()
        except Exception as error:  # noqa: BLE001  (raised again, in the flow)
            step = stepper.resume(error=error)
        except BaseException as cause:
            await asyncio.shield(asyncio.to_thread(stepper.wind_down, step, cause))
            raise
        else:
            step = stepper.resume(answer)
    yield step


def run(flow: Flow[T]) -> T:
    return next(event.value for event in drive(flow) if isinstance(event, Done))


async def arun(flow: Flow[T]) -> T:
    (value,) = [event.value async for event in adrive(flow) if isinstance(event, Done)]
    return value


def pieces(flow: Flow[Any]) -> Generator[str, None, None]:
    with closing(drive(flow)) as events:
        yield from (event for event in events if isinstance(event, str))


async def apieces(flow: Flow[Any]) -> AsyncGenerator[str, None]:
    async with aclosing(adrive(flow)) as events:
        async for event in events:
            if isinstance(event, str):
                yield event
