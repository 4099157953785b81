"""`context-agent chat`: a full chat in a terminal, and otherwise one turn for each line."""

import argparse
import os
import sys

from context_agent.cli.options import add_agent_options
from context_agent.cli.settings import Settings, load_settings
from context_agent.cli.streams import input_lines, report
from context_agent.errors import ContextAgentError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_agent_options(parser)


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings(arguments)
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and os.getenv("TERM") != "dumb":
        from context_agent.cli.interactive import chat

        return chat(settings, arguments.session)
    return _line_by_line(settings, arguments.session)


def _line_by_line(settings: Settings, session: str) -> int:
    from context_agent.cli.turns import PlainOutput, open_agent

    output, status = PlainOutput(), 0
    with open_agent(settings, session, output.step) as agent:
        for line in filter(str.strip, input_lines()):
            try:
                output.reply(agent, line.rstrip("\r\n"))
            except ContextAgentError as error:
                report("error", error)
                status = 1
    output.flush()
    return status
