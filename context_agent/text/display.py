"""Making stored or generated text safe to show."""

from context_agent.patterns import lazy_pattern

_CONTROL = lazy_pattern("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_UNSAFE = lazy_pattern("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with a stand-in for each character that could steer a terminal."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def printable_json(text: str) -> str:
    """The same JSON values, with an escape for each character that could steer a terminal."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def snippet(text: str, length: int = 100) -> str:
    """The start of a text, printable and on one line."""
    line = printable(" ".join(text[: length * 20].split()))
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def without_controls(text: str) -> str:
    return _CONTROL.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(without_controls(text).split())
