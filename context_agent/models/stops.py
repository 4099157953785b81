"""Why a model stopped before the end of its answer, in any provider's words."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from context_agent.messages import REFUSED, TRUNCATED


class EarlyStop(NamedTuple):
    """An answer that is not whole."""

    status: str
    """What marks the stored message."""
    reason: str


LENGTH = EarlyStop(TRUNCATED, "the model reached its output limit")
REFUSAL = EarlyStop(REFUSED, "the model refused to answer")
_CONTEXT = EarlyStop(TRUNCATED, "the model's context window was full")
_FILTER = EarlyStop(REFUSED, "the provider's content filter blocked the answer")
_UNFINISHED = EarlyStop(TRUNCATED, "the provider ended the answer unfinished")

_FIELDS = ("normalized_finish_reason", "finish_reason", "stop_reason", "stopReason", "done_reason")
"""Not every client sets LangChain's own field, so the providers' are read too."""
_REASONS = {
    **dict.fromkeys(["length", "max_tokens", "max_output_tokens", "model_length"], LENGTH),
    **dict.fromkeys(["context_exceeded", "model_context_window_exceeded"], _CONTEXT),
    "refusal": REFUSAL,
    **dict.fromkeys(["content_filter", "content_filtered", "guardrail_intervened"], _FILTER),
    **dict.fromkeys(["safety", "recitation", "prohibited_content", "blocklist", "spii"], _FILTER),
    **dict.fromkeys(["error", "pause_turn"], _UNFINISHED),  # whatever LangChain makes of them
}
_WHOLE = (
    r"(?:stop(?:_sequence)?|end_turn|eos(?:_token)?|completed?|tool_use|(?:tool|function)_calls?)+"
)
"""Merging a stream's chunks joins a reason that was sent twice."""


def early_stop(metadata: Mapping[str, Any]) -> EarlyStop | None:
    """What a response's metadata says of its end. None if the answer is whole."""
    feedback = metadata.get("prompt_feedback")
    if isinstance(feedback, Mapping) and feedback.get("block_reason"):
        return _FILTER  # Gemini gives no answer at all to a prompt that it blocks
    given = (str(metadata[field]) for field in _FIELDS if metadata.get(field))
    reasons = {each.lower().rpartition(".")[2] for each in given} - {"finish_reason_unspecified"}
    if known := next((stop for reason, stop in _REASONS.items() if reason in reasons), None):
        return known
    # One good reason is enough: vLLM also gives the text that it stopped at.
    is_whole = not reasons or any(re.fullmatch(_WHOLE, reason) for reason in reasons)
    return None if is_whole else _UNFINISHED
