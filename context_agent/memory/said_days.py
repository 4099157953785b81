"""Days and recurrences in the user's own words, for the cues and commands that need no model."""

import datetime
import re
from dataclasses import replace
from typing import NamedTuple

from context_agent.memory.note_changes import NoteChange
from context_agent.store.formats import note_dates as dates
from context_agent.store.formats.recurrence import Recurrence, read_rule
from context_agent.store.formats.tasks import DUE, REPEATS, rule_in
from context_agent.text.terms import terms

_DAY_NAME = r"(?:mon|tues|wednes|thurs|fri|satur|sun|week)day"
_NTH = r"(?:\d\d?(?:st|nd|rd|th)|first|second|third|fourth|last)"
_PART_OF_DAY = "morning|afternoon|evening|night"
_COUNTS = {"other": 2, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_EVERY = re.compile(
    rf"\b(?:(?:on )?the (?P<days>{_NTH}(?:(?:,| and)? (?:the )?{_NTH}){{0,5}}(?: {_DAY_NAME})?)"
    r"(?: day)? of )?(?:every|each) ",
    re.I,
)
_IN_TASKS_WORDS = [
    (re.compile(said), meant)
    for said, meant in (
        (rf"^({'|'.join(_COUNTS)}) ", lambda found: f"{_COUNTS[found[1].lower()]} "),
        (rf"(?i)^(?:{_PART_OF_DAY})$", "day"),
        (r"(?i)^fortnight", "2 weeks"),
        (rf"(?i)^2 ({_DAY_NAME})", r"2 weeks on \1"),
        (rf"(?i)^({_NTH}(?: {_DAY_NAME})?) of (?:the|each|every) month", r"month on the \1"),
        (r"(?i)^((?:mon|tues|wednes|thurs|fri|satur|sun)day)", r"week on \1"),
    )
]
_RULE_END = re.compile(
    rf"[.!]*$|[,;] | (?=[(#📅⏫🔼🔽]|(?:at|before|after|by|from|starting|{_PART_OF_DAY})\b)", re.I
)
_STARTS = re.compile(r",? (?:starting|from)\b", re.I)
_YEARLY = re.compile(r"\b(?:birthday|anniversary)(?: is|:) (?:on )?(?:the )?$", re.I)
_LONGEST_RULE = 80


class _Phrase(NamedTuple):
    rule: Recurrence
    start: int
    end: int


def with_said_days(
    change: NoteChange, said: datetime.date, when: str = "", *, is_cue: bool = False
) -> NoteChange:
    """A change in the user's words, with the `due`, `when` and `repeats` that they give.

    `when` is the "on Friday" of "Remind me on Friday to …". Only a cue's note gets a recurrence.
    """
    if change.kind == "todo":
        return _todo(change, when, said)
    text = change.text
    if is_cue and change.kind == "note" and not REPEATS.search(text):
        if birthday := _birthday(text, said):
            return replace(change, when=birthday, repeats=read_rule("every year"))
        phrase = _find_rule(text)
        # "I walk every day" is a habit, and would never leave the agenda.
        if phrase and phrase.rule.names_its_days and phrase.rule.unit != "day":
            change = replace(change, repeats=phrase.rule)
    fixed = dates.with_days_fixed(text, said)
    return replace(change, text=fixed, when=dates.when_of(fixed, said))


def _todo(change: NoteChange, when: str, said: datetime.date) -> NoteChange:
    text, rule, due = change.text, change.repeats or rule_in(change.text), change.due
    # "Remind me tomorrow to shop for Saturday" is due tomorrow, whatever its other words name.
    due = due or dates.due_of(when, said)
    if due and when and not _find_rule(when):
        when = _without_due_words(f"do {when}", said, due).removeprefix("do")
    text = f"{text} {when.strip()}".strip()
    if not rule and (phrase := _find_rule(text)):
        rule, after = phrase.rule, text[phrase.end :]
        if _STARTS.match(after) and (first := dates.named_days(after, said, is_reminder=True)):
            due = due or rule.first(first[0].first)
        text = _without(text, phrase.start, phrase.end)
    if DUE.search(text) or due:
        return replace(change, text=text, due=due, repeats=rule)
    # In "pay for Sunday's papers every month", the rule says when.
    if (mention := dates.deadline(text, said)) and not (rule and rule.names_its_days):
        due = mention.last
        text = _without_due_words(text, said, due)
    return replace(change, text=text, due=due, repeats=rule)


def _without_due_words(text: str, said: datetime.date, due: datetime.date) -> str:
    """Only words with one reading go. A weekday may be part of a name: "the Mail on Sunday"."""
    mentions = [m for m in dates.named_days(text, said) if m.first == m.last == due]
    return _without(text, mentions[-1].lead_start, mentions[-1].end) if mentions else text


def _without(text: str, start: int, end: int) -> str:
    """The text without these words, if that leaves the rest whole."""
    before, after = text[:start].rstrip(" ,"), text[end:]
    # In "buy tickets for tomorrow", the day says which tickets.
    ends_well = before == "do" or (terms(before.rpartition(" ")[2]) and before[-1] != "-")
    is_last = not after.strip(" .!") or re.match(r" at \d", after)
    return before + after if ends_well and is_last else text


def _find_rule(text: str) -> _Phrase | None:
    """The first rule in the first line that ends where a phrase does, unlike "every day's post"."""
    line = text.partition("\n")[0]
    for every in _EVERY.finditer(line):
        ends = _RULE_END.finditer(line, every.end(), every.end() + _LONGEST_RULE)
        for end in sorted({found.start() for found in ends}, reverse=True):
            words = line[every.end() : end]
            if rule := _rule_from(f"{words} on the {every['days']}" if every["days"] else words):
                is_whole = not re.fullmatch(_PART_OF_DAY, words, re.I)  # or its words must stay
                return _Phrase(rule, every.start() if is_whole else 0, end)
    return None


def _rule_from(words: str) -> Recurrence | None:
    for said, meant in _IN_TASKS_WORDS:
        words = said.sub(meant, words)
    # "Every second Friday" is a fortnight to some, and once a month to others.
    return None if re.match(rf"(?i){_NTH} {_DAY_NAME}", words) else read_rule(f"every {words}")


def _birthday(text: str, said: datetime.date) -> dates.Days | None:
    for mention in dates.named_days(text, said, is_reminder=True):
        lead = text[max(mention.start - _LONGEST_RULE, 0) : mention.start]
        if mention.first == mention.last and _YEARLY.search(lead):
            return dates.Days(mention.first, mention.last)
    return None
