"""A coding agent's transcripts, which are streamed and so may be of any size."""

from collections.abc import Iterator
from pathlib import Path

from context_agent.importers.files import ExportFile
from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.clients import CLIENTS
from context_agent.integrations.coding_agents.opencode import OpenCode, sessions_in
from context_agent.integrations.coding_agents.transcript import Transcript, json_lines
from context_agent.models.json_fields import Record
from context_agent.notes.notebook import Notebook
from context_agent.notes.taking.cues import Cues
from context_agent.notes.taking.exchange import Exchange
from context_agent.sessions.found import Place
from context_agent.sessions.intake import SessionUpdate, SessionWriter

_FIRST_LINES, _LONGEST_LINE = 50, 100_000


def transcripts_in(file: ExportFile, place: Place) -> Iterator[Transcript]:
    """None unless it is a client's JSON Lines, or OpenCode's database."""
    if file.path.suffix == ".db" and not file.depth:
        events = sessions_in(Path(file.shown))
        yield from filter(None, (OpenCode().transcript_of(event, place) for event in events))
    elif file.path.suffix.lower() == ".jsonl":
        with file.stream() as stream:
            start = (stream.readline(_LONGEST_LINE) for _ in range(_FIRST_LINES))
            client = next(filter(None, map(client_of, json_lines(start))), None)
        if client:
            with file.stream() as stream:
                transcript = client.transcript(json_lines(stream, place), place)
            yield transcript


def client_of(record: Record) -> Client | None:
    return next((client for client in CLIENTS.values() if client.recognises(record)), None)


def add_transcript(
    transcript: Transcript, writer: SessionWriter, holders: dict[str, str]
) -> list[SessionUpdate]:
    """With the decisions that hooks would have noted. An old reminder is long out of date."""
    for update in (updates := transcript.add_to(writer, holders)):
        prompts = (Exchange.of(update.session, m, []) for m in update.messages if m.role == "user")
        changes = (cue.change for prompt in prompts for cue in Cues(prompt, list).found)
        if decided := [change for change in changes if change.kind == "decision"]:
            Notebook(update.session.store).apply(decided)
    return updates
