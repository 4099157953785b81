"""Secrets that show by their shape or their place: a vendor's key, a private key, a URL's password.

Every prompt passes through here, so a pattern runs only where a quick search gives it a chance.
"""

import re
import string
from collections.abc import Iterator

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.names import Secrecy
from context_agent.store.secrets.values import REDACTED, is_made_up, is_secret
from context_agent.text.sentences import Span

_PREFIXES = (
    "ntn_ secret_ lin_api_ lin_oauth_ dckr_pat_ dckr_oat_ sbp_ sb_secret_ hvs. hvb. hvr. dop_v1_"
    " doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ glrt- gldt- glptt- glsa_ glc_ figd_ pul- PMAK-"
    " NRAK- ATATT ATBB sq0atp- sq0csp- sntrys_ sntryu_ pscale_tkn_ pscale_pw_ dp.pt. dp.st. nfp_"
    " rubygems_ tskey- xkeysib- pcsk_ fw_ csk- re_ rnd_ napi_ phx_ fo1_ dapi sk_ AGE-SECRET-KEY-"
)
"""These count before a long run of characters that are no words."""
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
_KEY = lazy_pattern(
    rf"(?:(?<![\w-])|(?<=\\[nt]))(?:{'|'.join(_VENDOR_KEYS)})"
    rf"|(?<![\w.-])(?:{'|'.join(map(re.escape, _PREFIXES.split()))})(?P<body>[\w-]{{20,}}+=*)",
    re.ASCII,
)
_WRAPPED_REST = lazy_pattern(r"\r?\n(?=[\w-]{0,80}?\d[A-Za-z]{1,30}\d)[\w-]{8,}(?=\s|\Z)", re.ASCII)
_SNAKE_CASE = lazy_pattern(r"[a-z\d]{1,12}+(?:[_-][a-z\d]{1,12}+)++")
_IN_A_KEY = f"{string.ascii_letters}{string.digits}_-.:+/=".encode()
_AS_ONE_BYTE = bytes.maketrans(_IN_A_KEY, b"x" * len(_IN_A_KEY))
_ROOM_FOR_A_KEY = lazy_pattern(b"x" * 12 + b"x*")

_GAP = r"(?:[\s>]|\\[nr]){1,40}"
_KEY_LINE = r"[A-Za-z\d+/=]"
_KEY_END = r"-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = lazy_pattern(
    r"(?P<begin>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{1,100}}){{0,4}}(?:{_GAP})?)?"
    rf"{_KEY_LINE}{{16,}}+(?:(?:{_GAP})?{_KEY_LINE}{{16,}}+)*+"
    rf"(?P<end>(?:{_GAP}{_KEY_LINE}{{1,15}}){{0,2}}(?:{_GAP})?{_KEY_END})?",
    re.ASCII,
)
"""Either end may have been cut away. A run of lines that has neither is passed over whole."""

_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s`]{0,200}+))"""
_PASSWORD_PLACES = {
    "://": r"://(?![^\s:/@]{0,200}(?:\.\w{1,63}|localhost|\]):\d{1,5}\b)"  # a host and its port
    r"(?:(?<!http://)(?<!https://)|(?![\w-]{1,63}:\d{2,5}[/?#,]))"
    r"[^\s:/@\"\[]{0,200}+:([^\s\"]{1,200})@(?=[\w\[$<{])",
    "curl": r"\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{0,100}+:([^\s\"'`]++)",
    " -p": rf"\b(?:mysql\w{{0,5}}|mariadb)(?= )[^\n]{{0,200}}? -p{_ARGUMENT}",
    " -p ": rf"\b(?:sshpass|(?:docker|podman|az) login\b[^\n]{{0,200}}?) -p {_ARGUMENT}",
    "redis-cli": rf"\bredis-cli\b[^\n]{{0,200}}? -a {_ARGUMENT}",
    "password '": r"\b(?:PASSWORD|(?i:with password)) '([^'\n]{1,200})'",
    "identified by '": r"\b(?i:identified by) '([^'\n]{1,200})'",
    "auth": r"[Aa]uth ?=? ?\([\"'][^\"'\n]{0,100}[\"'], ?[\"']([^\"'\n]{1,200})",
}
_TOKEN_PLACES = {
    "://": r"://([\w-]{16,200}+)@(?=\w)",
    "bearer ": r"\b[Bb]earer ([\w+/.~=-]{7,}[\w=])",
    "hooks.slack.com": r"hooks\.slack\.com/services/([\w/]{30,})",
    "/api/webhooks/": r"discord(?:app)?\.com/api/webhooks/\d{1,30}/([\w-]{30,})",
}
_PLACES = [
    (needle.encode(), lazy_pattern(pattern, re.ASCII), strength)
    for places, strength in ((_PASSWORD_PLACES, Secrecy.PASSWORD), (_TOKEN_PLACES, Secrecy.WEAK))
    for needle, pattern in places.items()
]
"""What each match holds, in lower case; a pattern whose last group to match is the value."""


def private_keys(text: str) -> Iterator[Span]:
    found = _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ()
    return (each.span() for each in found if each["begin"] or each["end"])


def vendor_keys(text: str) -> Iterator[Span]:
    outline = text.encode("ascii", errors="replace").translate(_AS_ONE_BYTE)
    for run in _ROOM_FOR_A_KEY.finditer(outline):
        if text[run.start() + 1 : run.end()].rstrip(".:").islower() and len(run[0]) < 15:
            continue  # a long word
        for key in _KEY.finditer(text, *run.span()):
            if body := key["body"]:
                if is_secret(body, Secrecy.WEAK) and not _SNAKE_CASE.fullmatch(body):
                    yield key.span()
            elif not is_made_up(key[0]):
                yield key.start(), (_WRAPPED_REST.match(text, key.end()) or key).end()


def placed_secrets(text: str) -> Iterator[Span]:
    """Those in a URL, a header or a command line. A placeholder stays."""
    lowered = text.encode("ascii", errors="replace").lower()
    for needle, pattern, strength in _PLACES:
        for match in pattern.finditer(text) if needle in lowered else ():
            start, end = match.span(match.lastindex or 0)
            if is_secret(text[start:end], strength) and not text.startswith(REDACTED, start):
                yield start, end
