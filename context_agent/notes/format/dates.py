"""The days that a note is about, as its line gives them.

    Has a cold 📅 2026-12-21 to 2026-12-27
    Leo's birthday 🔁 every year 📅 2027-03-14
    adopted a cat yesterday (2026-12-29)

Words with no real day beside them are read against the day on which the note was written.
"""

import datetime
import re

from context_agent.notes.format.tasks import DUE, REPEATS, due_date, read_day, without
from context_agent.patterns import lazy_pattern
from context_agent.text.dates import Period, Reading, read_dates
from context_agent.text.terms import terms

_DAY = r"\d{4}-\d\d-\d\d"
_FIXED = lazy_pattern(rf" ?\((?P<first>{_DAY})(?: to (?P<last>{_DAY}))?\)")
_IS_FIXED = lazy_pattern(rf"(?:['’]s)?{_FIXED.pattern}")
_NO_WORDS = lazy_pattern(
    r"`[^`\n]*`|://\S+|\[\[[^\[\]]*\]\]|[\[(]\w+::[^\[\]()]*[\])]|[🔁🆔⛔][\w ,-]*"
    rf"|[📅📆🗓⏳⌛🛫➕✅❌]\ufe0f? *{_DAY}|{_FIXED.pattern}"
)
"""Code, links and a task's fields, whose dates are nobody's plans."""
_SERIES = lazy_pattern(r"\bevery (?:\w+ )?(?:\w*day|week|month|year)s?\b.*", re.I)
"""Its days say when it comes round, begins or ends, and not when it is due."""
_END = lazy_pattern(r"[ .!]*\Z| at \d")
_FARTHEST_DAYS = 330
"""A day without a year that would lie further ahead has more likely just gone by."""
_SOME_DAY = datetime.date(2000, 1, 1)


def read_days(value: object) -> Period | None:
    """None unless the value is written as 2027-01-08 or as 2027-01-04/2027-01-10."""
    ends = value.split("/", 1) if isinstance(value, str) else [""]
    first, last = read_day(ends[0]), read_day(ends[-1])
    return Period(first, last) if first and last and first <= last else None


def signed_days(text: str) -> Period | None:
    """The day or the days after a 📅."""
    if not (found := DUE.search(text)) or not (first := read_day(found["day"])):
        return None
    return Period(first, max(first, read_day(found["last"]) or first))


def days_about(text: str, said: datetime.date | None) -> list[Period]:
    """All the days and periods that a text's words name for certain."""
    fixed = (read_days(f"{first}/{last or first}") for first, last in _FIXED.findall(text))
    return sorted(filter(None, [*(each.certain for each in readings(text, said)), *fixed]))


def due_of(text: str, said: datetime.date | None) -> datetime.date | None:
    """A todo's due date, or else the day that its words name."""
    if DUE.search(text):
        return due_date(text)
    reading = deadline(text, said)
    return reading.ahead[0].last if reading else None


def deadline(text: str, said: datetime.date | None) -> Reading | None:
    """The words that give a todo its one day. Of several days, that is the one after "by"."""
    text = _SERIES.sub("", text)
    found = [each for each in readings(text, said) if _is_due(each, text, said)]
    if len({each.ahead[0].last for each in found}) > 1:
        found = [each for each in found if each.around.follows("by")]
    return found[0] if found else None


def _is_due(words: Reading, text: str, said: datetime.date | None) -> bool:
    """The less exact the words are, the more their place has to show that they say when."""
    if not (days := words.in_reminder):
        return False
    has_lead = words.around.lead_start() < words.start
    ahead = (days.last - said).days if said else 0
    is_plausible = (has_lead or ahead >= 0) if words.is_explicit else 0 <= ahead < _FARTHEST_DAYS
    if not is_plausible:
        return False
    is_limit = words.around.follows("by|before")
    if is_limit or words.fields.keys() == {"day"}:
        return is_limit  # "the 3rd" may be a floor
    if days.first != days.last:
        return not words.is_open and bool(_END.match(text, words.end))
    is_weekday = words.fields.keys() == {"weekday"}
    if is_weekday and stands_last(text[: words.start], text[words.end :]):
        return True
    return has_lead or not words.start or not words.is_open


def stands_last(before: str, after: str) -> bool:
    """Whether the words between these end a whole todo. In "tickets for tomorrow" they do not."""
    is_whole = terms(before.rstrip(" ,").rpartition(" ")[2]) and not before.endswith("-")
    return bool(is_whole and _END.match(after))


def readings(text: str, said: datetime.date | None) -> list[Reading]:
    """The dates in the first line's words, but for those that have their real day beside them."""
    line = _NO_WORDS.sub(lambda found: "\0" * len(found[0]), text.partition("\n")[0])
    found = (each for each in read_dates(line, said or _SOME_DAY) if said or each.is_explicit)
    return [each for each in found if not _IS_FIXED.match(text, each.end)]


def with_days_fixed(text: str, said: datetime.date) -> str:
    """The text with the real day after each "yesterday" and the like."""
    for each in reversed(readings(text, said)):
        if not each.is_explicit and (days := each.certain) and days.first == days.last:
            end = each.end + 2 if text.startswith(("'s", "’s"), each.end) else each.end
            text = f"{text[:end]} ({days}){text[end:]}"
    return text


def without_fixed_days(text: str) -> str:
    """The text as it was worded: with no 📅, no 🔁 and no day in brackets."""
    return _FIXED.sub("", without(text, REPEATS, DUE))


def without_days(text: str, said: datetime.date) -> str:
    """The text without the words that name a day."""
    text = without_fixed_days(text)
    for each in reversed(read_dates(text, said)):
        if each.in_reminder:
            text = text[: each.around.lead_start()] + text[each.end :]
    return text


def new_day(sentence: str, said: datetime.date, old: datetime.date | None) -> datetime.date | None:
    """The day to which words move something that was due on `old`. They may name both."""
    named = filter(None, (each.in_reminder for each in read_dates(sentence, said)))
    days = {last for _, last in named if last >= said}
    days = days - {old} or days
    return days.pop() if len(days) == 1 else None
