"""A fictional life, played through the note taker. The method is in benchmarks/README.md.

    python -m benchmarks.notes_year year benchmarks/notes/year-capable.jsonl
    python -m benchmarks.notes_year untidy ANSWERS.jsonl --record MODEL [--messages 25]

MODEL is a provider's, such as `ollama:NAME`.

The messages and their labels are model-written. Recorded answers name notes by number, so each is
kept with the texts of those notes, and renumbered when it is played back.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime
from itertools import groupby
from pathlib import Path

import time_machine

from context_agent import AgentConfig, ContextAgent, ScriptedModel
from context_agent.models.calls import ask
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.resolve import resolve_model
from context_agent.notes.format.note import Note
from context_agent.notes.taking.proposals import read_proposals
from context_agent.notes.taking.verdicts import ACTIONS
from context_agent.runtime import flow
from context_agent.runtime.jobs import Job
from context_agent.text.dates import read_dates

LIVES = Path(__file__).with_name("notes")
Answerer = Callable[[int, ModelRequest], str]
"""From a message's number and the note taker's request, to its answer."""

NOTE_NUMBERS = re.compile(r'("note"\s*:\s*)(\[[^\]]*\]|"?\d+"?)')


class NoteTaker(Model):
    name = "note taker"

    def __init__(self, answer: Answerer) -> None:
        self.answer, self.number, self.last = answer, 0, ""

    def job(self, request: ModelRequest) -> Job[Reply]:
        self.last = self.answer(self.number, request)
        return Job(lambda _: Reply(self.last))


class Score:
    """Follows each labelled fact through the notes."""

    def __init__(self) -> None:
        self.right: Counter[str] = Counter()
        self.total: Counter[str] = Counter()
        self.misses: list[str] = []
        self.true: dict[str, dict] = {}
        """The facts that hold now, by id. Each has the keys and sources that find its note."""

    def add(self, message: dict, answer: str, agent: ContextAgent) -> None:
        notes = [n for n in agent.memory.notes() + agent.memory.todos() if n.kind != "done"]
        today = date.fromisoformat(message["date"])
        moved = [c.target for c in agent.last_saved if c.action == "reschedule"]
        for fact in filter(None, (self.true.pop(key, None) for key in message["retires"])):
            if fact["sources"]:
                own = [n for n in notes if n.source in fact["sources"] and _holds(n, fact)]
                is_moved = any(_holds(note, fact) for note in moved)
                is_over = all(note.is_past(today) for note in own)
                self._count("outdated facts retired", is_moved or is_over, message, fact)
        for fact in self.true.values():
            if fact["sources"] and not any(_holds(note, fact) for note in notes):
                self._count("noted facts never wrongly struck", False, message, fact, again=True)
                fact["sources"] = set()
        for fact in map(dict, message["facts"]):
            if moved and fact["type"] == "todo" and message["retires"]:
                fact["keys"] = moved[0].text.split()[:1]  # the old todo stands for the new one
            fact["day"] = today
            fact["sources"] = {note.source for note in notes if _holds(note, fact)}
            self.true[fact["id"]] = fact
            self._count("true facts kept", bool(fact["sources"]), message, fact)
            if fact["sources"]:
                self._count("noted facts never wrongly struck", True, message, fact)
        proposals = read_proposals(answer) or []
        for text in {
            p.text for p in proposals if ACTIONS.get(p.action.lower()) in ("add", "replace")
        }:
            is_saved = bool(text) and any(note.text.startswith(text) for note in notes)
            self._count("proposals saved as worded", is_saved, message, {"keys": text})
        if message["kind"] in ("pasted", "role-play", "private") and not message["facts"]:
            written = [c.text for c in agent.last_saved if c.action in ("add", "replace")]
            name = "pasted, role-played or private messages with no note"
            self._count(name, not written, message, {"keys": written})

    def check_profile(self, prompt: str, notes: list[Note]) -> None:
        shown = [note for note in notes if note.text in prompt]
        for fact in self.true.values():
            if fact["profile"]:
                is_shown = any(_holds(note, fact) for note in shown)
                self._count("profile facts in the last prompt", is_shown, {"text": ""}, fact)

    def table(self) -> str:
        return "\n".join(f"{name}: {self.right[name]} of {n}" for name, n in self.total.items())

    def _count(
        self, name: str, is_right: bool, message: dict, fact: dict, *, again: bool = False
    ) -> None:
        """`again` takes back what was counted as right."""
        self.right[name] += is_right - again
        self.total[name] += not again
        if not is_right:
            self.misses.append(
                f"{name}: {fact.get('id')} {fact.get('keys')} | {message['text']!r:.200}"
            )


def play(life: str, answer: Answerer, store: Path, most: int | None = None) -> Score:
    lines = (LIVES / f"{life}.jsonl").read_text(encoding="utf-8").splitlines()
    numbered = list(enumerate(map(json.loads, lines)))[:most]
    note_taker, score = NoteTaker(answer), Score()
    config = AgentConfig(
        upkeep_llm=note_taker,
        enable_compaction=False,
        enable_retrieval=False,
        max_turn_seconds=3600,
    )
    for (day, session), group in groupby(numbered, lambda n: (n[1]["date"], n[1]["session"])):
        sitting, noon = list(group), datetime.fromisoformat(f"{day}T12:00").astimezone()
        model = ScriptedModel([message["reply"] for _, message in sitting])
        with (
            time_machine.travel(noon.timestamp()),
            ContextAgent(model, storage_dir=store, session_id=session, config=config) as agent,
        ):
            for note_taker.number, message in sitting:
                note_taker.last = ""
                agent.chat(message["text"])
                score.add(message, note_taker.last, agent)
    config = AgentConfig(enable_structured_notes=False, enable_retrieval=False)
    with (
        time_machine.travel(noon.timestamp() + 3600),
        ContextAgent(model := ScriptedModel(), storage_dir=store, config=config) as agent,
    ):
        agent.chat("Tell me a joke")
        score.check_profile(model.prompts[0], agent.memory.notes())
    return score


def listed_notes(request: ModelRequest) -> dict[str, str]:
    """The notes that a request shows, by number."""
    notes = request.messages[-1].content.partition("<conversation_log>")[0]
    return dict(re.findall(r"(?m)^(\d+)\. (\(\w+\) .*)", notes))


def renumbered(answer: str, numbers: dict[str, str]) -> str:
    def change(found: re.Match[str]) -> str:
        return found[1] + re.sub(r"\d+", lambda n: numbers.get(n[0], "0"), found[2])

    return NOTE_NUMBERS.sub(change, answer)


def recorded(path: Path, ask_model: Callable[[ModelRequest], str] | None = None) -> Answerer:
    """Plays the answers in `path` back. With `ask_model`, those that it lacks are added to it."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    known = {record["message"]: record for record in map(json.loads, lines)}

    def answer(number: int, request: ModelRequest) -> str:
        listed = {n: _words(line) for n, line in listed_notes(request).items()}
        if record := known.get(number):
            present = {words: n for n, words in listed.items()}
            numbers = {n: present.get(words, "0") for n, words in record["notes"].items()}
            return renumbered(record["answer"], numbers)
        if not ask_model:
            raise SystemExit(f"{path} has no answer for message {number}: use --record")
        text = ask_model(request)
        named = {n for _, value in NOTE_NUMBERS.findall(text) for n in re.findall(r"\d+", value)}
        notes = {n: words for n, words in listed.items() if n in named}
        with path.open("a", encoding="utf-8") as file:
            record = {"message": number, "answer": text, "notes": notes}
            print(json.dumps(record, ensure_ascii=False), file=file)
        return text

    return answer


def asking(name: str) -> Callable[[ModelRequest], str]:
    model = resolve_model(name)
    return lambda request: flow.run(ask(model, request, len, float("inf"))).text


def _words(listed: str) -> str:
    """A listed note without its kind, headings and days, which the product may write otherwise."""
    return re.sub(r"^.* / | [📅🔁].*| \(\d{4}-[^)]*\)", "", listed.partition(" ")[2])


def _holds(note: Note, fact: dict) -> bool:
    """Whether it has each key word. A key that is a day may also be among the note's days."""

    def has(key: str) -> bool:
        if key.casefold() in note.text.casefold():
            return True
        named = [days for each in read_dates(key, fact["day"]) for days in each.ahead]
        return any(m.first <= d.last and d.first <= m.last for m in named for d in note.days)

    return all(map(has, fact["keys"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("life", choices=["year", "untidy"])
    parser.add_argument("answers", type=Path, help="the note taker's recorded answers")
    parser.add_argument("--record", metavar="MODEL", help="ask this model for those it lacks")
    parser.add_argument("--messages", type=int, help="play only so many")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the store")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ask_model = asking(arguments.record) if arguments.record else None
        answer = recorded(arguments.answers, ask_model)
        score = play(arguments.life, answer, Path(folder), arguments.messages)
        if arguments.keep:
            shutil.copytree(folder, arguments.keep)
    print("\n".join([*(score.misses if arguments.misses else []), score.table()]))


if __name__ == "__main__":
    main()
