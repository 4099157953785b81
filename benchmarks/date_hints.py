"""A random sample of the days that prompts add to recalled messages, for a model to judge.

python -m benchmarks.date_hints DATA > hints.jsonl
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from benchmarks.recall_data import Conversation, load
from context_agent import AgentConfig, SessionMemory
from context_agent.store.store import Store

_HEADING = re.compile(r"\[(\d{4}-\d\d-\d\d)")
_HINT = re.compile(r" \[([^][=]+) = (\d{4}-\d\d-\d\d)\]")


class Hint(NamedTuple):
    said_on: str
    excerpt: str
    words: str
    hint: str


def between_users(conversation: Conversation) -> Conversation:
    """Both of LoCoMo's speakers are people, and only a user's words get hints."""
    sessions = [[replace(each, role="user") for each in said] for said in conversation.sessions]
    return replace(conversation, sessions=sessions)


def hints_in_prompts(conversation: Conversation) -> Iterator[Hint]:
    with tempfile.TemporaryDirectory() as folder:
        conversation.write(Store.open(folder))
        with SessionMemory(folder, "asking", AgentConfig(timezone="UTC")) as session:
            for question in conversation.questions:
                yield from hints_in(session.prepare(question.text).text)


def hints_in(prompt: str) -> Iterator[Hint]:
    said_on = ""
    for line in re.split(r"\n(?! )", prompt):  # an excerpt's further lines are indented
        if heading := _HEADING.match(line):
            said_on = _with_weekday(heading[1])
        for words, day in _HINT.findall(line):
            yield Hint(said_on, _HINT.sub("", line), words, _with_weekday(day))


def _with_weekday(day: str) -> str:
    return f"{date.fromisoformat(day):%A} {day}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    data = load(arguments.data)
    conversations = [*map(between_users, data["LoCoMo"]), *data["BEAM"]]
    hints = sorted({hint for each in conversations for hint in hints_in_prompts(each)})
    sample = random.Random(arguments.seed).sample(hints, min(arguments.count, len(hints)))
    print(f"{len(sample)} of {len(hints)} distinct hints", file=sys.stderr)
    for hint in sample:
        print(json.dumps(hint._asdict()))


if __name__ == "__main__":
    main()
