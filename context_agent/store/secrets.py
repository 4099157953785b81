"""Recognising credentials, so that they reach no file.

A pattern needs a vendor's prefix, a fixed shape, or a telling name beside a value that is no word.
Talk about keys and passwords is left alone.
"""

import re

REDACTED = "[redacted secret]"

_VENDOR_KEYS = (
    r"sk-(?=[\w-]{0,200}[\dA-Z])(?![a-z\d]{1,12}(?:-[a-z\d]{1,12})+(?![\w-]))[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/=]{24,}",  # Stripe
    r"gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[A-Za-z\d-]{10,}|xapp-\d-[A-Za-z\d-]{20,}",  # Slack
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:hf|gsk|npm|r8|dop_v1|shpat|lsv2_(?:pt|sk))_[A-Za-z\d]{30,}\w*",
    r"(?:xai|pplx|nvapi|tvly)-(?=[\w-]{0,200}[A-Z\d])[\w-]{30,}|pypi-AgE[\w-]{40,}",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",  # SendGrid
    r"\d{8,10}:AA[\w-]{33}",  # Telegram
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # JSON Web Token
)
_NO_WORD = r"(?=[\w+/.~=-]{0,80}\d)(?=[\w+/.~=-]{0,80}[A-Za-z])(?![A-Za-z_]\w*\.[A-Za-z_]+\b[.(\[])"
_SECRET_NAME = r"(?:api[_-]?key|secret(?:[_-]access)?(?:[_-]?key)?|token|passw(?:or)?d)"

_PATTERNS = [
    # Each keeps its first group, and loses the rest of the match.
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN)[\s\S])*?-----END [A-Z ]{0,40}-----|(?:(?:\s|\\n)+[\w+/=]{16,})*)",
        rf"((?<![A-Za-z\d_-])|(?<=\\n))(?:{'|'.join(_VENDOR_KEYS)})",
        r"(://[^\s:/@]{0,200}:)(?![$<{*\[]|\d+(?:[/?#]|$))[^\s/]{1,200}(?=@[\w\[])",
        r"(hooks\.slack\.com/services/)[\w/]{30,}",
        rf"(\b(?:Bearer|Authorization: Basic) ){_NO_WORD}[\w+/.~=-]{{20,}}",
        rf"((?i:{_SECRET_NAME})\\?[\"']?[ ]?[:=][ ]?\\?[\"']?){_NO_WORD}[\w+/.~=-]{{16,}}",
    )
]


def redact(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{REDACTED}", text)
    return text
