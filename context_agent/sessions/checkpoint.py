"""The record of what an agent and its sub-agents did and found, and `checkpoint.md`."""

import re
from collections.abc import Iterable

from context_agent import messages
from context_agent.config import require_text
from context_agent.messages import output_text
from context_agent.sessions.session import Session, checksum
from context_agent.store import layout
from context_agent.store.store import body_of
from context_agent.text.display import one_line

_LONGEST_FILE = 20_000
_ENTRY = re.compile(r"^## \d{4}-.* <!-- (\w{8}) -->\n((?:(?!## ).*\n)*)", re.MULTILINE)


class Checkpointer:
    """Collects actions, and lists them under the agent that took each."""

    def __init__(self) -> None:
        self._actions: dict[str, list[str]] = {}

    def record_action(self, agent_name: str, action: str, details: Iterable[str] = ()) -> None:
        require_text("agent_name", agent_name)
        require_text("action", action)
        listed = [details] if isinstance(details, str) else details or ()
        lines = self._actions.setdefault(one_line(agent_name), [])
        lines += [f"- {one_line(action)}", *(f"  - {one_line(str(each))}" for each in listed)]

    def generate_checkpoint(self) -> str:
        return "\n\n".join(
            f"### What {agent} did\n\n" + "\n".join(lines) for agent, lines in self._actions.items()
        )


class ContextAggregator:
    """Collects what sub-agents found, for the agent that sent them."""

    def __init__(self) -> None:
        self._findings: dict[str, list[str]] = {}

    def add_context(self, agent_id: str, context: object) -> None:
        require_text("agent_id", agent_id)
        findings = self._findings.setdefault(one_line(agent_id), [])
        if (text := output_text(context).strip()) not in findings:
            findings.append(text)

    def get_summary(self) -> str:
        """The findings, quoted, so that none can pose as another's."""
        return "\n\n".join(
            f"### What {agent} found\n\n" + "\n\n".join(map(_quoted, findings))
            for agent, findings in self._findings.items()
        )


def add_checkpoint(session: Session, text: str) -> None:
    """Add a dated entry. The oldest entries make room, but for those that were edited by hand."""
    text = session.store.redact(text)
    now = messages.now().astimezone(session.store.zone)
    entry = f"## {now:%Y-%m-%d %H:%M %Z} <!-- {checksum(text)} -->\n\n{text}\n"

    def add(present: str) -> str:
        if present.rstrip().endswith(text):
            return present
        present = f"{present.rstrip()}\n\n"
        excess = len(present) + len(entry) - _LONGEST_FILE

        def drop(old: re.Match[str]) -> str:
            nonlocal excess
            if excess <= 0 or old[1] != checksum(old[2]):
                return old[0]
            excess -= len(old[0])
            return ""

        return _ENTRY.sub(drop, present) + entry

    session.store.edit(session.path(layout.CHECKPOINT), add)


def read_checkpoint(session: Session) -> str:
    text = session.store.read(session.path(layout.CHECKPOINT)).text
    return re.sub(r" <!-- \w{8} -->", "", body_of(text))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines() or ["(nothing)"])
