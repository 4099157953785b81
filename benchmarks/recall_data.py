"""LoCoMo and BEAM as conversations with questions, and the measure of what a prompt shows."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from context_agent.messages import Message
from context_agent.store.store import Store
from context_agent.store.transcript import Transcript

RUN = 6
ENOUGH_SHARE, ENOUGH_WORDS = 0.8, 50
_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
"""Its fifth kind has no answers."""


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[str]
    """The messages that answer it. Empty if the right answer is that nothing was said."""
    category: str
    expected: list[str]
    """The points that a right answer makes."""


@dataclass(frozen=True)
class Conversation:
    name: str
    sessions: list[list[Message]]
    questions: list[Question]

    def write(self, store: Store) -> None:
        for number, messages in enumerate(self.sessions, 1):
            Transcript(store, f"sessions/{number:03}").append(messages)


def load(folder: Path, with_1m: bool = False) -> dict[str, list[Conversation]]:
    found = {"LoCoMo": list(_locomo(folder / "locomo")), "BEAM": list(_beam(folder / "beam"))}
    if with_1m:
        found["BEAM-1M"] = list(_beam(folder / "beam-1m"))
    for name, conversations in found.items():
        if not conversations:
            raise SystemExit(f"{folder / name.lower()} holds no conversation; see the README here")
    return found


def in_runs(conversation: Conversation) -> Conversation:
    """As people text: each sentence a message of its own, and so a piece of evidence of its own."""
    sessions = [
        [replace(message, content=text) for message in said for text in _texted(message.content)]
        for said in conversation.sessions
    ]
    questions = [
        replace(question, evidence=[text for whole in question.evidence for text in _texted(whole)])
        for question in conversation.questions
    ]
    return Conversation(conversation.name, sessions, questions)


def _texted(message: str) -> list[str]:
    return [text for text in re.split(r"(?<=[.!?])\s+", message.lower()) if _words(text)]


def share_shown(question: Question, prompt: str) -> float:
    """The share of the question's evidence messages that stand in the prompt."""
    runs = set(_runs(_words(prompt), RUN))
    shown = [_is_shown(_words(message), runs, prompt) for message in question.evidence]
    return sum(shown) / len(shown)


def _is_shown(words: list[str], runs: set[tuple[str, ...]], prompt: str) -> bool:
    """80% of its words, or 50 of them, in runs of six. A shorter message has to be there whole."""
    if len(words) < RUN:
        return tuple(words) in set(_runs(_words(prompt), len(words)))
    starts = [n for n, run in enumerate(_runs(words, RUN)) if run in runs]
    covered = {start + n for start in starts for n in range(RUN)}
    return len(covered) >= min(ENOUGH_SHARE * len(words), ENOUGH_WORDS)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[n:] for n in range(length)), strict=False)


def _locomo(folder: Path) -> Iterator[Conversation]:
    """Reads the authors' one file of ten conversations, or files of one conversation each."""
    for path in sorted(folder.glob("*.json")):
        data = json.loads(path.read_bytes())
        for sample in data if isinstance(data, list) else [data]:
            yield _locomo_conversation(sample.get("sample_id", path.stem), sample)


def _locomo_conversation(name: str, sample: dict) -> Conversation:
    talk, sessions, texts = sample.get("conversation", sample), [], {}
    while turns := talk.get(key := f"session_{len(sessions) + 1}"):
        time = _parse_time(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
        sessions.append([])
        for turn in turns:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text = texts[turn["dia_id"]] = turn["text"] + photo
            role = "user" if turn["speaker"] == talk["speaker_a"] else "assistant"
            sessions[-1].append(Message(role, text, name=turn["speaker"], timestamp=time))
    questions = []
    for asked in sample["qa"]:
        ids = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", []))))
        if (evidence := [texts[id] for id in ids if id in texts]) and asked["category"] != 5:
            kind = _LOCOMO_KINDS[asked["category"]]
            questions.append(Question(asked["question"], evidence, kind, [str(asked["answer"])]))
    return Conversation(name, sessions, questions)


def _beam(folder: Path) -> Iterator[Conversation]:
    for path in sorted(folder.glob("*/chat.json*"), key=lambda path: path.parent.name.zfill(9)):
        sessions, texts, time = [], {}, None
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for batch in json.loads(data):
            sessions.append([])
            for turn in (turn for exchange in batch["turns"] for turn in exchange):
                if turn.get("time_anchor"):
                    time = _parse_time(turn["time_anchor"], "%B-%d-%Y")
                text = texts[turn["id"]] = re.sub(r"\s*->->.*$", "", turn["content"])
                sessions[-1].append(Message(turn["role"], text, timestamp=time))
        probes = json.loads((path.parent / "probing_questions/probing_questions.json").read_bytes())
        questions = []
        for category, asked in ((name, one) for name, many in probes.items() for one in many):
            ids = dict.fromkeys(_numbers(asked.get("source_chat_ids")))
            evidence, kind = [texts[id] for id in ids if id in texts], category.replace("_", " ")
            questions.append(Question(asked["question"], evidence, kind, asked["rubric"]))
        yield Conversation(path.parent.name, sessions, questions)


def _numbers(value: object) -> Iterator[int]:
    if isinstance(value, int):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)


def _parse_time(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern).replace(tzinfo=UTC)
