"""The files of one session."""

import zlib
from collections.abc import Callable
from datetime import date, datetime, tzinfo
from itertools import dropwhile
from typing import Any, NamedTuple

from context_agent.errors import DamagedFileError, warn
from context_agent.messages import Message, now
from context_agent.sessions.agent_state import AgentState, check_json
from context_agent.store import layout
from context_agent.store.formats.transcript import format_time, message_key, parse_time
from context_agent.store.store import Store, body_of, replace_body
from context_agent.store.transcript import StoredMessage, Transcript
from context_agent.store.versions import StoreVersion
from context_agent.text.dates.local import local_day
from context_agent.text.terms import terms

_MOST_EARLIER = 10_000
"""Characters. Each addition indexes the whole file again, and some models drop every summary."""


class Summary(NamedTuple):
    """A session's summary, and how far into the transcript it reaches."""

    text: str
    reach: dict[str, Any]
    """The id and time of the last message that was folded, and a checksum of what was written."""

    @property
    def time(self) -> datetime | None:
        return parse_time(str(self.reach.get("time")))

    def day(self, zone: tzinfo | None) -> date | None:
        return local_day(self.time, zone) if self.time else None


class Session:
    """Reads and writes one session's files. It keeps none of their contents."""

    def __init__(self, store: Store, folder: str) -> None:
        self.store = store
        self.folder = folder
        self.id = folder.rpartition("/")[2]
        self.depth = folder.split("/")[2::2].count(layout.AGENTS)
        """How many levels of sub-agents lead to this session."""
        self.transcript = Transcript(store, folder)

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def sub_agent(self, name: str) -> "Session":
        return Session(self.store, self.path(f"{layout.AGENTS}/{layout.safe_name(name)}"))

    def files(self) -> list[str]:
        return list(self.store.storage.list(self.folder, hidden=True))

    def ensure(self) -> None:
        self.store.ensure(self.path(layout.CHAT), self.path(layout.SUMMARY))

    def info(self) -> dict[str, Any]:
        """What `session.json` holds. A damaged one costs a warning, since the Markdown is whole."""
        try:
            return self.store.read_json(self.path(layout.SESSION_INFO))
        except DamagedFileError as error:
            warn(f"{error} Otherwise the next turn writes it afresh, and keeps a copy.")
            return {}

    def update_info(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """Add the fields that `change` makes of the present ones, and stamp the time."""

        def stamped(info: dict[str, Any]) -> dict[str, Any]:
            time = format_time(now())
            changed: dict[str, Any] = self.store.redact_json(change(info))
            return {"created_at": time} | info | changed | {"last_modified": time}

        return self.store.update_json(self.path(layout.SESSION_INFO), stamped)

    def was_reset_since(self, version: StoreVersion, *also: str) -> bool:
        """Whether text was erased, or this session or one of `also` was cleared or restored."""
        return self.store.version().differs(version, self.transcript.path, *also)

    def agent_state(self) -> AgentState:
        agent_id = self.store.read_json(self.path(layout.AGENT_STATE)).get("agent_id")
        name = str(agent_id or self.info().get("agent_id", "agent"))
        return AgentState(name, self.agent_values())

    def agent_values(self) -> dict[str, Any]:
        """The values of `agent_state`, for which one file is enough."""
        values = self.store.read_json(self.path(layout.AGENT_STATE)).get("state")
        return values if isinstance(values, dict) else {}

    def save_agent_state(self, state: AgentState) -> None:
        check_json("agent_state", values := state.to_dict())
        saved = {"agent_id": state.agent_id, "state": self.store.redact_json(values)}
        self.store.write_json(self.path(layout.AGENT_STATE), saved)

    def summary(self) -> Summary:
        reach = self.info().get("summary")
        text = body_of(self.store.find(self.path(layout.SUMMARY)).text)
        return Summary(text, reach if isinstance(reach, dict) else {})

    def window(self, summary: Summary, exchanges: int) -> list[StoredMessage]:
        """The latest exchanges that the summary, if there is one, does not stand in for."""
        return self.since(summary, exchanges) if summary.text else self.transcript.recent(exchanges)

    def since(self, summary: Summary, exchanges: int) -> list[StoredMessage]:
        """The messages after the last fold, but no more than the last `exchanges` exchanges."""
        through, time = summary.reach.get("through"), summary.time
        found = self.transcript.recent(exchanges, back_to=through)
        if found and message_key(found[0].message) == through:
            return found[1:]

        def is_folded(said: StoredMessage) -> bool:
            return bool(time and said.message.timestamp and said.message.timestamp < time)

        # That message lies further back or was deleted by hand, so its time has to do.
        return list(dropwhile(is_folded, found)) or found

    def replace_summary(self, old: Summary, text: str, through: Message) -> None:
        """Call it under the lock, having checked that `old` is still what is stored."""
        text = self.store.redact(text)
        # What someone else wrote may say what no transcript does.
        is_edited = old.reach.get("checksum") != checksum(old.text)
        said, still_said = set(terms(old.text)), set(terms(text))
        earlier = self.path(layout.EARLIER_SUMMARIES)
        is_dropped = len(said - still_said) > len(said & still_said)
        is_worth_keeping = is_dropped and len(self.store.read(earlier).text) < _MOST_EARLIER
        if old.text and (is_edited or is_worth_keeping):
            self.store.edit(earlier, lambda kept: f"{kept.rstrip()}\n\n{old.text}\n")
        self.store.edit(self.path(layout.SUMMARY), lambda present: replace_body(present, text))
        reach = {
            "through": message_key(through),
            "time": format_time(through.timestamp) if through.timestamp else None,
            "checksum": checksum(text),
        }
        self.update_info(lambda _: {"summary": reach})


def checksum(text: str) -> str:
    """Tells whether a text is still as we wrote it."""
    return f"{zlib.crc32(text.strip().encode(errors='replace')):08x}"


def session_ids(store: Store) -> list[str]:
    paths = (path.split("/") for path in store.storage.list(layout.SESSIONS, suffix=".md"))
    return sorted({parts[1] for parts in paths if parts[2:] and parts[2].lower() == layout.CHAT})
