"""`context-agent`: parse the arguments, and run the one subcommand that they name.

A subcommand is a module here with `add_arguments(parser)` and `run(arguments) -> int`. Only the
chosen one is imported, which keeps `--help` quick.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from context_agent.errors import ContextAgentError, ContextAgentWarning
from context_agent.terminal import printable

SUBCOMMANDS = {
    "chat": ("chat", "chat in the terminal (the default)"),
    "ask": ("ask", "run one turn, and print only the reply"),
    "search": ("search", "search the notes and sessions"),
    "sessions": ("sessions", "list, show or delete sessions"),
    "forget": ("forget", "erase a text from the whole store"),
    "doctor": ("doctor", "check the store, and say how to mend it"),
    "edit": ("edit", "open one of the store's files in $EDITOR"),
    "copy": ("copy", "copy a whole store to a folder or a database"),
    "import": ("import_", "bring in conversations or skills from another tool"),
    "export": ("export", "write a session as JSON Lines"),
    "mcp": ("mcp", "serve the memory to an MCP client on stdio"),
}
"""Each subcommand's module and description."""


def main(argv: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if argv is None else argv)
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        given.insert(0, "chat")
    try:
        arguments = _parser(given[0]).parse_args(given)
        with warnings.catch_warnings():
            warnings.simplefilter("default", ContextAgentWarning)
            warnings.showwarning = lambda message, *_: _report("warning", message)
            return int(arguments.run(arguments))
    except ContextAgentError as error:
        _report("error", error)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="context-agent", description="An agent whose memory is Markdown that you can edit."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, description) in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=description, description=description)
        if name == chosen:
            module = import_module(f"context_agent.cli.{module_name}")
            subparser.add_argument(
                "--dir",
                default=os.environ.get("CONTEXT_AGENT_DIR") or ".context_agent",
                help="the store: a folder or a postgresql:// URL (default: $CONTEXT_AGENT_DIR, "
                "or .context_agent)",
            )
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def _report(kind: str, message: object) -> None:
    print(f"context-agent: {kind}: {printable(str(message))}", file=sys.stderr)
