"""LoCoMo's freely worded observations as a note taker's proposals. See benchmarks/README.md.

python -m benchmarks.notes_locomo DATA
"""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from dateutil.parser import parse

from context_agent.notes.taking.exchange import QUOTABLE, Exchange, UserMessage
from context_agent.notes.taking.prompt import Shown
from context_agent.notes.taking.proposals import read_proposals
from context_agent.notes.taking.verdicts import Verdicts
from context_agent.text.sentences import split_sentences
from context_agent.text.terms import terms


def observations(path: Path) -> Iterator[tuple[str, Exchange]]:
    """Each observation, and the exchange of the last message that it cites."""
    record = json.loads(path.read_text(encoding="utf-8"))
    parts = record.get("conversation", record) | record.get("observation", {})
    exchanges: dict[str, Exchange] = {}
    for key, turns in parts.items():
        if re.fullmatch(r"session_\d+", key):
            exchanges |= _exchanges(turns, parse(parts[f"{key}_date_time"]).date())
    sessions = (part for key, part in parts.items() if key.endswith("_observation"))
    for fact, cited in (pair for each in sessions for pairs in each.values() for pair in pairs):
        if exchange := exchanges.get(re.findall(r"D\d+:\d+", str(cited))[-1]):
            yield fact, exchange


def _exchanges(turns: list[dict], day: date) -> Iterator[tuple[str, Exchange]]:
    """Whoever speaks is the user, and the other speaker stands for the assistant."""
    said = [UserMessage(turn["text"], turn["dia_id"], day, turn["speaker"]) for turn in turns]
    for n, message in enumerate(said):
        own = [each for each in said[:n] if each.speaker == message.speaker]
        yield message.source, Exchange(message, said[n - 1].text if n else "", own[-QUOTABLE:])


def quote_for(fact: str, exchange: Exchange) -> str:
    """The sentence of the message that shares most terms with the fact."""
    own = set(terms(fact))
    return max(split_sentences(exchange.message.text), key=lambda s: len(own & {*terms(s)}))


def is_saved(fact: str, quote: str, exchange: Exchange) -> bool:
    answer = json.dumps({"action": "add", "text": fact, "quote": quote})
    passed = Verdicts(read_proposals(answer) or [], exchange, Shown(exchange, [])).passed
    return [each.change.text for each in passed] == [fact.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    files = sorted(parser.parse_args().data.glob("locomo/*.json"))
    conversations = [list(observations(path)) for path in files]
    kept = misplaced = requoted = 0
    for own, others in zip(conversations, [*conversations[1:], conversations[0]], strict=True):
        for n, (fact, exchange) in enumerate(own):
            quote, other = quote_for(fact, exchange), others[n % len(others)][1]
            kept += is_saved(fact, quote, exchange)
            misplaced += is_saved(fact, quote, other)
            requoted += is_saved(fact, quote_for(fact, other), other)
    print(f"Saved as worded, of {sum(map(len, conversations)):,}:")
    print(f"  in its own conversation: {kept:,}")
    print(f"  in another conversation: {misplaced:,}")
    print(f"  in another conversation, with a true quote from that: {requoted:,}")


if __name__ == "__main__":
    main()
