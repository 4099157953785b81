"""Counting tokens, and cutting text to a count."""

import string
from collections.abc import Callable

Counter = Callable[[str], int]

_DENSE = f"{string.digits}{string.punctuation}\n".encode()


def estimate_tokens(text: str) -> int:
    """A quick count that errs high. Digits, marks and other scripts cost more than letters."""
    data = text.encode(errors="replace")
    dense, extra_bytes = len(data) - len(data.translate(None, _DENSE)), len(data) - len(text)
    return (len(text) * 3 + dense * 4 + extra_bytes * 6 + 11) // 12


def largest(most: int, fits: Callable[[int], bool]) -> int:
    """The largest n up to `most` that fits, given that smaller ones do too. 0 if none does."""
    if fits(most):
        return most
    low, high = 0, most
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def cut_middle(text: str, length: int, *, keep_end: bool = True) -> str:
    """At most `length` characters: both ends of the text, and how much lay between them."""
    if len(text) <= length:
        return text
    kept = length - len(_notice(len(text)))
    if kept <= 0:
        return text[: length - 1] + "…" if length > 0 else ""
    tail = kept // 2 if keep_end else 0
    return text[: kept - tail] + _notice(len(text) - kept) + text[len(text) - tail :]


def shorten(text: str, budget: int, count: Counter) -> str:
    """The text, with as much of its middle left out as it takes to fit `budget` tokens."""
    most = min(len(text), max(budget, 0) * 16)
    return cut_middle(text, largest(most, lambda n: count(cut_middle(text, n)) <= budget))


def _notice(cut: int) -> str:
    return f"\n[… {cut} characters cut …]\n"
