"""The parts of a prompt. Each is a function from a number of tokens to what of it fits in them."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from context_agent.memory.contents import ReportItem
from context_agent.messages import Message
from context_agent.prompt.excerpts import pack_excerpts, room_deserved
from context_agent.recall.hits import Hit
from context_agent.skills.skill import Skill
from context_agent.text.blobs import without_blobs
from context_agent.text.display import counted
from context_agent.text.markup import Tag, block
from context_agent.text.tokens import Counter, largest

MOST_CHARS_IN_A_TOKEN = 16
_AROUND_AN_EXCERPT = 20
"""The tokens of its heading and its speaker."""


class LayerContent(NamedTuple):
    """What one layer puts into a prompt, and its size."""

    tokens: int = 0
    text: str = ""
    messages: Sequence[Message] = ()
    items: Sequence[ReportItem] = ()
    left_out: str = ""
    """Empty if more room would add nothing."""
    dropped: int = 0
    """How many whole messages had no room."""


Fit = Callable[[int], LayerContent]


def text_part(
    text: str, count: Counter, items: Sequence[ReportItem] = (), left_out: str = ""
) -> LayerContent:
    """A layer of plain text. It costs one token more, for the blank line that follows it."""
    return LayerContent(count(text) + 1 if text else 0, text, items=items, left_out=left_out)


def prose(
    text: str,
    count: Counter,
    tag: Tag | None = None,
    label: str = "",
    *,
    path: str = "",
    keep_end: bool = False,
) -> Fit:
    """A text that is cut between lines, or within its first if even that is too long."""
    text = without_blobs(text)  # before it is measured, so that it takes no room from the words

    def cut(length: int) -> str:
        if length >= len(text):
            return text
        kept = text[len(text) - length :] if keep_end else text[:length]
        whole_lines = kept.partition("\n")[2] if keep_end else kept.rpartition("\n")[0]
        kept = (whole_lines if len(whole_lines) > length / 2 else kept).strip()
        notice = f"[{len(text) - len(kept)} characters left out]"
        return kept and (f"{notice}\n{kept}" if keep_end else f"{kept}\n{notice}")

    def render(length: int) -> str:
        return block(tag, cut(length), label) if tag else cut(length)

    def fit(room: int) -> LayerContent:
        most = min(len(text), room * MOST_CHARS_IN_A_TOKEN)
        length = largest(most, lambda n: text_part(render(n), count).tokens <= room)
        items = [ReportItem(cut(length), f"{path}:1")] if path and length else []
        left_out = counted(len(text) - length, "character") if length < len(text) else ""
        return text_part(render(length), count, items, left_out)

    return fit


def skills(active: Sequence[Skill], count: Counter) -> Fit:
    label = "Follow this skill where it fits the request:"
    frame = count(block("skill", ".", label)) + 2

    def fit(room: int) -> LayerContent:
        texts: dict[str, str] = {}
        # The shortest goes first, so that what it leaves of its share goes to the longer ones.
        for n, skill in enumerate(sorted(active, key=lambda skill: len(skill.body))):
            texts[skill.name] = skill.fit(max(room // (len(active) - n) - frame, 0), count)
            room -= count(texts[skill.name]) + frame if texts[skill.name] else 0
        shown = [skill for skill in active if texts[skill.name]]
        text = "\n\n".join(block("skill", texts[skill.name], label) for skill in shown)
        cut = [skill.name for skill in active if skill.body.strip() not in texts[skill.name]]
        left_out = f"some or all of {', '.join(cut)}" if cut else ""
        return text_part(text, count, [ReportItem(skill.name) for skill in shown], left_out)

    return fit


def excerpts(
    hits: Sequence[Hit], cited: Sequence[Hit], count: Counter, top_k: int | None, today: date
) -> Fit:
    """What recall found, and the sentences that the relevant notes have `cited`."""
    best = hits[:top_k]
    cited = cited if top_k is None else cited[: top_k - len(best)]
    if (deserved := room_deserved(hits)) is not None:
        deserved += sum(count(hit.text) + _AROUND_AN_EXCERPT for hit in cited)

    def fit(room: int) -> LayerContent:
        is_held_back = deserved is not None and deserved < room
        room = min(room, deserved or room)
        text, shown = (
            pack_excerpts(best, room - 1, count, today, cited) if best or cited else ("", [])
        )
        items = [ReportItem(hit.text, hit.place, hit.score or None) for hit in shown]
        recalled = sum(hit not in cited for hit in shown)
        left_out = counted(len(hits) - recalled, "weaker excerpt") if recalled < len(hits) else ""
        if is_held_back and recalled < len(best):
            left_out += f"; recall held back to {room:,} tokens, as the past matches only weakly"
        return text_part(text, count, items, left_out)

    return fit
