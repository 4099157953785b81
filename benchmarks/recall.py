"""How much of a question's evidence reaches the prompt. The method is in benchmarks/README.md.

python -m benchmarks.recall DATA [--only evidence kinds quiet rivals ablation] [--embeddings local]
"""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import bm25s
import Stemmer
from rank_bm25 import BM25Okapi

from benchmarks.recall_data import Conversation, Question, in_runs, load, share_shown
from benchmarks.recall_embeddings import SharedEmbeddings
from benchmarks.tables import table
from context_agent import AgentConfig, SessionMemory
from context_agent.prompt.packing import EXCERPTS
from context_agent.recall import weights
from context_agent.store.store import Store

RUNS = "LoCoMo in runs"
COLUMNS = [("LoCoMo", 9000), ("LoCoMo", 3000), ("BEAM", 9000), ("BEAM-1M", 32_000), (RUNS, 3000)]
"""The data sets, each with the characters that a prompt may have."""
RIVALS_PASSAGE = 900
MOST_OTHERS = 60

WITHOUT = {
    "Neighbours": {"FROM_BEFORE": 0, "FROM_AFTER": 0},
    "The session": {"SESSION": 0},
    "The speaker": {"OTHER_SPEAKER": 1, "NAME": 1},
    "Dates": {"SAID_THEN": 0, "ABOUT_THEN": 0},
    "Topicality": {"TOPICALITY": 0},
    "Brevity": {"BREVITY": 0, "LATER_PASSAGE": 1},
    "The cap on length": {"LONGEST": 99},
    "Dense stretches": {"STRETCH": 0},
    "Both sides": {"OTHER_SIDE": 0},
    "Subjects": {"OPENED": (10**6, 10**7)},
    "Crowds": {"CROWDING": 0},
}

Data = dict[str, list[Conversation]]
Asker = Callable[[str], str]
System = Callable[[Conversation, int], Asker]
"""For a conversation and a size, what makes a prompt of a question."""


class Stores:
    """A store for each conversation, which is written and indexed once."""

    def __init__(self, stack: ExitStack, embeddings: object) -> None:
        self._stack, self._folders = stack, {}
        self._config = AgentConfig(enable_skills=False, embeddings=embeddings)

    def open(self, talk: Conversation, **settings) -> SessionMemory:
        if id(talk.sessions) not in self._folders:
            self._folders[id(talk.sessions)] = self._stack.enter_context(
                tempfile.TemporaryDirectory()
            )
            talk.write(Store.open(self._folders[id(talk.sessions)]))
        memory = SessionMemory(
            self._folders[id(talk.sessions)], "asking", replace(self._config, **settings)
        )
        self._stack.enter_context(memory).memory.index()
        return memory

    def asker(self, talk: Conversation, size: int) -> Asker:
        memory = self.open(
            talk, max_context_tokens=size // 4, token_counter=lambda text: (len(text) + 3) // 4
        )
        return lambda question: f"{memory.prepare(question).text}\n{question}"


def rank_bm25(talk: Conversation, size: int) -> Asker:
    def words(text: str) -> list[str]:
        return re.findall(r"\w+", text.lower())

    passages = _passages(talk)
    index = BM25Okapi(list(map(words, passages)))
    return lambda text: _filled(text, index.get_top_n(words(text), passages, len(passages)), size)


def stemmed_bm25s(talk: Conversation, size: int) -> Asker:
    stemmer = Stemmer.Stemmer("english")
    words = partial(bm25s.tokenize, stopwords="en", stemmer=stemmer, show_progress=False)
    passages, index = _passages(talk), bm25s.BM25()
    index.index(words(passages), show_progress=False)
    best = partial(index.retrieve, k=len(passages), show_progress=False)
    return lambda text: _filled(text, [passages[n] for n in best(words(text))[0][0]], size)


def _passages(talk: Conversation) -> list[str]:
    return [
        f"[{message.timestamp:%Y-%m-%d}] {message.name or message.role}: "
        + message.content[start : start + RIVALS_PASSAGE]
        for session in talk.sessions
        for message in session
        for start in range(0, len(message.content), RIVALS_PASSAGE)
    ]


def _filled(prompt: str, ranked: list[str], size: int) -> str:
    """A rival's prompt is the question and passages alone, with no instructions to pay for."""
    for passage in ranked:
        if len(prompt) + 1 + len(passage) > size:
            break
        prompt += f"\n{passage}"
    return prompt


def shares(
    system: System, talks: list[Conversation], size: int
) -> Iterator[tuple[Question, float]]:
    for talk in talks:
        asker = system(talk, size)
        for question in (each for each in talk.questions if each.evidence):
            prompt = asker(question.text)
            assert len(prompt) <= size, f"a prompt of {len(prompt)} characters"
            yield question, share_shown(question, prompt)


def evidence(system: System, data: Data) -> dict[str, float]:
    """By the heads of those columns for which there is data."""
    return {
        f"{name} {size:,}": mean(share for _, share in shares(system, data[name], size))
        for name, size in COLUMNS
        if name in data
    }


def by_kind(stores: Stores, data: Data) -> str:
    found = defaultdict(list)
    for question, share in shares(stores.asker, data.get("BEAM-1M", []), 32_000):
        found[question.category].append(share)
    rows = [[kind, str(len(each)), f"{mean(each):.2f}"] for kind, each in found.items()]
    return table(["BEAM-1M 32,000", "Questions", "Evidence"], rows)


def ablation(stores: Stores, data: Data) -> str:
    """To save time, LoCoMo is asked every third of its many questions."""
    data = data | {
        name: [replace(talk, questions=talk.questions[::3]) for talk in data[name]]
        for name in data.keys() & {"LoCoMo", RUNS}
    }
    full, rows = evidence(stores.asker, data), []
    for signal, switched_off in WITHOUT.items():
        with patch.multiple(weights, **switched_off):
            without = evidence(stores.asker, data)
        rows.append([signal, *(f"{100 * (without[head] - full[head]):+.1f}" for head in full)])
    return table(["Points without", *full], rows)


def quiet(stores: Stores, data: Data) -> str:
    """The mean tokens of excerpts in a default prompt. Each store gets a third of the requests."""
    lines = Path(__file__).with_name("recall_requests.txt").read_text("utf-8").splitlines()
    everyday, rows = [line for line in lines if not line.startswith("#")], []
    for name in (each for each in data if each != RUNS):
        others = [
            text for talk in data["BEAM" if name == "LoCoMo" else "LoCoMo"] for text in _asked(talk)
        ]
        kinds, found = (everyday, others[:: len(others) // MOST_OTHERS]), defaultdict(list)
        for number, talk in enumerate(data[name]):
            memory, third = stores.open(talk), slice(number % 3, None, 3)
            for kind, requests in enumerate((_asked(talk), *kinds)):
                found[kind] += [_excerpt_tokens(memory, text) for text in requests[third]]
        rows.append([name, *(f"{mean(tokens):,.0f}" for tokens in found.values())])
    heads = ["Its own questions", "Everyday requests", "The other set's questions"]
    return table(["Tokens of excerpts", *heads], rows)


def _asked(talk: Conversation) -> list[str]:
    return [question.text for question in talk.questions if question.evidence]


def _excerpt_tokens(memory: SessionMemory, request: str) -> int:
    layers = memory.prepare(request).report.layers
    return sum(layer.tokens for layer in layers if layer.name == EXCERPTS)


def compared(systems: dict[str, System], data: Data) -> str:
    found = {name: evidence(system, data) for name, system in systems.items()}
    rows = [[name, *(f"{share:.3f}" for share in each.values())] for name, each in found.items()]
    return table(["Evidence in the prompt", *next(iter(found.values()))], rows)


PARTS: dict[str, Callable[[Stores, Data], str]] = {
    "evidence": lambda stores, data: compared({"context-agent": stores.asker}, data),
    "kinds": by_kind,
    "quiet": quiet,
    "rivals": lambda _, data: compared({"rank-bm25": rank_bm25, "bm25s": stemmed_bm25s}, data),
    "ablation": ablation,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/, beam/ and beam-1m/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--embeddings", help="such as local; leaves out BEAM-1M and the runs")
    given = parser.parse_args()
    data = load(given.data, with_1m=not given.embeddings)
    if not given.embeddings:
        data[RUNS] = list(map(in_runs, data["LoCoMo"]))
    with ExitStack() as stack:
        stores = Stores(stack, given.embeddings and SharedEmbeddings(given.embeddings))
        for part in given.only:
            print(PARTS[part](stores, data), flush=True)


if __name__ == "__main__":
    main()
