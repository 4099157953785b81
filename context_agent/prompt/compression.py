"""Shortening a tool's output for a prompt. The transcript keeps the whole of it."""

from dataclasses import dataclass
from typing import Literal

from context_agent.config import require, require_count
from context_agent.messages import output_text
from context_agent.text.tokens import cut_middle


@dataclass(frozen=True)
class ToolOutputCompressor:
    """Cuts a tool's output to `max_length` characters."""

    max_length: int = 2000
    summary_type: Literal["truncate", "first_last"] = "first_last"
    """Whether to keep the start alone, or both ends."""

    def __post_init__(self) -> None:
        require_count("max_length", self.max_length)
        is_known = self.summary_type in ("truncate", "first_last")
        require("summary_type", self.summary_type, is_known, '"truncate" or "first_last"')

    def compress(self, tool_name: str, output: object) -> str:
        """At most `max_length` characters, which say how much was cut."""
        return cut_middle(
            output_text(output), self.max_length, keep_end=self.summary_type == "first_last"
        )
