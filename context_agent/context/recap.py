"""What earlier conversations were about, as excerpts: their summaries, or else their gist."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from itertools import chain, zip_longest

from context_agent import messages
from context_agent.errors import StoreError, warn
from context_agent.recall.hits import BREAK_SECONDS, Hit
from context_agent.recall.passages import cut, excerpt
from context_agent.recall.query import content_terms_of, known_terms_of
from context_agent.recall.recall import Recall
from context_agent.recall.sittings import Sitting
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.formats.struck import as_memory
from context_agent.text.dates import Period
from context_agent.text.dates.local import local_day


def recap(
    recall: Recall, asking: Session, periods: Sequence[Period], within: str | None
) -> list[Hit]:
    """The conversations on these days, or the last one. Each gets a line before any gets two."""
    sittings = recall.sittings(periods, asking.folder, within)
    by_session: dict[str, list[Sitting]] = {}
    for sitting in sittings:
        by_session.setdefault(sitting.folder, []).append(sitting)
    parts: list[list[Hit]] = []
    ignored = asking.store.files.ignore_rules()
    for folder, own in by_session.items():
        gists = [sitting.gist for sitting in own]
        # The asking session's summary is in the prompt already.
        if folder != asking.folder and not ignored.excludes(f"{folder}/{layout.SUMMARY}"):
            gists = _with_summary(Session(asking.store, folder), gists, periods)
        parts += gists
    return in_turns(parts)


def last_to_name(request: str, hits: Iterable[Hit], current: str) -> str | None:
    """The folder of the latest session that speaks of "the kitchen", if the request does.

    The present sitting, in the folder `current`, does not count, as it is never recapped.
    """
    known, still_open = known_terms_of(request), messages.now().timestamp() - BREAK_SECONDS
    said = []
    for hit in hits if known else ():
        if hit.role and hit.timestamp and not hit.source and known <= content_terms_of(hit.text):
            folder = "/".join(hit.path.split("/")[:2])  # for a sub-agent, the session that ran it
            if folder != current or hit.timestamp.timestamp() <= still_open:
                said.append((hit.timestamp, folder))
    return max(said)[1] if said else None


def in_turns(rankings: Iterable[Sequence[Hit]]) -> list[Hit]:
    """The first of each ranking, then the second of each, and so on, with no passage twice."""
    hits: dict[tuple[str, int, int], Hit] = {}
    for hit in (hit for rank in zip_longest(*rankings) for hit in rank if hit):
        hits.setdefault((hit.path, hit.anchor, hit.offset), hit)
    return list(hits.values())


def _with_summary(
    session: Session, gists: list[list[Hit]], periods: Sequence[Period]
) -> list[list[Hit]]:
    """The summary in place of the messages that it stands for, if it was made on those days."""
    try:
        summary = session.summary()
    except StoreError as error:  # a newer format, say, which must not fail another session's turn
        warn(f"the summary of {session.folder} is left out: {error}")
        return gists
    text, folded = as_memory(summary.text), summary.time
    time = folded or max((hit.timestamp for hit in chain(*gists) if hit.timestamp), default=None)
    zone = session.store.zone
    if not text.strip() or (periods and not _is_within(time, periods, zone)):
        return gists
    path = session.path(layout.SUMMARY)
    passages = [
        Hit(excerpt(text, span), path, 1, 1, 1.0, time, kind="summary", offset=span[0], zone=zone)
        for span in cut(text)
    ]
    if folded:  # times are to the second, so a message of that very second may be the later one
        gists = [[hit for hit in gist if (hit.timestamp or folded) >= folded] for gist in gists]
    return [passages, *gists]


def _is_within(time: datetime | None, periods: Sequence[Period], zone: tzinfo | None) -> bool:
    return time is not None and any(
        first <= local_day(time, zone) <= last for first, last in periods
    )
