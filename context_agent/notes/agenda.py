"""What is overdue, due or about to happen."""

import datetime
from collections.abc import Iterable

from context_agent.notes.display import listing
from context_agent.notes.format.note import Note
from context_agent.text.display import counted

DAYS_AHEAD = 7


class Agenda(list[Note]):
    """Open todos that are due, and notes on coming events, the earliest first."""

    def __init__(self, notes: Iterable[Note], today: datetime.date, days: int = DAYS_AHEAD) -> None:
        dated = [(day, note) for note in notes if note.is_timed and (day := note.next_day(today))]
        dated.sort(key=lambda pair: pair[0])
        super().__init__(note for day, note in dated if (day - today).days <= days)
        self._today, self._days = today, days

    def __str__(self) -> str:
        return listing(self, self._today) or f"Nothing is due within {counted(self._days, 'day')}."

    def headline(self) -> str:
        """One line that counts what there is. Empty if there is nothing."""
        days = [note.next_day(self._today) or self._today for note in self]
        counts = {
            "overdue": sum(day < self._today for day in days),
            "today": days.count(self._today),
            f"in the next {counted(self._days, 'day')}": sum(day > self._today for day in days),
        }
        parts = ", ".join(f"{number} {when}" for when, number in counts.items() if number)
        return parts and f"On your agenda: {parts}."
