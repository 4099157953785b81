"""Four hosts serve 200 users while the server crashes. The method is in README.md.

python -m benchmarks.postgres_fleet
"""

import argparse
import multiprocessing
import os
import random
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Queue
from typing import NamedTuple

import psycopg

from benchmarks.speed_agent import peak_megabytes, upkeep_model
from context_agent import AgentConfig, ContextAgent, FileSessionManager, StoreError
from context_agent.store.backends.location import open_storage
from context_agent.store.backends.postgres.pool import MOST_CONNECTIONS
from tests.postgres.server import Server

HOSTS, THREADS, USERS = 4, 10, 200
RESTARTS = {1 / 3: "fast", 2 / 3: "immediate"}
"""After which share of the turns the server is stopped, and how. "immediate" is a crash."""

_OWNER = re.compile(r"\buser(\d+)x")


class Turn(NamedTuple):
    user: int
    text: str
    error: str | None
    saw_other_user: bool
    seconds: float


def echo(prompt: str) -> str:
    """Repeats the newest code, and names every user whose codes were in the prompt."""
    code = re.findall(r"user\d+x\w+", prompt)[-1]
    return f"Noted {code}, seeing {' '.join(sorted(set(_OWNER.findall(prompt))))}"


def host(number: int, url: str, cache: str, rounds: int, done: Queue) -> tuple[list, list]:
    """Take a turn for every user in each round. Returns them, and the peak memory after each."""
    os.environ["XDG_CACHE_HOME"] = cache
    config, agents = AgentConfig(upkeep_llm=upkeep_model), {}

    def take(user: int, round_: int) -> Turn:
        text, start = f"The parcel code is user{user}x{number}r{round_}", time.perf_counter()
        try:
            if user not in agents:
                agents[user] = ContextAgent(echo, storage_dir=f"{url}#{user}", config=config)
            error, crossed = None, not agents[user].chat(text).endswith(f"seeing {user}")
        except StoreError as fault:
            error, crossed = str(fault), False
        done.put(None)
        return Turn(user, text, error, crossed, time.perf_counter() - start)

    turns, memory, chance = [], [], random.Random(number)
    with ThreadPoolExecutor(THREADS) as threads:
        for round_ in range(rounds):
            turns += threads.map(take, chance.sample(range(USERS), USERS), [round_] * USERS)
            memory.append(peak_megabytes())
    for agent in agents.values():
        agent.close()
    return turns, memory


def watch_connections(server: Server, database: str, counts: list, stop: threading.Event) -> None:
    while not stop.wait(0.25):
        with suppress(psycopg.OperationalError):  # it is restarting
            counts.append(server.connections(database))


def audit(url: str, turns: list[Turn]) -> dict[str, int]:
    """Read everything back through a new client, and count what is wrong."""
    stored: Counter[tuple[int, str]] = Counter()
    foreign = unpaired = 0
    for user in range(USERS):
        messages = FileSessionManager(f"{url}#{user}").load_conversation("global_session")
        asked, replies = ([each.content for each in messages[start::2]] for start in (0, 1))
        stored.update((user, text) for text in asked)
        expected = [f"Noted {text.split()[-1]}" for text in asked]
        unpaired += expected != [reply.partition(",")[0] for reply in replies]
        storage = open_storage(f"{url}#{user}")
        text = b" ".join(map(storage.read, storage.list(hidden=True))).decode()
        foreign += bool(set(_OWNER.findall(text)) - {str(user)})
    finished = [(turn.user, turn.text) for turn in turns if not turn.error]
    return {
        "Finished turns missing": sum(not stored[turn] for turn in finished),
        "Turns stored more than once": sum(count > 1 for count in stored.values()),
        "Transcripts with a message out of its pair": unpaired,
        "Namespaces holding another's text": foreign,
        "Prompts holding another's text": sum(turn.saw_other_user for turn in turns),
    }


def serve(server: Server, url: str, scratch: str, rounds: int) -> tuple[list[Turn], list[float]]:
    context, total = multiprocessing.get_context("spawn"), HOSTS * USERS * rounds
    restarts = {int(share * total): mode for share, mode in RESTARTS.items()}
    with context.Manager() as manager, ProcessPoolExecutor(HOSTS, context) as processes:
        done = manager.Queue()
        hosts = [
            processes.submit(host, n, url, str(Path(scratch, f"host{n}")), rounds, done)
            for n in range(HOSTS)
        ]
        for count in range(max(restarts) + 1):
            done.get(timeout=120)
            if count in restarts:
                server.restart(restarts[count])
        turns, memory = zip(*(each.result() for each in hosts), strict=True)
    return [turn for each in turns for turn in each], list(map(max, *memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4, help="turns for each user on each host")
    rounds = parser.parse_args().rounds
    with Server(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        database, counts, stop = server.new_database(), [], threading.Event()
        url, watching = server.url(database), (server, database, counts, stop)
        threading.Thread(target=watch_connections, args=watching, daemon=True).start()
        turns, memory = serve(server, url, scratch, rounds)
        stop.set()
        faults = audit(url, turns)
    errors = Counter(re.sub(r"#\d+", "#…", turn.error) for turn in turns if turn.error)
    figures = {
        "Turns finished": f"{len(turns) - errors.total():,} of {len(turns):,}",
        **faults,
        "Most connections at once": f"{max(counts)} (bound: {HOSTS * MOST_CONNECTIONS})",
        "Largest host's peak MB, after each round": ", ".join(f"{each:.0f}" for each in memory),
        "Slowest turn, seconds": f"{max(turn.seconds for turn in turns):.1f}",
        **errors,
    }
    print("| Measure | Result |\n|---|---|")
    print("\n".join(f"| {name} | {value} |" for name, value in figures.items()))
    if errors or any(faults.values()) or max(counts) > HOSTS * MOST_CONNECTIONS:
        raise SystemExit("The back end has failed this benchmark.")


if __name__ == "__main__":
    main()
