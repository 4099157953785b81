"""Finding the values that code, configuration, headers and command lines give to telling names.

The name and the syntax decide. All work for one name is bounded, but for reading a value that is
then passed over, so the time is linear in the text.
"""

import re
from collections.abc import Iterator

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.links import (
    MARGIN,
    NAME_AND_LINK,
    QUOTE,
    Name,
    is_environment,
    is_tight,
    name_at,
    strength_of,
)
from context_agent.store.secrets.literals import QUOTED, listed
from context_agent.store.secrets.names import Secrecy, is_plural, nouns_in
from context_agent.store.secrets.values import (
    JUDGED_CHARS,
    REDACTED,
    is_call,
    is_id,
    is_placeholder,
    is_readable,
    is_remark,
    is_secret,
    is_variable,
)
from context_agent.text.sentences import Span

_UNQUOTED = r"(?:(?!\\n(?:\\n|\"|[A-Z_]{3,40}+=))[^\s“”‘’\u3000-\u9fff\uff00-\uffef])"
_START_OF_UNQUOTED = lazy_pattern(rf"(?:f?{QUOTE})?({_UNQUOTED}{{1,{JUDGED_CHARS}}}+)")
_REST_OF_UNQUOTED = lazy_pattern(rf"{_UNQUOTED}*+")
_END_IN_URL = lazy_pattern(r"[&#\"'`)<>\\]")
_NEXT_FIELD = lazy_pattern(
    r"[;,&][A-Z]?[a-z]{4,20}+(?:_?[A-Za-z][a-z]{1,20}+){0,3}=|</[a-z]{2,20}+>$"
)
_NEXT_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]++\d?=[^=]|[A-Z_]++=$|[\w-]++:$")
_LAST_ARGUMENT = lazy_pattern(r"([a-z_.]{5,}+)[)}]")
_LINE_END = lazy_pattern(r"[ \t]{0,40}+(?:\r?\n|\Z|#|(?<= )\()")
_MORE_WORDS = lazy_pattern(
    r"(?:[ ](?![-./$#@%*~])(?=\S{0,40}?\w)[^\s=(){}\[\]<>|;,/\\\"`]{1,40}+){1,23}+"
    r"(?=[ \t]{0,40}+(?:\r?\n|\Z)|[ ]{1,40}+[#(])"
)
_MORE_VALUES = lazy_pattern(r"(?:(?:, ?| )[\w+/-]{8,500}+={0,2}+(?=[,\s]|\Z)){1,100}+")
_CONFIGURATION = lazy_pattern(
    r"^[ \t]*+(?:\[[\w .\"-]++\]|[\w.]*?(?:user|username|host|port) = [\w.@-]++)\r?$", re.MULTILINE
)
_CONFIGURATION_REACH = 500
_DECLARATION = lazy_pattern(r"\b(?:const|let|var|val|final|String) \Z")
_NAMES_A_FLAG = lazy_pattern(
    r"--?[a-z-]++(?:=.*)?|flags?|options?|arguments?|parameters?|switch|instead"
)


def named_secrets(text: str) -> Iterator[Span]:
    """Where each value that its name shows to be a secret starts and ends. Two may overlap."""
    place = list_end = 0
    for noun in nouns_in(text):
        if noun < place or not (link := NAME_AND_LINK.match(text, noun)):
            continue
        place = link.start("link")
        name = name_at(text, link)
        if name.secrecy is Secrecy.NOT or (strength := strength_of(link, name)) is Secrecy.NOT:
            continue
        if place >= list_end and (items := _list_after(text, link, name)):
            list_end = items[-1][1]
            if link["call"] is not None and items[1:] and strength is not Secrecy.WEAK:
                strength = Secrecy.LIKELY  # some of the arguments say whose secret it is
            yield from (item for item in items if _is_secret_item(text, item, strength))
        elif link["call"] is None and (span := _secret_after(text, link, name, strength)):
            place = span[1]
            yield span


def _list_after(text: str, link: re.Match[str], name: Name) -> list[Span]:
    if not (link["equals"] or link["colon"] or link["call"] is not None):
        return []
    start = link.start("next_line") if link["next_line"] else link.end()
    return listed(text, start, of_many=is_plural(name.text) and link["call"] is None)


def _is_secret_item(text: str, item: Span, strength: Secrecy) -> bool:
    value, is_bare = text[item[0] : item[1]], not re.match(QUOTE, text[item[0] - 1])
    return is_secret(value, strength) and not (is_bare and is_variable(value))


def _secret_after(text: str, link: re.Match[str], name: Name, strength: Secrecy) -> Span | None:
    start, is_enclosed = link.end(), link["element"]
    if link["scheme"] and not name.text.lower().endswith("authorization"):
        start = link.start("scheme")
    elif link["scheme"]:
        is_enclosed = re.match(QUOTE, link["scheme"])
    if not is_enclosed and (quoted := QUOTED.match(text, start)):
        group = quoted.lastindex or 0
        # In `input("Password: ")`, the quote after the name closes a string.
        is_open = name.before.count(quoted[0][-1]) % 2 and not re.match(QUOTE, link["link"])
        if is_open and re.match(r"[ ),+]|\\n", quoted[group]):
            return None
        if link["argument"] and is_variable(quoted[group]) and quoted[group].isupper():
            return None  # a tuple of names
        if name.secrecy is Secrecy.WEAK and is_id(quoted[group]):
            return None
        return quoted.span(group) if is_secret(quoted[group], strength) else None
    if link["argument"] or not (found := _START_OF_UNQUOTED.match(text, start)):
        return None
    start, end = found.span(1)
    if text.startswith((REDACTED, f"[{REDACTED}"), start):
        return None
    if phrase_end := _end_of_passphrase(text, link, name, found):
        return start, phrase_end
    value = _without_what_follows(found[1], name, bool(_LINE_END.match(text, end)))
    if link["element"]:
        value, closing_tag, _ = found[1].partition(f"</{name.text}")
        value = value if closing_tag else ""
    if found[0].startswith(('f"', "f'")) and "{" in value:
        return None  # a template
    if not is_secret(value.partition(",")[0] if _is_list(name, value) else value, strength):
        return None
    if name.secrecy is Secrecy.WEAK and is_id(value):
        return None
    if not _is_literal(text, link, name, value, start + len(value)):
        return None
    if len(found[1]) == JUDGED_CHARS and len(value) > JUDGED_CHARS // 2:
        rest = found[1] + (tail[0] if (tail := _REST_OF_UNQUOTED.match(text, end)) else "")
        value = _without_what_follows(rest, name, is_last=False)
    if is_plural(name.text) and (more := _MORE_VALUES.match(text, start + len(value.rstrip(",")))):
        return start, start + len(value) if is_readable(more[0]) else more.end()
    return start, start + len(value)


def _is_list(name: Name, value: str) -> bool:
    return is_plural(name.text) and name.secrecy is not Secrecy.PASSWORD and "," in value


def _end_of_passphrase(
    text: str, link: re.Match[str], name: Name, first: re.Match[str]
) -> int | None:
    """Where a value ends that has spaces but no quotes, and fills the rest of a setting's line."""
    takes_words = name.secrecy is Secrecy.PASSWORD or name.text.endswith(("secret", "SECRET"))
    is_setting = (link["equals"] or link["colon"]) and MARGIN.fullmatch(name.before)
    if not takes_words or not is_setting or link["next_line"] or is_plural(name.text):
        return None
    word, more = first[1], _MORE_WORDS.match(text, first.end())
    if not more or word != first[0] or word.endswith((",", ";")):
        return None
    if is_placeholder(word) or is_call(word):
        return None
    if is_tight(link):  # after a generated password, as in `PGPASSWORD=x7Kq psql shop`, a command
        is_plain = word.isalpha() and is_readable(word) and not more[0].endswith("?")
        return more.end() if is_plain or (more[0][1].isupper() and not is_remark(more[0])) else None
    return None if is_remark(word + more[0]) or is_placeholder(word + more[0]) else more.end()


def _without_what_follows(run: str, name: Name, is_last: bool) -> str:
    """The value at the start of a run of characters without white space."""
    if name.before.endswith(("?", "&")):
        return _END_IN_URL.split(run, maxsplit=1)[0].rstrip(".,;")
    if is_last and MARGIN.fullmatch(name.before) and name.text.isupper():
        return run  # a line of a .env file, in which any character may be part of the value
    return _NEXT_FIELD.split(run, maxsplit=1)[0].rstrip(".,;:?)}\"'`\\")


def _is_literal(text: str, link: re.Match[str], name: Name, value: str, end: int) -> bool:
    """Whether a value without quotes is data, as opposed to code or the next word of a sentence."""
    ends_line, following = _LINE_END.match(text, end), text[end : end + 2]
    if (operand := value.lstrip("=")) != value and (is_call(operand) or is_variable(operand)):
        return False  # a comparison
    if (argument := _LAST_ARGUMENT.match(value)) and is_placeholder(argument[1]):
        return False
    if is_call(value) or (link["next_line"] and _NEXT_ASSIGNMENT.match(value)):
        return False
    is_word = value.replace("-", "").replace("*", "").isalpha()
    if link["scheme"]:
        return not (is_word and value.islower() and len(value) < 16)
    if link["space"] is not None:
        goes_on = re.fullmatch(r" [a-z]|\. ?", following)
        return not _NAMES_A_FLAG.fullmatch(value) and not (
            is_word and is_variable(value) and goes_on
        )
    if is_environment(link, name) or name.text.startswith("-") or link["element"] or link["field"]:
        return True
    if _is_phrase(value) and not is_tight(link) and is_remark(value):
        return False
    if name.before.endswith(("?", "&", ";")) or not (is_variable(value) or _is_phrase(value)):
        return True
    if name.text.startswith(("self.", "this.")) or _DECLARATION.search(name.before):
        return False
    if re.search(r"[a-zA-Z]\d{2}|^\d", value) and "." not in value:
        return True  # few variables end in a number, and many passwords do
    if is_tight(link) and not following.startswith((",", ")")):
        return "." not in value
    if is_word and link["equals"] and is_variable(value) and not name.text.isupper():
        nearby = max(0, end - _CONFIGURATION_REACH), end + _CONFIGURATION_REACH
        if not _CONFIGURATION.search(text, *nearby):
            return False  # `password = digest` is code, unless the lines around it are settings
    is_compound = re.search(r"[._]" if name.text.isupper() else r"[._]|[a-z][A-Z]", value)
    is_setting = ends_line and MARGIN.fullmatch(name.before) and name.text != "Secret"
    return bool(is_setting and not (is_compound and (link["equals"] or "." in value)))


def _is_phrase(value: str) -> bool:
    return bool(re.fullmatch(r"\*{0,2}[^\W\d_][^\W\dA-Z_]*+(?:['’-][^\W\dA-Z_]++)*+\*{0,2}", value))
