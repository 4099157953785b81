"""The arguments that several subcommands share. Light to import, for the sake of `--help`."""

import argparse
import os

from context_agent.cli.streams import decoded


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
    """`location`, unless opening it as a store would create one."""
    from context_agent.store.backends.location import require_store

    require_store(location, laid_out=True)
    return location
