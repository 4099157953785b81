"""The standard streams: any text goes in or out, in any locale, and none steers the terminal."""

import io
import re
import sys
from collections.abc import Iterator
from typing import BinaryIO

from context_agent.text.display import printable


def tolerate_any_text() -> None:
    for stream, errors in (sys.stdin, "surrogateescape"), (sys.stdout, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != errors:
            stream.reconfigure(errors=errors)


def decoded(text: str) -> str:
    """An argument or input, with the bytes that the locale could not decode read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def joined(words: list[str]) -> str:
    """A text that was given with or without quotes."""
    return decoded(" ".join(words))


def input_lines() -> Iterator[str]:
    """Standard input. A pipe is read line by line, as its writer may wait for each reply."""
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        return _piped_lines(sys.stdin.buffer)
    return map(decoded, sys.stdin or ())


def input_text() -> str:
    """All of standard input, without the line break at its end."""
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        return _text_of(sys.stdin.buffer.read()).rstrip("\r\n")
    if sys.stdin and sys.stdin.isatty():
        remark("Type the text, and end it with Ctrl-D.")
    return "".join(input_lines()).rstrip("\r\n")


def _piped_lines(stream: BinaryIO) -> Iterator[str]:
    for line in stream:
        # In UTF-16 a line does not end with this byte, so the rest is taken along.
        yield from io.StringIO(_text_of(line + stream.read() if b"\0" in line else line))


def _text_of(raw: bytes) -> str:
    from context_agent.store.formats.encodings import encoding_of

    return encoding_of(raw).text_of(raw).replace("\r\n", "\n")


def without_credentials(text: str) -> str:
    return re.sub(r"(?is)(?<=:/)(/?)(?:.*password=.*|.*@)|(?<=password=).*", r"\1…", text)


def say(text: object) -> None:
    print(printable(str(text)))


def remark(text: object) -> None:
    """Say something that is not the command's result."""
    print(printable(str(text)), file=sys.stderr, flush=True)


def agrees(question: str) -> bool:
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin is not None and sys.stdin.readline().strip().lower() in ("y", "yes")


def show_progress(line: str) -> None:
    is_redrawn = sys.stderr.isatty() and not line.endswith("100%")
    print(line, end="\r" if is_redrawn else "\n", file=sys.stderr, flush=True)


def report(kind: str, message: object) -> None:
    remark(f"context-agent: {kind}: {message}")
