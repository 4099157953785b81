"""`context-agent`: parse the arguments, and run the one subcommand that they name.

A subcommand is a row of `SUBCOMMANDS`, and a module here with `add_arguments(parser)` and
`run(arguments) -> int`, which gets its store and the rest from `load_settings(arguments)`. Only the
chosen one is imported, and it imports what is heavy inside `run`, which keeps `--help` quick.
"""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from context_agent.agent.commands.chores import CHORES
from context_agent.cli.settings import UsageError, add_settings
from context_agent.cli.streams import report, tolerate_any_text, without_credentials
from context_agent.errors import ContextAgentError, ContextAgentWarning
from context_agent.text.display import printable

SUBCOMMANDS = {
    "chat": ("chat", "chat in the terminal (the default)"),
    "ask": ("ask", "run one turn, and print only the reply"),
    **{name: ("chore", each.help[0].lower() + each.help[1:]) for name, each in CHORES.items()},
    "tidy": ("tidy", "file, merge and archive notes"),
    "search": ("search", "search the notes and sessions"),
    "index": ("index", "bring the search index and the embeddings up to date"),
    "sessions": ("sessions", "list, show or delete sessions"),
    "forget": ("forget", "erase a text from the whole store"),
    "config": ("config", "show the settings and where each is from, or save one"),
    "doctor": ("doctor", "check the store, and say how to fix it"),
    "edit": ("edit", "open one of the store's files in $EDITOR"),
    "copy": ("copy", "copy a whole store to a folder or a database"),
    "import": ("import_", "bring in conversations or skills from another tool"),
    "export": ("export", "write a session as JSON Lines"),
    "setup": ("setup", "give a coding agent this project's memory"),
    "hook": ("hook", "answer one event of a coding agent"),
    "mcp": ("mcp", "serve the memory to an MCP client on stdio"),
    "serve": ("serve", "serve a memory for each user over HTTP, to any language or chat app"),
    "token": ("token", "add, list or remove the tokens of the server's users"),
}
"""Each subcommand's module and description."""

_BRIEF = frozenset({*CHORES, "hook", "search", "sessions"})
_STORE_ARGUMENTS = ("dir", "source", "original", "target")


def main(argv: Sequence[str] | None = None) -> int:
    tolerate_any_text()
    if argv is None and _BRIEF.intersection(sys.argv[1:2]):
        from context_agent.cli.brief_process import prepare_for_one_answer

        prepare_for_one_answer()
    try:
        arguments = _parse(list(sys.argv[1:] if argv is None else argv))
        with warnings.catch_warnings():
            warnings.simplefilter("default", ContextAgentWarning)
            warnings.showwarning = lambda message, *_: report("warning", message)
            status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except ContextAgentError as error:
        report("error", error)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        # The reader has left, as `head` does. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes what it refuses, which may be a database's URL."""
        message = printable(without_credentials(message))
        if self.prog.endswith(" hook"):  # a client would take status 2 for a veto of the prompt
            self.exit(0, f"{self.prog}: error: {message}\n")
        super().error(message)


def _parse(given: list[str]) -> argparse.Namespace:
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        given = ["chat", *given]
    name, *rest = given
    if name not in SUBCOMMANDS:
        return _overview(name)
    parser = _parser_of(name)
    arguments = _arguments(parser, name, rest)
    # As a file's or a session's name, a URL would be quoted in an error. Free text is a list.
    for key, value in vars(arguments).items():
        if key not in _STORE_ARGUMENTS and re.match(r"\s*postgres\S*?:/", str(value)):
            parser.error(f"the {key} cannot be a database's URL, which goes after --dir")
    return arguments


def _arguments(parser: argparse.ArgumentParser, name: str, rest: list[str]) -> argparse.Namespace:
    arguments, left_over = parser.parse_known_args(rest)
    if not left_over:
        return arguments
    if name == "chat" and left_over[0] in SUBCOMMANDS:
        parser.error(f"options go after the command: context-agent {left_over[0]} --dir …")
    return parser.parse_intermixed_args(rest)


def _parser_of(name: str) -> argparse.ArgumentParser:
    module_name, description = SUBCOMMANDS[name]
    module = import_module(f"context_agent.cli.{module_name}")
    # "resolve" lets a subcommand for which --dir means something else declare its own.
    parser = _Parser(f"context-agent {name}", description=description, conflict_handler="resolve")
    add_settings(parser, "dir")
    parser.set_defaults(command=name, run=module.run)
    module.add_arguments(parser)
    return parser


def _overview(word: str) -> NoReturn:
    """Answer a first word that is no subcommand: with the help, the version or an error."""
    parser = _Parser(
        prog="context-agent",
        description="An agent whose memory is Markdown that you can edit.",
        epilog="`context-agent COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, description) in SUBCOMMANDS.items():
        subparsers.add_parser(name, help=description)
    parser.parse_args([word])
    from importlib.metadata import version

    print(f"context-agent {version('context-agent')}")
    parser.exit()
