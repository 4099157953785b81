"""Plain requests to keep something, which are kept in the user's own words with no model."""

import re

from context_agent.memory.notes import NoteChange
from context_agent.store.formats.notes import NoteKind
from context_agent.upkeep.claims import claims, sentences

_LEAD = (
    r"(?:(?:oh|ok|okay|and|also|so|btw|by the way|hey|hi|thanks|please|just|yes|well|actually)"
    r"\b[ ,:;!-]*+){0,5}(?P<polite>(?:can|could|would|will) you (?:also )?(?:please )?)?"
    r"(?:i(?: want| need|['’]d like| would like) you to )?"
)
_WHEN = r"(?:(?:today|yesterday|this (?:morning|week)|in the end|after (?:the|our) \w+),? )?"
_REMEMBER = r"(?:remember|(?:don['’]t|do not) (?:let me )?forget)"
_THESE = r"(?: (?:this|these|that|the following)(?: things| facts)?)?"
_PHRASES: tuple[tuple[NoteKind, str], ...] = (
    ("note", rf"{_REMEMBER} to (?=(?:always|never|answer|reply in|respond|call me)\b)"),
    ("todo", r"(?:remind me|" + _REMEMBER + r") to\b:?|(?:add to my )?to-?dos?(?: list)?:"),
    ("todo", r"(?:[^\"“«`]{1,200}?[,;] (?:and |so |but )?(?:please )?)remind me to\b:?"),
    ("todo", r"remind me (?P<when>(?:tomorrow|tonight|on|at|next|in)\b.{0,40}?) to\b:?"),
    ("decision", r"decisions?:|we(?:['’]ve| have)? (?:decided|agreed)(?: on)?" + _THESE + ":"),
    (
        "decision",
        rf"(?={_WHEN}(?:(?:we|i)(?:['’]ve| have)? (?:finally |just |also )?decided"
        r"|we(?:['’]ve| have)? agreed) (?!nothing|yet)\S)",
    ),
    (
        "note",
        rf"(?:{_REMEMBER}|(?:keep|bear) in mind|(?:make|take) a note|(?<=please )note)"
        rf"(?:{_THESE}:|, | [-–—] | that (?!(?:time|day|night|one)\b)| (?=(?:i|my|we|our)\b)"
        r"| (?=(?:the|\w+['’]s) (?!(?:time|day|night)s? )(?:\w+ ){1,3}(?:is|are) ))"
        r"|note (?:down that |to self[:,])|remind me that ",
    ),
)
_CUES = [
    (kind, re.compile(rf"{_LEAD}(?:{phrase})(?P<text>.*)", re.IGNORECASE | re.DOTALL))
    for kind, phrase in _PHRASES
]
_LOOKS_BACK = re.compile(
    rf"(?:(?P<text>.+)[,;—–-] )?{_LEAD}(?:remember (?:that|this)|keep (?:that|this) in mind)"
    r"(?:,? please)?[.!]*",
    re.IGNORECASE,
)
_THEN_ASKS = re.compile(
    r"[,;] (?:ok(?:ay)?|will you"
    r"|(?:and |but |so )?(?:wh(?:at|en|ere|ich|o|y)|how|can you|could you)\b[^,;]*)\?$",
    re.IGNORECASE,
)


def cued_changes(message: str) -> list[NoteChange]:
    """What the message's cues ask for, in order."""
    changes: list[NoteChange] = []
    previous = ""
    for sentence in sentences(message):
        changes += _asked_for(sentence) or _pointed_at(sentence, previous)
        previous = sentence
    return list(dict.fromkeys(changes))


def has_cue(sentence: str) -> bool:
    return bool(_asked_for(sentence) or _LOOKS_BACK.fullmatch(sentence))


def _asked_for(sentence: str) -> list[NoteChange]:
    sentence = _THEN_ASKS.sub("", sentence)
    for kind, cue in _CUES:
        # "Remember that film we saw?" is a question; "Could you remember that…?" is not.
        if (match := cue.match(sentence)) and (match["polite"] or not sentence.endswith("?")):
            stem, *items = (line.strip() for line in match["text"].split("\n"))
            when = match.groupdict().get("when") or ""
            texts = (_trimmed(f"{stem} {item}") for item in items or [""])
            return [NoteChange("add", kind, f"{text} {when}".strip()) for text in texts if text]
    return []


def _pointed_at(sentence: str, previous: str) -> list[NoteChange]:
    """What came before "Remember that." """
    match = _LOOKS_BACK.fullmatch(sentence)
    stated = claims(match["text"] or previous) if match else []
    return [NoteChange("add", "note", _trimmed(each)) for each in stated if not has_cue(each)]


def _trimmed(text: str) -> str:
    text = re.sub(r"(?i)(?:,? please|, thanks)$", "", text.strip().rstrip(".!?"))
    return text if re.search(r"\w", text) and not text.endswith(":") else ""
