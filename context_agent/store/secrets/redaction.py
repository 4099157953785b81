"""Replacing each secret in a text or a JSON value with a mark.

A secret is known by a vendor's prefix, by a fixed shape, or by the name that it is given. Talk
about keys and passwords is left alone. Every pattern takes time linear in the text.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from context_agent.patterns import lazy_pattern
from context_agent.store.formats.json_records import map_strings
from context_agent.store.secrets.assignments import named_secrets
from context_agent.store.secrets.echoes import SeenSecrets
from context_agent.store.secrets.literals import continuations
from context_agent.store.secrets.names import Secrecy, secrecy_of
from context_agent.store.secrets.values import JUDGED_CHARS, REDACTED, is_secret
from context_agent.text.sentences import Span

_SHORTEST_KEY = 20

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
        r"(hooks\.slack\.com/services/)[\w/]{30,}",
        r"(discord(?:app)?\.com/api/webhooks/\d{1,30}/)[\w-]{30,}",
    )
]
# The lines before an END whose BEGIN was cut away. A run that leads to none is passed over whole.
_HEADLESS_KEY = lazy_pattern(
    rf"(?:{_KEY_LINE}{{16,}}+(?:{_GAP})?)++(?P<end>(?:{_KEY_LINE}{{1,15}}{_GAP})?{_KEY_END})?"
)

_PREFIXED = "|".join(map(re.escape, _PREFIXES.split()))
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s`]{0,200}+))"""
_PLACES = [
    # The last group that matches is the value, which stays if it is only a placeholder.
    (re.compile(pattern, re.ASCII), strength)
    for pattern, strength in (
        (
            r"://(?![^\s:/@]{0,200}(?:\.\w{1,63}|localhost|\]):\d{1,5}\b)"  # a host and its port
            r"(?:(?<!http://)(?<!https://)|(?![\w-]{1,63}:\d{2,5}[/?#,]))"
            r"[^\s:/@\"\[]{0,200}+:([^\s\"]{1,200})@(?=[\w\[$<{])",
            Secrecy.PASSWORD,
        ),
        (r"://([\w-]{16,200}+)@(?=\w)", Secrecy.WEAK),
        (r"\b[Bb]earer ([\w+/.~=-]{7,}[\w=])", Secrecy.WEAK),
        (
            r"\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{0,100}+:([^\s\"'`]++)",
            Secrecy.PASSWORD,
        ),
        (rf"\b(?:mysql\w{{0,5}}|mariadb)(?= )[^\n]{{0,200}}? -p{_ARGUMENT}", Secrecy.PASSWORD),
        (
            rf"\b(?:sshpass|(?:docker|podman|az) login\b[^\n]{{0,200}}?) -p {_ARGUMENT}",
            Secrecy.PASSWORD,
        ),
        (rf"\bredis-cli\b[^\n]{{0,200}}? -a {_ARGUMENT}", Secrecy.PASSWORD),
        (r"\b(?:PASSWORD|(?i:identified by|with password)) '([^'\n]{1,200})'", Secrecy.PASSWORD),
        (r"[Aa]uth ?=? ?\([\"'][^\"'\n]{0,100}[\"'], ?[\"']([^\"'\n]{1,200})", Secrecy.PASSWORD),
    )
]
_PREFIXED_KEY = lazy_pattern(rf"(?<![\w.-])(?:{_PREFIXED})([\w-]{{20,}}+=*)", re.ASCII)
_SNAKE_CASE = lazy_pattern(r"[a-z\d]{1,12}+(?:[_-][a-z\d]{1,12}+)++")
_MOST_HARMLESS = 100
_LONGEST_HARMLESS = 2000


class Redactor:
    """Replaces secrets, and from then on also their bare values, as when a reply repeats one."""

    def __init__(self) -> None:
        self._seen = SeenSecrets()
        self._harmless: set[str] = set()
        """Recent texts in which nothing was recognised. A turn redacts its last messages again."""

    def text(self, text: str) -> str:
        return self._seen.redact(self._recognised(text))

    def json(self, value: Any) -> Any:
        """A JSON value without its secrets. Its key can be what shows a string to be one."""
        return map_strings(self._recognised_in_json(value), self._seen.redact)

    def drop_seen(self) -> None:
        self._seen.clear()
        self._harmless = set()

    def _recognised(self, text: str) -> str:
        if len(text) < _SHORTEST_KEY and text.isidentifier():
            return text  # most keys of a JSON file
        harmless = self._harmless  # an erasure replaces the set, and then this one is dropped
        if text in harmless:
            return text
        redacted = self._without_secrets(text)
        if redacted == text and len(text) <= _LONGEST_HARMLESS:
            if len(harmless) >= _MOST_HARMLESS:
                harmless.clear()
            harmless.add(text)
        return redacted

    def _without_secrets(self, text: str) -> str:
        for pattern in _PATTERNS:
            text = self._replaced(text, ((m.end(1), m.end()) for m in pattern.finditer(text)))
        if "PRIVATE KEY" in text:
            text = self._replaced(
                text, (m.span() for m in _HEADLESS_KEY.finditer(text) if m["end"])
            )
        keys = _PREFIXED_KEY.finditer(text)
        text = self._replaced(text, (key.span() for key in keys if _is_generated(key[1])))
        for pattern, strength in _PLACES:
            text = self._replaced(text, _secrets_at(pattern, strength, text))
        text = self._replaced(text, named_secrets(text))
        return self._replaced(text, continuations(text))

    def _recognised_in_json(self, value: Any, name: str = "") -> Any:
        within = self._recognised_in_json
        if isinstance(value, dict):
            # In {"name": "DB_PASSWORD", "value": …}, the name stands beside its value.
            names = {"value": value.get("name") or value.get("key") or name}
            return {within(k): within(item, str(names.get(k, k))) for k, item in value.items()}
        if isinstance(value, list | tuple):
            return [within(item, name) for item in value]
        if not isinstance(value, str):
            return value
        if name.lower().endswith("authorization"):
            header = "Authorization: "
            return self._recognised(header + value).removeprefix(header)
        if is_secret(value, secrecy_of(name[-JUDGED_CHARS:])):
            return self._replaced(value, [(0, len(value))])
        return self._recognised(value)

    def _replaced(self, text: str, spans: Iterable[Span]) -> str:
        kept, place = [], 0
        for start, end in spans:
            self._seen.add(text[start:end])
            kept += [text[place:start], REDACTED]
            place = end
        return "".join(kept) + text[place:]


def redact(text: str) -> str:
    """A text without the secrets that can be recognised from it alone."""
    return Redactor().text(text)


def _is_generated(body: str) -> bool:
    """Whether what follows a prefix is a key, and not the rest of a name in snake case."""
    return is_secret(body, Secrecy.WEAK) and not _SNAKE_CASE.fullmatch(body)


def _secrets_at(pattern: re.Pattern[str], strength: Secrecy, text: str) -> Iterator[Span]:
    for match in pattern.finditer(text):
        start, end = match.span(match.lastindex or 0)
        if is_secret(text[start:end], strength) and not text.startswith(REDACTED, start):
            yield start, end
