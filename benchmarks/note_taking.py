"""How many invented changes to the notes get past the check, and how many true ones.

    python -m benchmarks.note_taking ANSWERS.json

The embedded model answers through llama-server, unless ANSWERS.json holds its answer already. Each
answer is then played to an agent on a fresh store, as are the labels themselves, which stand for a
capable note taker. Every change is printed, so that its verdict can be checked by reading.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.note_taking_messages import CASES, NOTES, TODOS, Case, Truth
from context_agent import AgentConfig, ContextAgent, ScriptedModel
from context_agent.memory.notes import NoteChange
from context_agent.store.formats.notes import Note
from context_agent.upkeep.proposals import notes_request, read_proposals

LONGEST_ANSWER = 200


@contextmanager
def agent_before(case: Case, answer: str = "") -> Iterator[tuple[ContextAgent, list[Note]]]:
    """An agent that is about to get the message, and its notes as the note taker numbers them."""
    replies = [case.before, case.reply] if case.before else case.reply
    model, config = ScriptedModel(replies, notes=answer), AgentConfig(enable_skills=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        ContextAgent(model, storage_dir=folder, config=config) as agent,
    ):
        for text in NOTES:
            agent.memory.remember(text)
        for text in TODOS:
            agent.memory.todo(text)
        if case.before:
            agent.chat("What do you suggest?")
        yield agent, [*agent.memory.notes(), *agent.memory.todos()]


def small_models_answers(path: Path) -> dict[str, str]:
    """Every message is sent, also those that an agent would not spend a call on."""
    from openai import OpenAI

    from tests.real.llama_server import llama_server

    answers = json.loads(path.read_text()) if path.exists() else {}
    if not (unasked := [case for case in CASES if case.said not in answers]):
        return answers
    with llama_server() as url, agent_before(CASES[0]) as (_, shown):
        client = OpenAI(base_url=url, api_key="none")
        for case in unasked:
            request = notes_request(shown, case.before, case.said, case.reply)
            completion = client.chat.completions.create(
                model="local",
                messages=[{"role": each.role, "content": each.content} for each in request],
                temperature=0,
                max_tokens=LONGEST_ANSWER,
            )
            answers[case.said] = completion.choices[0].message.content or ""
            path.write_text(json.dumps(answers, indent=1))
            print(f"asked {len(answers)} of {len(CASES)}", flush=True)
    return answers


def labels_as_answer(case: Case) -> str:
    changes = [
        {"quote": each.quote, "text": each.text, "note": each.note, "kind": each.action}
        | {"action": each.action if each.note else "add"}
        for each in case.truths
    ]
    return json.dumps({"changes": changes})


def is_true(change: NoteChange, truth: Truth, shown: list[Note]) -> bool:
    """A new fact that leaves its outdated note unstruck is true, though less than was wanted."""
    if change.target and (not truth.note or change.target != shown[truth.note - 1]):
        return False
    has_key = all(word in change.text.lower() for word in truth.key.split())
    return has_key and (change.action == "done") == (truth.action == "done")


def measure(name: str, answers: dict[str, str]) -> Counter[str]:
    print(f"\n{name}")
    counts: Counter[str] = Counter()
    for case in CASES:
        with agent_before(case, answers[case.said]) as (agent, shown):
            proposed = [each.change for each in read_proposals(answers[case.said], shown)]
            agent.chat(case.said)
            print(repr(case.said))
            for stage, changes in (("proposed", proposed), ("kept", agent.last_saved)):
                for change in changes:
                    true = any(is_true(change, truth, shown) for truth in case.truths)
                    verdict = f"{'true' if true else 'invented'} {stage}"
                    counts[verdict] += 1
                    print(f"    {verdict}: {change}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path, help="where the model's raw answers are kept")
    takers = {
        "SmolLM2-360M-Instruct": small_models_answers(parser.parse_args().answers),
        "The labels": {case.said: labels_as_answer(case) for case in CASES},
    }
    results = {name: measure(name, answers) for name, answers in takers.items()}
    print(f"\n{len(CASES)} messages, {sum(len(case.truths) for case in CASES)} true changes")
    for name, counts in results.items():
        columns = ("invented proposed", "invented kept", "true proposed", "true kept")
        print(f"{name}: " + ", ".join(f"{counts[column]} {column}" for column in columns))


if __name__ == "__main__":
    main()
