"""The round trips to PostgreSQL in a turn, counted on the wire by a proxy on loopback.

python -m benchmarks.scale_postgres DATA
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed_agent import upkeep_model
from benchmarks.speed_data import fill_store, make_messages, make_questions
from context_agent import AgentConfig, ContextAgent, SessionMemory
from context_agent.store.store import Store
from tests.postgres.proxy import Proxy
from tests.postgres.server import Server

MESSAGES = 1000
WARM_UP, TURNS = 5, 200
"""Enough turns for several summaries."""

_CONFIG = AgentConfig(upkeep_llm=upkeep_model)


def round_trips(data: Path) -> float:
    """The mean for `ContextAgent.chat` with the default settings, upkeep included."""
    return _of_chat(data, make_questions(data, WARM_UP + TURNS))


def round_trips_with_note(data: Path) -> float:
    """The mean for a turn that saves a note."""
    return _of_chat(data, [f"Remember: shelf {n} holds box x{n}" for n in range(WARM_UP + TURNS)])


def round_trips_in_own_loop(data: Path) -> float:
    """The mean for `SessionMemory.prepare` and `record` together."""
    with _filled_store(data) as (url, proxy), SessionMemory(url, config=_CONFIG) as memory:

        def turn(message: str) -> None:
            memory.prepare(message)
            memory.record(message, "I see.")

        return _mean(proxy, turn, make_questions(data, WARM_UP + TURNS))


def _of_chat(data: Path, messages: Sequence[str]) -> float:
    with (
        _filled_store(data) as (url, proxy),
        ContextAgent(lambda prompt: "I see.", storage_dir=url, config=_CONFIG) as agent,
    ):
        return _mean(proxy, agent.chat, messages)


def _mean(proxy: Proxy, turn: Callable[[str], object], messages: Sequence[str]) -> float:
    for message in messages[:WARM_UP]:
        turn(message)
    before = proxy.round_trips
    for message in messages[WARM_UP:]:
        turn(message)
    return (proxy.round_trips - before) / len(messages[WARM_UP:])


@contextmanager
def _filled_store(data: Path) -> Iterator[tuple[str, Proxy]]:
    """A namespace on a private server: its URL through a proxy, and that proxy."""
    with (
        Server() as server,
        closing(Proxy(server.port)) as proxy,
        tempfile.TemporaryDirectory() as cache,
        patch.dict(os.environ, XDG_CACHE_HOME=cache),
    ):
        url = f"{server.url(server.new_database())}#benchmark"
        store = Store.open(url)
        with closing(store.storage):
            fill_store(store, make_messages(data, MESSAGES))
        yield proxy.reroute(url), proxy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    data = parser.parse_args().data
    print("| Turn | Round trips, mean |\n|---|---|")
    print(f"| `chat` | {round_trips(data):.1f} |", flush=True)
    print(f"| `chat` that saves a note | {round_trips_with_note(data):.1f} |", flush=True)
    print(f"| `prepare` and `record` | {round_trips_in_own_loop(data):.1f} |")


if __name__ == "__main__":
    main()
