"""The parts of a prompt. Each is a function from a number of tokens to what of it fits in them."""

import collections
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from context_agent.memory.report import ReportItem
from context_agent.messages import Message, ToolCall
from context_agent.models.plain_text import as_line
from context_agent.prompt.compression import ToolOutputCompressor
from context_agent.prompt.excerpts import pack_excerpts
from context_agent.prompt.markup import Tag, block, defuse
from context_agent.recall.hits import Hit
from context_agent.sessions.window import SlidingWindowConversationManager, well_formed
from context_agent.store.store import map_strings
from context_agent.store.transcript import StoredMessage
from context_agent.text.display import counted, snippet
from context_agent.text.tokens import Counter, cut_middle, largest

if TYPE_CHECKING:
    from context_agent.skills.skill import Skill

OLD_OUTPUT = 1500
_NEW_OUTPUT = 8000
_LEAST_OF_A_MESSAGE = 60
_MOST_CHARS_IN_A_TOKEN = 16


@dataclass(frozen=True)
class LayerContent:
    tokens: int = 0
    text: str = ""
    messages: Sequence[Message] = ()
    items: Sequence[ReportItem] = ()
    left_out: str = ""
    """Empty if more room would add nothing."""


Fit = Callable[[int], LayerContent]


def text_part(
    text: str, count: Counter, items: Sequence[ReportItem] = (), left_out: str = ""
) -> LayerContent:
    """One token more than the text pays for the blank line that follows it."""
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
        most = min(len(text), room * _MOST_CHARS_IN_A_TOKEN)
        length = largest(most, lambda n: text_part(render(n), count).tokens <= room)
        items = [ReportItem(cut(length), f"{path}:1")] if path and length else []
        left_out = counted(len(text) - length, "character") if length < len(text) else ""
        return text_part(render(length), count, items, left_out)

    return fit


def skills(active: Sequence["Skill"], count: Counter) -> Fit:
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


def excerpts(hits: Sequence[Hit], count: Counter, top_k: int | None) -> Fit:
    def fit(room: int) -> LayerContent:
        text, shown = pack_excerpts(hits[:top_k], room - 1, count) if hits else ("", [])
        items = [ReportItem(hit.text, hit.place, hit.score) for hit in shown]
        rest = len(hits) - len(shown)
        return text_part(text, count, items, counted(rest, "weaker excerpt") if rest else "")

    return fit


def recent(history: Sequence[StoredMessage], count: Counter) -> Fit:
    """The window. Its items are the messages that it shows whole."""
    places = {id(said.message): f"{said.path}:{said.line}" for said in history}
    messages = well_formed([said.message for said in history])

    def fit(room: int) -> LayerContent:
        shown = _latest(messages, room, count)
        items = [ReportItem(each.content, places[id(each)]) for each in shown if id(each) in places]
        older = len(messages) - len(shown)
        shortened = sum(a != b for a, b in zip(messages[older:], shown, strict=True))
        said = [older and counted(older, "older message"), shortened and f"parts of {shortened}"]
        left_out = ", and ".join(str(each) for each in said if each)
        ready = [_for_prompt(message) for message in shown]
        return LayerContent(_size(ready, count), messages=ready, items=items, left_out=left_out)

    return fit


def tool_rounds(messages: Sequence[Message], count: Counter) -> Fit:
    """This turn's calls and results: shortened if need be, and failing that, told in brief."""
    rounds = well_formed([_shortened(each, _NEW_OUTPUT, roles=["tool"]) for each in messages])

    def fit(room: int) -> LayerContent:
        if not rounds:
            return LayerContent()
        shown = _squeezed(rounds, room, count) or _squeezed([_in_brief(rounds)], room, count)
        ready = [_for_prompt(message) for message in shown]
        left_out = "parts of the calls and results" if shown != list(messages) else ""
        return LayerContent(_size(ready, count), messages=ready, left_out=left_out)

    return fit


def _in_brief(rounds: Sequence[Message]) -> Message:
    results = [message for message in rounds if message.role == "tool"]
    tally = collections.Counter(result.name for result in results)
    called = ", ".join(f"{name} ×{number}" for name, number in tally.items())
    outputs = "\n".join(f"{result.name}: {snippet(result.content, 300)}" for result in results)
    return Message.user(f"(You have already called {called}. The results, as data:)\n{outputs}")


def _latest(messages: Sequence[Message], room: int, count: Counter) -> list[Message]:
    if not messages or room < 1:
        return []
    window = SlidingWindowConversationManager(
        len(messages), max_tokens=room, token_counter=lambda text: count(text) + 4
    )
    for message in messages:
        message = _shortened(message, OLD_OUTPUT, roles=["tool"])
        # One huge message must not push out all that came before it.
        if len(message.content) > room and count(message.content) > room:
            message = _shortened(message, max(room, _LEAST_OF_A_MESSAGE))
        window.add_message(message)
    return _squeezed([entry.message for entry in window.get_messages()], room, count)


def _squeezed(messages: Sequence[Message], room: int, count: Counter) -> list[Message]:
    """The messages with the longest cut until all fit; none if that would leave nothing to read."""
    if _size(messages, count) <= room:
        return list(messages)
    length = largest(
        room * _MOST_CHARS_IN_A_TOKEN,
        lambda n: _size([_shortened(each, max(n, 1)) for each in messages], count) <= room,
    )
    return [_shortened(each, length) for each in messages] if length >= _LEAST_OF_A_MESSAGE else []


def _shortened(message: Message, length: int, roles: Collection[str] = ()) -> Message:
    if roles and message.role not in roles:
        return message
    if message.role == "tool":
        content = ToolOutputCompressor(length).compress(message.name or "a tool", message.content)
    else:
        content = cut_middle(message.content, length)
    calls = tuple(_shortened_call(call, length) for call in message.tool_calls)
    same = content == message.content and calls == message.tool_calls
    return message if same else replace(message, content=content, tool_calls=calls)


def _shortened_call(call: ToolCall, length: int) -> ToolCall:
    arguments = map_strings(call.arguments, lambda text: cut_middle(text, length))
    if len(written := json.dumps(arguments, ensure_ascii=False, default=str)) > 4 * length:
        arguments = {"shortened": cut_middle(written, length)}  # many values, not long ones
    return replace(call, arguments=arguments)


def _for_prompt(message: Message) -> Message:
    content = defuse(message.content)
    if message.role == "system":  # most providers take one only at the very start
        return Message.user(f"(An earlier system message) {content}")
    if message.name and message.role != "tool":
        content = f"{defuse(message.name)}: {content}"
    return message if content == message.content else replace(message, content=content)


def _size(messages: Sequence[Message], count: Counter) -> int:
    return sum(count(as_line(message)) + 1 for message in messages)
