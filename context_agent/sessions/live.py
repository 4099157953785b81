"""A session that a program has open, and keeping its state and its JSON files in step.

Only what was changed here is written, onto what is stored at that moment, so agents that share a
session add up their usage and keep each other's keys.
"""

import copy
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from context_agent.config import AgentConfig
from context_agent.errors import ContextAgentError, warn
from context_agent.models.model import Reply, Usage
from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from context_agent.sessions.agent_state import AgentState, check_json
from context_agent.sessions.session import Session
from context_agent.sessions.state import (
    ConversationState,
    DebugTrail,
    SessionState,
    Status,
    UsageState,
)
from context_agent.store.formats.transcript import parse_time
from context_agent.store.retries import retry_on_conflict
from context_agent.store.store import Store
from context_agent.store.versions import StoreVersion

MOST_THOUGHTS = 50


class LiveSession(Session):
    """A session with its `SessionState`. Making one writes nothing."""

    def __init__(self, store: Store, folder: str, config: AgentConfig) -> None:
        super().__init__(store, folder)
        info = self.info()
        self.state = state = SessionState(
            self.id,
            ConversationState(self, config),
            agent_state=self.agent_state(),
            usage=UsageState(_usage(info.get("last_call")), _usage(info.get("usage"))),
            user_config=_typed(info.get("user_config"), dict),
            current_model=_typed(info.get("model"), str),
            status=Status.CONFIGURED,
            last_modified=parse_time(str(info.get("last_modified"))),
        )
        state.conversation.thoughts = _typed(info.get("thoughts"), list)
        self._stored_values = state.agent_state.to_dict()
        self._stored_config = copy.deepcopy(state.user_config)
        self._stored_model = state.current_model
        self._unsaved = Usage()
        self._is_save_due = False
        self._usage_lock = ForkSafeLock()
        renew_after_fork(self._leave_usage_to_parent)
        self._version = store.version()
        store.caches.register(self._drop_text)

    def add_reply(self, reply: Reply) -> None:
        self.state.usage.last_call = used = reply.usage or Usage()
        self.add_usage(used)
        thoughts = self.state.conversation.thoughts
        thoughts[:] = [*thoughts, *reply.thoughts][-MOST_THOUGHTS:]
        calls = ", ".join(call.name for call in reply.tool_calls) or "none"
        self.state.debug.add(f"Answered: {used.total_tokens} tokens; tool calls: {calls}")

    def add_usage(self, usage: Usage) -> None:
        with self._usage_lock:
            self._unsaved += usage
            self.state.usage.cumulative += usage

    def update_info(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """Every write takes the usage along, so most turns need none for that alone."""
        state, model = self.state, self.state.current_model
        with self._usage_lock:
            spent, self._unsaved = self._unsaved, Usage()

        def with_usage(old: dict[str, Any]) -> dict[str, Any]:
            other_model = old.get("model") if model == self._stored_model else None
            return change(old) | {
                "agent_id": state.agent_state.agent_id,
                "last_call": asdict(state.usage.last_call),
                "model": other_model or model,
                "usage": asdict(_usage(old.get("usage")) + spent),
            }

        try:
            info = super().update_info(with_usage)
        except ContextAgentError:
            with self._usage_lock:
                self._unsaved += spent
            raise
        self._stored_model, self._is_save_due = model, False
        state.last_modified = parse_time(info["last_modified"])
        with self._usage_lock:
            state.usage.cumulative = _usage(info["usage"]) + self._unsaved
        return info

    def save_soon(self) -> None:
        """Save what the program has set at once. The rest can wait for the end of upkeep."""
        self._is_save_due = True
        if self._has_new_values():
            warn_on_failure(self.save)

    def save_if_due(self) -> None:
        """Not if the turn's messages could not be stored, or it would wait for the store again."""
        if self._is_save_due:
            warn_on_failure(self.save)

    def save_changes(self) -> None:
        if self._is_save_due or self._unsaved.calls or self._has_new_values():
            warn_on_failure(self.save)

    @retry_on_conflict
    def save(self, *, with_thoughts: bool = False) -> None:
        """What counts as stored changes only after the lock, as a database commits then."""
        state, config = self.state, self._stored_config
        check_json("agent_state", state.agent_state.values)
        check_json("user_config", state.user_config)
        check_json("thoughts", state.conversation.thoughts)
        if state.agent_state.values != self._stored_values:
            with self.store.lock():
                self.reload()
                values = state.agent_state.to_dict()
                self.save_agent_state(AgentState(state.agent_state.agent_id, values))
            self._stored_values = values

        def own_fields(_: dict[str, Any]) -> dict[str, Any]:
            nonlocal config
            self.reload()
            config = copy.deepcopy(state.user_config)
            fields = {"thoughts": state.conversation.thoughts} if with_thoughts else {}
            return fields if config == self._stored_config else {**fields, "user_config": config}

        self.update_info(own_fields)
        self._stored_config = config

    def reload(self, version: StoreVersion | None = None) -> None:
        """Read what was changed in the files, and drop what was cleared or erased.

        `version` is the store's, if the caller has just asked for it.
        """
        version = version or self.store.version()
        if version.differs(self._version, self.transcript.path):
            self._version = version
            self._drop_text()
        self._merge(self.agent_values(), self._stored_values, self.state.agent_state.values)
        config = _typed(self.info().get("user_config"), dict)
        self._merge(config, self._stored_config, self.state.user_config)

    def _has_new_values(self) -> bool:
        same_values = self.state.agent_state.values == self._stored_values
        return not same_values or self.state.user_config != self._stored_config

    def _leave_usage_to_parent(self) -> None:
        """It would otherwise be counted once more by each child."""
        self._unsaved, self._is_save_due = Usage(), False

    def _drop_text(self) -> None:
        self.state.conversation.thoughts.clear()
        self.state.runtime.tool_calls.clear()
        self.state.debug = DebugTrail()

    def _merge(self, stored: dict[str, Any], known: dict[str, Any], live: dict[str, Any]) -> None:
        """Bring `known` up to `stored`, and `live` too but for the keys that were changed here."""
        # A secret is redacted in the file, but the program that set it still needs it.
        as_stored, missing = self.store.redact_json(known), object()
        for key in stored.keys() | known.keys():
            old, new = known.get(key, missing), stored.get(key, missing)
            if new in (old, as_stored.get(key, missing)):
                continue
            for target in (known, live) if live.get(key, missing) == old else (known,):
                if new is missing:
                    del target[key]
                else:
                    target[key] = copy.deepcopy(new)


def warn_on_failure(step: Callable[[], None]) -> None:
    """Read or save the state, which is not worth failing a turn for."""
    try:
        step()
    except ContextAgentError as error:
        warn(f"the session's state could not be read or saved: {error}")


def _typed(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _usage(saved: Any) -> Usage:
    fields = _typed(saved, dict)
    given, written, calls = (
        _typed(fields.get(name), int) for name in ("input_tokens", "output_tokens", "calls")
    )
    return Usage(given, written, calls, bool(fields.get("estimated")))
