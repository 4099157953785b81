"""Recognising credentials, so that they reach no file.

A pattern needs a vendor's prefix, a fixed shape, or a name like `token` beside a random value.
Talk about keys and passwords is left alone. Every pattern takes time linear in the text.
"""

import re
from typing import Any

REDACTED = "[redacted secret]"

_SHORTEST_KEY = 20

_VENDOR_KEYS = (
    r"sk-(?=[\w-]{0,200}[\dA-Z])(?![a-z\d]{1,12}(?:-[a-z\d]{1,12})++(?![\w-]))[\w-]{20,}",
    r"sk-(?:[a-z]{1,12}-){0,3}[a-z]{20}[\w-]*",  # longer than a word
    r"sk-(?:ant-api\d\d|proj)-[\w-]{4,}",  # distinctive even if cut off
    r"[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/=]{24,}",  # Stripe
    r"gh[pousr]_[A-Za-z\d]{16,}|github_pat_\w{20,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[A-Za-z\d-]{10,}|xapp-\d-[A-Za-z\d-]{20,}",  # Slack
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"AIza[\w-]{20,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:hf|gsk|npm|r8|dop_v1|shpat|lsv2_(?:pt|sk))_[A-Za-z\d]{30,}\w*",
    r"(?:xai|pplx|nvapi|tvly)-(?=[\w-]{0,60}[A-Za-z\d]{16})[\w-]{30,}|pypi-AgE[\w-]{40,}",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",  # SendGrid
    r"\d{8,10}:AA[\w-]{33}",  # Telegram
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}(?:\.[\w-]+)?",  # JSON Web Token
)
# A name or a path has a digit or two at the end of a word. A key has them among its letters.
_RANDOM = (
    r"(?=[\w+/.~=-]{0,80}?\d[A-Za-z]{1,30}\d)(?![/~]|\.\.?/|[\w.]{1,80}[(\[])[\w+/.~=-]{15,}[\w=]"
)
_NAME = r"(?i:api[_ -]?key|secret(?:[_ -]?access)?(?:[_ -]?key)?|token|passw(?:or)?d)"
_WRAPPED_REST = r"(?:\r?\n(?=[\w-]{0,80}?\d[A-Za-z]{1,30}\d)[\w-]{8,}(?=\s|\Z))?"
_GAP = r"(?:[\s>]|\\[nr]){1,40}"
_KEY_LINE = r"[A-Za-z\d+/=]"
_KEY_END = r"-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

_PATTERNS = [
    # Each keeps its first group, and loses the rest of the match.
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{1,100}}){{0,4}}"
        rf"(?:(?:{_GAP})?{_KEY_LINE}{{16,}}+)++"
        rf"(?:(?:{_GAP}{_KEY_LINE}{{1,15}}){{0,2}}(?:{_GAP})?{_KEY_END})?",
        rf"((?<![A-Za-z\d_-])|(?<=\\[nt]))(?:{'|'.join(_VENDOR_KEYS)}){_WRAPPED_REST}",
        r"(://[^\s:/@\"]{0,200}:)(?![$<{*\[]|\d+(?:[/?#,]|$))[^\s/\"]{1,200}(?=@[\w\[])",
        r"([?&](?i:password|passwd|pwd)=)(?![$<{*\[%])[^\s&;#\"'\\`)]+",
        r"((?i:secret[_ -]?access[_ -]?key)\W{1,12}?)[A-Za-z\d+/]{40}(?![\w+/])",  # AWS
        r"(hooks\.slack\.com/services/)[\w/]{30,}",
        rf"(\b(?:Bearer|Authorization: Basic) ){_RANDOM}",
        rf"({_NAME}\\?[\"']?(?: {{0,8}}[:=] {{0,8}}| is:? )\\?[\"'`]?){_RANDOM}",
    )
]
# The lines before an END whose BEGIN was cut away. A run that leads to none is passed over whole.
_HEADLESS_KEY = re.compile(
    rf"(?:{_KEY_LINE}{{16,}}+(?:{_GAP})?)++(?P<end>(?:{_KEY_LINE}{{1,15}}{_GAP})?{_KEY_END})?"
)


def redact(text: str) -> str:
    if len(text) < _SHORTEST_KEY and text.isidentifier():
        return text  # most keys of a JSON file
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{REDACTED}", text)
    if "PRIVATE KEY" in text:
        text = _HEADLESS_KEY.sub(lambda run: REDACTED if run["end"] else run[0], text)
    return text


def redact_json(value: Any, name: str = "") -> Any:
    """A JSON value without its secrets. Its key can be what shows a string to be one."""
    if isinstance(value, dict):
        return {redact_json(key): redact_json(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(item, name) for item in value]
    if isinstance(value, str):
        is_named = re.search(rf"{_NAME}\Z", name)
        is_secret = is_named and redact(f"{name}={value}") == f"{name}={REDACTED}"
        return REDACTED if is_secret else redact(value)
    return value
