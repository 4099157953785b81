"""The time of `!forget` and `!confirm` with a full undo history, as a ratio to one entry.

    python benchmarks/forget.py [--notes 500] [--runs 5]

The erased note is an old one, so every copy in the history holds it and has to be rewritten.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from context_agent import Memory
from context_agent.store.history import MOST_ENTRIES

NAME = "Quillfeather"


def build(root: Path, notes: int, entries: int) -> None:
    lines = [
        f"- Crate {n} holds {n * 7} jars of Zoë’s honey <!-- 2026-01-05 source=main/m{n} -->"
        for n in range(notes - entries - 1)
    ]
    lines.insert(len(lines) // 2, f"- My doctor is {NAME} <!-- 2026-01-05 -->")
    root.mkdir()
    (root / "NOTES.md").write_text("# NOTES\n\n" + "\n".join(lines) + "\n", encoding="utf-8")
    with Memory(root) as memory:
        for n in range(entries):
            memory.remember(f"Shelf {n} was painted in week {n + 3}")


def seconds_to_erase(original: Path) -> float:
    root = shutil.copytree(original, original.with_name("copy"))
    with Memory(root) as memory:
        entries, start = len(memory.history()), time.perf_counter()
        memory.forget(NAME)
        memory.confirm()
        seconds = time.perf_counter() - start
        assert len(memory.history()) == entries
    assert not any(NAME.encode() in path.read_bytes() for path in root.rglob("*.md"))
    shutil.rmtree(root)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=500)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stores = {entries: Path(folder, str(entries)) for entries in (1, MOST_ENTRIES)}
        for entries, root in stores.items():
            build(root, arguments.notes, entries)
        runs = [list(map(seconds_to_erase, stores.values())) for _ in range(arguments.runs)]
    one, full = map(statistics.median, zip(*runs, strict=True))
    print(f"1 entry: {one:.3f} s; {MOST_ENTRIES} entries: {full:.3f} s; ratio {full / one:.1f}")


if __name__ == "__main__":
    main()
