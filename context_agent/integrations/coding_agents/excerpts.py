"""Turns in few words. A reply comes only with the user's answer to it, and each gap is marked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from context_agent.integrations.coding_agents.packing import size
from context_agent.integrations.coding_agents.turns import Turn
from context_agent.recall.hits import Hit
from context_agent.recall.passages import best_passage
from context_agent.text.display import counted
from context_agent.text.tokens import cut_middle

MOST_CHARS, PROMPT_CHARS, _REPLY_CHARS = 1400, 200, 350


def fitting(turns: Sequence[Turn], wanted: Sequence[Turn], about: str, room: int) -> list[Hit]:
    """The first prompt, and the `wanted` turns up to the first that does not fit."""
    shown = [shortened(turns[0].prompt, about)]
    for turn in wanted:
        answer = [each.prompt for each in turns[turns.index(turn) + 1 :][:1]]
        said = filter(None, [turn.prompt, turn.reply, *answer])
        more = [*shown, *(shortened(hit, about) for hit in said)]
        if size(text_of(more, turns)) > room:
            break
        shown = more
    return shown


def shortened(said: Hit, about: str) -> Hit:
    """With nothing to look for, both ends stay: a report closes with what is still open."""
    length = PROMPT_CHARS if said.role == "user" else _REPLY_CHARS
    if about:
        return replace(said, text=best_passage(said.text, about, length))
    return replace(said, text=cut_middle(said.text, length * 3 // 2))


def text_of(shown: Sequence[Hit], turns: Sequence[Turn]) -> str:
    """In the order said, under its day and its place."""
    by_position = {hit.position: hit for hit in shown}
    lines = [f"[{shown[0].day}, {shown[0].place}]"]
    said = (hit.position for turn in turns for hit in (turn.prompt, turn.reply) if hit)
    for is_shown, run in groupby(said, by_position.__contains__):
        if is_shown:
            lines += (line_of(by_position[position]) for position in run)
        else:
            lines.append(f"[… {counted(len(list(run)), 'message')}]")
    return "\n".join(lines)


def line_of(said: Hit) -> str:
    return f"{said.role}: {' '.join(said.text.split())}"
