"""Reading the days that a text names."""

from context_agent.text.dates.periods import Period
from context_agent.text.dates.reader import DateMention, find_dates

__all__ = ["DateMention", "Period", "find_dates"]
