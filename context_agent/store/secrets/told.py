"""Passwords that are told in a sentence, as in "my wifi password is …".

Little but its look sets such a value apart from the sentence: it is quoted, or unlike a word.
"""

import re
from collections.abc import Iterator

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.values import (
    is_call,
    is_placeholder,
    is_readable,
    is_remark,
)
from context_agent.text.languages import note_words
from context_agent.text.sentences import Span

_NOUNS = (
    *("password", "passphrase", "passwd", " pw", " pwd", "passwort", "kennwort", "wachtwoord"),
    *("mot de passe", "contraseña", "senha", "hasło", "пароль", "密码", "密碼", "パスワード"),
)
_NOUN = lazy_pattern(rf"(?:{'|'.join(_NOUNS)})(?![a-z_])", re.IGNORECASE)
_VALUE = (
    r"""(?:["“«'‘`](?P<quoted>\w[^"“”«»'‘’`\n]{3,100}+)["”»'’`]"""
    r"|(?=\S{0,40}?(?:[\d!@#$%^&*+=?~-]|(?-i:[a-z][A-Z])))(?P<bare>[!-~À-ɏ]{6,200}+))"
)
_AFTER_THE_NOUN = lazy_pattern(
    rf"""\**+(?:
        (?:[ ](?:for|of|on|to|from|at|in|i|we|that|für|d[eoau]l?)(?:[ ][^\s,;]{{1,40}}){{1,6}}?)??
        (?: (?P<verb>(?:,?[ ]which)?[ ](?:is|was|to|as|ist|lautet|est|es|é|è|[-–—])
                   | ['’]s | [ ]?[是为為は] )
          | [ ]?[:：] )
        (?:[ ](?:now|been|still|just|actually|set[ ]to))?:?
    )?(?:[ ]|(?<=[：是为為は]))\**+{_VALUE}""",
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_THE_NOUN = lazy_pattern(
    rf"(?<!\S){_VALUE}(?P<verb> is| as) (?:my|our|the)(?: [\w-]{{1,20}}){{0,2}} ?\Z"
)
_OWN = lazy_pattern(r"\b(?i:my|our)(?: [\w-]{1,20}){0,2} ?\Z")
_PLAIN_WORD = lazy_pattern(
    r"(?m) (?P<verb>is) (?P<quoted>[A-Za-z]{6,16}+)(?<!ing)(?=[.,;]|$| (?:so|and|but) )"
)
"""After "my password", a word that ends the clause counts as if it were quoted."""
_UNLIKE_A_WORD = lazy_pattern(r"[^\W\d][.-]?\d|\d[^\W\d]|\w[!@#$%^&*+=?~]+\w|\w(?:-\w++){3}")
_NO_PASSWORD = lazy_pattern(r"\S+(?:@[\w-]+\.[a-z.]{2,}|://\S+)|\S*\$\S+\$[\w./+=]{31,}")
"""An address, or a password's hash."""
_ASKS_TO_KEEP = lazy_pattern(
    r"(?:^\W*?|[.!?,:;] |\b(?:please|also|and|(?:can|could|will|would) you|you to) )"
    r"(?:(?:remember|(?:don['’]t|do not) (?:let me )?forget|keep in mind|(?:make|take) a note)\b"
    rf"|{note_words.any_language(note_words.REMEMBER)})",
    re.IGNORECASE | re.MULTILINE,
)
_REACH = 300


def told_passwords(text: str) -> Iterator[Span]:
    lowered, reached = text.lower(), 0
    for noun in _NOUN.finditer(text) if any(each in lowered for each in _NOUNS) else ():
        start = max(0, noun.start() - _REACH // 3)
        for found in (
            _BEFORE_THE_NOUN.search(text, start, noun.start()),
            _AFTER_THE_NOUN.match(text, noun.end()),
            _PLAIN_WORD.match(text, noun.end()) if _OWN.search(text, start, noun.start()) else None,
        ):
            if found and (span := _password_in(found)) and span[0] >= reached:
                reached = span[1]
                yield span


def is_asked_for(text: str, place: int) -> bool:
    """Whether this place's line, or the one that leads into its list, asks to remember it."""
    line_end = place + len(text[place : place + _REACH].partition("\n")[0])
    for cue in _ASKS_TO_KEEP.finditer(text, max(0, place - _REACH), line_end):
        rest_of_line, newline, _ = text[cue.end() : place].partition("\n")
        if not newline or rest_of_line.rstrip().endswith(":"):
            return True
    return False


def _password_in(found: re.Match[str]) -> Span | None:
    value = found["quoted"] or found["bare"].rstrip(".,;:?)*\"'`")
    start = found.start("quoted" if found["quoted"] else "bare")
    if is_placeholder(value) or is_call(value) or _NO_PASSWORD.fullmatch(value):
        return None
    if found["verb"] and (found["quoted"] or value.isdigit()):
        is_password = " " in value or not is_remark(value)
    else:
        is_code = not found["verb"] and re.search("[._/]", value) and is_readable(value)
        is_verdict = is_remark(value.rpartition("-")[2] or value)  # as in "base64-encoded"
        is_odd = bool(_UNLIKE_A_WORD.search(value)) or (value.isascii() and not is_readable(value))
        is_password = is_odd and not (is_code or is_verdict)
    return (start, start + len(value)) if is_password else None
