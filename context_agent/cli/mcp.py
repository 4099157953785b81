"""`context-agent mcp`: serve the memory on stdio. Nothing but the protocol may reach stdout."""

import argparse

from context_agent.cli.options import add_embeddings_option, add_source_option, embeddings_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_embeddings_option(parser)
    add_source_option(parser)
    parser.epilog = "An MCP client starts this itself, so give it absolute paths."


def run(arguments: argparse.Namespace) -> int:
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.integrations.mcp import memory_server

    embeddings = embeddings_of(arguments)
    with SharedMemory(arguments.dir, embeddings=embeddings, sources=arguments.sources) as memory:
        memory_server(memory).run()
    return 0
