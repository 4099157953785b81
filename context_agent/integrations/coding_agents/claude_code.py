"""Claude Code's settings, events and transcripts."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from context_agent.integrations.coding_agents.client import Client, home_of, is_within, records_of
from context_agent.integrations.coding_agents.edits import SERVER_NAME, Edit, ServerEntry
from context_agent.integrations.coding_agents.transcript import Transcript, dig, objects_in, text_in
from context_agent.models.json_fields import Record, label

_NOT_SAID = "isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage"
_MODELS_PLAN = "Implement the following plan:"
_COMMAND = r"(?s)<command-name>([^<]*)</command-name>.*?<command-args>(.+)</command-args>"
_LONGEST_SLUG = 200


class ClaudeCode(Client):
    name, title = "claude-code", "Claude Code"
    hooks_file = ".claude/settings.local.json"
    approvals = (
        "whether you trust this folder, if it has not asked yet. No hook runs until you do.",
        "before it first uses each of the memory's tools.",
    )

    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        """In the "local" scope, as the project's `.mcp.json` is meant to be committed."""
        keys = "projects", project.as_posix(), "mcpServers", SERVER_NAME
        server = {"type": "stdio", "command": command[0], "args": list(command[1:])}
        return ServerEntry(home_of("CLAUDE_CONFIG_DIR", "") / ".claude.json", keys, server)

    def recognises(self, record: Record) -> bool:
        return (
            "sessionId" in record and "type" in record and bool({"uuid", "operation"} & {*record})
        )

    def read(self, records: Iterable[Record], transcript: Transcript) -> None:
        for record in records:
            transcript.session_id = label(record, "sessionId") or transcript.session_id
            if not any(map(record.get, _NOT_SAID)):
                _read_record(record, transcript)

    def earlier(self, project: Path) -> list[Record]:
        slug = re.sub("[^A-Za-z0-9]", "-", str(project))[:_LONGEST_SLUG]
        paths = home_of("CLAUDE_CONFIG_DIR", ".claude").glob(f"projects/{slug}*/*.jsonl")
        return [
            {"transcript_path": str(path)}
            for path in sorted(paths, key=lambda path: path.stat().st_mtime)
            if is_within(next((r["cwd"] for r in records_of(path) if "cwd" in r), None), project)
        ]


def _read_record(record: Record, transcript: Transcript) -> None:
    content, time = dig(record, "message", "content"), transcript.place.time(record, "timestamp")
    blocks, origin = objects_in(content), dig(record, "origin", "kind")
    if record.get("type") == "assistant":
        if dig(record, "message", "model") != "<synthetic>":
            transcript.reply(text_in(content), time)
        for block in blocks:
            transcript.call(block.get("name"), block.get("input"), time)
        return
    if dig(attachment := record.get("attachment"), "type") == "queued_command":  # typed in mid-turn
        content, origin = dig(attachment, "prompt"), dig(attachment, "origin", "kind") or origin
    elif record.get("type") != "user" or any(b.get("type") == "tool_result" for b in blocks):
        return
    if origin in (None, "human") and not (text := text_in(content)).startswith(_MODELS_PLAN):
        if text.startswith("<command-") and (typed := re.search(_COMMAND, text)):
            text = " ".join(typed.groups())  # a slash command's arguments are a person's words
        transcript.prompt(record.get("uuid") or time, text, time)
