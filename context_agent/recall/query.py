"""What a question asks for: its terms, the days it names, and what it refers back to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from context_agent.messages import Message
from context_agent.recall.analysis import terms
from context_agent.recall.dates import find_periods

_FIRST_PERSON = re.compile(r"\b(?:I|my|mine|myself|we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    terms: dict[str, float]
    periods: list[tuple[float, float]]
    about_user: bool


def understand(text: str, earlier: Sequence[Message], now: datetime) -> Query:
    periods, _ = find_periods(text[-2000:], now.date())
    spans = [
        (
            datetime.combine(first, time(), now.tzinfo).timestamp(),
            datetime.combine(last + timedelta(1), time(), now.tzinfo).timestamp(),
        )
        for first, last in periods
    ]
    return Query(text, dict.fromkeys(terms(text), 1.0), spans, bool(_FIRST_PERSON.search(text)))
