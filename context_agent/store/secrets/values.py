"""Telling a secret from what else can stand in its place: a placeholder, a variable, a label."""

import re

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.names import Secrecy, words_of
from context_agent.text.languages import english

REDACTED = "[redacted secret]"
JUDGED_CHARS = 200
"""A value is judged by this much of its start, which bounds the work for each."""

_LEAST_CHARS = {Secrecy.PASSWORD: 3, Secrecy.CREDENTIAL: 4, Secrecy.LIKELY: 8, Secrecy.WEAK: 16}

_NAME_PART = lazy_pattern(
    r"(?:[a-z]{1,24}+|[A-Z][a-z]{2,20}+)(?:[A-Z][a-z]{2,20}+)*+(?:Id|T|[A-Z]{2,4}+)?\d{0,4}"
    r"|[A-Z]{1,16}+(?:[a-z]{3,20}+(?:[A-Z][a-z]{3,20}+)*+)?\d{0,4}|\d{1,10}|[a-z]\d[a-z]|(?:b|base|sha|utf)\d{1,3}[a-z]{3,9}"
)
_UNSPEAKABLE = lazy_pattern(
    r"(?i:[b-df-hj-np-tv-xz]{6})|[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{2,}+(?![a-z])"
)
_SEPARATORS = lazy_pattern(r"[-_./:,'’()*!? ]+")
_TEMPLATE = lazy_pattern(
    r"\$?\{\{(?:-? .*|.*\}\}|[\w.]*+)|\$\{[A-Za-z_][\w.]*+(?:[:}].*)?"
    r"|\$\([a-z]{2,}+(?:[ )].*)?|<%=?(?: .*)?|%s|%\(\w+\)s|\{\}(?:[\"'].*)?"
)
_WRAPPED = lazy_pattern(r"[<\[]([\w .'/-]+)[>\]]|%(\w+)%|\$(?:env:)?(\w+)")
_FIELD = lazy_pattern(r"[$#]?\{([A-Za-z_][\w.]*+)(?:[\[(][\w'\"]*+[\])])?(?:\}|$)")
_OPENED = lazy_pattern(r"[<\[({]([A-Za-z]+)")
_MASK = lazy_pattern(r"\W*|[\w-]{0,12}(?:\.{3}|…|\*{4,}|•+|(?<![^_-])[xX]{4,}+(?:-[xX]+)*+)\w{0,4}")
_PATH = lazy_pattern(r"(?:~|\.\.?)?(?:/[A-Z]?[a-z._][a-z\d._-]*+){2,}/?|\./[\w.-]+|https?://.*")
_STAND_IN = lazy_pattern(
    r"password|passwd|secret|token|apikey|placeholder|changeme|example|redacted|^your"
    r"|^(?:my|test|new|old|the|user|db)?(?:key|pass|pwd?)$|^(?:here|dummy|replace|insert)$"
)
_KEYWORDS = lazy_pattern(
    r"none|null|nil|undefined|true|false|yes|off|str|string|text|int|bytes|bool|boolean|any"
    r"|required|optional|hidden|empty|unset|todo|tbd|n/a|value|await|new|lambda|function|change.me",
    re.IGNORECASE,
)
_SENTENCE = lazy_pattern(r"[A-Z][a-z]+(?: [\w',-]+)+[.!?:]?")
_FUNCTION_WORDS = frozenset(english.STOP_WORDS.split())
_STATE = lazy_pattern(
    r"[a-z]{2,}[^e]ed|(?:in|un)?(?:correct|valid|known|available|secure|safe|set)|wrong|missing"
    r"|weak|strong|good|bad|short|long|blank|forgotten|lost|reset|pending|mismatch|error|mandatory"
    r"|same|okay|min(?:imum)?|max(?:imum)?|char(?:acter)?s|see|ask"
)
"""What is said about a password: any past participle, and the usual verdicts of a form."""
_CALL = lazy_pattern(
    r"[*&!(]?\$?(?:[A-Za-z_]\w++|[a-z_](?=[.(\[]))(?:(?:\??\.|->|::)\w++)*+!?"
    r"[(\[<][\w.,:=*+%'\"()\[\]{}<>/$-]*"
)
_PLAIN_CALL = lazy_pattern(r"(?:[A-Za-z_]\w++\.){0,5}+[a-z_][a-z\d_]{5,}+\(|[a-z]++\.[a-z_]{3,}+\(")
"""Is a call whatever its arguments are."""
_NAMED_AFTER_ONE = lazy_pattern(
    r"[A-Za-z_]{2,40}(?:\d{1,5}[A-Za-z_]{2,40}?)?(?:Keys?|Tokens?|Auth|_keys?|_tokens?)"
    r"|Secret(?:Str|Bytes|String)"
)
"""A type or a variable, such as `Ed25519PrivateKey`, whose parts need not read as words."""
_TOKEN = lazy_pattern(r"[\w+/.~=%:-]+")
_WORD = lazy_pattern(r"[A-Z]?[a-z]{3,}+(?:[A-Z][a-z]{3,}+)*+|[A-Z]{3,}")
_FILL_IN = lazy_pattern(
    r"(?<![^\W_])(?:your|Your|YOUR|(?i:here|insert|paste|replace)(?![^\W_]))|x{8}|X{8}"
)
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_ID = lazy_pattern(rf"{_UUID}|[\da-f]{{40}}|sha\d{{1,3}}[:-].+", re.IGNORECASE)
_ID_IN_A_PATH = lazy_pattern(rf"{_UUID}|[\da-f]{{7,}}|(?<=/)[\da-f]{{2}}(?=/)", re.IGNORECASE)
_FILE = lazy_pattern(r"^[a-z]{3,}[\w-]*/|\.[a-z][a-z\d]{1,6}$")
_VARIABLE = lazy_pattern(r"[A-Za-z_]\w*+(?:\??\.[A-Za-z_]\w*+)*+!?")


def is_secret(value: str, name: Secrecy) -> bool:
    """Whether a literal value is one. Only beside a doubtful name does its look matter."""
    value = value[:JUDGED_CHARS]
    if name is Secrecy.NOT or len(value) < _LEAST_CHARS[name] or is_placeholder(value):
        return False
    if name is Secrecy.PASSWORD:
        return True
    if _FILL_IN.search(value) or _is_file(value):
        return False
    if name is Secrecy.CREDENTIAL:
        return True
    if name is Secrecy.WEAK and not _TOKEN.fullmatch(value):
        return False
    return value.isascii() and " " not in value and not (is_readable(value) or is_made_up(value))


def is_made_up(value: str) -> bool:
    """Whether a person thought it up: it has several words, and no part as long as a key's."""
    parts = _SEPARATORS.split(value)
    words = [part for part in parts if _WORD.fullmatch(part)]
    is_short = all(len(part) < _LEAST_CHARS[Secrecy.WEAK] or is_readable(part) for part in parts)
    return bool(_FILL_IN.search(value)) or (len(words) > 1 and is_short)


def is_id(value: str) -> bool:
    """Whether it is a UUID or a commit's hash. Some keys look the same, so the name must decide."""
    return bool(_ID.fullmatch(value))


def _is_file(value: str) -> bool:
    """Whether it is a path or a file's name, made of words and ids."""
    rest = _ID_IN_A_PATH.sub("", value.replace("\\", "/"))
    return bool(_FILE.search(value)) and rest.strip("/") != "" and is_readable(rest)


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret, or says where to find one."""
    if REDACTED in value or (_SENTENCE.fullmatch(value) and is_remark(value)):
        return True
    if any(
        each.fullmatch(value) for each in (_TEMPLATE, _MASK, _PATH, _KEYWORDS, _NAMED_AFTER_ONE)
    ):
        return True
    if "{" in value and (filled := _FIELD.sub(r" \1 ", value)) != value and is_readable(filled):
        return True
    if wrapped := _WRAPPED.fullmatch(value) or _OPENED.fullmatch(value):
        return has_only_names(wrapped[wrapped.lastindex or 0])
    if re.search(r"(?<![vV])\d", value) or not is_readable(value):
        return False
    return any(map(_STAND_IN.search, words_of(value)))


def is_remark(value: str) -> bool:
    """Whether it reads as words about a secret, such as "incorrect" or "kept in the safe"."""
    words = [word.strip(".,;:!?*").lower() for word in value.split()]
    is_sentence = value.endswith((".", ":", "?")) and words[-1].isalpha()
    if len(words) > 1 and (is_sentence or _FUNCTION_WORDS.intersection(words)):
        return True
    return 2 * sum(bool(_STATE.fullmatch(word)) for word in words) >= len(words)


def is_readable(value: str) -> bool:
    """Whether it is made of words and numbers, as a label or an identifier is."""
    parts = filter(None, _SEPARATORS.split(value))
    return all(_NAME_PART.fullmatch(part) for part in parts) and not _UNSPEAKABLE.search(value)


def is_call(value: str) -> bool:
    """Whether it starts an expression such as `os.environ["KEY"]` or `read_token(path)`."""
    if (plain := _PLAIN_CALL.match(value)) and has_only_names(plain[0]):
        return True
    return bool(_CALL.fullmatch(value)) and has_only_names(value)


def is_variable(value: str) -> bool:
    if not _VARIABLE.fullmatch(value):
        return False
    return is_readable(value) if value.isalnum() else has_only_names(value)


def has_only_names(code: str) -> bool:
    return all(map(_NAME_PART.fullmatch, re.findall(r"[^\W_]+", code)))
