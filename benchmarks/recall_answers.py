"""How well a model answers from default prompts. The method is in benchmarks/README.md.

    python -m benchmarks.recall_answers DATA FOLDER --reader MODEL --grader MODEL

The prompts are written to FOLDER/reader/ID.txt and then FOLDER/grader/ID.txt. Each reply goes
beside its prompt, as ID.reply. A model that has no name here can write those itself, between runs.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.recall_data import Conversation, Question, load
from benchmarks.tables import table
from context_agent import AgentConfig, ContextAgent, Message, ScriptedModel
from context_agent.models.calls import ask
from context_agent.models.model import ModelRequest
from context_agent.models.resolve import resolve_model
from context_agent.runtime import flow
from context_agent.store.store import Store
from context_agent.text.tokens import estimate_tokens

GRADE = """Grade an answer against {count} expected point(s). A point is met if the answer agrees \
with it in substance, in any words. A date or an amount must be the same, in any form. If the \
question asks for an order, a point is met only if it stands in the expected order. An answer that \
hedges between different values does not meet a point.

Question: {question}

Expected:
{expected}

Answer: {answer}

Reply with the number of points that are met, from 0 to {count}, and nothing else."""


def sample(conversations: list[Conversation], size: int, seed: int) -> set[tuple[str, str]]:
    """The names of conversations with questions of theirs. Each kind keeps its share."""
    asked = [(talk.name, question) for talk in conversations for question in talk.questions]
    random.Random(seed).shuffle(asked)
    asked.sort(key=lambda each: each[1].category)
    chosen = (asked[n * len(asked) // size] for n in range(size)) if size else asked
    return {(name, question.text) for name, question in chosen}


def prompts(
    talk: Conversation, chosen: set[tuple[str, str]]
) -> Iterator[tuple[int, Question, str]]:
    """Each question opens a session of its own, which is cleared before the next."""
    model = ScriptedModel("Noted.")
    config = AgentConfig(
        enable_structured_notes=False, enable_compaction=False, enable_skills=False
    )
    with tempfile.TemporaryDirectory() as folder:
        talk.write(Store.open(folder))
        with ContextAgent(model, storage_dir=folder, config=config) as agent:
            for number, question in enumerate(talk.questions):
                if (talk.name, question.text) in chosen:
                    agent.chat(question.text)
                    yield number, question, model.prompts[-1]
                    agent.chat("!clear_chat")


def write_prompts(data: Path, folder: Path, sizes: list[int], seed: int) -> list[dict]:
    (folder / "reader").mkdir(parents=True, exist_ok=True)
    cases = []
    for (name, talks), size in zip(load(data, with_1m=True).items(), sizes, strict=True):
        chosen = sample(talks, size, seed)
        for talk in talks:
            for number, question, prompt in prompts(talk, chosen):
                id = f"{name}_{talk.name}_{number}"
                (folder / f"reader/{id}.txt").write_text(prompt, encoding="utf-8")
                case = {"id": id, "data": name, "kind": question.category}
                case |= {"question": question.text, "expected": question.expected}
                cases.append(case | {"tokens": estimate_tokens(prompt)})
    return cases


def replies(folder: Path, model: str | None) -> dict[str, str]:
    """The reply to each prompt in the folder. The model is asked for those that are missing."""
    paths = [prompt.with_suffix(".reply") for prompt in sorted(folder.glob("*.txt"))]
    if missing := [path for path in paths if not path.exists()]:
        if not model:
            raise SystemExit(f"{len(missing)} prompts in {folder} have no reply yet")
        resolved = resolve_model(model)
        for path in missing:
            request = ModelRequest([Message.user(path.with_suffix(".txt").read_text("utf-8"))])
            reply = flow.run(ask(resolved, request, estimate_tokens, float("inf")))
            path.write_text(reply.text, encoding="utf-8")
    return {path.stem: path.read_text("utf-8").strip() for path in paths}


def write_grading(folder: Path, cases: list[dict], answers: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for case in cases:
        prompt = GRADE.format(
            count=len(case["expected"]),
            question=case["question"],
            expected="\n".join(f"{n}. {point}" for n, point in enumerate(case["expected"], 1)),
            answer=answers[case["id"]],
        )
        (folder / f"{case['id']}.txt").write_text(prompt, encoding="utf-8")


def score(case: dict, grade: str) -> float:
    if not grade.isdecimal() or int(grade) > len(case["expected"]):
        raise SystemExit(f"the grade of {case['id']} is no number of its points: {grade!r:.60}")
    return int(grade) / len(case["expected"])


def report(cases: list[dict]) -> str:
    groups = defaultdict(list)
    for case in cases:
        groups[case["data"]].append(case)
        groups[f"{case['data'].partition('-')[0]}: {case['kind']}"].append(case)
    rows = [
        [
            name,
            str(len(group)),
            f"{mean(case['score'] for case in group):.2f}",
            f"{mean(case['tokens'] for case in group):,.0f}",
        ]
        for name, group in sorted(groups.items(), key=lambda each: (":" in each[0], each[0]))
    ]
    return table(["Questions", "Asked", "Accuracy", "Tokens"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/, beam/ and beam-1m/")
    parser.add_argument("folder", type=Path, help="where the run is kept, and taken up again")
    parser.add_argument("--reader", help="such as openai:NAME or ollama:NAME")
    parser.add_argument("--grader")
    parser.add_argument("--sample", type=int, nargs=3, default=[60, 30, 30], help="0 for all")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    if not (listed := given.folder / "cases.json").exists():
        cases = write_prompts(given.data, given.folder, given.sample, given.seed)
        listed.write_text(json.dumps(cases))
    cases = json.loads(listed.read_text())
    write_grading(given.folder / "grader", cases, replies(given.folder / "reader", given.reader))
    grades = replies(given.folder / "grader", given.grader)
    cases = [case | {"score": round(score(case, grades[case["id"]]), 3)} for case in cases]
    with (given.folder / "scores.csv").open("w", newline="") as file:
        columns = ["id", "kind", "tokens", "score"]
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(cases)
    print(report(cases))


if __name__ == "__main__":
    main()
