"""Finding conversations by when they were held, and the messages that give each one's gist."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

import numpy as np

from context_agent import messages
from context_agent.recall.hits import BREAK_SECONDS, Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.segment import NO_TIME
from context_agent.recall.scoring import said_within
from context_agent.recall.window import hits_at, said_by
from context_agent.store import layout
from context_agent.text.dates import Period
from context_agent.text.dates.local import DAY_SECONDS

MOST_SITTINGS = 40
MOST_MESSAGES = 20
"""Of one sitting's gist."""

_MOST_LATEST, _ENOUGH_SAID = 3, 100
"""After a sitting in which the user wrote fewer characters, such as "Hi", comes the one before."""


class Sitting(NamedTuple):
    """A stretch of one session without a long break."""

    folder: str
    gist: list[Hit]
    """Its most telling messages, best first, and of a long message only the start."""


class _Said(NamedTuple):
    """A sitting whose messages have not been read yet."""

    folder: str
    start: int
    end: int
    positions: Array
    by_user: Array

    def read(self, index: Index, zone: tzinfo | None) -> Sitting:
        gist = _gist(self.positions, self.by_user)
        return Sitting(self.folder, hits_at(index, gist, 1 / np.arange(1, len(gist) + 1), zone))


def sittings_within(
    index: Index, wanted: Array, periods: Sequence[Period], zone: tzinfo | None
) -> list[Sitting]:
    """Those on these days: the newest, the oldest, the middle one, and so on between those.

    However few of them get room, they thus cover the whole time. `wanted` says which extents count.
    """
    found = list(_newest_first(index, said_within(index, periods, zone), wanted))
    finer = (np.linspace(0, len(found) - 1, 2**n + 1).round() for n in range(7) if found)
    order = dict.fromkeys(int(place) for places in finer for place in places)
    return [found[place].read(index, zone) for place in islice(order, MOST_SITTINGS)]


def newest_sittings(index: Index, wanted: Array, zone: tzinfo | None) -> list[Sitting]:
    return [each.read(index, zone) for each in islice(_going_back(index, wanted), MOST_SITTINGS)]


def last_sittings(index: Index, wanted: Array, current: str, zone: tzinfo | None) -> list[Sitting]:
    """The last before the present one, which is in the folder `current`."""
    still_open = messages.now().timestamp() - BREAK_SECONDS
    latest: list[Sitting] = []
    for each in _going_back(index, wanted):
        if each.folder != current or each.end <= still_open:
            latest.append(each.read(index, zone))
            said = sum(len(hit.text) for hit in latest[-1].gist if hit.role == "user")
            if said >= _ENOUGH_SAID or len(latest) == _MOST_LATEST:
                break
    return latest


def _going_back(index: Index, wanted: Array) -> Iterator[_Said]:
    """All, newest first. It reads the last day, and then ever longer times as they are needed."""
    now, done = int(messages.now().timestamp()), 0
    for start in (*(now - DAY_SECONDS * 4**n for n in range(6)), 2 * NO_TIME):
        rows, _ = index.rows.said_between(start, -NO_TIME)
        for each in islice(_newest_first(index, rows, wanted), done, None):
            if each.start - BREAK_SECONDS < start:  # it may have begun earlier
                break
            done += 1
            yield each


def _newest_first(index: Index, numbers: Array, wanted: Array) -> Iterator[_Said]:
    """The sittings that the rows with these numbers make."""
    positions = np.sort(index.order.positions_of(numbers))
    extents, places = np.unique(index.order.extents_at(positions), return_inverse=True)
    folders = np.array([_top_level_session(index.order.paths[n]) for n in extents.tolist()], object)
    rows = index.entries(positions)
    is_spoken = said_by(index, rows, "user", "assistant") & (rows["offset"] == 0)
    kept = np.flatnonzero((wanted[extents] & folders.astype(bool))[places] & is_spoken)
    if not len(kept):
        return
    times, threads, by_user = rows["time"][kept], rows["thread"][kept], said_by(index, rows, "user")
    breaks = np.flatnonzero((abs(np.diff(times)) > BREAK_SECONDS) | (threads[1:] != threads[:-1]))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(kept) - 1)
    for n in times[lasts].argsort(kind="stable")[::-1]:
        own, start, end = kept[firsts[n] : lasts[n] + 1], times[firsts[n]], times[lasts[n]]
        yield _Said(folders[places[own[-1]]], int(start), int(end), positions[own], by_user[own])


def _top_level_session(path: str) -> str:
    """The session that holds the file; empty for a sub-agent's, where the user did not speak."""
    folder = layout.session_folder_of(path) or ""
    return folder if folder.count("/") == 1 else ""


def _gist(positions: Array, by_user: Array) -> Array:
    """How it began and ended, then what the user raised in between, then the replies."""
    asked, replies = positions[by_user], positions[~by_user]
    spread = np.linspace(len(asked) - 1, 0, min(len(asked), MOST_MESSAGES - 1)).astype(int)
    ranked = np.concatenate(
        [asked[:1], asked[-1:], replies[-1:], asked[spread], replies[::-1][:MOST_MESSAGES]]
    )
    return np.array(list(dict.fromkeys(ranked.tolist()))[:MOST_MESSAGES])
