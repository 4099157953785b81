"""A turn on PostgreSQL beside the same turn in a folder. The method is in README.md.

python -m benchmarks.postgres_speed DATA
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

from benchmarks.speed import agent_process
from benchmarks.speed_data import fill_store, make_messages, make_questions
from context_agent.store.copying import copy_store
from context_agent.store.store import Store
from tests.postgres.server import Server

WARM_UP, TURNS = 5, 200


def measure(data: Path, messages: int, one_session: bool, folder: Path, url: str) -> str:
    store = Store.open(folder)
    fill_store(store, make_messages(data, messages), None if one_session else 200)
    copy_store(folder, url)
    times: list[list[float]] = [[], []]
    with ExitStack() as stack:
        agents = [stack.enter_context(agent_process(each)) for each in (str(folder), url)]
        for n, question in enumerate(make_questions(data, WARM_UP + TURNS)):
            for side in (n % 2, 1 - n % 2):  # by turns, so that a busy machine slows both alike
                times[side].append(1000 * agents[side](question)[0])
    cells = [f"{messages:,}", "1" if one_session else f"{messages // 200:,}"]
    for figure in (median, lambda values: quantiles(values, n=20)[-1]):
        local, remote = (figure(each[WARM_UP:]) for each in times)
        cells += [f"{local:.1f}", f"{remote:.1f}", f"{remote / local:.2f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    arguments = parser.parse_args()
    print("| Messages | Sessions | Folder, median ms | PostgreSQL | Ratio ", end="")
    print("| Folder, 95th percentile | PostgreSQL | Ratio |\n" + "|---" * 8 + "|")
    with Server(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        database = server.url(server.new_database())
        for size in arguments.sizes:
            for one_session in (False, True) if size >= 100_000 else (False,):
                name = f"{size}-{one_session}"
                folder, url = Path(scratch, name), f"{database}#{name}"
                print(measure(arguments.data, size, one_session, folder, url), flush=True)


if __name__ == "__main__":
    main()
