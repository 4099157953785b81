"""LoCoMo's freely worded observations as a note taker's proposals. See docs/notes.md.

python -m benchmarks.notes_locomo DATA
"""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from context_agent.text.sentences import split_sentences
from context_agent.text.terms import terms
from context_agent.upkeep.exchange import Exchange, UserMessage
from context_agent.upkeep.note_taker import is_worth_a_call
from context_agent.upkeep.proposals import read_proposals
from context_agent.upkeep.verdicts import Verdicts


def observations(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each observation, the first message that it cites, and the sentence of it to quote."""
    record = json.loads(path.read_text(encoding="utf-8"))
    parts = record.get("conversation", record) | record.get("observation", {})
    turns = (part for key, part in parts.items() if re.fullmatch(r"session_\d+", key))
    texts = {turn["dia_id"]: turn["text"] for session in turns for turn in session}
    sessions = (part for key, part in parts.items() if key.endswith("_observation"))
    for fact, cited in (pair for each in sessions for pairs in each.values() for pair in pairs):
        if message := texts.get(re.findall(r"D\d+:\d+", str(cited))[0]):
            words = set(terms(fact))
            yield (
                fact,
                message,
                max(split_sentences(message), key=lambda s: len(words & {*terms(s)})),
            )


def yields_a_note(fact: str, quote: str, message: str) -> bool:
    exchange = Exchange(UserMessage(message, "main/1", date(2023, 6, 1)))
    answer = json.dumps({"action": "add", "kind": "fact", "text": fact, "quote": quote})
    proposals = read_proposals(answer, []) if is_worth_a_call(exchange) else []
    return bool(Verdicts(proposals or [], exchange, [], []).changes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    files = sorted(parser.parse_args().data.glob("locomo/*.json"))
    conversations = [list(observations(path)) for path in files]
    kept = misplaced = 0
    for own, other in zip(conversations, [*conversations[1:], conversations[0]], strict=True):
        for n, (fact, message, quote) in enumerate(own):
            kept += yields_a_note(fact, quote, message)
            misplaced += yields_a_note(fact, quote, other[n % len(other)][1])
    total = sum(map(len, conversations))
    print(f"With its own message: {kept:,} of {total:,} yield a note")
    print(f"With a message of another conversation: {misplaced:,} do")


if __name__ == "__main__":
    main()
