"""A session's key-value store, for the program around the agent."""

import copy
import math
from typing import Any

from context_agent.errors import ArgumentError


class AgentState:
    """JSON values under string keys."""

    def __init__(self, agent_id: str = "agent", values: dict[str, Any] | None = None) -> None:
        self.agent_id = agent_id
        self.values = values or {}
        """The dict itself, where `to_dict` gives a copy."""

    def set(self, key: str, value: Any) -> None:
        check_json("agent_state", {key: value})
        self.values[key] = copy.deepcopy(value)

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def delete(self, key: str) -> None:
        self.values.pop(key, None)

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self.values)

    def __contains__(self, key: object) -> bool:
        return key in self.values

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AgentState):
            return NotImplemented
        return (other.agent_id, other.values) == (self.agent_id, self.values)

    def __repr__(self) -> str:
        return f"AgentState(agent_id={self.agent_id!r}, {self.values!r})"


def check_json(name: str, value: Any, depth: int = 0) -> None:
    """Refuse, by its full name, whatever would not come back from JSON."""
    if depth > 100:
        raise ArgumentError(
            f"{name:.80}… cannot be saved: it is nested too deeply, or holds itself"
        )
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise ArgumentError(f"{name} cannot be saved: its key {key!r} is not a string")
            check_json(f"{name}[{key!r}]", item, depth + 1)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            check_json(f"{name}[{index}]", item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ArgumentError(f"{name} cannot be saved: {value} is not a JSON number")
    elif not isinstance(value, str | int | float | None):
        raise ArgumentError(f"{name} cannot be saved: {type(value).__name__} is not a JSON value")
