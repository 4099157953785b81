"""`context-agent copy FROM TO`: copy a whole store to a folder or a database."""

from argparse import ArgumentParser, Namespace

from context_agent.cli.settings import load_settings
from context_agent.store.copying import copy_store
from context_agent.text.display import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "original",
        metavar="FROM",
        nargs="?",
        help="a folder or a postgresql:// URL (default: --dir)",
    )
    parser.add_argument("target", metavar="TO", help="the same, holding nothing yet")


def run(arguments: Namespace) -> int:
    source = load_settings(arguments).dir if arguments.original is None else arguments.original
    print(f"Copied {counted(copy_store(source, arguments.target), 'file')}.")
    return 0
