"""`context-agent export`: a session as JSON Lines, in UTF-8 whatever the terminal's encoding."""

import argparse
import sys
from pathlib import Path

from context_agent.cli.options import add_session_option, existing_store
from context_agent.cli.settings import load_settings
from context_agent.errors import ArgumentError
from context_agent.text.display import printable_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_session_option(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="a new file to write (default: stdout)"
    )


def run(arguments: argparse.Namespace) -> int:
    from context_agent.importers import export_session

    location = existing_store(load_settings(arguments).dir)
    data = printable_json(export_session(arguments.session, location)).encode()
    if not arguments.output:
        sys.stdout.buffer.write(data)
        return 0
    try:
        with arguments.output.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise ArgumentError(f"cannot write {arguments.output}: {error.strerror}") from error
    return 0
