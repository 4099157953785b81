"""The sentences that are cues, such as "Remember that …" and "Cancel the passport todo"."""

import re
from functools import cache
from typing import Literal, NamedTuple

from context_agent.notes.format.note import NoteKind
from context_agent.patterns import lazy_pattern
from context_agent.text.languages import note_words
from context_agent.text.languages.note_words import any_language

Action = Literal["add", "look back", "strike", "strike named", "cancel", "reschedule"]

_STAMP = r"\[[^\]\n]{1,60}\]|\(\d[^)\n]{1,40}\)|\d[\d/.-]*[:/-]\d[\d:/.TZ+-]*+(?: ?[ap]m\b)?"
_MENTION = r"<[^<>\s]{1,60}>|@[\w.-]{1,60}+"
_OPENING = (
    rf"(?:(?:{_STAMP}|{_MENTION}|(?:oh|ok|okay|and|but|also|so|btw|by the way|hey|hi|thanks|please"
    r"|pl[sz]|thx|just|yes|well|actually)\b)[ ,:;!-]*+){0,7}"
)
_LEAD = (
    rf"{_OPENING}(?P<polite>(?:can|could|would|will) (?:yo)?u (?:also )?(?:please )?)?"
    r"(?:i(?: want| need|['’]d like| would like) you to )?"
)
_WHEN = r"(?:(?:today|yesterday|this (?:morning|week)|in the end|after (?:the|our) \w+),? )?"
_REMEMBER = r"(?:remember|(?:don['’]t|do not) (?:let me )?forget)"
_THESE = r"(?: (?:this|these|that|the following)(?: things| facts| \w+(?=:$))?)?"
_LIST = r"(?:(?:my|the|our) (?:(?:to[- ]?do|task)s?(?: list)?|reminders)|my list)"
_TODO = r"(?:to-?do|task|reminder)"
_END = r"(?:,? please)?[.!?]*$"
_ALWAYS = r"(?:always|never|(?:answer|reply|respond) in)\b"
_REST = r"(?P<text>.*)"

_DROP = "(?:cancel|drop|remove|delete|forget)"
_SOME_TIME = (
    r"(?P<when>(?:to(?:day|morrow|night)|on|at|next|this|in|every|each|(?:dai|week|month|year)ly)"
    r"\b.{0,40}?)"
)

_LOOK_BACK = [rf"(?:remember (?:that|this|it)|keep (?:that|this) in mind){_END}"]
_TODO_LOOK_BACK = [
    rf"(?:(?:add|put) (?:it|this|that) (?:to|on|onto) {_LIST}(?: (?:for )?{_SOME_TIME})??){_END}"
]
_STANDING = [rf"{_REMEMBER} to (?={_ALWAYS}){_REST}"]
_TODOS = [
    rf"(?:(?:remind me|{_REMEMBER}) to\b:?|(?:add to my )?to-?dos?(?: list)?:){_REST}",
    rf"remind me {_SOME_TIME} to\b:?{_REST}",
    rf"(?:add|put) (?:this |these |the following )?(?:on)?to {_LIST}:{_REST}",
    rf"(?:add|put) (?P<text>.{{1,300}}?) (?:to|on|onto) {_LIST}(?: (?:for )?{_SOME_TIME})??{_END}",
    rf"add an? {_TODO}(?: to\b| for\b|:){_REST}",
    rf"{any_language(note_words.REMIND)}{_REST}",
]
_DECISIONS = [
    rf"(?:decisions?|we(?:['’]ve| have)? (?:decided|agreed)(?: on)?{_THESE}):{_REST}",
    rf"(?={_WHEN}(?:(?:we|i)(?:['’]ve| have)? (?:finally |just |also )?decided"
    rf"|we(?:['’]ve| have)? agreed) (?!nothing|yet)\S){_REST}",
]
_NOTES = [
    rf"(?:{_REMEMBER}|(?:keep|bear) in mind|(?:make|take) a note|(?<=please )note)"
    rf"(?:{_THESE}:|, | [-–—] | that (?!(?:time|day|night|one)\b)| (?=(?:i|my|we|our)\b)"
    rf"| (?=(?:the|\w+['’]s) (?!(?:time|day|night)s? )(?:\w+ ){{1,3}}(?:is|are) )){_REST}",
    rf"(?:note (?:down that |to self[:,])|remind me that ){_REST}",
    rf"{any_language(note_words.REMEMBER)}{_REST}",
]
_CANCELS = [
    rf"{_DROP} (?:the|my|that) {_TODO} (?:to|about|for) {_REST}",
    rf"{_DROP} (?P<text>.{{1,200}}?) (?:{_TODO}|(?:from|off) {_LIST}){_END}",
]
_MOVES = [
    rf"(?:move|push|postpone|reschedule) (?P<text>.{{1,200}}?)(?: {_TODO}| back)?(?: from \w+)?"
    r" (?:to|until) (?P<when>(?!.* to ).{3,40})$"
]
_FORGETS_BY_NAME = [
    r"(?:you can )?forget (?:(?:the note|what i (?:said|told you)) about |(?:about )?(?=my ))"
    + _REST
]
_FORGETS = [rf"(?:you can )?forget (?:(?:the note |the fact )?that |(?=i )){_REST}"]
_IN_ORDER: tuple[tuple[Action, NoteKind, list[str]], ...] = (
    ("look back", "note", _LOOK_BACK),
    ("look back", "todo", _TODO_LOOK_BACK),
    ("add", "note", _STANDING),
    ("add", "todo", _TODOS),
    ("add", "decision", _DECISIONS),
    ("add", "note", _NOTES),
    ("cancel", "todo", _CANCELS),
    ("reschedule", "todo", _MOVES),
    ("strike named", "note", _FORGETS_BY_NAME),
    ("strike", "note", _FORGETS),
)
_MAY_HOLD_ONE = lazy_pattern(
    r"remember|remind|forget|mind|note|to[- ]?do|task|list|deci[ds]|agreed|move|push|postpone"
    rf"|resched|{any_language(note_words.REMEMBER)}|{any_language(note_words.REMIND)}",
    re.I,
)
_OPENER_END = lazy_pattern(
    r"[,;:—–，] ?| - | (?=(?:and|but|so) (?:please )?(?:remind me|remember that))"
)
_NO_OPENER = lazy_pattern(r"[\"“«`\n]")
"""What follows a quotation mark is somebody else's."""
_ADVICE = lazy_pattern(rf"remember to (?!{_ALWAYS})", re.I)
_CONDITION = lazy_pattern(r"(?:if|when|whenever|unless|once)\b", re.I)
_THEN_ASKS = lazy_pattern(
    r"[,;] (?:ok(?:ay)?|will you"
    r"|(?:and |but |so )?(?:wh(?:at|en|ere|ich|o|y)|how|can you|could you)\b[^,;]{0,300})\?$",
    re.IGNORECASE,
)
_LONGEST_OPENER = 250


class CueMatch(NamedTuple):
    """What a cue asks for."""

    action: Action
    kind: NoteKind
    text: str
    """What is to be kept, or the words that name a note."""
    when: str
    words: str
    """The sentence from the cue on."""

    @property
    def names_a_todo(self) -> bool:
        return bool(re.search(rf"(?i)\b{_TODO}\b", self.words))


def find_cue(sentence: str) -> CueMatch | None:
    """The cue at the sentence's start, or after any opener such as "One more thing:"."""
    if not _MAY_HOLD_ONE.search(sentence, 0, 2 * _LONGEST_OPENER):
        return None
    unasked = _THEN_ASKS.sub("", sentence)
    starts = [0, *(end.end() for end in _OPENER_END.finditer(sentence, 0, _LONGEST_OPENER))]
    for start in starts:
        opener = sentence[:start].rstrip(" ,;:—–-，")
        if _NO_OPENER.search(sentence, 0, start):
            return None
        if match := _cue_at(unasked, start, opener) or _cue_at(sentence, start, opener):
            return match
    return None


def is_only_a_lead(text: str) -> bool:
    """Whether it holds no more than what a cue may start with, such as "Oh, thanks!"."""
    return bool(re.fullmatch(rf"(?i){_OPENING}\W*", text))


@cache
def _cues() -> list[tuple[Action, NoteKind, re.Pattern[str]]]:
    """Compiled on first use, as most messages hold no word of a cue."""
    return [
        (action, kind, re.compile(f"{_LEAD}(?:{phrase})", re.IGNORECASE | re.DOTALL))
        for action, kind, phrases in _IN_ORDER
        for phrase in phrases
    ]


def _cue_at(sentence: str, start: int, opener: str) -> CueMatch | None:
    for action, kind, cue in _cues():
        # "Remember that film we saw?" is a question; "Could you remember that…?" is not.
        if (found := cue.match(sentence, start)) and (found["polite"] or sentence[-1] not in "?？"):
            text, when = (found.groupdict().get(name) or "" for name in ("text", "when"))
            if opener and sentence[len(opener)] == "," and _ADVICE.match(sentence, start):
                return None  # "In Python, remember to close the file"
            if action == "look back":
                text = opener
            elif action == "add" and _CONDITION.match(opener):
                text = f"{opener}, {text.strip()}"
            return CueMatch(action, kind, text, when, sentence[start:])
    return None
