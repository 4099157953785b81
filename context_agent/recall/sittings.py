"""Finding conversations by when they were held, and the messages that give each one's gist."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

import numpy as np

from context_agent import messages
from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import said_within
from context_agent.store import layout
from context_agent.text.dates import Period

BREAK_SECONDS = 3 * 3600
"""A longer silence ends a sitting."""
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


def find_sittings(
    index: Index, wanted: Array, periods: Sequence[Period], current: str, zone: tzinfo | None
) -> list[Sitting]:
    """The sittings on these days, newest first. Without days, the last before the present one.

    `wanted` says which extents count, and `current` is the folder of the session that asks.
    """
    if periods:
        positions = np.sort(index.order.positions_of(said_within(index, periods, zone)))
        found = (sitting for _, sitting in _sittings(index, positions, wanted, zone))
        return list(islice(found, MOST_SITTINGS))
    still_open = messages.now().timestamp() - BREAK_SECONDS
    latest: list[Sitting] = []
    for end, sitting in _sittings(index, np.arange(len(index)), wanted, zone):
        if sitting.folder != current or end <= still_open:
            latest.append(sitting)
            said = sum(len(hit.text) for hit in sitting.gist if hit.role == "user")
            if said >= _ENOUGH_SAID or len(latest) == _MOST_LATEST:
                break
    return latest


def _sittings(
    index: Index, positions: Array, wanted: Array, zone: tzinfo | None
) -> Iterator[tuple[int, Sitting]]:
    """Those that these positions make, newest first, each with the time of its end."""
    extents, places = np.unique(index.order.extents_at(positions), return_inverse=True)
    folders = np.array([_top_level_session(index.order.paths[n]) for n in extents.tolist()], object)
    roles = np.array([role or "" for role, _ in index.rows.speakers], str)
    rows = index.entries(positions)
    is_spoken = np.isin(roles, ("user", "assistant"))[rows["speaker"]] & (rows["offset"] == 0)
    kept = np.flatnonzero((wanted[extents] & folders.astype(bool))[places] & is_spoken)
    if not len(kept):
        return
    times, threads, speakers = (rows[column][kept] for column in ("time", "thread", "speaker"))
    breaks = np.flatnonzero((abs(np.diff(times)) > BREAK_SECONDS) | (threads[1:] != threads[:-1]))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(kept) - 1)
    for n in times[lasts].argsort(kind="stable")[::-1]:
        own, end = slice(firsts[n], lasts[n] + 1), int(times[lasts[n]])
        gist = _gist(positions[kept[own]], roles[speakers[own]] == "user")
        hits = index.hits(gist, 1 / np.arange(1, len(gist) + 1), zone)
        yield end, Sitting(folders[places[kept[lasts[n]]]], hits)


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
