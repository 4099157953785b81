"""Reading a model's answer, which may be wrapped in prose or cut off."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from context_agent.notes.format.placement import heading_text

_LONGEST_TOPIC = 30
_LONGEST_ANSWER = 50_000
_DEEPEST = 100


class Proposal(NamedTuple):
    """One change to one note, in the model's words. Nothing in it has been checked yet."""

    action: str
    kind: str
    quote: str
    text: str
    note: str
    topic: str
    due: str
    when: str
    repeats: str


def read_proposals(answer: str) -> list[Proposal] | None:
    """None if the answer holds no JSON of the right kind."""
    if not (pending := list(json_in(answer, "|".join(["changes", "notes", *Proposal._fields])))):
        return None
    found = []
    for value in pending:
        if isinstance(value, dict) and value.keys() & {"action", "quote", "text"}:
            given = Proposal(*(str(value.get(name) or "").strip() for name in Proposal._fields))
            named = value.get("note") or value.get("notes") or ""
            numbers = named if isinstance(named, list) else [named]
            found += [given._replace(note=str(number)) for number in numbers]
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return list(dict.fromkeys(found))


def read_topic(given: str, known: Collection[str]) -> str | None:
    """A heading that is there already, or a new one if it is short."""
    if given in known:
        return given
    topic = heading_text(given)
    return topic if topic and len(topic) <= _LONGEST_TOPIC else None


def json_in(answer: str, keys: str) -> Iterator[Any]:
    """Each value that starts with one of these keys, a pattern. A broken one is the last."""
    answer = answer.rpartition("\n</think>")[2]  # a chat template may have opened the block
    answer, end = answer[:_LONGEST_ANSWER], 0
    opening = re.compile(rf"""(?:\[\s*)?\{{\s*["'“]?(?:{keys})["'”]?\s*:""")
    while start := opening.search(answer, end):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            yield _repaired(answer[start.start() :])
            return
        yield value


def _repaired(text: str) -> Any:
    import json_repair

    if text.count("[") + text.count("{") > _DEEPEST:  # the library recurses, and a model can loop
        text = text[: [found.start() for found in re.finditer(r"[\[{]", text)][_DEEPEST]]
    return json_repair.loads(re.sub(r"\n```[^`]*\Z", "", text))
