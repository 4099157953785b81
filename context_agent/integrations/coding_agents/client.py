"""What an adapter says about its client: its settings, its events and its transcripts."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from context_agent.integrations.coding_agents.edits import Edit, HookEntry, is_ours
from context_agent.integrations.coding_agents.transcript import Transcript, json_lines
from context_agent.models.json_fields import Record
from context_agent.sessions.found import Place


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
    events: ClassVar[Mapping[str, Step]] = MappingProxyType(
        {
            "SessionStart": Step.START,
            "UserPromptSubmit": Step.PROMPT,
            **dict.fromkeys(["Stop", "PreCompact", "SessionEnd"], Step.STORE),
        }
    )
    approvals: ClassVar[Sequence[str]] = ()
    """What the client will ask its user, in whose place we never answer."""

    def hook_edits(self, project: Path, command: Sequence[str]) -> list[Edit]:
        # A client takes some exit statuses, such as that of a missing Python, for a veto.
        hook = {"type": "command", "command": f"{shlex.join(command)} || true"}
        return [
            HookEntry(
                project / self.hooks_file, ("hooks", event), hook | {"timeout": self.timeout(event)}
            )
            for event in self.events
        ]

    def timeout(self, event: str) -> int:
        return 60

    @abstractmethod
    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        """Registers the MCP server."""

    def is_set_up(self, project: Path) -> bool:
        try:
            return is_ours((project / self.hooks_file).read_text("utf-8", "replace"))
        except OSError:
            return False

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
            place = Place(str(path), place.on_problem)
            return self.transcript(json_lines(file, place), place)

    def transcript(self, records: Iterable[Record], place: Place) -> Transcript:
        self.read(records, transcript := Transcript(self.name, place))
        return transcript


def home_of(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def records_of(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from json_lines(file)


def is_within(folder: object, project: Path) -> bool:
    return isinstance(folder, str) and bool(folder) and Path(folder).is_relative_to(project)
