"""Finding the JSON in a model's answer, which may be wrapped in prose or cut off."""

import json
import re
from collections.abc import Iterator
from typing import Any

_LONGEST_ANSWER = 50_000
_DEEPEST = 100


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
