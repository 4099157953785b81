"""The latest exchanges as a layer of the prompt, and shortening messages to fit one."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date, tzinfo

from context_agent import limits
from context_agent.memory.contents import ReportItem
from context_agent.messages import Attachment, Message, ToolCall, split_exchanges, was_refused
from context_agent.models.plain_text import as_line, without_images
from context_agent.prompt.days import day_and_age, new_days
from context_agent.prompt.layers import MOST_CHARS_IN_A_TOKEN, Fit, LayerContent
from context_agent.sessions.window import (
    SlidingWindowConversationManager,
    well_formed,
    without_refused,
)
from context_agent.store.attachments import AttachmentStore
from context_agent.store.formats.json_records import map_strings
from context_agent.store.transcript import StoredMessage
from context_agent.text.blobs import without_blobs
from context_agent.text.display import counted
from context_agent.text.markup import defuse
from context_agent.text.tokens import Counter, cut_middle, largest

OLD_OUTPUT = 1500
"""The characters that are shown of a tool's output in an earlier turn."""
_LEAST_OF_A_MESSAGE = 60


def fit_window(messages: Sequence[Message], room: int, count: Counter, most: int) -> list[Message]:
    """The newest exchanges, at `most` so many, that fit in `room` tokens. The last always stays."""
    window = SlidingWindowConversationManager(
        max(most, 1), max_tokens=max(room, 1), token_counter=lambda text: count(text) + 4
    )
    for message in messages:
        message = shortened_message(readable(message), OLD_OUTPUT, roles=["tool"])
        # One huge message must not push out all that came before it.
        if len(message.content) > room and count(message.content) > room:
            message = shortened_message(message, max(room, _LEAST_OF_A_MESSAGE))
        window.add_message(message)
    return [entry.message for entry in window.get_messages()]


def recent(
    history: Sequence[StoredMessage],
    count: Counter,
    image_tokens: Callable[[Attachment], int],
    today: date,
    zone: tzinfo | None,
) -> Fit:
    """The window. Its items are the messages that it shows whole."""
    said = [readable(stored.message) for stored in history]
    places = {id(each): f"{at.path}:{at.line}" for each, at in zip(said, history, strict=True)}
    messages = well_formed(without_refused(said))

    def size_of_images(shown: Sequence[Message]) -> int:
        return sum(image_tokens(image) for each in shown for image in each.attachments)

    def fit(room: int) -> LayerContent:
        left = room
        while (part := fit_words(left)).tokens > room and part.messages:  # by its days' headings
            left -= part.tokens - room
        return part

    def fit_words(room: int) -> LayerContent:
        # The newest images may take two thirds of the room, and the words have the rest.
        wanted = _with_newest_images(messages, 2 * room // 3, image_tokens)
        text_room = room - size_of_images(wanted)
        shown = squeezed(fit_window(wanted, text_room, count, len(wanted)), text_room, count)
        items = [ReportItem(each.content, places[id(each)]) for each in shown if id(each) in places]
        older = len(messages) - len(shown)
        shortened = sum(a != b for a, b in zip(wanted[older:], shown, strict=True))
        images = _images_in(messages[older:]) - _images_in(shown)
        cuts = [
            (older, counted(older, "older message")),
            (shortened, f"parts of {shortened}"),
            (images, counted(images, "image")),
        ]
        left_out = ", and ".join(what for number, what in cuts if number)
        days = new_days(shown, zone, known=today)
        ready = [
            replace(each, content=f"[{day_and_age(day, today)}]\n{each.content}") if day else each
            for each, day in zip(map(for_prompt, shown), days, strict=True)
        ]
        size = size_of(ready, count) + size_of_images(ready)
        return LayerContent(size, "", ready, items, left_out, older)

    return fit


def readable(message: Message) -> Message:
    """The message without base64, which must go before anything is measured or cut."""
    content = without_blobs(message.content)
    calls = tuple(
        replace(call, arguments=map_strings(call.arguments, without_blobs))
        for call in message.tool_calls
    )
    same = content == message.content and calls == message.tool_calls
    return message if same else replace(message, content=content, tool_calls=calls)


def with_images_read(
    history: Sequence[StoredMessage], store: AttachmentStore, refused: Collection[str]
) -> list[StoredMessage]:
    """The history with the bytes of its newest images, of those that may go.

    The images of a request that got no reply may be why it got none, so they never go again.
    """
    answered = {
        id(exchange[0])
        for exchange in split_exchanges([each.message for each in history])
        if len(exchange) > 1 and not was_refused(exchange)
    }
    read, most = [], limits.IMAGES
    for said in reversed(history):
        if said.message.attachments and id(said.message) in answered:
            allowed = [each for each in said.message.attachments if each.name not in refused]
            newest = tuple(allowed[max(len(allowed) - most, 0) :])
            most -= len(newest)
            loaded = store.load(replace(said.message, attachments=newest)).attachments
            by_name = {image.name: image for image in loaded}
            images = tuple(by_name.get(each.name, each) for each in said.message.attachments)
            said = said._replace(message=replace(said.message, attachments=images))
        read.append(said)
    return read[::-1]


def _with_newest_images(
    messages: Sequence[Message], room: int, image_tokens: Callable[[Attachment], int]
) -> list[Message]:
    kept = []
    for message in reversed(messages):
        shown: tuple[Attachment, ...] = ()
        for image in reversed(message.attachments):
            if image.data and (room := room - image_tokens(image)) >= 0:
                shown = (image, *shown)
        if hidden := message.attachments[len(shown) :]:  # only their number matters
            message = without_images(replace(message, attachments=hidden))
            message = replace(message, attachments=shown)
        kept.append(message)
    return kept[::-1]


def _images_in(messages: Sequence[Message]) -> int:
    return sum(len(each.attachments) for each in messages)


def squeezed(messages: Sequence[Message], room: int, count: Counter) -> list[Message]:
    """The messages with the longest cut until all fit; none if that would leave nothing to read."""
    if size_of(messages, count) <= room:
        return list(messages)
    length = largest(
        room * MOST_CHARS_IN_A_TOKEN,
        lambda n: size_of([shortened_message(each, max(n, 1)) for each in messages], count) <= room,
    )
    return (
        [shortened_message(each, length) for each in messages]
        if length >= _LEAST_OF_A_MESSAGE
        else []
    )


def shortened_message(message: Message, length: int, roles: Collection[str] = ()) -> Message:
    if roles and message.role not in roles:
        return message
    content = cut_middle(message.content, length)
    calls = tuple(_shortened_call(call, length) for call in message.tool_calls)
    same = content == message.content and calls == message.tool_calls
    return message if same else replace(message, content=content, tool_calls=calls)


def _shortened_call(call: ToolCall, length: int) -> ToolCall:
    arguments = map_strings(call.arguments, lambda text: cut_middle(text, length))
    if len(written := json.dumps(arguments, ensure_ascii=False, default=str)) > 4 * length:
        arguments = {"shortened": cut_middle(written, length)}  # many values, not long ones
    return replace(call, arguments=arguments)


def for_prompt(message: Message) -> Message:
    content = defuse(message.content)
    if message.role == "system":  # most providers take one only at the very start
        return Message.user(f"(An earlier system message) {content}")
    if message.name and message.role != "tool":
        content = f"{defuse(message.name)}: {content}"
    return message if content == message.content else replace(message, content=content)


def size_of(messages: Sequence[Message], count: Counter) -> int:
    return sum(count(as_line(each)) + 1 for each in messages)
