"""`context-agent index`: bring every cache up to date, with progress on stderr."""

import argparse

from context_agent.cli.options import (
    add_embeddings_option,
    add_source_option,
    embeddings_of,
    existing_store,
)
from context_agent.cli.streams import say, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_embeddings_option(parser)
    add_source_option(parser)
    parser.epilog = "Nothing requires this: every search and turn catches up by itself, bit by bit."


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.skills.catalog import Catalog
    from context_agent.skills.router import SkillRouter

    location, embeddings = existing_store(arguments.dir), embeddings_of(arguments)
    with SharedMemory(
        location, embeddings=embeddings, sources=arguments.sources, progress_callback=show_progress
    ) as memory:
        # While a router is open, its skills are embedded too.
        _router = SkillRouter(Catalog(memory.store), 0, True, memory.recall.semantic)
        memory.index()
    say(f"The index is up to date, for words{' and meaning' if embeddings else ' alone'}.")
    return 0
