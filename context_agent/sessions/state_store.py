"""Keeping a session's state and its JSON files in step.

Only what was changed here is written, onto what is stored at that moment, so agents that share a
session add up their usage and keep each other's keys.
"""

import copy
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from context_agent.config import AgentConfig
from context_agent.errors import ContextAgentError, StoreError, warn
from context_agent.models.model import Reply, Usage
from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from context_agent.sessions.agent_state import check_json
from context_agent.sessions.session import Session
from context_agent.sessions.state import (
    ConversationState,
    DebugTrail,
    SessionState,
    TaskState,
    UsageState,
)
from context_agent.store.formats.transcript import parse_time
from context_agent.store.retries import retry_on_conflict
from context_agent.store.versions import StoreVersion

MOST_THOUGHTS = 50


class SessionStateStore:
    """One open session's `SessionState`, loaded from its JSON files and saved to them."""

    def __init__(self, session: Session, config: AgentConfig) -> None:
        self.session = session
        info = session.info()
        self.state = SessionState(
            session.id,
            ConversationState(session, config),
            TaskState(session),
            session.agent_state(),
            usage=UsageState(_usage(info.get("last_call")), _usage(info.get("usage"))),
            user_config=_typed(info.get("user_config"), dict),
            current_model=_typed(info.get("model"), str),
            last_modified=parse_time(str(info.get("last_modified"))),
        )
        self.state.conversation.thoughts = _typed(info.get("thoughts"), list)
        self._stored_values = self.state.agent_state.to_dict()
        self._stored_config = copy.deepcopy(self.state.user_config)
        self._stored_model = self.state.current_model
        self._unsaved = Usage()
        self._is_save_due = False
        self._usage_lock = ForkSafeLock()
        renew_after_fork(self._leave_usage_to_parent)
        self._version = session.store.version()
        session.store.caches.register(self._drop_text)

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

    def save_changes(self) -> None:
        if self._is_save_due or self._unsaved.calls or self._has_new_values():
            self.save()

    def save_soon(self) -> None:
        """Save what the program has set at once. Usage alone waits for `save_if_due`.

        Upkeep adds to the usage, so this spares most turns a second write.
        """
        self._is_save_due = True
        if self._has_new_values():
            self.save()

    def save_if_due(self) -> None:
        if self._is_save_due:
            warn_on_failure(self.save)

    @retry_on_conflict
    def save(self, *, with_thoughts: bool = False) -> None:
        state, self._is_save_due = self.state, False
        check_json("agent_state", state.agent_state.to_dict())
        check_json("user_config", state.user_config)
        check_json("thoughts", state.conversation.thoughts)
        known, spent = (self._stored_values, self._stored_config), Usage()
        try:
            with self.session.store.lock():
                known = self._stored_values, self._stored_config
                spent = self._write(with_thoughts)
        except StoreError:  # a database stores the writes only when the lock is released
            self._stored_values, self._stored_config = known
            with self._usage_lock:
                self._unsaved += spent
            raise

    def _has_new_values(self) -> bool:
        state = self.state
        same_values = state.agent_state.values == self._stored_values
        return not same_values or state.user_config != self._stored_config

    def _leave_usage_to_parent(self) -> None:
        """It would otherwise be counted once more by each child."""
        self._unsaved, self._is_save_due = Usage(), False

    def _write(self, with_thoughts: bool) -> Usage:
        """Returns the usage that it has added to the file."""
        state = self.state
        self._reload_values(self.session.store.version())
        if (values := state.agent_state.to_dict()) != self._stored_values:
            self.session.save_agent_state(state.agent_state)
            self._stored_values = values
        spent, config = self._unsaved, self._stored_config

        def merged(old: dict[str, Any]) -> dict[str, Any]:
            nonlocal config
            self._merge_config(old)
            config = copy.deepcopy(state.user_config)
            other_model = old.get("model") if state.current_model == self._stored_model else None
            return {
                "agent_id": state.agent_state.agent_id,
                "last_call": asdict(state.usage.last_call),
                **({"user_config": config} if config != self._stored_config else {}),
                **({"thoughts": state.conversation.thoughts} if with_thoughts else {}),
                "model": other_model or state.current_model,
                "usage": asdict(_usage(old.get("usage")) + spent),
            }

        info = self.session.update_info(merged)
        self._stored_config, self._stored_model = config, state.current_model
        state.last_modified = parse_time(info["last_modified"])
        with self._usage_lock:
            self._unsaved = _minus(self._unsaved, spent)
            state.usage.cumulative = _usage(info["usage"]) + self._unsaved
        return spent

    def reload(self, version: StoreVersion | None = None) -> None:
        """Read what was changed in the files, and drop what was cleared or erased.

        `version` is the store's, if the caller has just asked for it.
        """
        self._reload_values(version or self.session.store.version())
        self._merge_config(self.session.info())

    def _reload_values(self, version: StoreVersion) -> None:
        if version.differs(self._version, self.session.transcript.path):
            self._version = version
            self._drop_text()
        self._merge(self.session.agent_values(), self._stored_values, self.state.agent_state.values)

    def _merge_config(self, info: dict[str, Any]) -> None:
        stored = _typed(info.get("user_config"), dict)
        self._merge(stored, self._stored_config, self.state.user_config)

    def _drop_text(self) -> None:
        self.state.conversation.thoughts.clear()
        self.state.runtime.tool_calls.clear()
        self.state.debug = DebugTrail()

    def _merge(self, stored: dict[str, Any], known: dict[str, Any], live: dict[str, Any]) -> None:
        """Bring `known` up to `stored`, and `live` too but for the keys that were changed here."""
        # A secret is redacted in the file, but the program that set it still needs it.
        as_stored, missing = self.session.store.redact_json(known), object()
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


def _minus(total: Usage, part: Usage) -> Usage:
    return Usage(
        total.input_tokens - part.input_tokens,
        total.output_tokens - part.output_tokens,
        total.calls - part.calls,
        total.estimated,
    )
