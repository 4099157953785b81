"""What a turn costs with many notes, with many cues, and with many users in one process.

python -m benchmarks.scale_notes DATA

Each function gives the median seconds of a larger and of a smaller case, which take turns.
"""

import argparse
import json
import random
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.recall_data import load
from benchmarks.speed import seconds_for
from benchmarks.speed_data import make_questions
from context_agent import AgentConfig, ContextAgent, Memory

MANY_NOTES, FEW_NOTES = 5000, 500
MANY_CUES, FEW_CUES = 500, 50
NOTES_A_USER, TURNS_A_USER = 300, 12
ROUNDS = 40

TOPICS = ["Family", "Friends", "Work", "Health", "Travel", "Food", "Music", "Books", "Garden"]
TOPICS += ["Pets", "Sport", "Money", "House", "Car", "School", "Art", "Films", "Games", "Clothes"]
CANCEL = "Cancel the {} todo."
CUES = "Remember that I must {}.", "Remind me to {}.", "We decided to {}.", CANCEL

Times = tuple[float, float]


class NoteTaker:
    """An instant upkeep model, which files `statement` under `topic` if there is one."""

    def __init__(self) -> None:
        self.statement, self.topic = "", ""

    def __call__(self, prompt: str) -> str:
        if "JSON" not in prompt:
            return "The user asked about their friends."
        words, self.statement = self.statement, ""
        change = {"quote": words, "action": "add", "text": words, "topic": self.topic}
        return json.dumps({"changes": [change | {"kind": "fact"}] if words else []})


def saving_a_note(data: Path, topic: str = TOPICS[len(TOPICS) // 2]) -> Times:
    """`remember` under a topic in the middle of the file, and then a turn."""

    def step(agent: ContextAgent, _: NoteTaker, statement: str, question: str) -> None:
        assert agent.memory.remember(statement, topic=topic)
        agent.chat(question)

    return _with_many_and_few_notes(data, step)


def taking_a_note(data: Path) -> Times:
    """A turn whose note taker files a note in the middle of the file, and then another turn."""

    def step(agent: ContextAgent, taker: NoteTaker, statement: str, question: str) -> None:
        taker.statement, taker.topic = statement, TOPICS[len(TOPICS) // 2]
        agent.chat(statement)
        assert agent.last_saved
        agent.chat(question)

    return _with_many_and_few_notes(data, step)


def plain_turn(data: Path) -> Times:
    return _with_many_and_few_notes(data, lambda agent, _, __, question: agent.chat(question))


def many_cues(data: Path, kinds: Sequence[str] = CUES) -> Times:
    """One message with as many cues of each kind. The todos that it cancels are there already."""

    def seconds(total: int) -> float:
        tasks = [(kinds[n % len(kinds)], f"post parcel p{n}") for n in range(total)]
        todos = [f"Remind me to {task}." for kind, task in tasks if kind == CANCEL]
        with _agent(_statements(data)[:20]) as (agent, _):
            agent.chat(" ".join(["Hello.", *todos]))
            message = " ".join(kind.format(task) for kind, task in tasks)
            taken = seconds_for(partial(agent.chat, message))
            assert len(agent.last_saved) == total
            return taken

    pairs = [(seconds(MANY_CUES), seconds(FEW_CUES)) for _ in range(5)]
    return median(many for many, _ in pairs), median(few for _, few in pairs)


def many_users(data: Path, users: int = 20) -> Times:
    """A turn when each is another user's, and when all are one user's. Each has their own store."""
    questions = cycle(make_questions(data, 300))
    with ExitStack() as stack:
        agents = []
        for user in range(users):
            notes = random.Random(user).sample(_statements(data), NOTES_A_USER)
            agent, _ = stack.enter_context(_agent(notes))
            for question in islice(questions, TURNS_A_USER):
                agent.chat(question)
            agents.append(agent)
        in_turns, alone = [], []
        for n in range(5):
            in_turns += [seconds_for(partial(agent.chat, next(questions))) for agent in agents]
            one = agents[n % users]
            one.chat(next(questions))
            alone += [seconds_for(partial(one.chat, each)) for each in islice(questions, 10)]
        return median(in_turns), median(alone)


def notes_file(statements: Sequence[str]) -> str:
    """A `NOTES.md` as the agent leaves it: a profile, topics, and every tenth note replaced."""
    chance = random.Random(0)
    sections: dict[str, list[str]] = {topic: [] for topic in ("Profile", *TOPICS)}
    ids = _ids(tuple(statements[9::10]))
    for n, statement in enumerate(statements):
        day = date(2022, 1, 1) + timedelta(730 * n // len(statements))
        origin = f"{day} source=global_session/{chance.getrandbits(40):010x}"
        if n % 10 == 9:
            replaced = f"- ~~{statement}~~ <!-- {origin}; replaced {day} -->\n"
            continue
        lines = f"- {statement} <!-- {origin} -->\n"
        if n and n % 10 == 0:
            lines = replaced + lines.replace(" -->", f"; replaces={ids[statements[n - 1]]} -->")
        sections["Profile" if n < 15 else chance.choice(TOPICS)].append(lines)
    return "# NOTES\n" + "".join(f"\n## {t}\n\n{''.join(each)}" for t, each in sections.items())


def _ids(statements: Sequence[str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        Path(folder, "NOTES.md").write_text("".join(f"- {each}\n" for each in statements), "utf-8")
        return {note.text: note.id for note in memory.notes()}


@cache
def _statements(data: Path) -> list[str]:
    """LoCoMo's plain sentences of a note's length, each once."""
    said = (each for talk in load(data)["LoCoMo"] for session in talk.sessions for each in session)
    sentences = (part for each in said for part in re.split(r"(?<=[.!?]) ", each.content))
    plain = {s[:-1] for s in sentences if re.fullmatch(r"\w\S*(?: [\w'’,-]+){3,30}[.!]", s)}
    return random.Random(0).sample(sorted(plain), MANY_NOTES)


@contextmanager
def _agent(statements: Sequence[str]) -> Iterator[tuple[ContextAgent, NoteTaker]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "NOTES.md").write_text(notes_file(statements), "utf-8")
        config = AgentConfig(upkeep_llm=(taker := NoteTaker()))
        with ContextAgent(lambda prompt: "I see.", storage_dir=folder, config=config) as agent:
            yield agent, taker


def _with_many_and_few_notes(
    data: Path, step: Callable[[ContextAgent, NoteTaker, str, str], object]
) -> Times:
    statements, warm_up = _statements(data), 3
    times: tuple[list[float], list[float]] = [], []
    with _agent(statements) as many, _agent(statements[:FEW_NOTES]) as few:
        for n, question in enumerate(make_questions(data, warm_up + ROUNDS)):
            statement = f"I keep the spare key to shed s{n} under a flowerpot"
            cases = list(zip((many, few), times, strict=True))
            # Whoever is asked first analyses the question's words for both, so that alternates.
            for agent, taken in reversed(cases) if n % 2 else cases:
                taken.append(seconds_for(partial(step, *agent, statement, question)))
    return median(times[0][warm_up:]), median(times[1][warm_up:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    data = parser.parse_args().data
    notes, cues = f"{MANY_NOTES:,} notes, beside {FEW_NOTES}", f"beside {FEW_CUES}"
    for name, measure in {
        f"Saving a note and the next turn, {notes}": saving_a_note,
        "The same at the end of the file": partial(saving_a_note, topic=TOPICS[-1]),
        "The same when the note taker saves it": taking_a_note,
        f"A plain turn, {notes}": plain_turn,
        f"{MANY_CUES} cues in one message, {cues}": many_cues,
        f"{MANY_CUES} cancellations in one message, {cues}": partial(many_cues, kinds=[CANCEL]),
        "A turn among 20 users, beside one": many_users,
        "A turn among 200 users, beside one": partial(many_users, users=200),
    }.items():
        larger, smaller = measure(data)
        print(f"{name}: {larger * 1000:.1f} ms / {smaller * 1000:.1f} ms = {larger / smaller:.2f}")


if __name__ == "__main__":
    main()
