"""Putting a transcript into a store, from a hook or an import."""

from context_agent.integrations.coding_agents.transcript import Transcript, session_name
from context_agent.sessions.found import FoundSession
from context_agent.sessions.intake import SessionUpdate, SessionWriter


class TranscriptWriter:
    """A fork starts with a copy of its original. A message stays where it was stored first."""

    def __init__(self, writer: SessionWriter) -> None:
        self._writer = writer
        self._holders: dict[str, dict[str, str]] = {}

    def originals(self, transcript: Transcript) -> set[str]:
        """The other sessions that hold some of what was said in this one."""
        holders = self._holders_for(transcript.client) if transcript.messages else {}
        found = {holders[key] for m in transcript.messages if (key := str(m.id)) in holders}
        if transcript.forked_from:
            found.add(session_name(transcript.client, transcript.forked_from))
        return found - {session_name(transcript.client, transcript.session_id)}

    def add(self, transcript: Transcript) -> list[SessionUpdate]:
        if not transcript.messages:
            return []
        name = session_name(transcript.client, transcript.session_id)
        holders = self._holders_for(transcript.client)
        own = [m for m in transcript.messages if holders.setdefault(str(m.id), name) == name]
        found = FoundSession(transcript.client, name, is_known_by_ids=True, messages=own)
        return self._writer.add(found, transcript.place)

    def _holders_for(self, client: str) -> dict[str, str]:
        if client not in self._holders:
            self._holders[client] = self._writer.holders(client)
        return self._holders[client]
