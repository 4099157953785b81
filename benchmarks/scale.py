"""What a turn costs in a large store, beside a small one. See benchmarks/README.md.

python -m benchmarks.scale DATA [--only sessions forget]
"""

import argparse
import gc
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from time import process_time
from typing import NamedTuple

from benchmarks import scale_notes, scale_postgres
from benchmarks.speed import (
    ROUNDS,
    TURNS_A_ROUND,
    agent_process,
    first_reply,
    rank_bm25_query,
    seconds_for,
)
from benchmarks.speed_agent import upkeep_model
from benchmarks.speed_data import fill_store, fill_vault, make_messages, make_questions
from context_agent import AgentConfig, ContextAgent, Memory
from context_agent.store.store import Store

STARTS = 9
LONG_RUN_TURNS = 700
MESSAGES_A_SHORT_SESSION = 10
VAULT_FILES = 10_000

Timed = Callable[[str], float]
"""From a question to the seconds that it takes."""


class Row(NamedTuple):
    name: str
    figure: str
    behind: str = ""
    """The measurements of which the figure is the ratio."""


def ratio(name: str, first: float, second: float) -> Row:
    behind = f"{1000 * first:,.1f} ms / {1000 * second:,.1f} ms"
    return Row(name, f"{first / second:.3g}", behind)


@contextmanager
def indexed_store(data: Path, messages: int, per_session: int = 200) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        fill_store(Store.open(folder), make_messages(data, messages), per_session)
        first_reply(folder, "This builds the index.")
        yield folder


@contextmanager
def turns_in(folder: str) -> Iterator[Timed]:
    with agent_process(folder, clock=process_time) as ask:
        ask("This loads the index.")
        yield lambda question: ask(question)[0]


def side_by_side(
    data: Path, first: Timed, second: Timed, turns: int = ROUNDS * TURNS_A_ROUND
) -> tuple[list[float], list[float]]:
    """The seconds of each. They take turns, so that a busy machine slows both alike."""
    questions, times = make_questions(data, turns), ([], [])
    for start in range(0, len(questions), TURNS_A_ROUND):
        for timed, own in zip((first, second), times, strict=True):
            own += map(timed, questions[start : start + TURNS_A_ROUND])
    return times


def messages(data: Path) -> Iterator[Row]:
    with indexed_store(data, 1_000_000) as large:
        with indexed_store(data, 10_000) as small, turns_in(large) as one, turns_in(small) as other:
            times = side_by_side(data, one, other, LONG_RUN_TURNS)
        yield ratio("A turn at 1,000,000 messages, beside one at 10,000", *map(median, times))
        yield ratio("The same by the mean, which counts the rare slow turns", *map(mean, times))
        with indexed_store(data, 1000) as small:
            questions = make_questions(data, STARTS)
            starts = [
                [first_reply(each, asked)[0] for each in (large, small)] for asked in questions
            ]
        times = tuple(map(median, zip(*starts, strict=True)))
        yield ratio("A new process's first reply at 1,000,000, beside 1,000", *times)
        _, megabytes = first_reply(large, questions[0])
        yield Row("A process's peak memory at 1,000,000", f"{megabytes:.0f} MB")


def sessions(data: Path) -> Iterator[Row]:
    size = MESSAGES_A_SHORT_SESSION
    with (
        indexed_store(data, 10_000 * size, size) as many,
        indexed_store(data, 300 * size, size) as few,
        turns_in(many) as one,
        turns_in(few) as other,
    ):
        times = side_by_side(data, one, other)
    yield ratio("A turn with 10,000 sessions, beside 300", *map(median, times))


def rival(data: Path) -> Iterator[Row]:
    query = rank_bm25_query([each.content for each in make_messages(data, 100_000)])
    gc.freeze()  # or the collector would walk its dictionaries, on its time
    with indexed_store(data, 100_000) as folder, turns_in(folder) as turn:
        times = side_by_side(
            data, lambda text: seconds_for(partial(query, text), process_time), turn, 60
        )
        with indexed_store(data, 10_000) as small, turns_in(small) as other:
            flat = side_by_side(data, turn, other)
    yield ratio("A turn at 100,000 messages, beside one at 10,000", *map(median, flat))
    name = "A turn at 100,000 messages, times quicker than one rank-bm25 query"
    yield ratio(name, *map(median, times))


def notes(data: Path) -> Iterator[Row]:
    name = "Saving a note and the next turn, with 5,000 notes, beside 500"
    yield ratio(name, *scale_notes.saving_a_note(data))
    yield ratio("500 cues in one message, beside 50", *scale_notes.many_cues(data))
    name = "A turn when 20 users take turns in one process, beside one user"
    yield ratio(name, *scale_notes.many_users(data))


def forget(data: Path) -> Iterator[Row]:
    config, (question,) = AgentConfig(upkeep_llm=upkeep_model), make_questions(data, 1)
    with tempfile.TemporaryDirectory() as folder:
        fill_vault(Path(folder), make_messages(data, 10 * VAULT_FILES))
        with Memory(folder) as memory:
            building = seconds_for(memory.index)
        with ContextAgent(lambda prompt: "I see.", storage_dir=folder, config=config) as agent:
            agent.chat(question)
            assert agent.memory.forget("Ref x1388."), "the text to forget is in one file"
            erasing = seconds_for(partial(agent.chat, "!confirm"))
            turn = seconds_for(partial(agent.chat, question))
            assert not agent.memory.search("x1388")
    name = "The turn after `!forget` in a vault of 10,000 files, beside building its index"
    yield ratio(name, turn, building)
    yield ratio("The `!confirm` before that turn, beside the same", erasing, building)


def postgres(data: Path) -> Iterator[Row]:
    yield Row("Round trips in a PostgreSQL turn", f"{scale_postgres.round_trips(data):.1f}")


PARTS = {part.__name__: part for part in (messages, sessions, rival, notes, forget, postgres)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    print("| | Measured | From |\n|---|--:|--:|")
    for name in arguments.only:
        for row in PARTS[name](arguments.data):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
