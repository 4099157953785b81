"""Telling a subject of the past from a word that turns up anywhere, as "example" does.

Each measure takes the rows that hold the word, and goes from 0 to 1.
"""

import numpy as np

from context_agent.patterns import lazy_pattern
from context_agent.recall import weights
from context_agent.recall.hits import BREAK_SECONDS
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.text.terms import terms

_BURST, _TOO_FEW = 4, 6
"""A gap in a burst is so many times shorter than the mean. So few messages may meet by chance."""
_GREETING = 3
"""A conversation names its subject within so many passages of its start."""
_BY_CHANCE = 0.25
"""The share of any word's messages that may open a conversation."""
_TOO_COMMON, _MOST_READ, _MOST_NAMES = 1000, 20, 12
_NAME = lazy_pattern(r"(?<=[\w,:] )[^\W\da-z]\w{2,}|\b\w+[A-Z]\w+")


def dwelt_on(index: Index, rows: Array) -> float:
    """Messages that start on a subject come in bursts, far closer together than by chance."""
    starts = _starts(index, rows)
    in_bursts = np.count_nonzero(np.diff(starts) * len(starts) < len(index) / _BURST)
    return float(np.interp(in_bursts / (len(starts) + _TOO_FEW), weights.IN_BURSTS, (0, 1)))


def returned_to(index: Index, rows: Array) -> float:
    """Or one conversation after another opens with it. So do many with "write" or "explain"."""
    if not 0 < len(rows) <= _TOO_COMMON:
        return 0
    starts = _starts(index, rows)
    own, earlier = index.entries(starts), index.entries((starts - _GREETING).clip(0))
    opens = (own["thread"] != earlier["thread"]) | (
        abs(own["time"] - earlier["time"]) > BREAK_SECONDS
    )
    exchanges = own["exchange"][(opens | (starts < _GREETING)) & (own["exchange"] > 0)]
    if len(exchanges) < _BY_CHANCE * len(starts):
        return 0
    return float(np.interp(len(set(exchanges.tolist())), weights.OPENED, (0, 1)))


def names_beside(index: Index, rows: Array) -> list[str]:
    """The terms of names in the messages that hold a subject. Its story may go on under those."""
    starts = _starts(index, rows)[-_MOST_READ:]
    texts = (hit.text for hit in index.unranked(starts, None))
    found = sorted({term for text in texts for term in terms(" ".join(_NAME.findall(text)))})
    counts = [len(each.rows) for each in index.rows.matches(found)]
    rare = sorted((n, term) for n, term in zip(counts, found, strict=True) if 1 < n <= len(rows))
    return [term for _, term in rare[-_MOST_NAMES:]]


def _starts(index: Index, rows: Array) -> Array:
    return np.sort(index.order.positions_of(rows[index.rows.take(rows, "offset") == 0]))
