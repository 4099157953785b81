"""How a name is tied to a value, as by `=` or a call, and how surely that shows a secret."""

import re
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.names import (
    NOUN,
    Secrecy,
    holds_text,
    is_bare_noun,
    is_plural,
    secrecy_of,
    words_of,
)
from context_agent.store.secrets.values import REDACTED

_LOOK_BACK = 120
QUOTE = r"""\\?["'`“”‘’]"""
_GAP = r"[ \t\xa0]{0,40}+"
NAME_AND_LINK = lazy_pattern(
    rf"""{NOUN}[A-Za-z\d]{{0,12}}+(?:[_-](?!{NOUN})[A-Za-z\d]{{1,10}}+){{0,2}}+(?P<link>
        (?P<field>{QUOTE}?[,\s]\s{{0,40}}+{QUOTE}?(?i:value){QUOTE}?{_GAP}[:=])  # name and value
      | (?P<heading>:?(?:\*\*)?[ ]›)
      | (?P<closed>{QUOTE}\]?)?(?:\*\*|__|\*)?{_GAP}
        (?: (?P<equals>(?::{_GAP}&?[A-Za-z][\w.\[\]| ]{{0,30}}?[ ]|string[ ])?
                       (?:=>(?=[ "'])|[:?]?=(?!=)|(?<=\w)=(?=={{1,3}}[^ ="'])))
          | (?P<colon>[:：](?!:))(?:\*\*(?=\s))? )
      | (?P<verb>(?:\*\*|`)?[ ]is:?(?=\s))
      | (?P<argument>{QUOTE},)
      | (?P<call>(?=\())
      | (?P<element>>)
      | (?P<cell>(?:\*\*|`)?{_GAP}\|)
      | (?P<space>(?=[ \t]))
    ){_GAP}
    (?P<next_line>(?:[|>]-?|[(\\])?(?:\r?\n{_GAP}(?:```\w{{0,12}}+)?){{1,3}})?
    (?P<scheme>(?:{QUOTE})?(?i:bearer|basic|token|bot|api-?key|key|digest|oauth|ssws)[ ])?""",
    re.VERBOSE,
)
_NAME_START_REVERSED = lazy_pattern(r"[A-Za-z\d_.-]+")
MARGIN = lazy_pattern(r"(?:.*[:›] )?[\s>*#-]*(?:(?:export|set|ENV|ARG|API) )?")
"""What may precede a setting in its line. In a prompt, a note follows its headings."""
_AFTER_A_WORD = lazy_pattern(r"[^\W\d_] \Z")
_TAKES_A_VALUE = lazy_pattern(
    r"(?:\bENV|\bsetx|\bsetenv|#define|\blogin \S+|\b(?i:config(?:ure)? set)) \Z"
)
_LAST_WORD_OF_A_LINE = lazy_pattern(r"\S{1,200}+[ \t]{0,40}+(?:\r?\n|\Z|#)")
_SUBSCRIPTED = lazy_pattern(r"""(\w++)(?:\[| ?[=:] ?\{ ?)["']?\Z""")
_AFTER_A_SETTING = lazy_pattern(r"\w: \S++ \Z")
_LABELLED_HARMLESS = Secrecy.NOT, Secrecy.WEAK
"""As "cache key" is beside "key"."""
_SETTERS = ("set", "with", "use")


class Name(NamedTuple):
    text: str
    before: str
    """What precedes it in its line."""
    secrecy: Secrecy


def name_at(text: str, link: re.Match[str]) -> Name:
    end = link.start("link")
    line = text[max(0, end - _LOOK_BACK) : end].rpartition("\n")[2].rpartition("\\n")[2]
    reversed_name = _NAME_START_REVERSED.match(line[::-1])
    start = len(line) - (reversed_name.end() if reversed_name else 0)
    name, before = line[start:], line[:start]
    if text.endswith(REDACTED[:-1], 0, end):
        return Name(name, before, Secrecy.NOT)
    holder = _SUBSCRIPTED.search(before)
    if holder and holds_text(holder[1]):
        return Name(name, before, secrecy_of(f"{holder[1]}.{name}"))
    # A label may have spaces in it: "API key". Other words before it qualify nothing.
    with_label = secrecy_of(" ".join([*before.split(" ")[-2:], name]))
    own = secrecy_of(name)
    is_telling = with_label is Secrecy.CREDENTIAL or (with_label, own) == _LABELLED_HARMLESS
    is_label = name.isalpha() and _AFTER_A_WORD.search(before) and is_telling
    return Name(name, before, with_label if is_label else own)


def strength_of(link: re.Match[str], name: Name) -> Secrecy:
    """How surely the value is a secret, given the way in which it is tied to its name."""
    own, is_upper = name.secrecy, name.text.isupper()
    doubtful = own if own is Secrecy.WEAK else Secrecy.LIKELY
    if link["scheme"] and name.text.lower().endswith("authorization"):
        return Secrecy.CREDENTIAL if link["closed"] or link["colon"] else doubtful
    if link["verb"]:  # a password in a sentence is for `told_passwords`
        is_password = own is Secrecy.PASSWORD and name.text.isalpha() and not is_upper
        return Secrecy.NOT if is_password or own is Secrecy.WEAK else Secrecy.WEAK
    if link["space"] is not None:
        is_command = name.text.startswith("-") or _TAKES_A_VALUE.search(name.before)
        if not is_command or link["next_line"]:
            return _after_a_space(link, name)
    if link["call"] is not None:
        return _in_a_call(name)
    if link["argument"] and not re.search(r"""\(\\?["']\Z""", name.before):
        return Secrecy.NOT
    if link["cell"] == "|" and not name.before.lstrip().startswith("|"):
        return Secrecy.NOT  # alternatives in a pattern
    if link["next_line"] or link["heading"] or link["cell"] or (link["argument"] and not is_upper):
        return doubtful
    is_plain_word = name.text.isalpha() and name.text[1:].islower()
    if link["link"].strip() in (":", "：") and is_plain_word and _AFTER_A_WORD.search(name.before):
        # "the wifi password: …", or "my bus pass: …", unlike "user: ada pass: …"
        is_other_word = name.text.lower() == "pass" and not _AFTER_A_SETTING.search(name.before)
        return Secrecy.NOT if own is Secrecy.PASSWORD or is_other_word else doubtful
    if link["colon"] and is_plural(name.text) and name.text.istitle():
        return Secrecy.WEAK  # the heading of some advice
    if name.text.startswith("--") and is_plural(name.text):
        return Secrecy.WEAK  # `--secrets NAME` passes one on by its name
    if own is Secrecy.LIKELY and (is_environment(link, name) or name.text.startswith("--")):
        return Secrecy.CREDENTIAL
    return own


def _after_a_space(link: re.Match[str], name: Name) -> Secrecy:
    """A line of just a name and a value is a directive, as in `redis.conf` or `.netrc`."""
    own, is_word = name.secrecy, is_bare_noun(name.text)
    is_whole_line = MARGIN.fullmatch(name.before) and _LAST_WORD_OF_A_LINE.match(
        link.string, link.end()
    )
    if is_whole_line and name.text.islower() and not link["next_line"] and own is not Secrecy.WEAK:
        return own if name.text.isalpha() and not is_word else Secrecy.LIKELY
    is_clear = own is Secrecy.CREDENTIAL or (own is Secrecy.PASSWORD and not is_word)
    return Secrecy.WEAK if is_clear else Secrecy.NOT


def _in_a_call(name: Name) -> Secrecy:
    """A setter or a builder's method takes the secret, and others its name or a prompt."""
    owner, dot, method = name.text.rpartition(".")
    is_chained = bool(dot) and not owner
    first = "".join(words_of(method)[:1])
    return name.secrecy if first in _SETTERS or (is_chained and first != "get") else Secrecy.WEAK


def is_environment(link: re.Match[str], name: Name) -> bool:
    return name.text.isupper() and is_tight(link)


def is_tight(link: re.Match[str]) -> bool:
    """Whether it is `name=value`, without a space."""
    return link["link"] == "=" and link.end("link") == link.end()
