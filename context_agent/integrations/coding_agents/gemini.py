"""Gemini CLI's settings, events and transcripts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from types import MappingProxyType

from context_agent.integrations.coding_agents.client import Client, Step, home_of, is_within
from context_agent.integrations.coding_agents.edits import SERVER_NAME, Edit, ServerEntry
from context_agent.integrations.coding_agents.transcript import Transcript, dig, objects_in, text_in
from context_agent.models.json_fields import Record, label
from context_agent.patterns import lazy_pattern

_SUMMARY = lazy_pattern(r"\A\s*<state_snapshot>|</state_snapshot>[\s`]*\Z")
_SUMMARY_RECORD = lazy_pattern(rb'": ?"<state_snapshot>|</state_snapshot>(?:\\n|`)*"')
_AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"


class Gemini(Client):
    name, title = "gemini", "Gemini CLI"
    hooks_file = ".gemini/settings.json"
    # Text from `SessionStart` would make a headless prompt vanish on resume.
    events = MappingProxyType(
        {"BeforeAgent": Step.PROMPT, "AfterAgent": Step.STORE, "SessionEnd": Step.STORE}
    )
    approvals = (
        "whether you trust this folder, if it has not asked yet. It warns once of the new hooks.",
        "before it uses one of the memory's tools. Run headless, it does not offer them.",
    )

    def timeout(self, event: str) -> int:
        return 60_000

    def server_edit(self, project: Path, command: Sequence[str]) -> Edit:
        server = {"command": command[0], "args": list(command[1:])}
        return ServerEntry(project / self.hooks_file, ("mcpServers", SERVER_NAME), server)

    def compactions(self, event: Record) -> int:
        """`PreCompress` is no sign of one, as it comes before every call of the model."""
        if not (path := Path(event.get("transcript_path") or "")).is_file():
            return 0
        with path.open("rb") as lines:
            return sum(
                b"state_snapshot>" in line and bool(_SUMMARY_RECORD.search(line)) for line in lines
            )

    def recognises(self, record: Record) -> bool:
        return "sessionId" in record and bool({"projectHash", "kind", "startTime"} & {*record})

    def read(self, records: Iterable[Record], transcript: Transcript) -> None:
        log = _Log()
        for record in records:
            if self.recognises(record):
                transcript.session_id = label(record, "sessionId")
                transcript.is_sub_agent = record.get("kind") == "subagent"
            log.apply(record)
        for key, message in log.messages.items():
            text, time = message["text"], transcript.place.time(message, "timestamp")
            if message["type"] == "user" and text and not _SUMMARY.search(text):
                transcript.prompt((key, time), text, time)
            elif message["type"] == "gemini" and text != _AFTER_A_SUMMARY:
                transcript.reply(text, time)
                for name, arguments in message["calls"]:
                    transcript.call(name, arguments, time)

    def earlier(self, project: Path) -> list[Record]:
        roots = home_of("GEMINI_CLI_HOME", "").glob(".gemini/tmp/*/.project_root")
        return [
            {"transcript_path": str(path)}
            for root in roots
            if is_within(root.read_text("utf-8", "replace").strip(), project)
            for path in sorted(root.parent.glob("chats/session-*.jsonl"))
        ]


class _Log:
    """A transcript is a log of changes to a list of messages.

    What a patch removes was still said, so it stays. Only a rewind takes words back.
    """

    def __init__(self) -> None:
        self.messages: dict[str, Record] = {}
        self._in_a_row: list[str] = []

    def apply(self, record: Record) -> None:
        if "type" in record:
            self._put(record)
            return
        if "$patch" in record:
            self._drop_copies()
        self._in_a_row = []
        for message in objects_in(record.get("messages") or dig(record, "$set", "messages")):
            if label(message, "id") not in self.messages:
                self._put(message)
        for update in objects_in(dig(record, "$patch", "updates")):
            known = self.messages.get(label(update, "id"))
            if known and known["type"] == "gemini":
                known["text"] = text_in(update.get("content"), "") or known["text"]
        if (first := label(record, "$rewindTo")) and first in self.messages:
            while self.messages.popitem()[0] != first:
                pass

    def _put(self, message: Record) -> None:
        content = message.get("displayContent") or message.get("content")
        calls = objects_in(message.get("toolCalls"))
        self._in_a_row.append(key := label(message, "id", "timestamp"))
        self.messages[key] = {
            "type": message.get("type"),
            "timestamp": message.get("timestamp"),
            "text": text_in(content, "" if message.get("type") == "gemini" else "\n"),
            "calls": [(call.get("name"), call.get("args")) for call in calls],
        }

    def _drop_copies(self) -> None:
        """A compaction writes its summary, the latest messages again with new ids, and a patch."""
        texts = [self.messages[key]["text"] for key in self._in_a_row]
        start = next((n for n, text in enumerate(texts) if _SUMMARY.search(text)), len(texts))
        for key in self._in_a_row[start:]:
            self.messages.pop(key, None)
