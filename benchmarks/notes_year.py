"""A year of one fictional life, played through the note taker. The method is in docs/notes.md.

    python -m benchmarks.notes_year benchmarks/notes/capable.jsonl
    python -m benchmarks.notes_year ANSWERS.jsonl --record MODEL [--messages 60]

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
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from context_agent import AgentConfig, ContextAgent, ScriptedModel, messages
from context_agent.models.calls import ask
from context_agent.models.model import Model, ModelRequest, Reply
from context_agent.models.resolve import resolve_model
from context_agent.runtime import flow
from context_agent.runtime.jobs import Job
from context_agent.store.formats.note import Note
from context_agent.store.formats.note_dates import without_fixed_days
from context_agent.text.terms import terms

YEAR = Path(__file__).with_name("notes") / "year.jsonl"
Answerer = Callable[[int, ModelRequest], str]
"""From a message's number and the note taker's request, to its answer."""

_NUMBERS = re.compile(r'("note"\s*:\s*)(\[[^\]]*\]|"?\d+"?)')


class NoteTaker(Model):
    name = "note taker"

    def __init__(self, answer: Answerer) -> None:
        self.answer, self.number = answer, 0

    def job(self, request: ModelRequest) -> Job[Reply]:
        return Job(lambda _: Reply(self.answer(self.number, request)))


class Score:
    """Follows each labelled fact through the notes."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.misses: list[str] = []
        self.true: dict[str, dict] = {}
        """The facts that hold now, by id. Each has the sources and keys that find its note."""

    def add(self, message: dict, said: str, agent: ContextAgent) -> None:
        notes = [n for n in agent.memory.notes() + agent.memory.todos() if n.kind != "done"]
        moved = [c.target for c in agent.last_saved if c.action == "reschedule"]
        for fact in filter(None, (self.true.pop(key, None) for key in message["retires"])):
            if fact["sources"]:
                is_moved = any(_holds(note, fact) for note in moved)
                self._count("retired", is_moved or not _own(notes, fact), message, fact)
        for fact in self.true.values():
            if fact["sources"] and not any(_holds(note, fact) for note in notes):
                self._count("wrong strikes", False, message, fact)
                fact["sources"] = set()
        for fact in map(dict, message["facts"]):
            if moved and fact["type"] == "todo" and message["retires"]:
                fact["keys"] = moved[0].text.split()[:1]  # the old todo stands for the new one
            fact["sources"] = {note.source for note in notes if _holds(note, fact)}
            self.true[fact["id"]] = fact
            self._count("kept", bool(fact["sources"]), message, fact)
        written = [c.text for c in agent.last_saved if c.action in ("add", "replace")]
        for text in written:
            words = set(terms(re.sub(r" \(\d{4}(?:-\d\d)?\)", "", without_fixed_days(text))))
            self._count("own words", words <= set(terms(f"{said} user")), message, {"keys": text})
        if message["kind"] in ("pasted", "role-play") and not message["facts"]:
            self._count("no note of pasted text or role-play", not written, message, {})

    def check_profile(self, prompt: str) -> None:
        current = re.sub(r"(?m)^ *\(earlier.*", "", prompt).casefold()
        for fact in self.true.values():
            if fact["profile"]:
                is_shown = all(key.casefold() in current for key in fact["keys"])
                self._count("profile facts in the last prompt", is_shown, {"text": ""}, fact)

    def table(self) -> str:
        names = dict.fromkeys(name.removesuffix(" of") for name in self.counts)
        rows = [
            f"{n}: {self.counts[n]} of {self.counts[f'{n} of']}"
            for n in names
            if "strikes" not in n
        ]
        return "\n".join([*rows, f"wrong strikes: {self.counts['wrong strikes of']}"])

    def _count(self, name: str, is_right: bool, message: dict, fact: dict) -> None:
        self.counts.update({name: is_right, f"{name} of": 1})
        if not is_right:
            self.misses.append(
                f"{name}: {fact.get('id')} {fact.get('keys')} | {message['text']!r:.200}"
            )


def play(answer: Answerer, store: Path, most: int | None = None) -> Score:
    year = [json.loads(line) for line in YEAR.read_text(encoding="utf-8").splitlines()][:most]
    note_taker, score, said = NoteTaker(answer), Score(), []
    config = AgentConfig(upkeep_llm=note_taker, enable_compaction=False, max_turn_seconds=3600)
    for note_taker.number, message in enumerate(year):
        noon = datetime.fromisoformat(f"{message['date']}T12:00").astimezone(UTC)
        now = noon + timedelta(seconds=note_taker.number)
        options = {"storage_dir": store, "session_id": message["session"], "config": config}
        with (
            patch.object(messages, "now", lambda now=now: now),
            ContextAgent(ScriptedModel(message["reply"]), **options) as agent,
        ):
            agent.chat(message["text"])
            score.add(message, " ".join([*said[-4:], message["text"]]), agent)
        said += [message["text"], message["reply"]]
    config = AgentConfig(enable_structured_notes=False, enable_retrieval=False)
    with (
        patch.object(messages, "now", lambda: now),
        ContextAgent(model := ScriptedModel(), storage_dir=store, config=config) as agent,
    ):
        agent.chat("Tell me a joke")
    score.check_profile(model.prompts[0])
    return score


def recorded(path: Path, ask_model: Callable[[ModelRequest], str] | None = None) -> Answerer:
    """Plays the answers in `path` back. With `ask_model`, those that it lacks are added to it."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    known = {record["message"]: record for record in map(json.loads, lines)}

    def answer(number: int, request: ModelRequest) -> str:
        listed = re.findall(
            r"(?m)^(\d+)\. \(\w+\) (.*)",
            request.messages[-1].content.partition("</saved_notes>\n\nThe")[0],
        )
        if record := known.get(number):
            present = {_words(text): n for n, text in listed}
            numbers = {n: present.get(_words(text), "0") for n, text in record["notes"].items()}

            def renumbered(found: re.Match[str]) -> str:
                return found[1] + re.sub(r"\d+", lambda n: numbers.get(n[0], "0"), found[2])

            return _NUMBERS.sub(renumbered, record["answer"])
        if not ask_model:
            return '{"changes": []}'
        text = ask_model(request)
        named = {n for _, value in _NUMBERS.findall(text) for n in re.findall(r"\d+", value)}
        record = {
            "message": number,
            "answer": text,
            "notes": {n: t for n, t in listed if n in named},
        }
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(record, ensure_ascii=False), file=file)
        return text

    return answer


def asking(name: str) -> Callable[[ModelRequest], str]:
    model = resolve_model(name)
    return lambda request: flow.run(ask(model, request, len, float("inf"))).text


def _words(listed: str) -> str:
    return without_fixed_days(listed.rpartition(" / ")[2])


def _holds(note: Note, fact: dict) -> bool:
    text = without_fixed_days(note.text).casefold()
    return all(key.casefold() in text for key in fact["keys"])


def _own(notes: list[Note], fact: dict) -> bool:
    return any(note.source in fact["sources"] and _holds(note, fact) for note in notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, help="the note taker's recorded answers")
    parser.add_argument("--record", metavar="MODEL", help="ask this model for those it lacks")
    parser.add_argument("--messages", type=int, help="play only so many")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the store")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ask_model = asking(arguments.record) if arguments.record else None
        answer = recorded(arguments.answers, ask_model)
        score = play(answer, Path(folder), arguments.messages)
        if arguments.keep:
            shutil.copytree(folder, arguments.keep)
    print("\n".join([*(score.misses if arguments.misses else []), score.table()]))


if __name__ == "__main__":
    main()
