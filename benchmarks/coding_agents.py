"""What a prompt's hook gives for later prompts, after coding sessions. See benchmarks/README.md.

python -m benchmarks.coding_agents [PROJECT ...]
"""

import argparse
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.coding_agents.briefing import Briefing, Known
from context_agent.integrations.coding_agents.storing import TranscriptWriter
from context_agent.integrations.coding_agents.transcript import Transcript
from context_agent.sessions.found import Place
from context_agent.sessions.intake import SessionWriter

DATA = Path(__file__).parent / "coding_sessions"


def transcript_of(session: dict) -> Transcript:
    transcript = Transcript("codex", Place(session["session"], print))
    transcript.session_id = session["session"]
    time = datetime.fromisoformat(session["day"]).replace(hour=10, tzinfo=UTC)
    for number, turn in enumerate(session["turns"]):
        transcript.prompt((session["session"], number), turn["user"], time)
        for name, _, argument in (call.partition(": ") for call in turn["tools"]):
            transcript.call(name, {"command" if name == "Bash" else "path": argument}, time)
        transcript.reply(turn["assistant"], time)
    return transcript


def measure(project: str) -> str:
    """Each prompt opens a session of its own. The brief at a session's start does not count."""
    lines = (DATA / f"{project}.jsonl").read_text(encoding="utf-8").splitlines()
    records = list(map(json.loads, lines))
    with tempfile.TemporaryDirectory() as folder, SharedMemory(folder) as memory:
        writer = TranscriptWriter(SessionWriter(memory.store))
        for session in (record for record in records if "turns" in record):
            writer.add(transcript_of(session))
        given = [
            (record, Briefing(memory, Known(["new"])).matches(record["prompt"]))
            for record in records
            if "prompt" in record
        ]
    found = {False: [], True: []}
    for record, text in given:
        if record["needs"]:
            found[record.get("direct", False)].append(record["words"] in " ".join(text.split()))
    quiet = [not text for record, text in given if not record["needs"]]
    cells = (f"{sum(each)} of {len(each)}" for each in (found[False], found[True], quiet))
    return f"| {project} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=["tuning", "held-out"])
    print("| Project | Dependent tasks | Direct follow-ups | Unrelated, given nothing |")
    print("|---|--:|--:|--:|")
    for project in parser.parse_args().projects:
        print(measure(project))


if __name__ == "__main__":
    main()
