"""Many writers and many kills against one store. Exits with 1 if anything is lost or doubled.

    python -m benchmarks.stress [--processes 8] [--turns 250] [--kills 200]

Every worker talks in the same session, takes a note every tenth turn, and has replies long enough
for the transcript to roll over. Workers are forked, so this needs Linux or macOS.
"""

import argparse
import itertools
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

from context_agent import AgentConfig, ContextAgent, FileSessionManager, Memory, ScriptedModel
from context_agent.doctor import check_store
from context_agent.store import transcript

REPLY = "The hives are doing well this week. " * 40 + "The end."
FORK = multiprocessing.get_context("fork")


def request(worker: str, turn: int) -> str:
    request = "Remember that " if turn % 10 == 1 else ""
    return f"{request}hive {worker}x{turn} is full"


def open_agent(root: Path) -> ContextAgent:
    config = AgentConfig(max_context_tokens=4000)
    return ContextAgent(ScriptedModel(REPLY), storage_dir=root, session_id="main", config=config)


def talk(root: Path, worker: str, turns: int | None, report: Connection) -> None:
    """Report each request, and how long it took, once `chat` has returned."""
    agent = open_agent(root)
    for turn in itertools.islice(itertools.count(), turns):
        start = time.perf_counter()
        agent.chat(request(worker, turn))
        report.send((request(worker, turn), time.perf_counter() - start))


class Worker:
    def __init__(self, root: Path, name: str, turns: int | None) -> None:
        self.reports, sender = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=talk, args=(root, name, turns, sender))
        self.process.start()
        sender.close()

    def finished_turns(self) -> dict[str, float]:
        turns = {}
        try:
            while True:
                turns.update([self.reports.recv()])
        except EOFError:
            self.process.join()
            return turns


def audit(root: Path, finished: list[str]) -> Counter[str]:
    """Count what is wrong. A turn that was killed may be there or not, but only once and whole."""
    messages = FileSessionManager(root).load_conversation("main")
    requests = Counter(message.content for message in messages if message.role == "user")
    answered = {a.content for a, b in itertools.pairwise(messages) if b.content == REPLY}
    notes = Counter(f"Remember that {note.text.lower()}" for note in Memory(root).notes())
    files = "".join(path.read_text() for path in (root / "sessions").rglob("*.md"))
    return Counter(
        {
            "turns lost": sum(text not in answered for text in finished),
            "notes lost": sum(text not in notes for text in finished if "Remember" in text),
            "doubled": sum(count > 1 for count in (*requests.values(), *notes.values())),
            "doubled on disk": files.count("\n## user (") - requests.total(),
            "torn": sum(m.content != REPLY for m in messages if m.role != "user"),
            "doctor's findings": len(check_store(root)),
        }
    )


def many_writers(root: Path, processes: int, turns: int) -> Counter[str]:
    workers = [Worker(root, f"w{n}", turns) for n in range(processes)]
    times = {text: took for w in workers for text, took in w.finished_turns().items()}
    faults = audit(root, list(times))
    faults["turns failed"] = processes * turns - len(times)
    print(f"{processes} processes x {turns} turns: {len(times):,} finished, {_parts(root)}")
    slowest, median = max(times.values()), statistics.median(times.values())
    print(f"  slowest turn / median turn: {slowest / median:.0f}")
    return faults


def many_kills(root: Path, kills: int) -> Counter[str]:
    """Two workers at a time, so that one is also killed while the other waits for its lock."""
    transcript.ROLL_OVER_BYTES = 10_000  # so that kills also fall within roll-overs
    chance, finished, failed = random.Random(0), [], 0
    for first in range(0, kills, 2):
        workers = [Worker(root, f"k{n}", None) for n in range(first, min(first + 2, kills))]
        for worker in workers:
            worker.reports.poll(None)
        for worker in workers:
            time.sleep(chance.uniform(0, 0.3))
            worker.process.kill()
            finished += worker.finished_turns()
            failed += worker.process.exitcode != -9
    open_agent(root).chat("Is anyone there?")
    faults = audit(root, finished)
    faults["turns failed"] = failed
    print(f"{kills} x kill -9: {len(finished):,} turns finished before them, {_parts(root)}")
    return faults


def _parts(root: Path) -> str:
    return f"{len(list(root.glob('sessions/main/archive/*.md')))} parts rolled over"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in ("processes", 8), ("turns", 250), ("kills", 200):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, is_sound = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as folder:
        open_agent(Path(folder, "warm-up")).chat(request("w", 1))  # imports, once for all workers
        for trial in (
            lambda: many_writers(Path(folder, "writers"), options.processes, options.turns),
            lambda: many_kills(Path(folder, "kills"), options.kills),
        ):
            faults = trial()
            print("  " + ", ".join(f"{name}: {n}" for name, n in faults.items()), flush=True)
            is_sound &= not any(faults.values())
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main())
