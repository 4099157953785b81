"""From content blocks to text, and from that to a reply without thinking or tool protocol."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from context_agent.models.json_fields import label
from context_agent.models.plain_text import CALL, CALL_OPEN
from context_agent.patterns import lazy_pattern

_MEDIA = ("image", "audio", "video", "file", "document")
_OPENERS = ("<think>", "<thinking>", CALL_OPEN)
_THOUGHT = lazy_pattern(
    r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*(?:`|\Z))"
    r"|(?:^[ \t]*|(?!<\w+>[ ,.]))<(?P<tag>think(?:ing)?)>"  # "a <think> tag" is only a mention
    r"(?P<thought>.*?)(?:(?P<end></(?P=tag)>\s*)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_UNOPENED_THOUGHT = lazy_pattern(r"\A((?:(?!<think>|`).)*?)^</think>\s*", re.DOTALL | re.MULTILINE)


def _unwrap_output(output: Any) -> str:
    if isinstance(output, Mapping):
        if output.get("type", "text") not in ("text", "output_text", "message", "ai"):
            return ""  # thinking, an image or a tool call
        for key in ("content", "text", "output"):
            if key in output:
                return text_of(output[key])
    for attribute in ("content", "text"):
        if hasattr(output, attribute):
            return text_of(getattr(output, attribute))
    raise TypeError(f"it returned {type(output).__name__}, where text or a message is needed")


def text_of(
    content: Any, separator: str = "", read_block: Callable[[Any], str] = _unwrap_output
) -> str:
    """The text of a string, a block or a list of those. By default, a model's words alone."""
    if content is None or isinstance(content, str):
        return str(content or "")
    if isinstance(content, list | tuple):
        texts = (text_of(each, separator, read_block) for each in content)
        return separator.join(filter(None, texts))
    return read_block(content)


def words_in(content: object) -> str:
    """For a transcript: a paragraph for each block, media as a word in brackets, data as JSON."""
    return text_of(content, "\n\n", _describe_block)


def _describe_block(block: object) -> str:
    if not isinstance(block, dict):
        return json.dumps(block)
    for key in ("text", "refusal", "value", "content"):  # the Assistants API nests `value`
        if block.get(key) is not None:
            return words_in(block[key])
    if not (kind := label(block, "type", "content_type")):
        return json.dumps(block, ensure_ascii=False)
    return next((f"[{medium}]" for medium in _MEDIA if medium in kind), "")


def split_thoughts(text: str, *, growing: bool = False) -> tuple[str, list[str]]:
    """The text without its `<think>` blocks, and what they held.

    A block that is never closed counts only at the very start, or while the text is `growing`.
    """
    thoughts: list[str] = []

    def take(match: re.Match[str]) -> str:
        if match["code"] or not (match["end"] or growing or not text[: match.start()].strip()):
            return match[0]
        thoughts.append(match["thought"].strip())
        return ""

    if "<think" not in text and "</think" not in text:
        return text, thoughts
    # Some chat templates open the block themselves, so that only its end is generated.
    if "</think>" in text and (unopened := _UNOPENED_THOUGHT.match(text)):
        thoughts.append(unopened[1].strip())
        text = text[unopened.end() :]
    text = _THOUGHT.sub(take, text)
    return text.lstrip() if thoughts else text, list(filter(None, thoughts))


def before_calls(text: str) -> str:
    call = CALL.search(text)
    return re.sub(r"```\w*\Z", "", text[: call.start()].rstrip()).rstrip() if call else text


def _may_open(end: str) -> bool:
    awaits_json = re.fullmatch(rf"{CALL_OPEN}\s*(?:`+\w*\s*)?", end)
    return bool(awaits_json) or any(opener.startswith(end) for opener in _OPENERS)


class StreamFilter:
    """Passes a streamed reply on, holding back whatever may yet turn out not to be for the user."""

    def __init__(self, hide_calls: bool) -> None:
        self.shown = ""
        self._raw = ""
        self._hide_calls = hide_calls
        self._is_thinking = False

    def feed(self, piece: str) -> str:
        self._raw += piece
        if self._is_thinking and ">" not in piece:
            return ""
        raw, held = self._raw, ""
        start = raw.rfind("<", -4 * len(CALL_OPEN))
        if start >= 0 and _may_open(raw[start:]):
            raw, held = raw[:start], raw[start:]
        text = split_thoughts(raw, growing=True)[0]
        opened, closed = raw.rfind("<think"), max(raw.rfind("</think>"), raw.rfind("</thinking>"))
        self._is_thinking = opened > closed and not text.strip()
        if text.strip() and opened < closed:
            self._raw = text + held  # a long thought is not read again for each piece after it
        return self.finish((before_calls(text) if self._hide_calls else text).rstrip())

    def finish(self, text: str) -> str:
        """What of `text` has not been shown yet."""
        if self.shown.startswith(text):
            return ""
        new = text[len(self.shown) :] if text.startswith(self.shown) else f"\n\n{text}"
        self.shown = text
        return new
