"""How many tokens of excerpts a default prompt spends on unrelated requests."""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.recall_data import Conversation, share_shown
from context_agent import AgentConfig, SessionMemory
from context_agent.prompt import layers
from context_agent.prompt.packing import EXCERPTS
from context_agent.store.store import Store

OWN, EVERYDAY, OTHERS, EVIDENCE = "own", "everyday", "others", "evidence"
MID_CONVERSATION = "mid-conversation"

_MOST_OTHERS = 60


def everyday_requests() -> list[str]:
    lines = Path(__file__).with_name("recall_requests.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def measure(data: dict[str, list[Conversation]], embeddings: object) -> dict[str, dict]:
    """For each data set, the mean tokens by kind of request, and the evidence shown."""
    figures = {}
    for name, conversations in data.items():
        foreign = [each for other, all_ in data.items() if other != name for each in all_]
        others = [question.text for each in foreign for question in each.questions]
        others = others[:: max(1, len(others) // _MOST_OTHERS)]
        found = defaultdict(list)
        for conversation in conversations:
            _ask_all(conversation, others, embeddings, found)
        figures[name] = {key: round(mean(values), 3) for key, values in found.items()}
    return figures


def measure_without_holding_back(data: dict[str, list[Conversation]]) -> dict[str, dict]:
    with patch.multiple(layers, room_deserved=lambda hits: None):
        return measure(data, None)


def _ask_all(
    conversation: Conversation, others: list[str], embeddings: object, found: dict
) -> None:
    config = AgentConfig(embeddings=embeddings, enable_skills=False)
    with tempfile.TemporaryDirectory() as folder:
        conversation.write(Store.open(folder))
        with SessionMemory(folder, "asking", config) as session:
            session.memory.index()
            for question in conversation.questions:
                context = session.prepare(question.text)
                found[OWN].append(_excerpt_tokens(context))
                found[EVIDENCE].append(share_shown(question, context.text))
            for kind, requests in ((EVERYDAY, everyday_requests()), (OTHERS, others)):
                found[kind] += [_excerpt_tokens(session.prepare(text)) for text in requests]
            session.record(conversation.questions[0].text, "Noted.")
            found[MID_CONVERSATION] += [
                _excerpt_tokens(session.prepare(text)) for text in everyday_requests()
            ]


def _excerpt_tokens(context) -> int:
    return sum(layer.tokens for layer in context.report.layers if layer.name == EXCERPTS)
