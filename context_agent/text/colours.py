"""A terminal's escape codes, which stick to the words of a tool's output."""

from context_agent.patterns import lazy_pattern

_CODE = r"(?:\[[0-?]{0,64}+[ -/]?[@-~]|\][^\a\x1b\n]{0,2000}+(?:\a|\x1b\\)|\([A-Z0-2])"
"""Colours and cursor moves; titles and links; the choice of a character set."""
_RAW = lazy_pattern(rf"\x1b{_CODE}")
_IN_JSON = lazy_pattern(rf"\\{{1,4}}u001[bB]{_CODE}")


def without_colours(text: str, *, escaped: bool = False) -> str:
    """With `escaped`, also without those that are written as in JSON."""
    text = _RAW.sub("", text) if "\x1b" in text else text
    return _IN_JSON.sub("", text) if escaped and "u001" in text else text
