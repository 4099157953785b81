"""The arguments that several subcommands share. Light to import, for the sake of `--help`."""

import argparse
import os
from pathlib import Path

from context_agent.cli.streams import decoded
from context_agent.errors import ArgumentError
from context_agent.store import layout


def add_agent_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session",
        default="global_session",
        metavar="ID",
        help="the session to start or resume (default: %(default)s)",
    )
    parser.add_argument(
        "--model",
        default=os.environ.get("CONTEXT_AGENT_MODEL") or "local",
        help="ollama:NAME, openai:NAME, anthropic:NAME, or local[:REPO] for a small embedded one "
        "(default: $CONTEXT_AGENT_MODEL, or local)",
    )
    parser.add_argument(
        "--max-context-tokens",
        type=count,
        metavar="N",
        help="the most tokens in a prompt (default: what suits the model)",
    )


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def joined(words: list[str]) -> str:
    """A text that was given with or without quotes."""
    return decoded(" ".join(words))


def existing_store(location: str) -> str:
    """`location`, unless it is a folder with no store in it, which opening it would create."""
    is_url = "://" in location or location.startswith(("postgresql:", "postgres:"))
    if location and not is_url and not _holds_a_store(location):
        raise ArgumentError(
            f"There is no store at {location}. Name one with --dir or CONTEXT_AGENT_DIR, "
            "or start one by chatting."
        )
    return location


def _holds_a_store(folder: str) -> bool:
    try:
        names = {path.name.lower() for path in Path(folder).expanduser().iterdir()}
    except FileNotFoundError:
        return False
    except (OSError, RuntimeError, ValueError):
        return True  # opening it will say what is wrong
    return any(name.lower() in names for name in (*layout.NOTE_FILES, layout.SESSIONS))
