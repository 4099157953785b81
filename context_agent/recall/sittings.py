"""Finding conversations by when they were held, and the messages that give each one's gist."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from context_agent import messages
from context_agent.recall.hits import Hit
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.scoring import said_within
from context_agent.store import layout
from context_agent.text.dates import Period
from context_agent.text.recaps import is_about_nothing

BREAK_SECONDS = 3 * 3600
"""A longer silence ends a sitting."""
MOST_SITTINGS = 40
MOST_MESSAGES = 20
"""Of one sitting's gist."""


class Sitting(NamedTuple):
    """A stretch of one session without a long break."""

    folder: str
    gist: list[Hit]
    """Its most telling messages, best first, and of a long message only the start."""


def find_sittings(
    index: Index, wanted: Array, periods: Sequence[Period], current: str
) -> list[Sitting]:
    """The sittings on these days, newest first. Without days, the last before the present one.

    `wanted` says which positions count, and `current` is the folder of the session that asks.
    """
    paths, ends, rows = index.order
    folders = [_top_level_session(path) for path in paths]
    roles = np.array([role or "" for role, _ in index.live_speakers()], str)
    is_spoken = np.isin(roles, ("user", "assistant"))[index.table["speaker"][rows]]
    in_session = np.repeat(np.array(folders, object).astype(bool), np.diff(ends, prepend=0))
    positions = np.flatnonzero(wanted & is_spoken & in_session & (index.table["offset"][rows] == 0))
    if periods:
        positions = positions[said_within(index.table["time"][rows[positions]], periods)]
    if not len(positions):
        return []
    times, threads = (index.table[column][rows[positions]] for column in ("time", "thread"))
    breaks = np.flatnonzero((abs(np.diff(times)) > BREAK_SECONDS) | (threads[1:] != threads[:-1]))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(positions) - 1)
    still_open = messages.now().timestamp() - BREAK_SECONDS
    sittings: list[Sitting] = []
    for n in times[lasts].argsort(kind="stable")[::-1]:
        folder = folders[ends.searchsorted(positions[lasts[n]], "right")]
        if not periods and folder == current and times[lasts[n]] > still_open:
            continue
        own = positions[firsts[n] : lasts[n] + 1]
        gist = _gist(own, roles[index.table["speaker"][rows[own]]] == "user")
        hits = index.hits(gist, 1 / np.arange(1, len(gist) + 1))
        if not periods and _is_empty(hits):
            continue
        sittings.append(Sitting(folder, hits))
        if not periods or len(sittings) == MOST_SITTINGS:
            break
    return sittings


def _is_empty(gist: list[Hit]) -> bool:
    """Whether the user spoke, but only to greet or to ask what had been talked about."""
    said = [hit.text for hit in gist if hit.role == "user"]
    return bool(said) and all(is_about_nothing(text, messages.today()) for text in said)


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
