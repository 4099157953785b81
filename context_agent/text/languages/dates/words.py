"""What the date reader needs to know of a language."""

from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True, eq=False)
class DateWords:
    """One language's words for dates. Case and accents do not matter.

    In a table, commas part the meanings, spaces part the words for one meaning, and `_` stands for
    a space within a phrase. A phrase is a regular expression in which `{weekday}` and the like
    stand for any word of that table; `text/dates/grammar.py` lists them.
    """

    offsets: str
    """Table: the day before yesterday, yesterday, today, tomorrow, the day after."""
    weekdays: str
    """Table: Monday to Sunday."""
    units: str
    """Table: day, week, weekend, month, year."""
    which: str
    """Table: last, this, next, and "coming", which is never a week later than it might be."""
    numbers: str
    """Table: one, two, three and so on."""
    phrases: tuple[str, ...]
    months: str = ""
    """Table: January to December."""
    short_months: str = ""
    short_weekdays: str = ""
    seasons: str = ""
    """Table: spring to winter."""
    plural_units: str = ""
    """Table: the further forms that `units` take after a number, and then the fortnight."""
    few: str = ""
    is_spaced: bool = True

    capitalises_weekdays: bool = False

    # The rest are regular expressions. In `unsure` and `looks_ahead`, a word in capitals stands for
    # the phrase: WEEKDAY for a bare weekday, DAY for a bare day of the month, DATE for any other.
    idioms: str = NEVER
    """Phrases that hold a date's word and name no day."""
    links: str = NEVER
    """What may stand between two parts of one date: Tuesday *of* next week."""
    lead: str = NEVER
    """A preposition or article that only brings in the date: *on* Friday."""
    range_link: str = NEVER
    unsure: str = NEVER
    """The phrase is a routine, or is counted from something else: bin day is WEEKDAY."""
    dated: str = NEVER
    """Just before a date, this may say when a thing was made: the invoice *from* 3 October."""
    every: str = NEVER
    """Shortly before a weekday or a date, this makes it recur."""
    birthday: str = NEVER
    past: str = NEVER
    """A verb in a past tense. What a group `accented` matches is one only with its accent."""
    not_past: str = NEVER
    """A verb in the present or the future."""
    looks_ahead: str = NEVER
    """From a past verb to the date, this shows that the date may be another event's: I *booked*."""
    clause_break: str = NEVER
    """A verb beyond this word says nothing of the date."""
    until: str = NEVER
    """Just before a date, this puts it ahead whatever the tense: booked *for* Friday."""
    since: str = NEVER
    shared: str = NEVER
    """Words that mean something else in another language, so that the sentence must be in this."""
    common: str = ""
    """Frequent words, by which a sentence's language is told."""
