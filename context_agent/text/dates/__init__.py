"""Reading the days that a text names."""

from context_agent.text.dates.periods import Period
from context_agent.text.dates.reader import Reading, read_dates

__all__ = ["Period", "Reading", "read_dates"]
