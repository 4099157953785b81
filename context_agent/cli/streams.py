"""The standard streams: any text goes in or out, in any locale, and none steers the terminal."""

import io
import sys
from collections.abc import Iterator

from context_agent.text.display import printable


def tolerate_any_text() -> None:
    for stream, errors in (sys.stdin, "surrogateescape"), (sys.stdout, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != errors:
            stream.reconfigure(errors=errors)


def decoded(text: str) -> str:
    """An argument or input, with the bytes that the locale could not decode read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def input_lines() -> Iterator[str]:
    """Standard input. Pipes and files mostly hold UTF-8 whatever the locale, so that comes first.

    Text in another encoding is hardly ever valid UTF-8, and is read in the locale's.
    """
    stdin = sys.stdin
    if isinstance(stdin, io.TextIOWrapper) and not stdin.isatty() and _extends_ascii(stdin):
        lines = (_utf8_or(stdin.encoding, line) for line in stdin.buffer)
    else:
        lines = (decoded(line) for line in stdin or ())
    return (line.removeprefix("\ufeff").replace("\r\n", "\n") for line in lines)


def _extends_ascii(stream: io.TextIOWrapper) -> bool:
    return "\n".encode(stream.encoding) == b"\n"


def _utf8_or(encoding: str, line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return decoded(line.decode(encoding, errors="surrogateescape"))


def say(text: object) -> None:
    print(printable(str(text)))


def remark(text: object) -> None:
    """Say something that is not the command's result."""
    print(printable(str(text)), file=sys.stderr, flush=True)


def show_progress(line: str) -> None:
    is_redrawn = sys.stderr.isatty() and not line.endswith("100%")
    print(line, end="\r" if is_redrawn else "\n", file=sys.stderr, flush=True)


def report(kind: str, message: object) -> None:
    remark(f"context-agent: {kind}: {message}")
