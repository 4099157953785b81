"""Bounds on input, set well above real use. Past one, the input is refused by name."""

from context_agent.errors import LimitError

MESSAGE_CHARS = 10_000_000
BODY_BYTES = 50_000_000
IMAGE_BYTES = 5_000_000
IMAGES = 20
ARGUMENT_DEPTH = 100
NOTE_CHARS = 200_000
FORGET_CHARS = 2_000
NOTE_FILE_CHARS = 10_000_000
FILE_BYTES = 512_000_000
IMPORT_BYTES = 4_000_000_000
LIST_DEPTH = 50
FRONT_MATTER_CHARS = 64_000
FRONT_MATTER_ALIASES = 20
SKILLS = 1_000
SKILL_BYTES = 1_000_000
AGENT_DEPTH = 3
LOCK_SECONDS = 30.0


def check(subject: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise LimitError(f"{subject} has {amount:,} {unit}; the limit is {limit:,}")
