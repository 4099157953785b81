"""What a new process pays for one answer, beside importing NumPy. See benchmarks/README.md.

python -m benchmarks.speed_start DATA
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks.speed_data import fill_store, make_messages, make_questions
from context_agent import Memory
from context_agent.messages import today
from context_agent.store.store import Store

STARTS = 15
NOTES = 50
TODOS = 20

_HOOK = "A coding agent's hook for a prompt"
_PREPARE = """
import sys
from context_agent import SessionMemory
with SessionMemory(sys.argv[1]) as memory:
    memory.prepare(sys.argv[2])
"""


def commands(folder: str, question: str) -> dict[str, list[str]]:
    command_line = ["-m", "context_agent"]
    return {
        "numpy": ["-c", "import numpy"],
        "`SessionMemory.prepare`": ["-c", _PREPARE, folder, question],
        "`context-agent search`": [*command_line, "search", "--dir", folder, question],
        "`context-agent agenda`": [*command_line, "agenda", "--dir", folder],
        _HOOK: [*command_line, "hook", "claude-code"],
    }


def cpu_seconds(arguments: list[str], project: Path, question: str = "") -> float:
    """With a home of its own, as whoever runs this may have configured sources and clients."""
    environment = {"HOME": str(project.parent), "CONTEXT_AGENT_EMBEDDINGS": "none"}
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": question}
    before = _children_seconds()
    done = subprocess.run(
        [sys.executable, *arguments],
        input=json.dumps(event).encode(),
        cwd=project,
        env=environment,
        capture_output=True,
        check=True,
    )
    if b"context-agent: hook:" in done.stderr:  # it exits with 0 even so
        raise RuntimeError(done.stderr.decode())
    return _children_seconds() - before


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(data: Path, messages: int) -> dict[str, float]:
    """Each command's median. They take turns, so that a busy machine slows all alike."""
    with tempfile.TemporaryDirectory() as home:
        (project := Path(home, "project")).mkdir()
        cpu_seconds(["-m", "context_agent", "setup", "claude-code"], project)
        folder = str(project / ".context_agent")
        fill_store(Store.open(folder), make_messages(data, messages))
        notes = (f"- {each.content}\n" for each in make_messages(data, NOTES))
        Path(folder, "NOTES.md").write_text("".join(notes), encoding="utf-8")
        with Memory(folder) as memory:
            for days in range(TODOS):
                memory.todo(f"Water bed {days}", due=today(None) + timedelta(days))
            memory.index()
        _, *runs = [
            {
                name: cpu_seconds(arguments, project, asked)
                for name, arguments in commands(folder, asked).items()
            }
            for asked in make_questions(data, STARTS + 1)
        ]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 100_000])
    arguments = parser.parse_args()
    print("| | Messages | Times NumPy's import | From |\n|---|--:|--:|--:|")
    for size in arguments.sizes:
        seconds = measure(arguments.data, size)
        numpy = seconds.pop("numpy")
        for name, own in seconds.items():
            behind = f"{1000 * own:.0f} ms / {1000 * numpy:.0f} ms"
            print(f"| {name} | {size:,} | {own / numpy:.1f} | {behind} |", flush=True)


if __name__ == "__main__":
    main()
