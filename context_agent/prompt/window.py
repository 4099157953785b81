"""The layers that consist of messages: the latest exchanges, and this turn's tool calls."""

import collections
import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from context_agent.memory.report import ReportItem
from context_agent.messages import Message, ToolCall
from context_agent.models.plain_text import as_line
from context_agent.prompt.compression import ToolOutputCompressor
from context_agent.prompt.layers import MOST_CHARS_IN_A_TOKEN, Fit, LayerContent
from context_agent.prompt.markup import defuse
from context_agent.sessions.window import SlidingWindowConversationManager, well_formed
from context_agent.store.store import map_strings
from context_agent.store.transcript import StoredMessage
from context_agent.text.display import counted, snippet
from context_agent.text.tokens import Counter, cut_middle, largest

_OLD_OUTPUT = 1500
_NEW_OUTPUT = 8000
_LEAST_OF_A_MESSAGE = 60


def fit_window(messages: Sequence[Message], room: int, count: Counter, most: int) -> list[Message]:
    """The newest exchanges, at `most` so many, that fit in `room` tokens. The last always stays."""
    window = SlidingWindowConversationManager(
        max(most, 1), max_tokens=max(room, 1), token_counter=lambda text: count(text) + 4
    )
    for message in messages:
        message = _shortened(message, _OLD_OUTPUT, roles=["tool"])
        # One huge message must not push out all that came before it.
        if len(message.content) > room and count(message.content) > room:
            message = _shortened(message, max(room, _LEAST_OF_A_MESSAGE))
        window.add_message(message)
    return [entry.message for entry in window.get_messages()]


def recent(history: Sequence[StoredMessage], count: Counter) -> Fit:
    """The window. Its items are the messages that it shows whole."""
    places = {id(said.message): f"{said.path}:{said.line}" for said in history}
    messages = well_formed([said.message for said in history])

    def fit(room: int) -> LayerContent:
        shown = _squeezed(fit_window(messages, room, count, len(messages)), room, count)
        items = [ReportItem(each.content, places[id(each)]) for each in shown if id(each) in places]
        older = len(messages) - len(shown)
        shortened = sum(a != b for a, b in zip(messages[older:], shown, strict=True))
        cuts = [(older, counted(older, "older message")), (shortened, f"parts of {shortened}")]
        left_out = ", and ".join(what for number, what in cuts if number)
        ready = [_for_prompt(message) for message in shown]
        return LayerContent(_size(ready, count), "", ready, items, left_out, older)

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


def _squeezed(messages: Sequence[Message], room: int, count: Counter) -> list[Message]:
    """The messages with the longest cut until all fit; none if that would leave nothing to read."""
    if _size(messages, count) <= room:
        return list(messages)
    length = largest(
        room * MOST_CHARS_IN_A_TOKEN,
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
