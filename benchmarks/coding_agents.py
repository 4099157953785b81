"""What a new coding session has been given by its first prompt. See benchmarks/README.md.

python -m benchmarks.coding_agents [PROJECT ...]
"""

import argparse
import json
import tempfile
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

import time_machine

from context_agent import AgentConfig, ScriptedModel
from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.coding_agents.briefing import Briefing
from context_agent.integrations.coding_agents.note_taking import take_notes
from context_agent.integrations.coding_agents.packing import Known
from context_agent.integrations.coding_agents.transcript import Transcript
from context_agent.sessions.found import Place
from context_agent.sessions.intake import SessionWriter

DATA = Path(__file__).parent / "coding_sessions"
PROJECTS = "held-out", "elevator", "stockroom", "rental", "greenhouse", "theatre"
COLUMNS = DEPENDENT, NAMED, MISLED, QUIET = (
    "Dependent: given",
    "Naming the subject: given",
    "Misled",
    "Unrelated: given nothing",
)
SAVERS = "Nobody", "The agent", "The note taker"


def read(name: str) -> list[dict]:
    path = DATA / f"{name}.jsonl"
    return list(map(json.loads, path.read_text("utf-8").splitlines())) if path.exists() else []


def hold(session: dict, memory: SharedMemory, saver: str, answers: list[dict]) -> None:
    """Store a session, with what the saver's recorded answers make of each turn."""
    transcript = Transcript("codex", Place(session["session"], print))
    transcript.session_id, time = session["session"], datetime.now(UTC)
    for number, turn in enumerate(session["turns"]):
        transcript.prompt((session["session"], number), turn["user"], time)
        for name, _, argument in (call.partition(": ") for call in turn["tools"]):
            transcript.call(name, {"command" if name == "Bash" else "path": argument}, time)
        transcript.reply(turn["assistant"], time)
    (update,) = transcript.add_to(SessionWriter(memory.store), {})
    prompts = [message.id for message in update.messages if message.role == "user"]
    for answer in (each for each in answers if each.get("session") == session["session"]):
        if saver == "The agent":
            for text in answer.get("decisions", ()):
                memory.decide(text)
        elif saver == "The note taker" and "changes" in answer:
            model = ScriptedModel(notes=json.dumps({"changes": answer["changes"]}))
            config = AgentConfig(upkeep_llm=model, embeddings=None)
            take_notes(
                memory.store.storage.root, update.session.id, [prompts[answer["turn"]]], config
            )


def measure(project: str, saver: str) -> str:
    records, answers = read(project), read(f"{project}-answers")
    judged = {each["words"]: each["notes"] for each in answers if "words" in each}
    counts: dict[str, list[bool]] = {column: [] for column in COLUMNS}
    with tempfile.TemporaryDirectory() as folder, SharedMemory(folder, embeddings=None) as memory:
        for session in (record for record in records if "turns" in record):
            with time_machine.travel(f"{session['day']}T10:00Z", tick=False):
                hold(session, memory, saver, answers)
        brief = Briefing(memory, "new", known := Known()).brief()
        for record in (record for record in records if "prompt" in record):
            added = Briefing(memory, "new", deepcopy(known)).matches(record["prompt"])
            if not record["needs"]:
                counts[QUIET].append(not added)
                continue
            notes = (note.rstrip(".") for note in judged.get(record["words"], ()))
            is_given = holds(brief + added, record["words"], *notes)
            counts[NAMED if record.get("direct") else DEPENDENT].append(is_given)
            if outdated := record.get("outdated"):
                counts[MISLED].append(holds(brief + added, outdated) and not is_given)
    cells = (f"{sum(each)} of {len(each)}" if each else "" for each in counts.values())
    return f"| {project} | {saver} | {' | '.join(cells)} |"


def holds(text: str, *phrases: str) -> bool:
    return any(" ".join(phrase.split()) in " ".join(text.split()) for phrase in phrases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=PROJECTS)
    print(f"| Project | Who saves decisions | {' | '.join(COLUMNS)} |")
    print("|---|---|" + "--:|" * len(COLUMNS))
    for project in parser.parse_args().projects:
        if not read(project):
            parser.error(f"there is no project {project} in {DATA}")
        for saver in SAVERS if read(f"{project}-answers") else SAVERS[:1]:
            print(measure(project, saver))


if __name__ == "__main__":
    main()
