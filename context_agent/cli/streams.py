"""The standard streams: any text goes in or out, in any locale, and none steers the terminal."""

import io
import sys

from context_agent.text.display import printable


def tolerate_any_text() -> None:
    for stream, errors in (sys.stdin, "surrogateescape"), (sys.stdout, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != errors:
            stream.reconfigure(errors=errors)


def decoded(text: str) -> str:
    """An argument or input, with the bytes that the locale could not decode read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def say(text: object) -> None:
    print(printable(str(text)))


def remark(text: object) -> None:
    """Say something that is not the command's result."""
    print(printable(str(text)), file=sys.stderr, flush=True)


def report(kind: str, message: object) -> None:
    remark(f"context-agent: {kind}: {message}")
