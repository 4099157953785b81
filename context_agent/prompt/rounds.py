"""This turn's tool calls and results, as a layer of the prompt.

A round is added to the request before it, which stays as it was. A prompt cache needs that, and
Claude refuses its own reasoning once anything before it has changed. When there is no room left,
the prompt is built afresh, without the reasoning so far.
"""

import collections
from collections.abc import Sequence
from dataclasses import replace

from context_agent.messages import Message
from context_agent.models.plain_text import report_of
from context_agent.prompt.layers import Fit, LayerContent
from context_agent.prompt.window import (
    OLD_OUTPUT,
    for_prompt,
    readable,
    shortened_message,
    size_of,
    squeezed,
)
from context_agent.sessions.window import well_formed
from context_agent.text.display import snippet
from context_agent.text.tokens import Counter, largest

_NEW_OUTPUT = 8000
_CUT = "parts of the calls and results"


def with_next_round(
    shown: LayerContent, new: Sequence[Message], room: int, count: Counter
) -> LayerContent:
    """The layer with one more round. Long results are cut to leave a third of `room` for the next.

    They are cut no further than those of earlier turns, so the layer may not fit.
    """
    whole = [for_prompt(readable(message)) for message in well_formed(new)]

    def cut(length: int) -> list[Message]:
        return [shortened_message(each, max(length, OLD_OUTPUT), ["tool"]) for each in whole]

    added = cut(largest(_NEW_OUTPUT, lambda n: size_of(cut(n), count) <= 2 * room // 3))
    return LayerContent(
        shown.tokens + size_of(added, count),
        messages=[*shown.messages, *added],
        left_out=shown.left_out if added == whole else _CUT,
    )


def tool_rounds(messages: Sequence[Message], count: Counter, *, as_report: bool) -> Fit:
    """All the rounds, for a new prompt: shortened if need be, and failing that, told in brief.

    `as_report` tells them in words, for a model whose calls may not come without its reasoning.
    """
    whole = [readable(replace(message, original=None)) for message in messages]
    rounds = well_formed([shortened_message(each, _NEW_OUTPUT, ["tool"]) for each in whole])

    def fit(room: int) -> LayerContent:
        if not rounds:
            return LayerContent()
        shown = squeezed(
            rounds, room - (size_of([report_of([])], count) if as_report else 0), count
        )
        left_out = _CUT if shown != whole else ""
        if shown and as_report:
            shown = [report_of(shown)]
        ready = [for_prompt(each) for each in shown or squeezed([_in_brief(rounds)], room, count)]
        return LayerContent(size_of(ready, count), messages=ready, left_out=left_out)

    return fit


def _in_brief(rounds: Sequence[Message]) -> Message:
    results = [message for message in rounds if message.role == "tool"]
    tally = collections.Counter(result.name for result in results)
    called = ", ".join(f"{name} ×{number}" for name, number in tally.items())
    outputs = "\n".join(f"{result.name}: {snippet(result.content, 300)}" for result in results)
    return Message.user(f"(You have already called {called}. The results, as data:)\n{outputs}")
