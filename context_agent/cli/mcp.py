"""`context-agent mcp`: serve the memory on stdio. Nothing but the protocol may reach stdout."""

import argparse
import os

from context_agent.cli.options import announced
from context_agent.cli.settings import DEFAULT, add_settings, load_settings
from context_agent.errors import ArgumentError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "embeddings", "source", "timezone")
    parser.add_argument(
        "--beside-hooks",
        action="store_true",
        help="leave CONTEXT.md and the profile to a coding agent's hooks, as `setup` does",
    )
    parser.epilog = "An MCP client starts this itself, so give it absolute paths."


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.integrations.mcp import memory_server

    if arguments.beside_hooks:  # which ignore it, and the two must use one store
        os.environ.pop("CONTEXT_AGENT_DIR", None)
    settings = load_settings(arguments)
    if settings.origins["dir"] == DEFAULT:  # the client chose this folder, and the user did not
        raise ArgumentError(
            f"There is no store at {settings.dir} or above it. Name one with --dir, "
            "or for every run with: context-agent config dir FOLDER"
        )
    with SharedMemory.configured(announced(settings.dir), settings.agent_config()) as memory:
        memory_server(memory, has_hooks=arguments.beside_hooks).run()
    return 0
