"""What an adapter says about its client: its settings, its events and its transcripts."""

import json
import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import ClassVar

from context_agent.integrations.coding_agents.edits import Edit, HookEntry, is_ours
from context_agent.integrations.coding_agents.transcript import Transcript, json_lines
from context_agent.models.json_fields import Record
from context_agent.sessions.found import Place

SERVER_NAME = "context-agent"


class Step(Enum):
    """What an event asks of us."""

    START = auto()
    PROMPT = auto()
    STORE = auto()
    COMPACTED = auto()
    """For a client that takes no text at that moment. The next prompt brings the brief."""


class Client(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    hooks_file: ClassVar[str]
    """Within the project."""
    events: ClassVar[Mapping[str, Step]]
    approvals: ClassVar[Sequence[str]] = ()
    """What the client will ask its user, in whose place we never answer."""

    def hook_edits(self, project: Path, command: Sequence[str]) -> list[Edit]:
        # A client takes some exit statuses, such as that of a missing Python, for a veto.
        hook = {"type": "command", "command": f"{shlex.join(command)} || true"}
        return [
            HookEntry(project / self.hooks_file, ("hooks", event), self.hook_group(event, hook))
            for event in self.events
        ]

    def hook_group(self, event: str, hook: Record) -> Record:
        return {"hooks": [hook | {"timeout": 60}]}

    @abstractmethod
    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        """Registers the MCP server."""

    def is_set_up(self, project: Path) -> bool:
        return is_ours(self._hooks_text(project))

    def named_store(self, project: Path) -> str | None:
        """The `--dir` in our hooks, if they have one."""
        strings = re.findall(r'"(?:[^"\\\n]|\\.)*"', self._hooks_text(project))
        words: list[str] = []
        with suppress(ValueError):  # a command is one string, or in a plug-in a list of them
            for text in map(json.loads, strings):
                words += shlex.split(text) if is_ours(text) else [text]
        start = ["hook", self.name, "--dir"]
        return next((word for n, word in enumerate(words) if words[n - 3 : n] == start), None)

    def _hooks_text(self, project: Path) -> str:
        try:
            return (project / self.hooks_file).read_text("utf-8", "replace")
        except OSError:
            return ""

    def step(self, event: Record) -> Step | None:
        is_sub_agents = event.get("agent_id")
        return None if is_sub_agents else self.events.get(str(event.get("hook_event_name")))

    def compactions(self, event: Record) -> int:
        """How many the session has had, if no event tells of them."""
        return 0

    @abstractmethod
    def recognises(self, record: Record) -> bool:
        """Whether a file with this record near its start is one of this client's transcripts."""

    @abstractmethod
    def read(self, records: Iterable[Record], transcript: Transcript) -> None: ...

    @abstractmethod
    def earlier(self, project: Path) -> list[Record]:
        """For each session that was held in the project, an event that `transcript_of` takes."""

    def transcript_of(self, event: Record, place: Place) -> Transcript | None:
        """None if the client has not written one, or keeps none."""
        if not (path := Path(event.get("transcript_path") or "")).is_file():
            return None
        with path.open("rb") as file:
            return self.read_file(file, Place(str(path), place.on_problem))

    def read_file(self, lines: Iterable[bytes], place: Place) -> Transcript:
        records = json_lines(lines, lambda line: place.line(line).report("not valid JSON"))
        return self.transcript(records, place)

    def transcript(self, records: Iterable[Record], place: Place) -> Transcript:
        self.read(records, transcript := Transcript(self.name, place))
        return transcript


def home_of(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def records_of(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from json_lines(file, lambda _: None)


def is_within(folder: object, project: Path) -> bool:
    return isinstance(folder, str) and bool(folder) and Path(folder).is_relative_to(project)
