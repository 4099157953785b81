"""What the date reader needs to know of a language."""

from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True)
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
    """Table: the further forms that `units` take after a number."""
    few: str = ""
    is_spaced: bool = True

    # The rest are regular expressions.
    idioms: str = NEVER
    """Phrases that hold a date's word and name no day."""
    links: str = NEVER
    """What may stand between two parts of one date: Tuesday *of* next week."""
    every: str = NEVER
    """Shortly before a weekday or a date, this makes it recur."""
    birthday: str = NEVER
    past: str = NEVER
    """A verb in a past tense."""
    not_past: str = NEVER
    """A verb in the present or the future."""
    clause_break: str = NEVER
    """A verb beyond this word says nothing of the date."""
    until: str = NEVER
    """Just before a date, this puts it ahead whatever the tense: booked *for* Friday."""
    since: str = NEVER
    shared: str = NEVER
    """Words that mean something else in another language, so that the sentence must be in this."""
    common: str = ""
    """Frequent words, by which a sentence's language is told."""
