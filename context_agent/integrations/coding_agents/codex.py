"""Codex's settings, events and transcripts."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from context_agent.integrations.coding_agents.client import Client, home_of, is_within, records_of
from context_agent.integrations.coding_agents.edits import SERVER_NAME, Edit, TomlTable
from context_agent.integrations.coding_agents.transcript import Transcript, dig, text_in
from context_agent.models.json_fields import Record, label


class Codex(Client):
    name, title = "codex", "Codex"
    hooks_file = ".codex/hooks.json"
    approvals = (
        "whether you trust this project, and then to approve the new hooks: at its next start in "
        "a terminal, or under /hooks. Until you do, it skips them in silence.",
        "before it uses a tool that changes the memory.",
    )

    def timeout(self, event: str) -> int:
        return 3 if event == "SessionEnd" else 60  # 3 is its most

    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        server = {"command": command[0], "args": list(command[1:])}
        return TomlTable(project / ".codex/config.toml", ("mcp_servers", SERVER_NAME), server)

    def recognises(self, record: Record) -> bool:
        return record.get("type") == "session_meta" and "payload" in record

    def read(self, records: Iterable[Record], transcript: Transcript) -> None:
        for number, record in enumerate(records):
            kind, payload = record.get("type"), record.get("payload")
            time = transcript.place.time(record, "timestamp")
            if not isinstance(payload, dict):
                continue
            if kind == "session_meta" and not transcript.session_id:
                transcript.session_id = label(payload, "id")
                transcript.is_sub_agent = bool(dig(payload, "source", "subagent"))
            elif kind == "event_msg":
                said = dig(payload, "item", "type") or payload.get("type")
                text = text_in(dig(payload, "item", "content") or payload.get("message"))
                if payload.get("type") == "item_started":
                    continue
                if said in ("UserMessage", "user_message"):
                    transcript.prompt((transcript.session_id, number), text, time)
                elif said in ("AgentMessage", "agent_message"):
                    transcript.reply(text, time)
                elif said == "CommandExecution":
                    transcript.call("shell", _command(dig(payload, "item", "command")), time)
            elif kind == "response_item":
                for name, arguments in _calls(payload):
                    transcript.call(name, arguments, time)

    def earlier(self, project: Path) -> list[Record]:
        paths = home_of("CODEX_HOME", ".codex").glob("*sessions/**/rollout-*.jsonl")
        return [
            {"transcript_path": str(path)}
            for path in sorted(paths)
            if is_within(dig(next(records_of(path), None), "payload", "cwd"), project)
        ]


def _calls(item: Record) -> Iterator[tuple[str, Record]]:
    """Older transcripts have a command only here. The same call twice in a turn is kept once."""
    given = text_in(item.get("arguments") or item.get("input"))
    if paths := re.findall(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)", given):
        yield from (("apply_patch", {"path": path}) for path in paths)
    elif item.get("type") == "function_call":
        with suppress(ValueError, RecursionError):
            arguments = json.loads(given)
            command = dig(arguments, "cmd") or dig(arguments, "command")
            yield ("shell", _command(command)) if command else (label(item, "name"), arguments)


def _command(command: object) -> Record:
    if isinstance(command, list):
        words = command[2:] if command[1:2] in (["-lc"], ["-c"]) else command
        command = " ".join(map(str, words))
    return {"command": command}
