"""Days and recurrences in the user's own words, for the cues and commands that need no model."""

import datetime
import re
from dataclasses import replace

from context_agent.notes.changes import NoteChange
from context_agent.notes.format import dates
from context_agent.notes.format.edits import clean_text
from context_agent.notes.format.recurrence import Recurrence, read_rule
from context_agent.notes.format.tasks import DUE, REPEATS, rule_in
from context_agent.patterns import lazy_pattern
from context_agent.text.dates import Period, Reading

_OF_EACH_MONTH = lazy_pattern(r"\bon (the \w+(?: \w+)?) of (?:each|every) month", re.I)
_RULE = lazy_pattern(r"\bevery ([\w ,]{1,80}?)(?: at \d[\w:. ]{0,7})?[.!]*(?: #\S+)*$", re.I)
"""It has to end the text, as "every week until May" is more than a rule can say."""
_BIRTHDAY = lazy_pattern(r"\b(?:birthday|anniversary)(?: is|['’]s|:) $", re.I)


def with_said_days(change: NoteChange, said: datetime.date, when: str = "") -> NoteChange:
    """A change in the user's words, with the `due`, `when` and `repeats` that they give.

    `when` is the "on Friday" of "Remind me on Friday to …".
    """
    change = replace(change, text=clean_text(change.text))
    if change.kind == "todo":
        return _with_deadline(_with_series(_with_time(change, when, said)), said)
    text, found = change.text, dates.readings(change.text, said)
    if change.kind == "note" and found and not DUE.search(text) and not REPEATS.search(text):
        last = found[-1]
        is_birthday = _BIRTHDAY.search(text, 0, last.around.lead_start())
        if is_birthday and not text[last.end :].strip(" .!") and (day := _birthday(last)):
            return replace(change, due=day, repeats=read_rule("every year"))
        days = dates.days_about(text, said)
        is_to_come = days and all(each.last > said for each in days)
        if is_to_come and not last.around.follows("from|starting|starting on"):
            return replace(change, when=Period(days[0].first, max(each.last for each in days)))
    return replace(change, text=dates.with_days_fixed(text, said))


def _with_time(todo: NoteChange, when: str, said: datetime.date) -> NoteChange:
    """After "Remind me tomorrow", a todo is due tomorrow, whatever other days it names."""
    is_series = re.search(r"(?i)\b(?:every|each)\b", when)
    if not is_series and (due := dates.new_day(when, said, None)):
        todo = replace(todo, due=due)
        if (words := dates.deadline(when, said)) and words.ahead[0].first == due:
            when = when[: words.around.lead_start()].rstrip() + when[words.end :]
    return replace(todo, text=f"{todo.text} {when.strip(' ,')}".strip())


def _with_series(todo: NoteChange) -> NoteChange:
    """The rule's words stay, as in "ask if they open every Sunday" they are what is to be asked."""
    if todo.repeats or REPEATS.search(todo.text):
        return replace(todo, repeats=todo.repeats or rule_in(todo.text))
    if not (rule := _rule_of(todo.text)) or (todo.target and rule == _rule_of(todo.target.text)):
        return todo
    return replace(todo, text=todo.text.removesuffix("."), repeats=rule)


def _with_deadline(todo: NoteChange, said: datetime.date) -> NoteChange:
    text = todo.text
    # In "pay for Sunday's papers every Monday", the rule says when.
    if todo.due or DUE.search(text) or (todo.repeats and todo.repeats.names_its_days):
        return todo
    words = dates.deadline(text, said)
    # Words that an edit leaves as they were name no new day.
    if not words or (todo.target and text[words.start : words.end] in todo.target.text):
        return todo
    first, last = words.ahead[0]
    before, after = text[: words.around.lead_start()], text[words.end :]
    # Only words with one reading go. A weekday may be part of a name: "the Mail on Sunday".
    if words.certain and first == last and dates.stands_last(before, after):
        text = before.rstrip(" ,") + after
    return replace(todo, text=text, due=last)


def _rule_of(text: str) -> Recurrence | None:
    line = dates.without_fixed_days(text.partition("\n")[0])
    found = _RULE.search(_OF_EACH_MONTH.sub(r"every month on \1", line))
    return read_rule(f"every {found[1]}") if found else None


def _birthday(words: Reading) -> datetime.date | None:
    if not (days := words.in_reminder) or not words.fields.keys() & {"month", "offset"}:
        return None
    if (day := days.first) != days.last:
        return None
    # From the next leap year, the years until then would be missed.
    return day.replace(day.year - 4) if (day.month, day.day) == (2, 29) else day
