"""The sentences of a message in which a cue may stand. The work is linear in its length."""

import re

from context_agent.notes.taking.checks import BULLET, own_words
from context_agent.patterns import lazy_pattern
from context_agent.text.sentences import sentence_spans

_QUOTATION = r"\"[^\"]{1,2000}\"|“[^“”]{1,2000}”|«[^«»]{1,2000}»|`[^`\n]{1,2000}`"
_WRAPPED = lazy_pattern(r"( (?:is|are|the|an?|my|and|or|of|not))[ \t]?\n(?=\w)")
_LIST = lazy_pattern(
    rf":[ \t]*\n\n?((?:\n?{BULLET}.*(?:\n|\Z))+|(?:.*[^?\s][ \t]*(?:\n|\Z)){{2,}}|.+)"
)
_FENCED = r"\s*\n( {0,3}(```+|~~~+).*?\n {0,3}\2[`~]*)"
_STRESSED_LABEL = lazy_pattern(r"(?<![\w*])(\*\*?|__?)(\w[^*_:\n]{0,40})(?::\1|\1:)")
_ITEM_BREAK = "\x1e"
_UNBROKEN = lazy_pattern(rf"{_QUOTATION}|{_ITEM_BREAK}.*|^{BULLET}", re.MULTILINE)
"""No sentence ends within these."""

_HANDLE = (
    r"translate|summari[sz]e|rewrite|rephrase|proofread|review|fix|correct|edit|improve|shorten"
    r"|check|explain|analy[sz]e|reply to|respond to|answer|read|look at"
)
_PASTE_FOLLOWS = lazy_pattern(
    rf"(?:^|[.!?,] |\byou |\bplease )(?!(?:edit|answer|check):|(?:answer|reply|respond) in )"
    rf"(?!(?:review|check|fix) (?:went|was|is|done)\b)(?:{_HANDLE})\b"
    r"(?:[^.:\n]{0,80}:(?!\S)|[^.:\n]{0,40}\b(?:this|these|following|below)\b[^.:\n]{0,60}\.?$)"
    r"|\b(?:said|says)\b[^.:\n]{0,40}:[ \t]*$"
    r"|\b(?:wrote|writes|reads|sent me|e-?mail from|message from"
    r"|(?:here(?:['’]s| is)|got) [^.:\n]{0,30}"
    r"(?:e-?mail|message|letter|text|article|log|transcript|draft))\b"
    r"[^.:\n]{0,40}:(?!\S)|^(?=(?:from|subject): |dear \w[^\n]{0,40}\n)",
    re.IGNORECASE | re.MULTILINE,
)
_PASTE_PRECEDES = lazy_pattern(
    rf"\n\n(?=(?:(?:can|could) you )?(?:please )?(?:{_HANDLE}) (?:this|that|it|the above)\b.*\Z)",
    re.IGNORECASE,
)


def sentences(message: str) -> list[str]:
    """The message's sentences, without code and block quotes.

    A quotation stays within its sentence. So does a list after a colon, with an item on each line.
    """
    text = re.sub("\0+", "\n\n", own_words(message)).replace(_ITEM_BREAK, " ")
    text = _STRESSED_LABEL.sub(r"\2:", text)
    text = _WRAPPED.sub(r"\1 ", _LIST.sub(_joined, text))  # no sentence ends with "the"
    masked = _UNBROKEN.sub(lambda found: "#" * len(found[0]), text)
    parts = (text[start:end] for start, end in sentence_spans(masked))
    bare = (re.sub(rf"\A{BULLET}", "", part).replace("\n", " ").strip() for part in parts)
    return [each.replace(_ITEM_BREAK, "\n") for each in bare if each]


def without_pasted(message: str) -> str:
    """The message without what it introduces as someone else's text, which must give no command.

    Nothing shows where such text ends, so all on that side of its introduction goes.
    """
    text = own_words(message)
    for intro in _PASTE_FOLLOWS.finditer(text):
        if not text[intro.end() : intro.end() + 9].lstrip().startswith(("\0", '"', "“")):
            text = text[: intro.end()]
            break
    if "\0" not in text and (outro := _PASTE_PRECEDES.search(text, max(len(text) - 200, 0))):
        return message[outro.end() : len(text)]
    return message[: len(text)]


def code_after(sentence: str, message: str) -> str:
    """The code block that a sentence introduces, with its fences."""
    pattern = re.escape(sentence[-40:]) + _FENCED
    found = re.search(pattern, message, re.DOTALL) if sentence[-1] == ":" else None
    return found[1] if found else ""


def _joined(listed: re.Match[str]) -> str:
    items = [re.sub(rf"\A{BULLET}", "", line).strip() for line in listed[1].strip().split("\n")]
    items = list(filter(None, items))
    if len(items) == 1 and not re.match(BULLET, listed[1]):
        return f": {items[0]}"
    return ":" + "".join(_ITEM_BREAK + item for item in items) + "\n"
