"""Putting a found session into a store, any number of times.

`session.json` keeps a ledger of what has come in: a fingerprint of each message and of each other
part. Only what the ledger lacks is written. So a second run changes no file, and what the owner has
since edited, cleared or erased stays that way. The ledger is written last, and a run that was
killed before that is recognised by its messages' ids.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count
from typing import Any

from context_agent.messages import Message
from context_agent.models.json_fields import Record
from context_agent.sessions.found import FoundSession, Place, digest, is_our_id
from context_agent.sessions.session import Session
from context_agent.store import layout
from context_agent.store.formats.document import unify_line_ends
from context_agent.store.formats.transcript import format_time
from context_agent.store.store import Store, body_of, replace_body

_LEDGER = "imported"


class SessionWriter:
    """Finds or makes the folder of each found session, and brings it up to date."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders_by_name: dict[str, list[str]] = defaultdict(list)
        """For each name, the folders `name`, `name-2` and so on that exist."""
        paths = store.storage.list(layout.SESSIONS)
        for folder in sorted(set(filter(None, map(layout.session_folder_of, paths)))):
            self._register(folder)

    def add(
        self, found: FoundSession, place: Place, parent: Session | None = None
    ) -> list["SessionUpdate"]:
        """What changed in the session, and then in each of its sub-agents."""
        if not any(
            [found.messages, found.state, found.summary, found.checkpoint, found.sub_agents]
        ):
            return []
        within = parent.path(layout.AGENTS) if parent else layout.SESSIONS
        with self._store.lock():
            update = self._find_target(found, within)
            update.apply(place)
        below = (self.add(each, place, update.session) for each in found.sub_agents)
        return [update, *(each for updates in below for each in updates)]

    def holders(self, tool: str) -> dict[str, str]:
        """For each fingerprint that has come in from this tool, its session's id."""
        folders = {folder for named in self._folders_by_name.values() for folder in named}
        own = (folder for folder in folders if folder.startswith(f"{layout.SESSIONS}/{tool}-"))
        return {
            fingerprint: session.id
            for session in (Session(self._store, folder) for folder in sorted(own))
            for fingerprint in str(_ledger_in(session.info()).get("messages", "")).split()
        }

    def _find_target(self, found: FoundSession, within: str) -> "SessionUpdate":
        name = layout.safe_name(found.name)
        fingerprints = [
            str(message.id) if found.is_known_by_ids else _fingerprint(message)
            for message in found.messages
        ]
        for folder in self._folders_by_name[f"{within}/{name}".lower()]:
            update = SessionUpdate(Session(self._store, folder), found, fingerprints)
            if update.is_same_conversation():
                return update
        for number in count(1):
            folder = f"{within}/{name}" + (f"-{number}" if number > 1 else "")
            is_taken = folder.lower() in map(str.lower, self._folders_by_name[folder.lower()])
            update = SessionUpdate(Session(self._store, folder), found, fingerprints)
            # Another process may have made it since the listing.
            if not is_taken and (not update.session.files() or update.is_same_conversation()):
                break
        self._register(folder)
        return update

    def _register(self, folder: str) -> None:
        for name in {folder, re.sub(r"-\d+$", "", folder)}:
            self._folders_by_name[name.lower()].append(folder)


class SessionUpdate:
    """Adds to a stored session what it lacks of a found one. Use it under the store's lock."""

    def __init__(self, session: Session, found: FoundSession, fingerprints: list[str]) -> None:
        self.session, self._found, self._fingerprints = session, found, fingerprints
        self.messages: list[Message] = []
        """Those that were added."""
        self.changed = False
        self._source = digest(found.tool, found.name)  # hashed, so `forget` never erases it
        self._info = session.store.read_json(session.path(layout.SESSION_INFO))
        self._ledger = _ledger_in(self._info)
        self._known = str(self._ledger.get("messages", "")).split()
        self._parts = dict(re.findall(r"(\w+)=(\w+)", str(self._ledger.get("parts"))))

    def is_same_conversation(self) -> bool:
        """Whether the stored session is the found one, at an earlier or later stage."""
        if self._ledger.get("source") == self._source:
            known, given = Counter(self._known), Counter(self._fingerprints)
            return self._found.has_identity or known <= given or given <= known
        # An import that was killed, or the very session that this is an export of.
        first = next(self.session.transcript.forwards(), None)
        if not (first and self._found.messages):
            return False
        return first.id == self._stamped(self._found.messages[0], self._fingerprints[0], 0).id

    def apply(self, place: Place) -> None:
        self._add_messages()
        if self._info and self._ledger.get("source") != self._source:
            return  # the session that this is an export of, which has its own title and ledger
        found, info = self._found, dict(self._info)
        times = [message.timestamp for message in found.messages if message.timestamp]
        created = found.created or min(times, default=None)
        updated = found.updated or max(times, default=created)
        latest = str(self._ledger.get("updated", ""))
        if not updated or format_time(updated) >= latest:  # an older export overwrites nothing
            latest = format_time(updated) if updated else ""
            fields = found.info | {"thoughts": found.thoughts, "last_modified": latest}
            fields["created_at"] = created and format_time(created)
            info |= self._take_changes("info", {k: v for k, v in fields.items() if v}, info)
            self._add_text(layout.SUMMARY, found.summary)
            self._add_text(layout.CHECKPOINT, found.checkpoint)
            with place.guard():
                self._add_state()
        info[_LEDGER] = {
            "format": found.tool,
            "source": self._source,
            "updated": latest,
            "messages": " ".join(self._known),
            "parts": " ".join(f"{part}={value}" for part, value in self._parts.items()),
        }
        if info != self._info:
            self.session.store.ensure(self.session.transcript.path)
            self.session.store.write_json(self.session.path(layout.SESSION_INFO), info)
            self.changed = True

    def _add_messages(self) -> None:
        new = []
        for index in _unseen(self._known, self._fingerprints):
            fingerprint = self._fingerprints[index]
            new.append(self._stamped(self._found.messages[index], fingerprint, len(self._known)))
            self._known.append(fingerprint)
        if new:
            transcript = self.session.transcript
            stored = {message.id for message in transcript.forwards()}
            transcript.append(new := [message for message in new if message.id not in stored])
            transcript.roll_over()
            self.messages, self.changed = new, bool(new)

    def _stamped(self, message: Message, fingerprint: str, position: int) -> Message:
        """With an id that is the same in every run. Our own ids stay, since notes cite them."""
        key = message.id if is_our_id(message.id) else digest(self._source, fingerprint, position)
        return replace(message, id=key, timestamp=message.timestamp or self._found.created)

    def _add_text(self, name: str, text: str) -> None:
        """A newer text takes the place of the imported one, and goes below any other."""
        if not (text := self.session.store.redact(unify_line_ends(text)).strip()):
            return
        path, before = self.session.path(name), dict(self._parts)
        present = body_of(self.session.store.find(path).text)
        if self._take_changes("text", {name: text}, {name: present} if present else {}):
            self.session.store.edit(path, lambda old: replace_body(old, text))
        elif self._parts != before and text not in present:
            self.session.store.edit(path, lambda old: f"{old.rstrip()}\n\n{text}\n")

    def _add_state(self) -> None:
        if not self._found.state:
            return
        state = self.session.agent_state()
        state.agent_id = self._found.info.get("agent_id") or state.agent_id
        if fresh := self._take_changes("state", self._found.state, state.to_dict()):
            for key, value in fresh.items():
                state.set(key, value)
            self.session.save_agent_state(state)

    def _take_changes(self, group: str, given: Record, present: Record) -> Record:
        """The values that the source has changed since the last run, and the owner has not."""
        fresh: dict[str, Any] = {}
        for key, value in self.session.store.redact_json(given).items():
            last = self._parts.get(part := digest(group, key))
            self._parts[part] = digest(value)
            if digest(value) != last and (key not in present or digest(present[key]) == last):
                fresh[key] = value
        return fresh


def _ledger_in(info: Record) -> Record:
    return ledger if isinstance(ledger := info.get(_LEDGER), dict) else {}


def _fingerprint(message: Message) -> str:
    calls = [(call.name, call.arguments) for call in message.tool_calls]
    said = unify_line_ends(message.content)
    return digest(message.id, message.role, said, calls, message.timestamp)


def _unseen(known: list[str], given: list[str]) -> list[int]:
    """The indexes of the messages that are new. A repeated message counts each time it is said."""
    left, new = Counter(known), []
    for index, fingerprint in enumerate(given):
        left[fingerprint] -= 1
        if left[fingerprint] < 0:
            new.append(index)
    if new and known[:1] != given[:1]:
        # The source has dropped its oldest messages, and a new one may repeat one of those.
        for start in (n for n, fingerprint in enumerate(known) if fingerprint == given[0]):
            if known[start:] == given[: len(known) - start]:
                return list(range(len(known) - start, len(given)))
    return new
