"""The server's log. It says what failed and where, and holds nothing that a user has said."""

import logging
import sys
import traceback
import warnings
from typing import Any

from context_agent.errors import ContextAgentWarning, SetupError, StoreError

log = logging.getLogger("context_agent.server")


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    logging.getLogger("uvicorn").setLevel(logging.INFO)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it quotes what it refuses
    logging.getLogger("uvicorn.access").addFilter(_without_query)
    warnings.simplefilter("always", ContextAgentWarning)
    warnings.showwarning = _show_warning


def cause_of(error: BaseException) -> str:
    """Only these errors are sure to name no more than files, hosts and packages."""
    return str(error) if isinstance(error, StoreError | SetupError) else type(error).__name__


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        return "".join(traceback.format_tb(ei[2])) + cause_of(ei[1])


def _without_query(record: logging.LogRecord) -> bool:
    parts = record.args if isinstance(record.args, tuple) else ()
    record.args = tuple(each.partition("?")[0] if isinstance(each, str) else each for each in parts)
    return True


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """A warning starts with its consequence or its place. The rest may quote a note or a model."""
    subject, error = str(message).partition(": ")[0], sys.exception()
    if getattr(message, "finding", None):
        log.warning("%s: `context-agent doctor` says what is wrong there", subject)
    else:
        log.warning("%s", f"{subject}: {cause_of(error)}" if error else subject)
