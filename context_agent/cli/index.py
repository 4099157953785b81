"""`context-agent index`: bring every cache up to date, with progress on stderr."""

import argparse

from context_agent.cli.options import existing_store
from context_agent.cli.settings import add_settings, load_settings
from context_agent.cli.streams import say, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "embeddings", "source")
    parser.epilog = "Nothing requires this: every search and turn catches up by itself, bit by bit."


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory

    settings = load_settings(arguments)
    location, config = existing_store(settings.dir), settings.agent_config()
    with SharedMemory.configured(location, config, show_progress) as memory:
        memory.index()
    say(f"The index is up to date, for words{' and meaning' if config.embeddings else ' alone'}.")
    return 0
