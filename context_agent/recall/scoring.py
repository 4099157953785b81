"""A query set against an index: the rows that each of its terms, days and names points to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from context_agent.recall import weights
from context_agent.recall.bm25 import K1, B, idf
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.query import Query
from context_agent.text.terms import terms

MOST_TERMS = 32
_DAY = 24 * 3600
_SOON_AFTER = 3 * _DAY
"""What happened on a day is often told on one of the next."""


class Clue(NamedTuple):
    """Some rows, and what each adds to its score for being among them."""

    rows: Array
    gains: Array


@dataclass(frozen=True)
class Evidence:
    clues: list[Clue]
    leads: list[Array]
    """The rows that match. Other rows may gain from clues, but are not found by them."""
    voices: Array
    """A factor for each of the index's voices."""


def gather(index: Index, query: Query, loosely: bool) -> Evidence:
    """`loosely` lets a date find what was said then, even if it holds no word of the question."""
    names, named = named_speakers(index, query)
    weighted = {term: weights.NAME if term in names else w for term, w in query.terms.items()}
    by_term = dict(zip(weighted, bm25(index, weighted), strict=True))
    then, soon_after = said_in_periods(index, query)
    clues, leads = [*_strongest(by_term), then, soon_after], _matching_rows(query, by_term)
    has_topic = bool(query.telling - names)
    if not has_topic or (loosely and (query.about_the_past or named.any())):
        leads += [then.rows, soon_after.rows] if loosely else [then.rows]
    if named.any() and not has_topic and not query.periods:  # "What did Mia say?"
        said_by_them = _rarity(index, named[index.table["voice"][: index.used]], weights.NAME)
        clues.append(said_by_them)
        leads.append(said_by_them.rows)
    return Evidence([clue for clue in clues if len(clue.rows)], leads, subject(index, query, named))


def bm25(index: Index, weighted: dict[str, float]) -> Iterator[Clue]:
    """Okapi BM25 with Lucene's IDF, as in `small.Ranker`."""
    total = len(index.order.rows)
    slope = np.float32(K1 * B * total / max(index.total_length, 1))
    for found, weight in zip(index.matches(list(weighted)), weighted.values(), strict=True):
        counts = found.counts.astype(np.float32)
        most = weight * idf(len(found.rows), total) * (K1 + 1)
        yield Clue(found.rows, most * counts / (counts + K1 * (1 - B) + slope * found.lengths))


def said_in_periods(index: Index, query: Query) -> tuple[Clue, Clue]:
    """What was said on the days that the question names, and what in the days after them."""
    size = index.used if query.periods and weights.PERIOD else 0
    times = index.table["time"][:size].copy()
    if query.utc_offset < 0:  # a bare date is stored as midnight UTC, there still the day before
        times[times // _DAY * _DAY == times] -= query.utc_offset
    then, soon_after = np.zeros((2, size), bool)
    for start, end in query.periods:
        then |= (times >= int(start)) & (times < int(end))
        soon_after |= (times >= int(start)) & (times < int(end) + _SOON_AFTER)
    return _rarity(index, then, weights.PERIOD), _rarity(index, soon_after, weights.PERIOD)


def named_speakers(index: Index, query: Query) -> tuple[set[str], Array]:
    """The query's terms that name a speaker, and for each voice whether it is named."""
    # In title case too, as "will" is a stop word and "Will" is not.
    names = [
        query.terms.keys() & terms(f"{name} {name.title()}") if name and role != "tool" else set()
        for role, name in index.live_voices()
    ]
    heard = [found for found in names if found]
    # "Mia Berg" does not name Tom Berg.
    named = [bool(found) and not any(found < other for other in heard) for found in names]
    return set().union(*heard), np.array(named, bool)


def subject(index: Index, query: Query, named: Array) -> Array:
    """People are the best source on themselves: whom the question names, or the user for "I"."""
    roles = [role for role, _ in index.live_voices()]
    is_subject = named | np.array([query.about_user and role == "user" for role in roles], bool)
    is_note = np.array([role is None for role in roles], bool)
    return np.where(is_subject | is_note | ~is_subject.any(), 1, weights.OTHER_SPEAKER)


def _matching_rows(query: Query, by_term: dict[str, Clue]) -> list[Array]:
    """A match holds a telling term, or if the query has none, all its terms."""
    if query.telling or not by_term:
        return [by_term[term].rows for term in query.telling & by_term.keys()]
    return [reduce(np.intersect1d, (clue.rows for clue in by_term.values()))]


def _rarity(index: Index, holds: Array, weight: float) -> Clue:
    """A clue from a fact that holds for some rows, worth more the fewer they are."""
    rows = np.flatnonzero(holds)
    rows = rows[index.table["whole"][rows] > 0]
    gain = weight * idf(len(rows), len(index.order.rows))
    return Clue(rows, np.full(len(rows), gain, np.float32))


def _strongest(by_term: dict[str, Clue]) -> list[Clue]:
    return sorted(by_term.values(), key=lambda clue: -clue.gains.max(initial=0))[:MOST_TERMS]
