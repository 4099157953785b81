"""The days that a note is about, as its line gives them.

    Has a cold 📅 2026-12-21 to 2026-12-27
    Leo's birthday 🔁 every year 📅 2027-03-14
    physio tomorrow (2026-12-29) at 9

Words with no real day beside them are read against the day on which the note was written.
"""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.store.formats.tasks import DUE, REPEATS, due_date, read_day, with_field
from context_agent.text.dates import DateMention, find_dates

_DAY = r"\d{4}-\d\d-\d\d"
_FIXED = lazy_pattern(rf" ?\((?P<first>{_DAY})(?: to (?P<last>{_DAY}))?\)")
_IS_FIXED = lazy_pattern(rf"(?:['’]s)?{_FIXED.pattern}")
_UNTIL = lazy_pattern(rf" *(?:to|/|–|-) *({_DAY})")
_NO_WORDS = lazy_pattern(
    r"`[^`\n]*`|://\S+|\[\[[^\[\]]*\]\]|[\[(]\w+::[^\[\]()]*[\])]|[🔁🆔⛔][\w ,-]*"
    rf"|[📅📆🗓⏳⌛🛫➕✅❌]\ufe0f? *{_DAY}"
)
"""Code, links and a task's fields, whose dates are nobody's plans."""
_NOT_DUE = lazy_pattern(r"\b(?:from|of|about|since|starting|not|except)(?: on| the)? $", re.I)
_LONGEST_LEAD = 20
_FARTHEST_DAYS = 330
"""A day without a year that would lie further ahead has more likely just gone by."""
_SOME_DAY = datetime.date(2000, 1, 1)


class Days(NamedTuple):
    first: datetime.date
    last: datetime.date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def read_days(value: object) -> Days | None:
    """None unless the value is written as 2027-01-08 or as 2027-01-04/2027-01-10."""
    ends = value.split("/", 1) if isinstance(value, str) else [""]
    first, last = read_day(ends[0]), read_day(ends[-1])
    return Days(first, last) if first and last and first <= last else None


def signed_days(text: str) -> Days | None:
    """The day or the days after a 📅."""
    if not (found := DUE.search(text)) or not (first := read_day(found["day"])):
        return None
    last = read_day(until[1]) if (until := _UNTIL.match(text, found.end())) else None
    return Days(first, max(first, last or first))


def with_when(text: str, when: Days, said: datetime.date, *, is_marked: bool) -> str:
    """A note's text with its days, unless it spells them out and `is_marked` as passing."""
    is_plain = is_marked and days_to_come(days_about(text, None), said) == when == when_of(
        text, said
    )
    return text if is_plain or signed_days(text) else with_field(text, f"📅 {when}")


def when_of(text: str, said: datetime.date | None) -> Days | None:
    """The days of a text's 📅, or else those to come that it names."""
    return signed_days(text) or days_to_come(days_about(text, said), said)


def days_to_come(days: Sequence[Days], said: datetime.date | None) -> Days | None:
    """All the days as one period, unless some were already there when the note was written."""
    if not days or not said or any(each.last <= said for each in days):
        return None
    return Days(days[0].first, max(each.last for each in days))


def days_about(text: str, said: datetime.date | None) -> list[Days]:
    """All the days and periods that a text's words name."""
    found = [Days(m.first, m.last) for m in named_days(text, said) if said or m.is_explicit]
    for fixed in _FIXED.finditer(text):
        found += filter(None, [read_days(f"{fixed['first']}/{fixed['last'] or fixed['first']}")])
    return sorted(found)


def due_of(text: str, said: datetime.date | None) -> datetime.date | None:
    """A todo's due date, or else the day that its words name."""
    if DUE.search(text):
        return due_date(text)
    mention = deadline(text, said)
    return mention.last if mention else None


def deadline(text: str, said: datetime.date | None) -> DateMention | None:
    """The one day that a todo's words give it. Of several, that is the one after "by"."""

    def lead(mention: DateMention) -> str:
        return text[max(mention.start - _LONGEST_LEAD, 0) : mention.start].lower()

    found = [
        mention
        for mention in named_days(text, said, is_reminder=True)
        if (mention.is_explicit or (said and 0 <= (mention.last - said).days < _FARTHEST_DAYS))
        and not _NOT_DUE.search(lead(mention))
    ]
    if len({mention.last for mention in found}) > 1:
        found = [mention for mention in found if lead(mention).endswith(" by ")]
    return found[0] if found else None


def named_days(
    text: str, said: datetime.date | None, *, is_reminder: bool = False
) -> list[DateMention]:
    """The dates in the first line's words, but for those that have their real day beside them."""
    line = text.partition("\n")[0]
    for pattern in (_NO_WORDS, _FIXED):
        line = pattern.sub(lambda found: "\0" * len(found[0]), line)
    mentions = find_dates(line, said or _SOME_DAY, prefer="future" if is_reminder else None)
    return [mention for mention in mentions if not _IS_FIXED.match(text, mention.end)]


def with_days_fixed(text: str, said: datetime.date | None) -> str:
    """The text with the real day after each that is named relative to `said`."""
    for mention in reversed(named_days(text, said) if said else []):
        if not mention.is_explicit:
            days = f" ({_spelled(Days(mention.first, mention.last))})"
            end = mention.end + 2 if text.startswith(("'s", "’s"), mention.end) else mention.end
            text = text[:end] + days + text[end:].removeprefix(days)
    return text


def without_fixed_days(text: str) -> str:
    """The text as it was worded: with no 📅, no 🔁 and no day in brackets."""
    if found := REPEATS.search(text):
        text = text[: found.start()].rstrip() + text[found.end() :]
    if found := DUE.search(text):
        end = until.end() if (until := _UNTIL.match(text, found.end())) else found.end()
        text = text[: found.start()].rstrip() + text[end:]
    return _FIXED.sub("", text)


def without_days(text: str, said: datetime.date) -> str:
    """The text without the words that name a day."""
    text = without_fixed_days(text)
    for mention in reversed(find_dates(text, said, prefer="future")):
        text = text[: mention.lead_start] + text[mention.end :]
    return text


def new_day(sentence: str, said: datetime.date, old: datetime.date | None) -> datetime.date | None:
    """The day to which words move something that was due on `old`. They may name both."""
    days = {m.last for m in find_dates(sentence, said, prefer="future") if m.last >= said}
    days = days - {old} or days
    return days.pop() if len(days) == 1 else None


def _spelled(days: Days) -> str:
    first, last = days
    if first.day == (last + datetime.timedelta(1)).day == 1 and first.year == last.year:
        whole = {0: f"{first:%Y-%m}", 11: str(first.year)}.get(last.month - first.month)
        return whole or str(days)
    return str(days)
