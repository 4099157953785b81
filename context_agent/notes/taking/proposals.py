"""Reading a model's answer, which may be wrapped in prose or cut off."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from context_agent.notes.format.note import Note, NoteKind
from context_agent.notes.format.placement import heading_text

Verb = Literal["add", "replace", "done", "cancel", "reschedule"]

_KINDS: dict[str, NoteKind] = {"todo": "todo", "task": "todo", "decision": "decision"}
_VERBS: dict[str, Verb] = {
    **dict.fromkeys(["replace", "update", "correct"], "replace"),
    **dict.fromkeys(["done", "tick", "complete"], "done"),
    **dict.fromkeys(["cancel", "forget", "remove", "delete", "strike"], "cancel"),
    **dict.fromkeys(["reschedule", "postpone"], "reschedule"),
    "add": "add",
}
_TIME_FIELDS = "due", "when", "repeats"
_FIELDS = "changes|action|kind|text|quote|note|topic|due|when|repeats"
_LONGEST_TOPIC = 30
_LONGEST_ANSWER = 50_000
_DEEPEST = 100


@dataclass(frozen=True)
class Proposal:
    """One change as the model asked for it. Nothing in it has been checked yet."""

    verb: Verb | None
    kind: NoteKind
    quote: str
    text: str
    target: Note | None
    topic: str | None
    times: Mapping[str, object] = field(hash=False)
    """Its `due`, `when` and `repeats`, as far as it gives them."""


def read_proposals(answer: str, shown: Sequence[Note]) -> list[Proposal] | None:
    """The changes in the answer. None if it holds no JSON of the right kind."""
    values = list(json_in(answer, _FIELDS))
    items = (item for value in values for item in _items(value))
    found = dict.fromkeys(each for item in items for each in _proposals(item, shown))
    return list(found) if values else None


def read_topic(given: str, known: Collection[str]) -> str | None:
    """A heading that is there already, or a new one if it is short."""
    if given in known:
        return given
    topic = heading_text(given)
    return topic if topic and len(topic) <= _LONGEST_TOPIC else None


def _items(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, dict) and "changes" in each:
            pending.append(each["changes"])
        elif isinstance(each, dict):
            yield each


def _proposals(item: dict[str, Any], shown: Sequence[Note]) -> Iterator[Proposal]:
    """One for each note that the change names."""

    def words(name: str) -> str:
        return value.strip() if isinstance(value := item.get(name), str) else ""

    by_number = {str(n): note for n, note in enumerate(shown, 1)}
    numbers = item.get("note", item.get("notes"))
    verb, kind = _VERBS.get(words("action").lower()), _KINDS.get(words("kind").lower(), "note")
    named = [by_number.get(str(n)) for n in (numbers if isinstance(numbers, list) else [numbers])]
    topic = read_topic(words("topic"), {title for note in shown for title in note.context})
    times = {name: item[name] for name in _TIME_FIELDS if item.get(name)}
    for target in named or [None]:
        yield Proposal(verb, kind, words("quote"), words("text"), target, topic, times)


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
