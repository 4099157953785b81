"""Asking a back end only once what has changed, for as long as a flow does not wait.

A turn looks at a store from many places, and each look would cost a round trip to a database, or a
poll of a folder that has no watches. These rules keep it safe to do without:

- A view starts empty, so it shows every edit that was saved before.
- It ends whenever the flow waits: for a model, a tool, its reader or another turn.
- Only the flow's own blocking calls see it, in whichever thread they run. Models, tools and other
  threads never do, and neither does the child of a fork.
- Nothing that is read under a store's lock comes from it, and neither does `Store.version`.
"""

import threading
from functools import partial
from typing import Any, TypeVar

from context_agent.runtime.flow import Blocking, Flow, Request
from context_agent.runtime.fork import renew_after_fork

T = TypeVar("T")


View = dict[str, object]
"""For a store's location, whoever has checked it for changes since the flow last waited."""


class _Current(threading.local):
    view: View | None = None


_current = _Current()


def current_view() -> View:
    """Outside a flow it is always new, so nothing counts as checked."""
    return {} if _current.view is None else _current.view


def with_views(flow: Flow[T]) -> Flow[T]:
    """Run a flow so that its blocking calls share a view, from each wait to the next."""
    view = View()
    resume, outcome = flow.send, None
    while True:
        try:
            step: Request | str = resume(outcome)
        except StopIteration as end:
            result: T = end.value
            return result
        if isinstance(step, Blocking):
            step = Blocking(partial(_run_in, view, step))
        else:
            view = View()
        try:
            resume, outcome = flow.send, (yield step)
        except GeneratorExit:
            flow.close()
            raise
        except BaseException as error:  # noqa: BLE001  (raised again, in the flow)
            resume, outcome, view = flow.throw, error, View()


def _run_in(view: View, call: Blocking) -> Any:
    outer, _current.view = _current.view, view
    try:
        return call.run()
    finally:
        _current.view = outer


def _leave_to_parent() -> None:
    _current.view = None


renew_after_fork(_leave_to_parent)
