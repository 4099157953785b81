"""Reading stored talk by its order and its speakers, where no ranking is wanted."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo

import numpy as np

from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.window import run_ids, said_by

_MOST_SINCE = 20
_IN_A_REPLY = 0.5


def files_holding(index: Index, terms: Sequence[str]) -> tuple[dict[str, int], int]:
    order = index.order
    files = (order.files_at(order.positions_of(each.rows)) for each in index.rows.matches(terms))
    counts = (int(np.count_nonzero(np.bincount(each))) for each in files)
    return dict(zip(terms, counts, strict=True)), len(set(order.paths))


def exchanges_around(index: Index, hit: Hit, before: int, after: int) -> list[Hit]:
    """Without what lies between a request and its last reply, which is most of an agent's talk."""
    positions = np.arange(max(hit.position - before, 0), min(hit.position + after, len(index)))
    files = index.order.files_at(positions)
    positions = positions[files == files[positions == hit.position]]
    rows = index.entries(positions)
    messages, exchanges = run_ids(rows["anchor"]), run_ids(rows["exchange"])
    is_last = messages == messages[exchanges.searchsorted(exchanges, "right") - 1]
    positions = positions[is_last | said_by(index, rows, "user")]
    return index.unranked(positions, hit.zone)


def said_since(
    index: Index, time: datetime, weights: Mapping[str, float], least: float, zone: tzinfo | None
) -> list[Hit]:
    """A hit's score is the weight of the terms in its exchange.

    Those of the reply count too, if less, as it spells out what the user only hints at.
    """
    if not (matches := index.rows.matches(list(weights))):
        return []
    rows = np.concatenate([each.rows for each in matches])
    terms = np.repeat(np.arange(len(matches)), [len(each.rows) for each in matches])
    is_late = index.rows.take(rows, "time") >= int(time.timestamp())
    rows, terms, entries = rows[is_late], terms[is_late], index.rows.take(rows[is_late])
    by_user = said_by(index, entries, "user")
    exchanges, places = np.unique(entries["exchange"], return_inverse=True)
    shares = np.zeros((len(exchanges), len(matches)))
    shares[places, terms] = _IN_A_REPLY
    shares[places[by_user], terms[by_user]] = 1
    scores = (shares * list(weights.values())).sum(axis=1)[places]
    found = np.flatnonzero(said_by(index, entries, "user", "assistant") & (scores >= least))
    found = found[np.unique(places[found], return_index=True)[1]]
    positions = index.order.positions_of(rows[found])
    newest = np.lexsort((positions, entries["time"][found]))[::-1][:_MOST_SINCE]
    return index.hits(positions[newest], scores[found[newest]], zone)
