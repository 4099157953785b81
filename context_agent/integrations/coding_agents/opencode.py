"""OpenCode's settings and sessions. It has no hooks, so `opencode.js` makes events for us."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from context_agent.errors import ArgumentError
from context_agent.integrations.coding_agents.client import Client, Step, home_of, is_within
from context_agent.integrations.coding_agents.edits import SERVER_NAME, Edit, ServerEntry, WholeFile
from context_agent.integrations.coding_agents.transcript import Transcript, dig, objects_in, text_in
from context_agent.models.json_fields import Record
from context_agent.sessions.found import Place

if TYPE_CHECKING:
    from sqlite3 import Connection


class OpenCode(Client):
    name, title = "opencode", "OpenCode"
    hooks_file = ".opencode/plugins/context-agent.js"
    events = MappingProxyType(
        {
            "chat.message": Step.PROMPT,
            "session.idle": Step.STORE,
            "session.compacted": Step.COMPACTED,
        }
    )

    def hook_edits(self, project: Path, command: Sequence[str]) -> list[Edit]:
        plugin = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        text = plugin.replace("COMMAND = []", f"COMMAND = {json.dumps(command)}")
        return [WholeFile(project / self.hooks_file, text)]

    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        server = {"type": "local", "command": list(command)}
        return ServerEntry(project / ".opencode/opencode.json", ("mcp", SERVER_NAME), server)

    def recognises(self, record: Record) -> bool:
        """What `opencode export` prints."""
        return str(dig(record, "info", "id")).startswith("ses") and "messages" in record

    def read(self, records: Iterable[Record], transcript: Transcript) -> None:
        for session in records:
            transcript.session_id = str(dig(session, "info", "id"))
            transcript.is_sub_agent = bool(dig(session, "info", "parentID"))
            for message in session.get("messages") or ():
                if isinstance(info := dig(message, "info"), dict):
                    _read_message(info, objects_in(message.get("parts")), transcript)

    def earlier(self, project: Path) -> list[Record]:
        sessions = sessions_in(_database()) if _database().is_file() else []
        return [session for session in sessions if is_within(session["cwd"], project)]

    def transcript_of(self, event: Record, place: Place) -> Transcript | None:
        if "session" in event:  # from the plug-in, which has asked OpenCode itself
            return self.transcript([event["session"]], place)
        if not (path := Path(event.get("transcript_path") or _database())).is_file():
            return None
        with _opened(path) as database:
            key = event["session_id"]
            session = {"info": {"id": key}, "messages": _messages(database, key)}
            return self.transcript([session], place)


def sessions_in(path: Path) -> list[Record]:
    """Oldest first, so that a fork comes after its original. The ids count down."""
    with _opened(path) as database:
        rows = database.execute("select id, directory from session where parent_id is null")
        found = sorted(rows, reverse=True)
    return [{"session_id": key, "cwd": cwd, "transcript_path": str(path)} for key, cwd in found]


def _read_message(info: Record, parts: list[Record], transcript: Transcript) -> None:
    created = dig(info, "time", "created")
    time = transcript.place.time({"created": created}, "created")
    text = text_in(list(filter(_is_said, parts)))
    if info.get("role") == "user" and text:
        transcript.prompt(created, _unquoted(text), time)  # a fork has new ids, and the same times
    elif info.get("role") == "assistant" and not info.get("summary"):
        transcript.reply(text, time)
        for part in parts:
            transcript.call(part.get("tool"), dig(part, "state", "input"), time)


def _is_said(part: Record) -> bool:
    is_streaming = part.get("time") and not dig(part, "time", "end")
    is_left_out = part.get("synthetic") or part.get("ignored") or is_streaming
    return part.get("type") == "text" and not is_left_out


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around an argument that has spaces."""
    quoted = re.fullmatch(r'"((?:[^"\\]|\\"?+)*+)"', text)
    return quoted[1].replace('\\"', '"') if quoted else text


def _database() -> Path:
    return home_of("XDG_DATA_HOME", ".local/share") / "opencode/opencode.db"


@contextmanager
def _opened(path: Path) -> Iterator["Connection"]:
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise ArgumentError(f"{path} cannot be read as OpenCode's database: {error}") from error


def _messages(database: "Connection", session_id: str) -> Iterator[Record]:
    """As in an export. A damaged row costs only itself."""
    messages = (
        "select id, time_created, data from message where session_id = ? and json_valid(data)"
    )
    parts = "select data from part where message_id = ? and json_valid(data) order by id"
    for key, created, data in database.execute(f"{messages} order by 2, 1", [session_id]):
        yield {
            "info": {"time": {"created": created}} | json.loads(data),
            "parts": [json.loads(part) for (part,) in database.execute(parts, [key])],
        }
