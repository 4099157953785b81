"""`context-agent`: run the one subcommand that the first argument names.

A subcommand is a row of `SUBCOMMANDS`, and a function that takes a `Parser` and returns the exit
status. It imports what is heavy only once it has read its arguments, which keeps `--help` quick.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from context_agent.agent.commands.chores import CHORES
from context_agent.cli.parser import Parser
from context_agent.cli.settings import UsageError
from context_agent.cli.streams import report, tolerate_any_text
from context_agent.errors import ContextAgentError, ContextAgentWarning

SUBCOMMANDS = {
    "chat": ("chat.chat", "chat in the terminal (the default)"),
    "ask": ("chat.ask", "run one turn, and print only the reply"),
    **{name: ("chores.chore", row.help[0].lower() + row.help[1:]) for name, row in CHORES.items()},
    "tidy": ("chores.tidy", "file, merge and archive notes"),
    "forget": ("chores.forget", "erase a text from the whole store"),
    "search": ("past.search", "search the notes and sessions"),
    "index": ("past.index", "bring the search index and the embeddings up to date"),
    "sessions": ("past.sessions", "list, show or delete sessions"),
    "config": ("config.config", "show the settings and where each is from, or save one"),
    "doctor": ("doctor.doctor", "check the store, and say how to fix it"),
    "edit": ("edit.edit", "open one of the store's files in $EDITOR"),
    "copy": ("transfer.copy", "copy a whole store to a folder or a database"),
    "import": ("transfer.import_", "bring in conversations or skills from another tool"),
    "export": ("transfer.export", "write a session as JSON Lines"),
    "setup": ("setup.set_up", "give a coding agent this project's memory"),
    "hook": ("hook.hook", "answer one event of a coding agent"),
    "mcp": ("serving.mcp", "serve the memory to an MCP client on stdio"),
    "serve": ("serving.serve", "serve a memory for each user over HTTP, to any language or app"),
    "token": ("serving.token", "add, list or remove the tokens of the server's users"),
}
"""Each subcommand's function in this folder, and its description."""

_BRIEF = frozenset({*CHORES, "hook", "search", "sessions"})


def main(argv: Sequence[str] | None = None) -> int:
    tolerate_any_text()
    if argv is None and _BRIEF.intersection(sys.argv[1:2]):
        from context_agent.cli.brief_process import prepare_for_one_answer

        prepare_for_one_answer()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", ContextAgentWarning)
            warnings.showwarning = lambda message, *_: report("warning", message)
            status = _run(list(sys.argv[1:] if argv is None else argv))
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


def _run(given: list[str]) -> int:
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        given = ["chat", *given]
    name, *rest = given
    if name not in SUBCOMMANDS:
        return _overview(name)
    place, description = SUBCOMMANDS[name]
    module, function = place.split(".")
    run = getattr(import_module(f"context_agent.cli.{module}"), function)
    return int(run(Parser(name, description, rest)))


def _overview(word: str) -> int:
    """Answer a first word that is no subcommand: with the help, the version or an error."""
    from importlib.metadata import version

    parser = Parser("", "An agent whose memory is Markdown that you can edit.", [word])
    parser.epilog = "`context-agent COMMAND --help` lists a command's options."
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", parser_class=argparse.ArgumentParser
    )
    for name, (_, description) in SUBCOMMANDS.items():
        commands.add_parser(name, help=description)
    parser.parse_args([word])
    print(f"context-agent {version('context-agent')}")
    return 0
