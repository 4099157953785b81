"""The days that a note is about: fixed in its words when it is written, and read back later.

    physio next Tuesday (2026-12-29)
    I have a cold this week (2026-12-21 to 2026-12-27)
    Send the roadmap 📅 2026-10-21

A note from before its days were fixed is read against the day on which it was written.
"""

import datetime
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from context_agent.store.formats.tasks import DUE, due_date, with_due, without_due
from context_agent.text.dates import DateMention, find_dates
from context_agent.text.languages import note_words
from context_agent.text.terms import terms
from context_agent.text.wording import clauses, outlasts_its_day

_DAY = r"\d{4}-\d\d-\d\d"
_FIXED = re.compile(rf" ?\((?P<first>{_DAY})(?: to (?P<last>{_DAY}))?\)")
_NO_WORDS = re.compile(
    rf"`[^`\n]*`|\w+://\S+|\[\[.*?\]\]|[⏳🛫➕✅❌📅]\ufe0f? *{_DAY}|\[\w+::[^\]]*\]|🔁.*"
)
"""Code, links and a task's metadata, whose dates are nobody's plans."""
_NOT_DUE = re.compile(rf"\b(?:{'|'.join(note_words.NOT_DUE_LEADS.split())})(?: on| the)? $", re.I)
_RULED_OUT = re.compile(r"(?:\bnot|n['’]t|\bcannot)\b[^,;.]*$", re.I)
_FARTHEST_DAYS = 330
"""A day without a year that would lie further ahead has more likely just gone by."""
_SOME_DAY = datetime.date(2000, 1, 1)


class Days(NamedTuple):
    first: datetime.date
    last: datetime.date


def with_days_fixed(text: str, said: datetime.date | None) -> str:
    """The text with the real day after each that is named relative to `said`."""
    for mention in reversed(_unfixed(text, said) if said else []):
        if not mention.is_explicit:
            days = f" ({_spelled(mention.first, mention.last)})"
            end = mention.end + 2 if text.startswith(("'s", "’s"), mention.end) else mention.end
            text = text[:end] + days + text[end:].removeprefix(days)
    return text


def with_due_fixed(text: str, said: datetime.date) -> str:
    """A todo's text with the day that it names as its due date."""
    mention = None if DUE.search(text) else _deadline(text, said)
    if not mention:
        return text
    return with_due(text.replace(due_words(text, said), "", 1).strip(" ,"), mention.last)


def with_time(text: str, when: str, said: datetime.date) -> str:
    """A todo for which "remind me `when`" was said, whatever other days its words name."""
    due = due_of(when, said)
    if not due or not _unfixed(text, said):
        return f"{text} {when}".strip()
    rest = without_days(when, said).strip(" ,")
    return with_due(f"{text} {rest}".strip(), due)


def due_words(text: str, said: datetime.date | None) -> str:
    """The words that name a todo's day, if they can be taken out and leave the rest whole."""
    plain = DUE.sub("", text).rstrip()
    mention = _deadline(plain, said)
    if not mention or mention.first != mention.last:
        return ""
    before, after = plain[: mention.lead_start].rstrip(" ,"), plain[mention.end :]
    # In "buy tickets for Friday", the day says which tickets.
    ends_well = bool(terms(before.rpartition(" ")[2])) and before[-1:] != "-"
    is_last = not after.strip(" .!") or bool(re.match(r" at \d", after))
    words = plain[len(before) : mention.end]
    return words if is_last and ends_well and text.count(words) == 1 else ""


def without_fixed_days(text: str) -> str:
    return _FIXED.sub("", without_due(text))


def without_days(text: str, said: datetime.date) -> str:
    """The text without the words that name a day."""
    text = without_fixed_days(text)
    for mention in reversed(find_dates(text, said)):
        text = text[: mention.lead_start] + text[mention.end :]
    return text


def new_day(sentence: str, said: datetime.date, old: datetime.date | None) -> datetime.date | None:
    """The day to which a sentence moves something that was due on `old`. It may name both."""
    mentions = find_dates(sentence, said, prefer="future")
    days = [
        m.last for m in mentions if m.last >= said and not _RULED_OUT.search(sentence[: m.start])
    ]
    others = [day for day in days if day != old]
    return next(reversed(others or days), None)


def due_of(text: str, said: datetime.date | None) -> datetime.date | None:
    """A todo's due date, or else the day that its words name."""
    if DUE.search(text):
        return due_date(text)
    mention = _deadline(text, said)
    return mention.last if mention else None


def days_about(text: str, said: datetime.date | None) -> list[Days]:
    """All the days and periods that a note names."""
    found = [
        Days(each.first, each.last) for each in _unfixed(text, said) if said or each.is_explicit
    ]
    for fixed in _FIXED.finditer(text):
        ends = [due_date(f"due:{day}") for day in (fixed["first"], fixed["last"] or fixed["first"])]
        found += [Days(ends[0], ends[1])] if ends[0] and ends[1] else []
    return sorted(found)


def is_passing(text: str, days: Sequence[Days], said: datetime.date | None) -> bool:
    """Whether a note ends with its days, unlike one on what had happened or what will last."""
    # "I drive a van, its service is tomorrow" says more than what happens on that day.
    is_about_them = all(days_about(clause, said) for clause in clauses(text))
    return bool(said and days[0].last >= said) and is_about_them and not outlasts_its_day(text)


def _spelled(first: datetime.date, last: datetime.date) -> str:
    if first.day == (last + datetime.timedelta(1)).day == 1 and first.year == last.year:
        whole = {0: f"{first:%Y-%m}", 11: str(first.year)}.get(last.month - first.month)
        return whole or f"{first} to {last}"
    return str(first) if first == last else f"{first} to {last}"


def _deadline(text: str, said: datetime.date | None) -> DateMention | None:
    """The one day that a todo's words give it. Of several, that is the one after "by"."""
    found = [
        mention
        for mention in _unfixed(text, said, "future")
        if (mention.is_explicit or (said and 0 <= (mention.last - said).days < _FARTHEST_DAYS))
        and not _NOT_DUE.search(text[: mention.start])
    ]
    if len({mention.last for mention in found}) > 1:
        found = [mention for mention in found if text[: mention.start].lower().endswith(" by ")]
    return found[0] if found else None


def _unfixed(
    text: str, said: datetime.date | None, prefer: Literal["future"] | None = None
) -> list[DateMention]:
    """The dates in the first line's words, but for those that have their real day beside them."""
    line = text.partition("\n")[0]
    for pattern in (_NO_WORDS, _FIXED):
        line = pattern.sub(lambda found: "\0" * len(found[0]), line)
    mentions = find_dates(line, said or _SOME_DAY, prefer=prefer)
    return [
        m
        for m in mentions
        if not re.match(rf"(?:['’]s)?{_FIXED.pattern}", text[m.end : m.end + 40])
    ]
