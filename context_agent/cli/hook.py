"""`context-agent hook CLIENT`: answer one event of a coding agent, and never get in its way.

Whatever happens, the exit status is 0 and stdout holds nothing but an answer. A failure goes to
stderr and to the log that `doctor` reads.
"""

import argparse
import json
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from context_agent.cli.parser import Parser
from context_agent.cli.projects import project_around, store_of
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import report, without_credentials
from context_agent.errors import ArgumentError, ContextAgentError, ContextAgentWarning, describe
from context_agent.integrations.coding_agents.client import Step
from context_agent.integrations.coding_agents.clients import CLIENTS
from context_agent.integrations.coding_agents.edits import MODULE
from context_agent.integrations.coding_agents.state import ANY_EVENT, HookState
from context_agent.text.display import snippet

INSIDE_A_HOOK = "CONTEXT_AGENT_INSIDE_HOOK"
"""Set for whatever a hook starts. Should that run a client, the client's hooks do nothing."""

_PROMPT_SECONDS, _OTHER_SECONDS = 15, 50


def hook(parser: Parser) -> int:
    parser.add_argument("client", choices=CLIENTS)
    parser.add_argument("--take-notes", nargs="+", help=argparse.SUPPRESS)
    parser.epilog = "`context-agent setup` has a client run this, with an event on stdin."
    arguments = parser.read()
    if arguments.take_notes or not os.environ.get(INSIDE_A_HOOK):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("default", ContextAgentWarning)
            call = _Call(arguments)
            try:
                call.answer()
            except Exception as error:  # noqa: BLE001  (logged, as the client must go on)
                call.log(str(error) if isinstance(error, ContextAgentError) else describe(error))
            else:
                ours = [str(w.message) for w in warned if w.category is ContextAgentWarning]
                call.log("; ".join(ours))
    return 0


class _Call:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._client = arguments, CLIENTS[arguments.client]
        self._event_name = ANY_EVENT
        self._project: Path | None = None

    def answer(self) -> None:
        with suppress(OSError):
            self._project = project_around(Path.cwd(), self._client.is_set_up)
        if self._arguments.take_notes and self._project:
            self._event_name = "note taking"
            self._load_settings(self._project)
            self._take_notes(self._arguments.take_notes[0], self._arguments.take_notes[1:])
            return
        event = _read_event()
        project = project_around(Path(event.get("cwd") or ""), self._client.is_set_up)
        step = self._client.step(event)
        self._project = project if step else None
        if project and step:
            self._event_name = event["hook_event_name"]
            if text := self._handle(project, step, event):
                output = {"hookEventName": self._event_name, "additionalContext": text}
                print(json.dumps({"hookSpecificOutput": output}))

    def log(self, failure: str) -> None:
        if failure := snippet(without_credentials(failure), 400):
            report("hook", failure)
        with suppress(OSError, ContextAgentError):
            if self._project:
                HookState(self._project, self._client.name).log(self._event_name, failure)

    def _load_settings(self, project: Path) -> None:
        """The store is never the environment's, which Codex keeps from its first start."""
        self._store = self._arguments.dir or store_of(project)
        self._settings = load_settings(argparse.Namespace(dir=self._store))
        # Loading an encoder would take many times as long as all the rest.
        self._config = replace(self._settings.agent_config(enable_skills=False), embeddings=None)

    def _handle(self, project: Path, step: Step, event: dict[str, Any]) -> str:
        from context_agent.context.shared_memory import SharedMemory
        from context_agent.integrations.coding_agents.hook import Hook

        self._load_settings(project)
        seconds = _PROMPT_SECONDS if step is Step.PROMPT else _OTHER_SECONDS
        (watchdog := threading.Timer(seconds, self._give_up, [step, seconds])).start()
        try:
            with SharedMemory.configured(self._store, self._config) as memory:
                return Hook(self._client, project, memory, self._take_notes).handle(step, event)
        finally:
            watchdog.cancel()

    def _take_notes(self, session: str, prompts: Sequence[str]) -> None:
        from context_agent.integrations.coding_agents.note_taking import take_notes

        if (model := self._settings.upkeep_model) and not self._arguments.take_notes:
            self._detach("hook", self._client.name, "--take-notes", session, *prompts)
            return
        try:
            take_notes(self._store, session, prompts, replace(self._config, upkeep_llm=model))
        except ContextAgentError:  # such as a missing key, which a cue does not need
            take_notes(self._store, session, prompts, self._config)
            raise

    def _give_up(self, step: Step, seconds: int) -> None:
        try:
            self.log(f"it was given up after {seconds} seconds")
            if step is not Step.STORE:  # the index may need building, which no hook has time for
                self._detach("index", "--embeddings", "none")
        finally:
            os._exit(0)

    def _detach(self, *arguments: str) -> None:
        from subprocess import DEVNULL, Popen

        Popen(
            [sys.executable, *MODULE, *arguments, "--dir", self._store],
            cwd=self._project,
            env=os.environ | {INSIDE_A_HOOK: "1"},
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )


def _read_event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise ArgumentError(f"its input is not JSON: {error}") from error
    if not isinstance(event, dict) or not event.get("session_id"):
        raise ArgumentError("its input is no event with a session_id")
    return event
