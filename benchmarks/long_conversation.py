"""One session of thousands of turns, with tools, notes, summaries and restarts.

python -m benchmarks.long_conversation [--turns 5000]

It fails unless every prompt is within budget, every message is on disk, and a fact from the first
turn is recalled in the last. It prints what the last hundred turns cost beside the second hundred.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from context_agent import AgentConfig, ContextAgent, FileSessionManager, ScriptedModel, ToolCall

FACT = "The booking code for the ferry is QX-4471."
RESTART_EVERY, TOOL_EVERY, NOTE_EVERY = 1050, 10, 50
CONFIG = AgentConfig()


def sentences(seed: int) -> Iterator[str]:
    """Made-up words, with a few of them common and most rare, as in real text."""
    generator = random.Random(seed)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(generator.choices(syllables, k=3)) for _ in range(8000)]
    weights = [1 / rank for rank in range(20, len(words) + 20)]
    pool = generator.choices(words, weights, k=200_000)
    while True:
        yield " ".join(generator.choices(pool, k=generator.randint(8, 30))).capitalize() + "."


class Run:
    """A conversation that can be advanced turn by turn."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.requests: list[str] = []
        self.calls = self.largest = self.summaries = 0
        self.last_prompt = ""
        self._text = sentences(1)
        self._agent = self._open()

    def turn(self, request: str | None = None) -> float:
        number = len(self.requests)
        if number and not number % RESTART_EVERY:
            self._agent.close()
            self._agent = self._open()
        lead = "Remember that " if not number % NOTE_EVERY else ""
        ending = " Look it up." if not number % TOOL_EVERY else ""
        self.requests.append(request or lead + next(self._text) + ending)
        started = time.perf_counter()
        self._agent.chat(self.requests[-1])
        seconds = time.perf_counter() - started
        model = self._agent.llm
        self.last_prompt = model.prompts[-1]
        self.summaries += len(model.summary_prompts)
        for prompts in (model.prompts, model.note_prompts, model.summary_prompts):
            self.calls += len(prompts)
            self.largest = max([self.largest, *map(CONFIG.token_counter, prompts)])
            prompts.clear()
        return seconds

    def _open(self) -> ContextAgent:
        def look_up() -> str:
            """Look something up."""
            return " ".join(next(self._text) for _ in range(5))

        def reply(prompt: str) -> str | ToolCall:
            wants_tool = prompt.endswith("Look it up.")
            return ToolCall("look_up") if wants_tool else f"{next(self._text)} {next(self._text)}"

        model = ScriptedModel(reply, summaries=lambda prompt: " ".join(prompt.split()[-150:-1]))
        return ContextAgent(model, [look_up], storage_dir=self.folder, config=CONFIG)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5000)
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as scratch:
        long, short = Run(Path(scratch, "long")), Run(Path(scratch, "short"))
        for run, count in ((long, turns - 100), (short, 100)):
            run.turn(FACT)
            for _ in range(count - 1):
                run.turn()
        # Turn about, so that whatever else the machine does weighs on both alike.
        late, early = zip(*((long.turn(), short.turn()) for _ in range(100)), strict=True)
        long.turn("What was the booking code for the ferry?")
        stored = FileSessionManager(long.folder).load_conversation("global_session")
        parts = len(list(long.folder.glob("sessions/*/archive/*.md")))
    checks = {
        f"largest of {long.calls:,} prompts: {long.largest:,} tokens": (
            long.largest <= CONFIG.max_context_tokens
        ),
        f"{len(stored):,} messages on disk, in chat.md and {parts} archived parts": (
            [m.content for m in stored if m.role == "user"] == long.requests
            and sum(m.role == "assistant" and not m.tool_calls for m in stored) == turns + 1
            and sum(len(m.tool_calls) for m in stored) == sum(m.role == "tool" for m in stored)
        ),
        f"the first turn's fact is recalled after {long.summaries} summaries": (
            FACT in long.last_prompt
        ),
    }
    for check, holds in checks.items():
        print("ok    " if holds else "FAILED", check)
    first, last = statistics.mean(early), statistics.mean(late)
    print(f"mean turn: {first * 1000:.1f} ms in the second hundred, {last * 1000:.1f} in the last")
    print(f"ratio: {last / first:.2f}")
    raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
