"""A turn with embeddings beside one by words alone. The method is in benchmarks/README.md.

python -m benchmarks.speed_embeddings DATA
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.recall_embeddings import SharedEmbeddings
from benchmarks.speed import ROUNDS, TURNS_A_ROUND, agent_process
from benchmarks.speed_data import fill_store, make_messages, make_questions
from context_agent.models.embeddings import LocalEmbedder
from context_agent.notes.notebook import open_recall
from context_agent.recall.semantic.embedder import unit
from context_agent.store.store import Store


class BySentence(LocalEmbedder):
    """Fills the local model's cache quickly: a message gets the sum of its sentences' vectors.

    The messages are made of a few thousand sentences, and each of those is really embedded.
    """

    def __init__(self) -> None:
        super().__init__("")
        self._sentences = SharedEmbeddings("local")

    def embed_documents(self, texts: list[str]) -> list:
        parts = [re.split(r"(?<=[.!?]) ", re.sub(r" Ref x\w+\.$", "", text)) for text in texts]
        self._sentences.embed_documents(list({part for each in parts for part in each}))
        return [unit(np.array(self._sentences.embed_documents(each))).sum(0) for each in parts]


def measure(data: Path, messages: int) -> None:
    questions = make_questions(data, ROUNDS * TURNS_A_ROUND + 1)
    with tempfile.TemporaryDirectory() as folder:
        stores = {"": f"{folder}/words", "local": f"{folder}/meaning"}
        for name, location in stores.items():
            fill_store(store := Store.open(location), make_messages(data, messages))
            open_recall(store, embedder=BySentence() if name else None).complete()
        size = Path(stores["local"], ".cache/vectors.sqlite").stat().st_size
        with agent_process(stores[""]) as plain, agent_process(stores["local"], "local") as full:
            agents = {"words": plain, "with embeddings": full}
            first = {name: ask(questions[-1])[0] for name, ask in agents.items()}
            turns = {name: [] for name in agents}
            for start in range(0, ROUNDS * TURNS_A_ROUND, TURNS_A_ROUND):
                for name, ask in agents.items():  # by turns, as the machine may be busy
                    turns[name] += map(ask, questions[start : start + TURNS_A_ROUND])
    for name, found in turns.items():
        seconds, megabytes = zip(*found, strict=True)
        print(
            f"{messages:,} messages, {name}: a turn {1000 * median(seconds):.1f} ms, "
            f"the first {first[name]:.2f} s, peak {max(megabytes):.0f} MB"
        )
    print(f"{messages:,} messages: {size / 1e6:.0f} MB of vectors on disk", flush=True)


def indexing_rate(data: Path, messages: int = 1000) -> float:
    """Messages for each second of CPU time, all really embedded."""
    embedder = LocalEmbedder("")
    embedder.embed_query("This loads the model.")
    with tempfile.TemporaryDirectory() as folder:
        fill_store(store := Store.open(folder), make_messages(data, messages))
        start = time.process_time()
        open_recall(store, embedder=embedder).complete()
        return messages / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 100_000])
    arguments = parser.parse_args()
    print(f"indexing: {indexing_rate(arguments.data):.0f} messages a second", flush=True)
    for size in arguments.sizes:
        measure(arguments.data, size)


if __name__ == "__main__":
    main()
