"""A whole turn beside one query of rank-bm25 and of bm25s. See benchmarks/README.md.

python -m benchmarks.speed DATA
"""

import argparse
import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import bm25s
from rank_bm25 import BM25Okapi

from benchmarks.speed_data import fill_store, make_messages, make_questions
from benchmarks.tables import table
from context_agent.store.store import Store
from context_agent.text.terms import terms

ROUNDS, TURNS_A_ROUND = 12, 10

Clock = Callable[[], float]


@contextmanager
def agent_process(
    location: str, embeddings: str = "", clock: Clock = time.perf_counter
) -> Iterator[Callable[[str], tuple[float, float]]]:
    """Start an agent. Asking it gives the turn's seconds and the peak megabytes so far."""
    command = [sys.executable, "-m", "benchmarks.speed_agent", location, embeddings, clock.__name__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # An installed package has its bytecode, so starting must not include compiling it.
    settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUTF8": "1"}
    with subprocess.Popen(command, encoding="utf-8", env=os.environ | settings, **pipes) as process:

        def ask(question: str) -> tuple[float, float]:
            print(" ".join(question.split()), file=process.stdin, flush=True)
            seconds, megabytes = map(float, process.stdout.readline().split())
            return seconds, megabytes

        yield ask


def first_reply(location: str, question: str) -> tuple[float, float]:
    """The seconds from starting Python to the first reply, and the peak megabytes."""
    start = time.perf_counter()
    with agent_process(location) as ask:
        _, megabytes = ask(question)
        return time.perf_counter() - start, megabytes


def rank_bm25_query(texts: list[str]) -> Callable[[str], object]:
    """A top-100 query on lower-cased words."""
    index = BM25Okapi(map(_words, texts))
    return lambda text: index.get_top_n(_words(text), texts, 100)


def rivals(texts: list[str]) -> tuple[dict[str, Callable[[str], object]], float]:
    """A top-100 query of each rival, and the seconds that bm25s takes to index analysed text."""
    analysed = [terms(text) for text in texts]
    plain, stemmed, sparse = rank_bm25_query(texts), BM25Okapi(analysed), bm25s.BM25()
    building = seconds_for(partial(sparse.index, analysed, show_progress=False))
    gc.freeze()  # or the collector would walk their dictionaries, on their time
    return {
        "rank-bm25": plain,
        "rank-bm25 stemmed": lambda text: stemmed.get_top_n(terms(text), texts, 100),
        "bm25s": lambda text: sparse.retrieve([terms(text)], k=100, show_progress=False),
    }, building


def measure(data: Path, messages: int, one_session: bool, queries: dict) -> dict[str, float]:
    questions = make_questions(data, ROUNDS * TURNS_A_ROUND + 2)
    with tempfile.TemporaryDirectory() as folder:
        fill_store(Store.open(folder), make_messages(data, messages), None if one_session else 200)
        rebuild, rebuild_memory = first_reply(folder, questions.pop())
        turns, theirs = [], {name: [] for name in queries}
        with agent_process(folder) as ask:
            ask(questions.pop())
            for _ in range(ROUNDS):  # by turns, so that a busy machine slows both sides alike
                asked = [questions.pop() for _ in range(TURNS_A_ROUND)]
                turns += map(ask, asked)
                for name, query in queries.items():
                    theirs[name].append(seconds_for(partial(query, asked[0])))
    seconds = [taken for taken, _ in turns]
    return {name: 1000 * median(times) for name, times in theirs.items()} | {
        "turn": 1000 * median(seconds),
        "slow_turn": 1000 * quantiles(seconds, n=20)[-1],
        "rebuild": rebuild,
        "rebuild_memory": rebuild_memory,
    }


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def seconds_for(work: Callable[[], object], clock: Clock = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def speed_table(runs: list[dict]) -> str:
    cells = {
        "Whole turn, median": lambda run: f"{run['turn']:.1f} ms",
        "Whole turn, 95th percentile": lambda run: f"{run['slow_turn']:.1f} ms",
        "rank-bm25, one query": lambda run: f"{run['rank-bm25']:,.0f} ms",
        "rank-bm25, stop words dropped": lambda run: f"{run['rank-bm25 stemmed']:,.0f} ms",
        "bm25s, one query": lambda run: f"{run['bm25s']:.1f} ms",
        "bm25s, adding a message (a rebuild)": lambda run: f"{run['bm25s build']:.1f} s",
        "First reply with no cache": lambda run: f"{run['rebuild']:.1f} s",
        "Peak memory with no cache": lambda run: f"{run['rebuild_memory']:,.0f} MB",
    }
    heads = [f"{run['messages']:,}" + ", one session" * run["one_session"] for run in runs]
    rows = [[name, *map(cell, runs)] for name, cell in cells.items()]
    return table(["Messages stored", *heads], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    runs = []
    for size in arguments.sizes:
        queries, building = rivals([each.content for each in make_messages(arguments.data, size)])
        for one_session in (False, True) if size >= 100_000 else (False,):
            run = measure(arguments.data, size, one_session, queries) | {"bm25s build": building}
            rounded = {name: round(value, 2) for name, value in run.items()}
            runs.append({"messages": size, "one_session": one_session} | rounded)
    print(speed_table(runs))


if __name__ == "__main__":
    main()
