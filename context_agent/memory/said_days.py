"""Days and recurrences in the user's own words, for the cues and commands that need no model."""

import datetime
import re
from dataclasses import replace
from typing import NamedTuple

from context_agent.memory.note_changes import NoteChange
from context_agent.patterns import lazy_pattern
from context_agent.store.formats import note_dates as dates
from context_agent.store.formats.recurrence import MONTHS, Recurrence, read_rule
from context_agent.store.formats.tasks import DUE, REPEATS, rule_in
from context_agent.text.dates.reader import read_dates
from context_agent.text.terms import terms

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_NTH = r"(?:\d\d?(?:st|nd|rd|th)|first|second|third|fourth|last)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MONTH = "|".join(MONTHS)
_PART_OF_DAY = "morning|afternoon|evening|night"
_COUNTS = {"other": 2, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_RULE_START = lazy_pattern(
    rf"\b(?:(?:on )?(?P<days>the {_NTH}(?:(?:,| and)? (?:the )?{_NTH}){{0,5}}(?: {_WEEKDAY})?"
    rf"|{_WEEKDAY})(?: day)? (?:of )?)?(?:every|each) ",
    re.I,
)
_RULE_END = lazy_pattern(
    rf"[.!]*$|[,;] | (?=[(#📅⏫🔼🔽]|(?:at|before|after|by|from|starting|until|{_PART_OF_DAY})\b)",
    re.I,
)
_WORD_END = lazy_pattern(r"[ ,;:.!]|$")
_IN_TASKS_WORDS = [
    *((rf"^{word} ", f"{number} ") for word, number in _COUNTS.items()),
    (rf"^(?:{_PART_OF_DAY})$", "day"),
    (r"^fortnight", "2 weeks"),
    (r"^quarter", "3 months"),
    (rf"^(?:year on )?(?:the )?({_DAY})(?: of)? ({_MONTH})$", r"\2 on the \1"),
    (rf"^(?:year on )?({_MONTH})(?: the)? ({_DAY})$", r"\1 on the \2"),
    (rf"^({_WEEKDAY})", r"week on \1"),
    (rf"^2 ({_WEEKDAY})", r"2 weeks on \1"),
    (rf"^({_NTH}(?: {_WEEKDAY})?)(?: day)? of (?:the|each|every) month", r"month on the \1"),
]
"""From how people put what follows "every" to how Tasks does."""
_AS_A_TIME = [
    (r"^daily", "every day"),
    (r"^(week|month|year)ly", r"every \1"),
    (rf"^on (?=(?:{_WEEKDAY}|weekday)s)", "every "),
    (rf"({_WEEKDAY}|weekday)s", r"\1"),
]
"""Only after "Remind me". In "ask if they open on Mondays", they do not say when to ask."""
_STARTING = lazy_pattern(r"\b(?:starting|from)(?: on)? $", re.I)
_YEARLY = lazy_pattern(r"\b(?:birthday|anniversary)(?: is\b|['’]s\b|:|\W*$)", re.I)
_DENIED = lazy_pattern(r"\b(?:no|not|never|used to|stopped|quit)\b|n['’]t\b", re.I)
"""A habit that may be over gets no rule, as that would bring it round for ever."""
_NEAR = 80
"""How many characters a rule may have, or the words that lead up to a date."""


class _Phrase(NamedTuple):
    rule: Recurrence
    start: int
    end: int


def with_said_days(
    change: NoteChange, said: datetime.date, when: str = "", *, is_cue: bool = False
) -> NoteChange:
    """A change in the user's words, with the `due`, `when` and `repeats` that they give.

    `when` is the "on Friday" of "Remind me on Friday to …". Only a cue's note gets its rule.
    """
    if change.kind == "todo":
        return _with_deadline(_with_series(_with_time(change, when, said), said), said)
    text = dates.with_days_fixed(change.text, said)
    may_repeat = change.kind == "note" and not REPEATS.search(text)
    if may_repeat and (birthday := _birthday(change.text, said)):
        return replace(change, text=text, due=birthday, repeats=read_rule("every year"))
    if not (phrase := _find_rule(change.text)):
        when_over = None if _only_begins(change.text, said) else dates.when_of(text, said)
        return replace(change, text=text, when=when_over)
    # "I walk every day" is a habit, and would never leave the agenda.
    has_days = phrase.rule.names_its_days and phrase.rule.unit != "day"
    if is_cue and may_repeat and has_days and not _DENIED.search(text):
        change = replace(change, repeats=phrase.rule, due=_start(change.text, phrase, said))
    return replace(change, text=text)


def _with_time(todo: NoteChange, when: str, said: datetime.date) -> NoteChange:
    """After "Remind me tomorrow", a todo is due tomorrow, whatever other days it names."""
    if phrase := _find_rule(every := _reworded(when, _AS_A_TIME)):
        todo = replace(todo, repeats=phrase.rule, due=_start(every, phrase, said))
    elif mention := dates.deadline(when, said):
        todo = replace(todo, due=mention.last)
        if mention.first == mention.last:
            when = when[: mention.lead_start].rstrip() + when[mention.end :]
    return replace(todo, text=f"{todo.text} {when.strip(' ,')}".strip())


def _with_series(todo: NoteChange, said: datetime.date) -> NoteChange:
    text = todo.text
    if todo.repeats or REPEATS.search(text):
        return replace(todo, repeats=todo.repeats or rule_in(text))
    if not (phrase := _find_rule(text)) or _was_there(todo, text[phrase.start : phrase.end]):
        return todo
    due = todo.due or _start(text, phrase, said)
    # The words stay, as in "ask if they open every Sunday" they are what is to be asked.
    return replace(todo, text=text.removesuffix("."), due=due, repeats=phrase.rule)


def _with_deadline(todo: NoteChange, said: datetime.date) -> NoteChange:
    text = todo.text
    # In "pay for Sunday's papers every Monday", the rule says when.
    if (
        todo.due
        or DUE.search(text)
        or (todo.repeats and (todo.repeats.names_its_days or _find_rule(text)))
    ):
        return todo
    mention = dates.deadline(text, said)
    if not mention or _was_there(todo, text[mention.start : mention.end]):
        return todo
    # Only words with one reading go. A weekday may be part of a name: "the Mail on Sunday".
    if mention.first == mention.last and mention in dates.named_days(text, said):
        text = _without(text, mention.lead_start, mention.end)
    return replace(todo, text=text, due=mention.last)


def _was_there(edit: NoteChange, words: str) -> bool:
    """Words that an edit leaves as they were name no new day."""
    return edit.target is not None and words in edit.target.text


def _without(text: str, start: int, end: int) -> str:
    """The text without these words, if that leaves the rest whole."""
    before, after = text[:start].rstrip(" ,"), text[end:]
    # In "buy tickets for tomorrow", the day says which tickets.
    ends_well = terms(before.rpartition(" ")[2]) and not before.endswith("-")
    is_last = not after.strip(" .!") or re.match(r" at \d", after)
    return before + after if ends_well and is_last else text


def _find_rule(text: str) -> _Phrase | None:
    """The first rule in the first line that ends where a phrase does, unlike "every day's post"."""
    line = text.partition("\n")[0]
    for every in _RULE_START.finditer(line):
        # One that opens the text may run straight on: "every Monday water the ferns".
        pattern = _RULE_END if every.start() else _WORD_END
        ends = pattern.finditer(line, every.end(), every.end() + _NEAR)
        for end in sorted({found.start() for found in ends}, reverse=True):
            words = line[every.end() : end]
            if rule := _rule_from(f"{words} on {every['days']}" if every["days"] else words):
                return _Phrase(rule, every.start(), end)
    return None


def _rule_from(words: str) -> Recurrence | None:
    words = re.sub(r"(?<=the )\d\d?$", _as_ordinal, _reworded(words, _IN_TASKS_WORDS))
    # "Every second Friday" is a fortnight to some, and once a month to others.
    rule = None if re.match(_NTH, words, re.I) else read_rule(f"every {words}")
    is_vague = rule and rule.months and not (rule.month_days or rule.weekdays)  # "every May"
    return None if is_vague else rule


def _reworded(words: str, table: list[tuple[str, str]]) -> str:
    for said, meant in table:
        words = re.sub(said, meant, words, flags=re.I)
    return words


def _as_ordinal(number: re.Match[str]) -> str:
    endings = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
    return number[0] + endings.get(int(number[0]), "th")


def _start(text: str, phrase: _Phrase, said: datetime.date) -> datetime.date | None:
    """The first day of "every Monday starting next week"."""
    after = text[phrase.end :]
    for mention in dates.named_days(after, said, is_reminder=True)[:1]:
        if _STARTING.search(after, 0, mention.start):
            return phrase.rule.first(mention.first)
    return None


def _only_begins(text: str, said: datetime.date) -> bool:
    """As in "vegan from tomorrow", whose last day named is not its end."""
    return any(
        _STARTING.search(text, max(last.start - _NEAR, 0), last.start)
        and (last.first == last.last or not re.search(r"\d", text[last.start : last.end]))
        for last in dates.named_days(text, said)[-1:]
    )


def _birthday(text: str, said: datetime.date) -> datetime.date | None:
    line = text.partition("\n")[0]
    readings = read_dates(line, said, prefer="future") if _YEARLY.search(line) else []
    for each in readings if len(readings) == 1 else []:
        if each.fields.keys() >= {"day", "month"} or "offset" in each.fields:
            day = max(period.first for period in each.periods)
            # From the next leap year, the years until then would be missed.
            return day.replace(day.year - 4) if (day.month, day.day) == (2, 29) else day
    return None
