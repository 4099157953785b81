"""Letting one session's turns run one at a time, across the threads and tasks of a process.

Between processes there is no such order, since no file lock may be held across a model call; there,
each exchange is appended whole.
"""

import threading
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from context_agent.errors import ContextAgentError
from context_agent.flow import Flow, Pause, blocking

UNREAD_SECONDS = 2.0
"""A stream that nobody has read for this long gives way to a turn that is waiting."""

_holders: WeakValueDictionary[str, "Ticket"] = WeakValueDictionary()
_lock = threading.Lock()


class Ticket:
    """One turn's place in a session. Leaving its `with` block lets the next turn in."""

    def __init__(self, session: str, give_way: Callable[[], None]) -> None:
        self._session = session
        self._give_way = give_way
        self._unread_since: float | None = None
        self._has_lost_place = False

    def wait(self, deadline: float) -> Flow["Ticket"]:
        while True:
            with _lock:
                holder = _holders.setdefault(self._session, self)
                unread = holder._unread_since
                takes_over = unread is not None and time.monotonic() - unread > UNREAD_SECONDS
                if takes_over:
                    holder._has_lost_place, _holders[self._session] = True, self
            if takes_over:
                try:
                    yield from blocking(holder._give_way)
                except BaseException:
                    self.__exit__()
                    raise
            if takes_over or holder is self:
                return self
            if time.monotonic() > deadline:
                raise ContextAgentError(
                    "another turn of this session was still running after max_turn_seconds"
                )
            yield Pause(0.005)

    def hand_out(self, text: str) -> Flow[None]:
        """Give the reader a piece of the reply. The reader decides when the turn goes on."""
        self._unread_since = time.monotonic()
        yield text
        with _lock:
            self._unread_since = None
        if self._has_lost_place:
            raise ContextAgentError("this stream was left unread, and a later turn has ended it")

    def __enter__(self) -> "Ticket":
        return self

    def __exit__(self, *_: object) -> None:
        if _holders.get(self._session) is self:  # no lock: garbage collection may get here
            del _holders[self._session]
