"""Hand edits of every kind, each followed at once by a turn. Exits with 1 if a turn misses one.

    python -m benchmarks.edits [--edits 10000] [--seed 0]

Each edit gives a note, a document, a transcript or a skill a new code word. The next prompt must
hold that word, and not the one that it replaced. It needs git, and a system with symbolic links.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from context_agent import ContextAgent, ScriptedModel

TURNS_PER_SESSION = 100


@dataclass
class Target:
    """A file that is edited. `word` is the one that it holds, if the file is there."""

    kind: str
    path: Path
    template: str
    question: str
    word: str | None = None

    def text(self, word: str) -> str:
        return self.template.format(word)


def make_targets(root: Path) -> list[Target]:
    said = "# Session old\n\n## user (ts=2026-03-02T09:00:00Z)\n\nThe ferry booking code is {}.\n"
    skill = "---\nname: kiln\ndescription: Fire a pottery kiln.\n---\nThe kiln program is {}.\n"
    return [
        Target("note", root / "NOTES.md", "# NOTES\n\n- My locker code is {}\n", "My locker code?"),
        Target("document", root / "docs/0/gate.md", "The garden gate opens with {}.\n", "Gate?"),
        Target("transcript", root / "sessions/0/chat.md", said, "The ferry booking code?"),
        Target("skill", root / "skills/0/SKILL.md", skill, "How do I fire a pottery kiln?"),
    ]


class Editor:
    """The ways to change a file. Each takes the target and the word that it is to hold."""

    def __init__(self, root: Path, outside: Path) -> None:
        self._root, self._outside = root, outside
        self._git("init", "--quiet")

    def in_place(self, target: Target, word: str) -> None:
        """With the same size and modification time."""
        status = target.path.stat()
        with target.path.open("r+", encoding="utf-8") as file:
            file.write(target.text(word))
            file.truncate()
        os.utime(target.path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def append(self, target: Target, word: str) -> None:
        with target.path.open("a", encoding="utf-8") as file:
            file.write(target.text(word).splitlines(keepends=True)[-1])

    def rename(self, target: Target, word: str) -> None:
        draft = target.path.with_name(".draft")
        draft.write_text(target.text(word), encoding="utf-8")
        draft.replace(target.path)

    def new_folder(self, target: Target, word: str) -> None:
        shutil.rmtree(target.path.parent)
        target.path = target.path.parent.with_name(word) / target.path.name
        target.path.parent.mkdir()
        target.path.write_text(target.text(word), encoding="utf-8")

    def folder_rename(self, target: Target, word: str) -> None:
        folder = target.path.parent.rename(target.path.parent.with_name(word))
        target.path = folder / target.path.name
        self.in_place(target, word)

    def delete(self, target: Target, word: str) -> None:
        target.path.unlink()

    def create(self, target: Target, word: str) -> None:
        target.path.parent.mkdir(parents=True, exist_ok=True)
        target.path.write_text(target.text(word), encoding="utf-8")

    def git_checkout(self, target: Target, word: str) -> None:
        """The new text is put straight into git's index, so that only git writes the file."""
        path = target.path.relative_to(self._root).as_posix()
        blob = self._git("hash-object", "-w", "--stdin", text=target.text(word))
        self._git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
        self._git("checkout", "--quiet", "--", path)

    def symbolic_link(self, target: Target, word: str) -> None:
        """Through a name outside the store. If there is none yet, the edit makes one."""
        real = self._outside / target.kind
        real.write_text(target.text(word), encoding="utf-8")
        if not target.path.is_symlink():
            target.path.unlink()
            target.path.symlink_to(real)

    def hard_link(self, target: Target, word: str) -> None:
        other = self._outside / f"{target.kind}-hard"
        other.unlink(missing_ok=True)
        other.hardlink_to(target.path.resolve())
        other.write_text(target.text(word), encoding="utf-8")

    def ways(self, target: Target) -> list[Callable[[Target, str], None]]:
        if target.word is None:
            return [self.create]
        ways = [self.in_place, self.append, self.rename, self.delete, self.git_checkout]
        ways += [self.symbolic_link, self.hard_link]
        return ways if target.kind == "note" else [*ways, self.new_folder, self.folder_rename]

    def _git(self, *arguments: str, text: str = "") -> str:
        command = ["git", "-C", str(self._root), *arguments]
        done = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True)
        return done.stdout.decode().strip()


def run(folder: Path, edits: int, seed: int = 0) -> tuple[Counter[str], list[str]]:
    """How many edits were made in each way, and a description of each that was missed."""
    rng, root, outside = random.Random(seed), folder / "store", folder / "outside"
    root.mkdir()
    outside.mkdir()
    editor, targets, model = Editor(root, outside), make_targets(root), ScriptedModel()
    made: Counter[str] = Counter()
    missed = []
    with ContextAgent(model, storage_dir=root) as agent:
        for number in range(edits):
            if number % TURNS_PER_SESSION == 0:  # or the old questions would crowd the answers out
                agent.clear_chat_history()
            target, word = rng.choice(targets), f"zq{number:06}"
            edit = rng.choice(editor.ways(target))
            edit(target, word)
            agent.chat(target.question)
            prompt, old = model.prompts.pop(), target.word
            target.word = None if edit == editor.delete else word
            lacks_new = target.word is not None and f" {word}" not in prompt
            if lacks_new or (old and edit != editor.append and f" {old}" in prompt):
                missed.append(f"edit {number}: {edit.__name__} of the {target.kind}")
            made[edit.__name__] += 1
            model.note_prompts.clear()
            model.summary_prompts.clear()
    return made, missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        made, missed = run(Path(folder), arguments.edits, arguments.seed)
    for way, count in sorted(made.items()):
        print(f"{way.replace('_', ' '):15} {count:6,}")
    print(*missed, f"Missed {len(missed):,} of {made.total():,} edits.", sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
