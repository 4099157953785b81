"""How much of a question's evidence reaches the prompt. The method is in docs/recall.md.

python -m benchmarks.recall DATA
"""

import argparse
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import bm25s
import Stemmer
from rank_bm25 import BM25Okapi

from benchmarks import recall_quiet, recall_report
from benchmarks.recall_data import Conversation, Question, in_runs, load, share_shown
from benchmarks.recall_embeddings import SharedEmbeddings
from context_agent import AgentConfig, ContextAgent
from context_agent.caches import clear_text_caches
from context_agent.prompt import layers
from context_agent.recall import query, weights
from context_agent.store.store import Store
from context_agent.text import terms

SIZES = (1500, 3000, 6000, 9000, 18000)
TABLE_SIZES = (9000, 3000)
RUNS, RUNS_SIZES = "LoCoMo in runs", (3000,)
TUNED_ON = {"LoCoMo": {"26", "41", "43"}, "BEAM": {"1", "4", "7", "10"}}
TUNED_ON[RUNS] = TUNED_ON["LoCoMo"]
BASELINE_PASSAGE = 900

Prompts = Iterator[tuple[Question, int, str]]
"""For each question and size, the prompt."""
System = Callable[[Conversation, tuple[int, ...]], Prompts]

WITHOUT: dict[str, Callable[[], AbstractContextManager]] = {
    "neighbours": lambda: patch.multiple(weights, FROM_BEFORE=0, FROM_AFTER=0),
    "neighbours beyond the next": lambda: patch.multiple(weights, FADE=0),
    "the session": lambda: patch.multiple(weights, SESSION=0),
    "the speaker": lambda: patch.multiple(weights, OTHER_SPEAKER=1, NAME=1),
    "dates": lambda: patch.multiple(weights, PERIOD=0),
    "brevity": lambda: patch.multiple(weights, BREVITY=0),
    "variety": lambda: patch.multiple(weights, FURTHER_PASSAGE=1),
    "vague words counting less": lambda: patch.multiple(weights, VAGUE=1),
    "near spellings": lambda: patch.multiple(weights, NEAR_SPELLING=0),
    "holding back": lambda: patch.multiple(layers, room_deserved=lambda hits: None),
    "stemming": lambda: patch.multiple(terms, stem=str),
}


def through_chat(
    conversation: Conversation, sizes: tuple[int, ...], lead_in=None, embeddings=None
) -> Prompts:
    """Ask each question in an empty session. `lead_in` splits it into two turns."""
    prompts: list[str] = []

    def model(prompt: str) -> str:
        prompts.append(prompt)
        return "Noted."

    with tempfile.TemporaryDirectory() as folder:
        conversation.write(Store.open(folder))
        for size in sizes:
            config = AgentConfig(
                max_context_tokens=size // 4,
                token_counter=lambda text: (len(text) + 3) // 4,
                enable_structured_notes=False,
                enable_compaction=False,
                enable_skills=False,
                embeddings=embeddings,
            )
            agent = ContextAgent(model, storage_dir=folder, session_id="asking", config=config)
            agent.memory.index()
            for question in conversation.questions:
                for turn in lead_in(question.text) if lead_in else [question.text]:
                    agent.chat(turn)
                shutil.rmtree(Path(folder, "sessions", "asking"))
                assert len(prompts[-1]) <= size, f"a prompt of {len(prompts[-1])} characters"
                yield question, size, prompts[-1]
            agent.memory.close()


def as_follow_ups(conversation: Conversation, sizes: tuple[int, ...]) -> Prompts:
    """The question in one turn, and in the next, which is measured, only a pointer to it."""
    return through_chat(conversation, sizes, lambda text: [text, "And what else about that?"])


def rank_bm25(conversation: Conversation, sizes: tuple[int, ...]) -> Prompts:
    passages = _passages(conversation)
    index = BM25Okapi([re.findall(r"\w+", passage.lower()) for passage in passages])
    for question in conversation.questions:
        words = re.findall(r"\w+", question.text.lower())
        yield from _filled(question, index.get_top_n(words, passages, len(passages)), sizes)


def stemmed_bm25s(conversation: Conversation, sizes: tuple[int, ...]) -> Prompts:
    passages, index = _passages(conversation), bm25s.BM25()
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index.index(bm25s.tokenize(passages, **options), show_progress=False)
    for question in conversation.questions:
        words = bm25s.tokenize(question.text, **options)
        best, _ = index.retrieve(words, k=len(passages), show_progress=False)
        yield from _filled(question, [passages[n] for n in best[0]], sizes)


def _passages(conversation: Conversation) -> list[str]:
    return [
        f"[{message.timestamp:%Y-%m-%d}] {message.name or message.role}: "
        + message.content[start : start + BASELINE_PASSAGE]
        for session in conversation.sessions
        for message in session
        for start in range(0, len(message.content), BASELINE_PASSAGE)
    ]


def _filled(question: Question, ranked: list[str], sizes: tuple[int, ...]) -> Prompts:
    """A baseline's prompt is the question and passages alone, with no instructions to pay for."""
    for size in sizes:
        prompt = question.text
        for passage in ranked:
            if len(prompt) + 1 + len(passage) > size:
                break
            prompt += f"\n{passage}"
        yield question, size, prompt


def measure(system: System, data: dict[str, list[Conversation]], sizes: tuple[int, ...]) -> dict:
    """The mean share shown, by data set and size, and again for conversations not tuned on."""
    shares = defaultdict(list)
    for name, conversations in data.items():
        for conversation in conversations:
            prompts = system(conversation, RUNS_SIZES if name == RUNS else sizes)
            for question, size, prompt in prompts:
                shares[f"{name} {size}"].append(share := share_shown(question, prompt))
                if conversation.name.removeprefix("conv-") not in TUNED_ON[name]:
                    shares[f"{name} {size} held out"].append(share)
    return {key: round(mean(values), 3) for key, values in shares.items()}


def ablate(data: dict[str, list[Conversation]]) -> dict[str, dict]:
    figures = {"nothing": measure(through_chat, data, TABLE_SIZES)}
    for signal, switched_off in WITHOUT.items():
        with switched_off():
            clear_text_caches()
            figures[signal] = measure(through_chat, data, TABLE_SIZES)
        clear_text_caches()
        print(f"without {signal}: {figures[signal]}", flush=True)
    return figures


def follow_ups(data: dict[str, list[Conversation]]) -> dict[str, dict]:
    figures = {"with": measure(as_follow_ups, data, TABLE_SIZES)}
    with patch.multiple(query, borrow_terms=lambda earlier: {}):
        return figures | {"without": measure(as_follow_ups, data, TABLE_SIZES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and beam/")
    parser.add_argument("--write", action="store_true", help="add the ablation; update the docs")
    parser.add_argument("--embeddings", default="local", help="(default: %(default)s)")
    arguments = parser.parse_args()
    data, sizes = load(arguments.data), SIZES if arguments.write else TABLE_SIZES
    embeddings = SharedEmbeddings(arguments.embeddings)
    quiet = {
        "Never holding back": recall_quiet.measure_without_holding_back(data),
        "Words": recall_quiet.measure(data, None),
        "With embeddings": recall_quiet.measure(data, embeddings),
    }
    print(recall_report.quiet_table(quiet), flush=True)
    data[RUNS] = list(map(in_runs, data["LoCoMo"]))
    systems = {
        "context-agent with embeddings": partial(through_chat, embeddings=embeddings),
        "context-agent": through_chat,
        "rank-bm25": rank_bm25,
        "bm25s": stemmed_bm25s,
    }
    figures = {"systems": {name: measure(run, data, sizes) for name, run in systems.items()}}
    print(recall_report.quality_table(figures), flush=True)
    if arguments.write:
        figures |= {"without": ablate(data), "follow_ups": follow_ups(data), "quiet": quiet}
        recall_report.publish("quality", figures)


if __name__ == "__main__":
    main()
