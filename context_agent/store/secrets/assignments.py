"""Finding the values that code, configuration, headers and command lines give to telling names.

The name and the syntax decide. All work for one name is bounded, but for reading a value that is
then passed over, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from context_agent.store.secrets.names import NOUN, Telling, telling
from context_agent.store.secrets.values import (
    JUDGED_CHARS,
    REDACTED,
    is_call,
    is_placeholder,
    is_secret,
    is_variable,
)
from context_agent.text.sentences import Span

_LOOK_BACK = 120
_QUOTE = r"""\\?["'`“”‘’]"""
_GAP = r"[ \t\xa0]{0,40}+"
_NAME_AND_LINK = re.compile(
    rf"""{NOUN}[A-Za-z\d]{{0,12}}+(?:[_-](?!{NOUN})[A-Za-z\d]{{1,10}}+){{0,2}}+(?P<link>
        (?P<field>{_QUOTE}?,?\s{{1,40}}+{_QUOTE}?(?i:value){_QUOTE}?{_GAP}[:=])  # name and value
      | (?P<closed>{_QUOTE}\]?)?(?:\*\*|__|\*)?{_GAP}
        (?: (?P<equals>(?::{_GAP}&?[A-Za-z][\w.\[\]| ]{{0,30}}?[ ]|string[ ])?
                       (?:=>(?=[ "'])|[:?]?=(?!=)|(?<=\w)=(?=={{1,3}}[^ ="'])))
          | (?P<colon>[:：](?!:))(?:\*\*(?=\s))? )
      | (?P<verb>(?:\*\*|`)?[ ]is:?(?=\s))
      | (?P<argument>{_QUOTE},)
      | (?P<element>>)
      | (?P<cell>(?:\*\*|`)?{_GAP}\|)
      | (?P<space>(?=[ \t]))
    ){_GAP}
    (?P<next_line>(?:[|>]-?|[(\\])?(?:\r?\n{_GAP}(?:```\w{{0,12}}+)?){{1,3}})?
    (?P<scheme>(?:{_QUOTE})?(?i:bearer|basic|token|bot|api-?key|key|digest|oauth|ssws)[ ])?""",
    re.VERBOSE,
)
_NAME_START_REVERSED = re.compile(r"[A-Za-z\d_.-]*")
_QUOTED = re.compile(
    r"""(?:[A-Z]\w{2,20}\()?[bru@]?
        (?:"{3}([^"\n]++)"{3} | "((?:[^"\\\n]|\\.)*+)" | '((?:[^'\\\n]|\\.)*+)'
         | \\"((?:[^"\\\n]|\\[^"])*+)\\" | `([^`\n]++)` | [“„]([^“„”\n]*+)[”“] | ‘([^‘’\n]*+)’)""",
    re.VERBOSE,
)
_UNQUOTED = r"(?:(?!\\n(?:\\n|\"|[A-Z_]{3,40}+=))[^\s“”‘’\u3000-\u9fff\uff00-\uffef])"
_START_OF_UNQUOTED = re.compile(rf"(?:f?{_QUOTE})?({_UNQUOTED}{{1,{JUDGED_CHARS}}}+)")
_REST_OF_UNQUOTED = re.compile(rf"{_UNQUOTED}*+")
_END_IN_URL = re.compile(r"[&#\"'`)<>\\]")
_NEXT_FIELD = re.compile(
    r"[;,&][A-Z]?[a-z]{4,20}+(?:_?[A-Za-z][a-z]{1,20}+){0,3}=|</[a-z]{2,20}+>$"
)
_NEXT_ASSIGNMENT = re.compile(r"[A-Za-z_]++\d?=[^=]|[A-Z_]++=$|[\w-]++:$")
_LAST_ARGUMENT = re.compile(r"([a-z_.]{5,}+)[)}]")
_LINE_END = re.compile(r"[ \t]{0,40}+(?:\r?\n|\Z|#)")
_MARGIN = re.compile(r"[\s>*#-]*(?:(?:export|set|ENV|ARG|API) )?")
_AFTER_A_WORD = re.compile(r"[^\W\d_] \Z")
_DECLARATION = re.compile(r"\b(?:const|let|var|val|final|String) \Z")
_TAKES_A_VALUE = re.compile(
    r"(?:\bENV|\bsetx|\bsetenv|#define|\blogin \S+|\bconfig(?:ure)? set) \Z"
)
_NAMES_A_FLAG = re.compile(
    r"--?[a-z-]++(?:=.*)?|flags?|options?|arguments?|parameters?|switch|instead"
)


class _Name(NamedTuple):
    text: str
    before: str
    """What precedes it in its line."""
    telling: Telling


def named_secrets(text: str) -> Iterator[Span]:
    """Where each value that its name shows to be a secret starts and ends."""
    place = 0
    while link := _NAME_AND_LINK.search(text, place):
        place = link.start("link")
        name = _name_at(text, link)
        if name.telling is not Telling.NOT and (span := _secret_after(text, link, name)):
            place = span[1]
            yield span


def _name_at(text: str, link: re.Match[str]) -> _Name:
    end = link.start("link")
    line = text[max(0, end - _LOOK_BACK) : end].rpartition("\n")[2].rpartition("\\n")[2]
    start = len(line) - _end(_NAME_START_REVERSED.match(line[::-1]))
    name, before = line[start:], line[:start]
    if text.endswith(REDACTED[:-1], 0, end):
        return _Name(name, before, Telling.NOT)
    # A label may have spaces in it: "API key". Other words before it qualify nothing.
    with_label = telling(" ".join([*before.split(" ")[-2:], name]))
    is_label = name.isalpha() and _AFTER_A_WORD.search(before) and with_label is Telling.CREDENTIAL
    return _Name(name, before, with_label if is_label else telling(name))


def _secret_after(text: str, link: re.Match[str], name: _Name) -> Span | None:
    start, strength = link.end(), _strength(link, name)
    if strength is Telling.NOT:
        return None
    is_enclosed = link["element"]
    if link["scheme"] and not name.text.lower().endswith("authorization"):
        start = link.start("scheme")
    elif link["scheme"]:
        is_enclosed = re.match(_QUOTE, link["scheme"])
    if not is_enclosed and (quoted := _QUOTED.match(text, start)):
        group = quoted.lastindex or 0
        # In `input("Password: ")`, the quote after the name closes a string.
        is_open = name.before.count(quoted[0][-1]) % 2 and not re.match(_QUOTE, link["link"])
        if is_open and re.match(r"[ ),+]|\\n", quoted[group]):
            return None
        if link["argument"] and is_variable(quoted[group]) and quoted[group].isupper():
            return None  # a tuple of names
        return quoted.span(group) if is_secret(quoted[group], strength) else None
    if link["argument"] or not (found := _START_OF_UNQUOTED.match(text, start)):
        return None
    start, end = found.span(1)
    value = _without_what_follows(found[1], name, bool(_LINE_END.match(text, end)))
    if link["element"]:
        value, closing_tag, _ = found[1].partition(f"</{name.text}")
        value = value if closing_tag else ""
    if not is_secret(value, strength) or text.startswith(REDACTED, start):
        return None
    if not _is_literal(text, link, name, value, start + len(value)):
        return None
    if len(found[1]) == JUDGED_CHARS and len(value) > JUDGED_CHARS // 2:
        rest = text[start : _end(_REST_OF_UNQUOTED.match(text, end))]
        value = _without_what_follows(rest, name, is_last=False)
    return start, start + len(value)


def _strength(link: re.Match[str], name: _Name) -> Telling:
    """How surely the value is a secret, given the way in which it is tied to its name."""
    own, is_upper = name.telling, name.text.isupper()
    doubtful = own if own is Telling.WEAK else Telling.LIKELY
    if link["scheme"] and name.text.lower().endswith("authorization"):
        return Telling.CREDENTIAL if link["closed"] or link["colon"] else doubtful
    if link["verb"]:  # a password in a sentence is told so that it is remembered
        is_password = own is Telling.PASSWORD and name.text.isalpha() and not is_upper
        return Telling.NOT if is_password or own is Telling.WEAK else Telling.WEAK
    if link["space"] is not None:
        is_command = name.text.startswith("-") or _TAKES_A_VALUE.search(name.before)
        if not is_command or link["next_line"]:
            return Telling.WEAK if own is Telling.CREDENTIAL else Telling.NOT
    if link["argument"] and not re.search(r"""\(\\?["']\Z""", name.before):
        return Telling.NOT
    if link["next_line"] or link["cell"] or (link["argument"] and not is_upper):
        return doubtful
    is_plain_word = name.text.isalpha() and name.text[1:].islower()
    if link["link"].strip() in (":", "：") and is_plain_word and _AFTER_A_WORD.search(name.before):
        return Telling.WEAK if own is Telling.PASSWORD else doubtful  # "the wifi password: …"
    if own is Telling.LIKELY and (_is_environment(link, name) or name.text.startswith("--")):
        return Telling.CREDENTIAL
    return own


def _is_environment(link: re.Match[str], name: _Name) -> bool:
    return name.text.isupper() and _is_tight(link)


def _is_tight(link: re.Match[str]) -> bool:
    """Whether it is `name=value`, without a space."""
    return link["link"] == "=" and link.end("link") == link.end()


def _without_what_follows(run: str, name: _Name, is_last: bool) -> str:
    """The value at the start of a run of characters without white space."""
    if name.before.endswith(("?", "&")):
        return _END_IN_URL.split(run, maxsplit=1)[0].rstrip(".,;")
    if is_last and _MARGIN.fullmatch(name.before) and name.text.isupper():
        return run  # a line of a .env file, in which any character may be part of the value
    return _NEXT_FIELD.split(run, maxsplit=1)[0].rstrip(".,;:?)}\"'`\\")


def _is_literal(text: str, link: re.Match[str], name: _Name, value: str, end: int) -> bool:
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
    if _is_environment(link, name) or name.text.startswith("-") or link["element"] or link["field"]:
        return True
    if name.before.endswith(("?", "&", ";")) or not (is_variable(value) or _is_phrase(value)):
        return True
    if name.text.startswith(("self.", "this.")) or _DECLARATION.search(name.before):
        return False
    if re.search(r"[a-zA-Z]\d{2}|^\d", value) and "." not in value:
        return True  # few variables end in a number, and many passwords do
    if _is_tight(link) and not following.startswith((",", ")")):
        return "." not in value
    is_compound = re.search(r"[._]" if name.text.isupper() else r"[._]|[a-z][A-Z]", value)
    is_setting = ends_line and _MARGIN.fullmatch(name.before) and name.text != "Secret"
    return bool(is_setting and not (is_compound and (link["equals"] or "." in value)))


def _is_phrase(value: str) -> bool:
    return bool(re.fullmatch(r"\*{0,2}[^\W\d_][^\W\dA-Z_]*+(?:['’-][^\W\dA-Z_]++)*+\*{0,2}", value))


def _end(match: re.Match[str] | None) -> int:
    return match.end() if match else 0
