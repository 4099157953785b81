"""`context-agent ask`: one turn for a script. Nothing but the reply goes to stdout."""

import argparse
import sys

from context_agent.cli.options import add_agent_options, joined
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import input_text, remark
from context_agent.errors import ArgumentError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", nargs="*", metavar="TEXT", help="a message or a !command; - or none reads stdin"
    )
    add_agent_options(parser)
    parser.add_argument(
        "--attach", action="append", default=[], metavar="IMAGE", help="an image; may be repeated"
    )
    parser.add_argument("--why", action="store_true", help="show what the prompt held, on stderr")


def run(arguments: argparse.Namespace) -> int:
    from context_agent.agent.commands.parser import parse
    from context_agent.cli.turns import PlainOutput, open_agent

    text = _read_stdin() if arguments.text in ([], ["-"]) else joined(arguments.text)
    if not text.strip() and not arguments.attach:
        raise ArgumentError("The message is empty. Give it as TEXT, or on stdin.")
    command, output = parse(text), PlainOutput()
    settings = load_settings(arguments)
    with open_agent(settings, arguments.session, output.step, needs_model=not command) as agent:
        try:
            output.reply(agent, text, arguments.attach)
        finally:
            if arguments.why:
                remark(agent.memory.why() or "No prompt was sent.")
    output.flush()
    if command and command.name in ("forget", "tidy"):
        remark(f"!confirm works only within a chat. From here, use: context-agent {command.name}")
    return 0


def _read_stdin() -> str:
    if sys.stdin is None:
        return ""
    if sys.stdin.isatty():
        remark("Type the message, and end it with Ctrl-D.")
    return input_text().rstrip("\r\n")
