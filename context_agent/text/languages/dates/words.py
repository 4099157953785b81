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
    is_spaced: bool = True

    # The rest are regular expressions.
    idioms: str = NEVER
    """Phrases that hold a date's word and name no day."""
    links: str = NEVER
    """What may stand between two parts of one date: Tuesday *of* next week."""
    lead: str = NEVER
    """A preposition or article that only brings in the date: *on* Friday."""
    counted: str = NEVER
    """Another day is counted from the phrase, which stands as DATE, or if bare as WEEKDAY."""
    every: str = NEVER
    shared: str = NEVER
    """A word that is a date only in a sentence with one of the `common` words."""
    common: str = NEVER
