"""Telling, without a model, which words of a message are the user's own, and what they state.

The patterns are English. In other languages only punctuation and layout count, so more is left to
the model. The work is linear in the message's length.
"""

import re
from collections.abc import Sequence

from context_agent.caches import text_cache
from context_agent.text.languages import english, note_words
from context_agent.text.languages.note_words import any_language
from context_agent.text.sentences import sentence_spans
from context_agent.text.terms import terms

_LONGEST_CLAIM = 2000
"""A longer sentence is data, such as a line of JSON."""
_PLAIN_QUESTION_WORDS = 10

_BULLET = r"[ \t]{0,8}(?:[-*+•]|\d{1,3}[.)])[ \t]+"
_CODE_OR_QUOTE = re.compile(
    rf"^ {{0,3}}(```|~~~).*?(?:^ {{0,3}}\1[`~]*|\Z)"
    rf"|^(?: {{0,3}}>|(?!{_BULLET})(?: {{4}}|\t))[^\n]*",
    re.MULTILINE | re.DOTALL,
)
_QUOTATION = r"\"[^\"]{1,2000}\"|“[^“”]{1,2000}”|«[^«»]{1,2000}»|`[^`\n]{1,2000}`"
_WRAPPED = re.compile(r"( (?:is|are|the|an?|my|and|or|of|not))[ \t]?\n(?=\w)")
_LIST = re.compile(
    rf":[ \t]*\n\n?((?:\n?{_BULLET}.*(?:\n|\Z))+|(?:.*[^?\s][ \t]*(?:\n|\Z)){{2,}}|.+)"
)
_FENCED = r"\s*\n( {0,3}(```+|~~~+).*?\n {0,3}\2[`~]*)"
_ITEM_BREAK = "\x1e"
_UNBROKEN = re.compile(rf"{_QUOTATION}|{_ITEM_BREAK}.*|^{_BULLET}", re.MULTILINE)
"""No sentence ends within these."""

_HANDLE = (
    r"translate|summari[sz]e|rewrite|rephrase|proofread|review|fix|correct|edit|improve|shorten"
    r"|check|explain|analy[sz]e|reply to|respond to|answer|read|look at"
)
_PASTE_FOLLOWS = re.compile(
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
_PASTE_PRECEDES = re.compile(
    rf"\n\n(?=(?:(?:can|could) you )?(?:please )?(?:{_HANDLE}) (?:this|that|it|the above)\b.*\Z)",
    re.IGNORECASE,
)

_FIRST_PERSON = re.compile(r"\b(?:i|my|mine|we|our)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\W{0,9}+(?:(?:and|but|so|ok|okay|hey|also)\b\W{0,9}+)?(?:(?:wh(?:at|en|ere|ich|o|y)|how)"
    r"(?:'s| (?:(?!i |we )\w+ ){0,2}?"
    r"(?:is|are|was|were|do|does|did|can|could|should|would|will|about|if))\b"
    r"|(?:is|are|am|was|were|do|does|did|can|could|should|would|will|have|has) "
    r"(?:i|you|we|it|my|our|there)\b|any (?:ideas|tips|suggestions|advice|thoughts))",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(
    r"\W{0,9}+(?:if (?:i|we) (?:\w+ed|were|was|had|got|won)\b|what if|suppose|imagine|pretend"
    r"|assum|hypothetically|let's (?:say|pretend|imagine)|say (?:i|we)\b|i wish|i wonder"
    r"|role-?play|act as|in (?:my|the|this) (?:story|novel|game|dream))",
    re.IGNORECASE,
)
_RETRACTS = re.compile(r"\b(?:just|only) (?:kidding|joking)\b|\bjk\W*$", re.IGNORECASE)
_ORDERS = re.compile(
    r"\W{0,9}+(?:please )?(?:write|tell|show|give|list|describe|draft|plan|help|find|search"
    rf"|calculate|convert|compare|generate|suggest|recommend|continue|create|make me|{_HANDLE})\b",
    re.IGNORECASE,
)
_STANDING = re.compile(r"\b(?:always|never|from now on|in future|every time)\b", re.IGNORECASE)
_REASON = re.compile(
    r"(?:[,;—–]| -|\b(?:because|since|as|(?:given|now|considering)(?: that)?)) ?((?:i|my|we)\b.*)",
    re.IGNORECASE,
)
_PRETENDS = re.compile(
    r"\W{0,9}+(?:(?:let['’]s|now) )?(?:pretend|imagine(?! that\W*$| that!)|suppose|hypothetically"
    r"|say (?:i|we)\b|in (?:my|the|this|our) (?:story|novel|game|dream|scene|campaign))",
    re.IGNORECASE,
)
_ROLE_PLAY = re.compile(
    rf"(?P<ends>{any_language(note_words.ROLE_PLAY_ENDS)})|{any_language(note_words.ROLE_PLAY)}",
    re.IGNORECASE,
)
_ASSENT = re.compile(any_language(note_words.ASSENT), re.IGNORECASE)
_PROPOSES = re.compile(r"[?？]|\b(?:suggest|recommend|propose|should|could|let['’]s)\b", re.I)
_RECALLS = re.compile(
    r"wh\w+(?: \w+)?(?:['’]s| is| are| was| were| did| do| does) (?:my|our|i|we|you)\b", re.I
)
_PERSONAL = re.compile(r"\b(?:i|me|my|mine|we|us|our|you|your)\b", re.IGNORECASE)


def sentences(message: str) -> list[str]:
    """The sentences that the user wrote, without code, block quotes and pasted text.

    A quotation stays within its sentence. So does a list after a colon, with an item on each line.
    """
    text = _LIST.sub(_joined, _own_words(message).replace(_ITEM_BREAK, " "))
    text = _WRAPPED.sub(r"\1 ", text)  # no sentence ends with "the"
    masked = _UNBROKEN.sub(lambda found: "#" * len(found[0]), text)
    parts = (text[start:end] for start, end in sentence_spans(masked))
    bare = (re.sub(rf"\A{_BULLET}", "", part).replace("\n", " ").strip() for part in parts)
    return [each.replace(_ITEM_BREAK, "\n") for each in bare if each]


def claims(message: str) -> list[str]:
    """What the message states, and does not just ask, suppose, order, quote or say to be polite."""
    if _RETRACTS.search(message):
        return []
    short = (each for each in sentences(message) if len(each) <= _LONGEST_CLAIM)
    stated = (_stated_part(re.sub(_QUOTATION, _unless_speech, each)) for each in short)
    return [claim for claim in stated if not is_small_talk(claim)]


def is_small_talk(sentence: str) -> bool:
    said = {*terms(sentence[:_LONGEST_CLAIM])} - set(terms(english.SMALL_TALK))
    return not re.search(r"\w", "".join(said))


def is_assent(sentence: str, before: str) -> bool:
    """Whether it says yes to something that the assistant asked or proposed just `before`."""
    return bool(_ASSENT.search(sentence, 0, 30) and _PROPOSES.search(before[-1000:]))


def is_plain_question(sentence: str) -> bool:
    """Whether it is too short and simple to tell anything, as "What is my ferry code?" is."""
    words = len(sentence.split(None, _PLAIN_QUESTION_WORDS))
    if words > _PLAIN_QUESTION_WORDS or re.search("[,;:—–]", sentence) or not _ASKS.match(sentence):
        return False
    people = [word.lower() for word in _PERSONAL.findall(sentence)]
    if not people or (words <= 4 and people in (["i"], ["we"])):
        return True
    return len(people) == 1 and bool(_RECALLS.match(sentence))


def statement_in_question(sentence: str) -> str:
    """What a question states on the way, as "I'm vegan, so what can I cook?" does. Else nothing."""
    is_question = sentence.endswith("?") and not re.search(r"(?i)\b(?:if|unless)\b", sentence)
    stated = _stated_part(sentence) if is_question else ""
    return stated if len(stated.split()) > 1 and " or " not in sentence.replace(stated, "") else ""


def is_make_believe(before: Sequence[str], earlier: Sequence[str], message: str) -> bool:
    """Whether a sentence of `message` is role-play or a joke, going by those `before` it.

    A role-play goes on through the `earlier` messages until it is ended, unlike a supposition.
    """
    texts = [
        *earlier,
        message.partition(before[-1])[0] + before[-1] if before else "",
        message[:60],
    ]
    signs = [sign for text in texts for sign in _role_play_signs(text[:_LONGEST_CLAIM])]
    is_playing = bool(signs) and signs[-1]
    supposes = any(map(_PRETENDS.match, [*before, message]))
    return is_playing or supposes or bool(_RETRACTS.search(message[-_LONGEST_CLAIM:]))


@text_cache(maxsize=32)  # each cue of a message asks about the same texts
def _role_play_signs(text: str) -> list[bool]:
    """For each sign of a role-play in the text, whether it starts one rather than ends it."""
    return [not sign["ends"] for sign in _ROLE_PLAY.finditer(text)]


def code_after(sentence: str, message: str) -> str:
    """The code block that a sentence introduces, with its fences."""
    pattern = re.escape(sentence[-40:]) + _FENCED
    found = (
        re.search(pattern, message.replace("\r\n", "\n"), re.DOTALL)
        if sentence[-1] == ":"
        else None
    )
    return found[1] if found else ""


def is_about_user(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def _own_words(message: str) -> str:
    """Nothing shows where pasted text ends, so all on that side of its introduction goes."""
    text = _CODE_OR_QUOTE.sub("\0", message.replace("\r\n", "\n").strip())
    for intro in _PASTE_FOLLOWS.finditer(text):
        if not text[intro.end() : intro.end() + 9].lstrip().startswith(("\0", '"', "“")):
            text = text[: intro.end()]
            break
    if "\0" not in text and (outro := _PASTE_PRECEDES.search(text, max(len(text) - 200, 0))):
        text = text[outro.end() :]
    return text.replace("\0", "\n\n")


def _joined(listed: re.Match[str]) -> str:
    items = [re.sub(rf"\A{_BULLET}", "", line).strip() for line in listed[1].strip().split("\n")]
    items = list(filter(None, items))
    if len(items) == 1 and not re.match(_BULLET, listed[1]):
        return f": {items[0]}"
    return ":" + "".join(_ITEM_BREAK + item for item in items) + "\n"


def _unless_speech(quotation: re.Match[str]) -> str:
    """A quoted name or title is part of the claim. A quoted "I" is somebody else."""
    return "“…”" if is_about_user(quotation[0]) and quotation[0].count(" ") > 1 else quotation[0]


def _stated_part(sentence: str) -> str:
    plain = sentence.replace("’", "'")
    if _SUPPOSES.match(plain):
        return ""
    if _STANDING.search(plain) and re.match(r"(?i)(?:can|could|would|will) you\b", plain):
        return sentence
    if _ASKS.match(plain) or (_ORDERS.match(plain) and not _STANDING.search(plain)):
        # "Suggest a dinner, I'm vegan" states its reason.
        reason = _REASON.search(plain)
        return sentence[reason.start(1) :].rstrip("?") if reason else ""
    if not plain.rstrip("\"')!").endswith(("?", "？", "؟")):
        return sentence
    # "I'm vegan, so what can I cook?" states what comes before the question.
    commas = re.finditer(r"[,;—–]| -(?= )", plain)
    lead = next((sentence[: c.start()] for c in commas if _ASKS.match(plain, c.end())), "")
    return lead if is_about_user(lead) else ""
